//! The mutants: each way to damage each field of the schema, and the mistakes made at the edges.

use byoo_contract::Signal;
use byoo_wire::otlp::field_paths;
use regex::Regex;

/// One way to damage a field.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Damage {
    Clear,
    /// Takes the end off text or bytes, the second half off a list, and the first off an id.
    Cut,
    /// Rounds a double to an integer, a time to a second, and an integer to a multiple of 8.
    Round,
    /// Drops each item that sets the field.
    DropItem,
    /// Keeps this many bytes of text, or elements of a list.
    Limit(usize),
    Trim,
    ToAscii,
    ToMilliseconds,
    ToSinglePrecision,
    To32Bits,
    ThroughDouble,
    LoseSign,
    ClearZero,
    DropItemIfNegative,
    DropItemIfZero,
}

/// A subject that damages some fields of every item.
pub struct Mutant {
    /// The field's short name, a colon, and the damage.
    pub name: String,
    /// The fields' JSON paths.
    pub paths: Vec<String>,
    pub damage: Damage,
    /// Whether the damage may not apply to the field, as rounding does not to text.
    pub is_optional: bool,
}

use Damage::{
    Clear, ClearZero, Cut, DropItem, DropItemIfNegative, DropItemIfZero, Limit, LoseSign, Round,
    ThroughDouble, To32Bits, ToAscii, ToMilliseconds, ToSinglePrecision, Trim,
};

/// Damage that only an unusual value shows, by the fields' short names. `*` is a type of point.
#[rustfmt::skip]
const EDGES: &[(&str, &[Damage])] = &[
    ("log.body.stringValue", &[Trim, ToAscii, Limit(4096), Limit(32_000), Limit(65_536)]),
    ("span.name", &[Trim, ToAscii, Limit(255), Limit(1000), Limit(4096)]),
    ("(log|span).attributes.value.stringValue", &[Trim, ToAscii, Limit(255), Limit(4096), Limit(8191), Limit(16_384), Limit(65_536)]),
    ("*.attributes.value.stringValue", &[Trim, ToAscii, Limit(255), Limit(4096), Limit(8191)]),
    ("(log|span).attributes.key", &[Limit(128)]),
    ("(log|span|*).attributes", &[Limit(16), Limit(64), Limit(128)]),
    ("span.events", &[Limit(32), Limit(128)]),
    ("span.links", &[Limit(32), Limit(128)]),
    ("histogram.(bucketCounts|explicitBounds)", &[Limit(32)]),
    ("(log|span).attributes.value.intValue", &[To32Bits, ThroughDouble, LoseSign, ClearZero]),
    ("(log|span).attributes.value.doubleValue", &[ToSinglePrecision, LoseSign, ClearZero]),
    ("*.asInt", &[To32Bits, ThroughDouble, LoseSign, DropItemIfNegative]),
    ("*.asDouble", &[ToSinglePrecision, LoseSign, DropItemIfNegative, DropItemIfZero]),
    ("histogram.(sum|min|explicitBounds)", &[LoseSign]),
    ("(log|*).timeUnixNano|span.startTimeUnixNano", &[ToMilliseconds]),
];

const POINTS: &str = "(gauge|sum|histogram|exponentialHistogram|summary)";

/// A path without the lists that hold its item, such as `log.body` or `gauge.asInt`.
fn short_name(path: &str) -> String {
    let below_resource = path.split_once('.').map_or(path, |(_, rest)| rest);
    let shorter = [
        ("scopeLogs.logRecords", "log"),
        ("scopeSpans.spans", "span"),
        ("scopeMetrics.metrics.", ""),
        (".dataPoints", ""),
        ("scopeLogs", "scopes"),
        ("scopeSpans", "scopes"),
        ("scopeMetrics", "scopes"),
    ];
    shorter.iter().fold(below_resource.into(), |name, (long, short)| name.replace(long, short))
}

pub fn of(signal: Signal) -> Vec<Mutant> {
    let mut paths = field_paths(signal);
    // Only profiles may refer to a table of strings.
    paths.retain(|path| !path.ends_with("Strindex"));
    let mut mutants = Vec::new();
    for path in &paths {
        mutants.extend([Clear, Cut, Round, DropItem].map(|damage| Mutant {
            name: format!("{}: {damage:?}", short_name(path)),
            paths: vec![path.clone()],
            damage,
            is_optional: matches!(damage, Cut | Round),
        }));
    }
    for (fields, damages) in EDGES {
        let pattern = Regex::new(&format!("^({})$", fields.replace('*', POINTS))).unwrap();
        let matching = paths.iter().filter(|path| pattern.is_match(&short_name(path)));
        let paths: Vec<_> = matching.cloned().collect();
        let Some(first) = paths.first().map(|path| short_name(path)) else { continue };
        mutants.extend(damages.iter().map(|&damage| Mutant {
            name: format!("{first}: {damage:?}"),
            paths: paths.clone(),
            damage,
            is_optional: false,
        }));
    }
    mutants
}
