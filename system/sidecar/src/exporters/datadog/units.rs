//! UCUM units under Datadog's names.

use super::resource::{is_among, lookup};

/// Each base unit, its name, and the prefixes that Datadog has for it.
const BASES: [(&str, &str, &str); 11] = [
    ("%", "percent", ""),
    ("A", "ampere", "m"),
    ("bit", "bit", "k M G T P E"),
    ("By", "byte", "k M G T P E Ki Mi Gi Ti Pi Ei"),
    ("Cel", "degree celsius", "d"),
    ("h", "hour", ""),
    ("Hz", "hertz", "k M G"),
    ("J", "joule", "n m k M"),
    ("s", "second", "n u m"),
    ("V", "volt", "m"),
    ("W", "watt", "n u m d k M G T"),
];

const PREFIXES: &[(&str, &str)] = &[
    ("n", "nano"),
    ("u", "micro"),
    ("m", "milli"),
    ("d", "deci"),
    ("k", "kilo"),
    ("M", "mega"),
    ("G", "giga"),
    ("T", "tera"),
    ("P", "peta"),
    ("E", "exa"),
    ("Ki", "kibi"),
    ("Mi", "mebi"),
    ("Gi", "gibi"),
    ("Ti", "tebi"),
    ("Pi", "pebi"),
    ("Ei", "exbi"),
];

/// The things that Datadog can count, which UCUM writes in braces.
const COUNTABLE: &str = "alert apdex assertion attempt block buffer build cent check collection \
    column command commit connection container core cpu cursor datagram day decibel-milliwatt \
    device document dollar email entity entry error euro event eviction exception execution fault \
    fetch file flush fraction frame get heap hit hop host index inode instance invocation item job \
    key location lock merge message method minute miss monitor node object occurrence offset \
    operation packet page payload penny permille pound prediction process query question read \
    record refresh request resource response route row run sample scan sector segment service \
    session set shard span split stage step success table task thread throttle ticket time timeout \
    token transaction unit update user vector view volume wait watt-hour week worker write";

/// Datadog's name for `unit`, if it has one.
pub fn name(unit: &str) -> Option<String> {
    match unit.split_once('/') {
        Some((unit, per)) => Some(format!("{}/{}", simple(unit)?, simple(per)?)),
        None => simple(unit),
    }
}

fn simple(unit: &str) -> Option<String> {
    if let Some(thing) = unit.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        let thing = if thing == "datapoint" { "item" } else { thing };
        return is_among(COUNTABLE, thing).then(|| thing.into());
    }
    BASES.into_iter().find_map(|(symbol, name, prefixes)| match unit.strip_suffix(symbol)? {
        "" => Some(name.into()),
        prefix if is_among(prefixes, prefix) => Some([lookup(PREFIXES, prefix)?, name].concat()),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_units_that_datadog_has_get_a_name() {
        let names = ["MiBy/s", "{token}", "{life}", "ks", "1", "By/s/s"].map(super::name);
        let expected = [Some("mebibyte/second"), Some("token"), None, None, None, None];
        assert_eq!(names.each_ref().map(Option::as_deref), expected);
    }
}
