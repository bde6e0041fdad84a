//! What `print-config` gave for one pod, as a list of values for each component.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use byoo_contract::Period;
use byoo_subject::Secrets;
use serde_json::Value;

const SECTIONS: [&str; 5] = ["receivers", "processors", "exporters", "connectors", "extensions"];
/// Types that have been renamed, each with its present name.
const ALIASES: [(&str, &str); 4] = [
    ("exporters.otlp", "exporters.otlp_grpc"),
    ("exporters.otlphttp", "exporters.otlp_http"),
    ("exporters.prometheusremotewrite", "exporters.prometheus_remote_write"),
    ("processors.metricstransform", "processors.metrics_transform"),
];

pub struct Effective {
    pub components: Vec<Component>,
    /// The keys that are printed without their value, and that the config does not set.
    pub unprinted: BTreeSet<String>,
}

pub struct Component {
    /// Its section and type, such as `exporters.datadog`.
    pub kind: String,
    pub name: String,
    /// Each setting by its path.
    pub values: BTreeMap<String, Value>,
}

impl Effective {
    /// The `printed` settings, and from the `written` config those that are not printed.
    pub fn new(printed: &Value, written: &Value, secrets: &Secrets) -> Self {
        let mut effective = Self { components: Vec::new(), unprinted: BTreeSet::new() };
        for section in SECTIONS {
            for (id, settings) in printed[section].as_object().into_iter().flatten() {
                let (kind, name) = id.split_once('/').unwrap_or((id, ""));
                let kind = format!("{section}.{kind}");
                let kind =
                    ALIASES.iter().find(|(old, _)| *old == kind).map_or(&*kind, |(_, new)| new);
                effective.add([kind, name], [settings, &written[section][id]], secrets);
            }
        }
        effective.add(["service", ""], [&printed["service"], &Value::Null], secrets);
        effective
    }

    fn add(&mut self, [kind, name]: [&str; 2], trees: [&Value; 2], secrets: &Secrets) {
        let [mut values, written] = trees.map(|tree| {
            let mut values = BTreeMap::new();
            flatten("", tree, &mut values);
            values
        });
        let is_blank = |value: &Value| value.as_object().is_some();
        for (path, value) in written {
            let is_literal = value
                .as_str()
                .map_or(value.is_number() || value.is_boolean(), |word| is_plain(word, true));
            if is_literal && values.get(&path).is_none_or(is_blank) {
                values.insert(path, value);
            }
        }
        let blank =
            values.iter().filter(|(path, value)| is_blank(value) && path.contains("queue."));
        self.unprinted.extend(blank.map(|(path, _)| path.clone()));
        // Each run makes up its own accounts.
        values.retain(|path, value| {
            !is_blank(value) && !value.is_null() && last_key(path) != "username"
        });
        for value in values
            .values_mut()
            .filter(|value| value.as_str().is_some_and(|text| secrets.redact(text) != text))
        {
            *value = "[redacted]".into();
        }
        self.components.push(Component { kind: kind.into(), name: name.into(), values });
    }
}

/// A list of objects is entered by their names, so that a new one does not shift the rest.
fn flatten(path: &str, tree: &Value, values: &mut BTreeMap<String, Value>) {
    let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
    match tree {
        Value::Object(all) if !all.is_empty() => {
            all.iter().for_each(|(key, value)| flatten(&below(key), value, values));
        }
        Value::Array(all) if all.first().is_some_and(Value::is_object) => {
            for (index, element) in all.iter().enumerate() {
                let name = element["name"].as_str().or(element["job_name"].as_str());
                let is_pair = name.is_some() && path.ends_with("headers");
                let key = name.map_or(index.to_string(), Into::into);
                flatten(&below(&key), if is_pair { &element["value"] } else { element }, values);
            }
        }
        _ => drop(values.insert(path.into(), as_period(path, tree).unwrap_or(tree.clone()))),
    }
}

/// A length of time is printed in nanoseconds, and written with a unit.
fn as_period(path: &str, value: &Value) -> Option<Value> {
    let is_time =
        ["timeout", "interval", "_time", "period", "limited"].iter().any(|end| path.ends_with(end));
    let period = match value {
        Value::Number(nanos) if is_time => Period(Duration::from_nanos(nanos.as_u64()?)),
        Value::String(text) if is_time => text.parse().ok()?,
        _ => return None,
    };
    Some(if period.0.is_zero() { 0.into() } else { period.to_string().into() })
}

pub fn last_key(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// The Collector leaves many such values out.
pub fn is_unset(value: &Value) -> bool {
    *value == false || *value == 0 || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// Whether `text` is a length of time or, where words are expected, one such as `gzip`.
pub fn is_plain(text: &str, may_be_a_word: bool) -> bool {
    let is_word = text.len() <= 8
        && text
            .chars()
            .all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '.');
    text.parse::<Period>().is_ok() || may_be_a_word && is_word
}
