//! Providers that speak OTLP store an item whole.

use std::collections::{BTreeMap, BTreeSet};

use byoo_mocks::vendors::Record;
use byoo_wire::otlp::Item;
use serde_json::Value;

use super::difference::Difference;

/// The nesting of a request around its one item, which says nothing about the item.
const ENVELOPE: [&str; 10] = [
    "resourceLogs",
    "scopeLogs",
    "logRecords",
    "resourceSpans",
    "scopeSpans",
    "spans",
    "resourceMetrics",
    "scopeMetrics",
    "metrics",
    "dataPoints",
];

pub fn differences(expected: &Item, stored: &Record) -> Vec<Difference> {
    if matches!(stored, Record::Otlp(item) if item == expected) {
        return Vec::new();
    }
    // Unequal messages can still mean the same: NaN, the order of attributes, an empty message
    // for an absent one.
    let (expected, actual) = (leaves(&Record::Otlp(expected.clone())), leaves(stored));
    let fields: BTreeSet<_> = expected.keys().chain(actual.keys()).collect();
    let show = |values: Option<&Vec<String>>| {
        values.map_or("nothing".into(), |values| values.join(" and "))
    };
    fields
        .into_iter()
        .filter(|&field| expected.get(field) != actual.get(field))
        .map(|field| Difference::new(field, show(expected.get(field)), show(actual.get(field))))
        .collect()
}

/// Each field by its path. A path has several values only if an attribute's key is repeated.
type Leaves = BTreeMap<String, Vec<String>>;

pub(crate) fn leaves(record: &Record) -> Leaves {
    let mut leaves = Leaves::new();
    collect("", &record.to_json(), &mut leaves);
    leaves
}

fn collect(path: &str, json: &Value, leaves: &mut Leaves) {
    let below =
        |part: &str| if path.is_empty() { part.to_owned() } else { format!("{path}.{part}") };
    match json {
        Value::Object(fields) => {
            for (key, value) in fields {
                match (key.as_str(), value) {
                    (_, Value::Array(only)) if ENVELOPE.contains(&key.as_str()) => {
                        for element in only {
                            collect(path, element, leaves);
                        }
                    }
                    ("body", body) if body.as_object().is_some_and(|fields| !fields.is_empty()) => {
                        leaves.entry(below(key)).or_default().push(body.to_string());
                    }
                    _ => collect(&below(key), value, leaves),
                }
            }
        }
        Value::Array(elements) if elements.iter().all(|element| element.get("key").is_some()) => {
            for attribute in elements {
                let key = below(attribute["key"].as_str().unwrap_or_default());
                let value = attribute.get("value").map_or("{}".into(), Value::to_string);
                leaves.entry(key).or_default().push(value);
            }
        }
        Value::Array(elements) if elements.iter().all(Value::is_object) => {
            leaves.entry(below("length")).or_default().push(elements.len().to_string());
            for (index, element) in elements.iter().enumerate() {
                collect(&below(&index.to_string()), element, leaves);
            }
        }
        _ => leaves.entry(path.into()).or_default().push(json.to_string()),
    }
}
