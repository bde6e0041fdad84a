//! Pairs two sets of stored records, and lists each field on which a pair disagrees.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{ID_KEY, SERIES_KEY};
use serde_json::Value;

/// One disagreement. A record that only one side has is a mismatch with an empty `field`.
pub struct Mismatch {
    /// The kind of item that the record came from, or `bookkeeping`.
    pub kind: String,
    pub record: String,
    pub field: String,
    pub ours: Option<Value>,
    pub theirs: Option<Value>,
}

impl Mismatch {
    pub fn is_only_ours(&self) -> bool {
        self.field.is_empty() && self.theirs.is_none()
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |it: &Option<Value>| it.as_ref().map_or("nothing".into(), Value::to_string);
        let Self { kind, record, field, ours, theirs } = self;
        write!(
            f,
            "{kind} [{record}] {field}: ours {:.300}, theirs {:.300}",
            show(ours),
            show(theirs)
        )
    }
}

type Fields = BTreeMap<String, Value>;
pub type Index = BTreeMap<(String, String), Fields>;

/// `kinds` names the kind of each item, by the marks that [`marks`] gives.
pub fn compare(kinds: &HashMap<String, String>, ours: &Index, theirs: &Index) -> Vec<Mismatch> {
    let mut mismatches = Vec::new();
    for key in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
        let kind = kinds.get(&key.0).map_or(key.0.as_str(), String::as_str);
        let mut add = |field: &str, ours: Option<Value>, theirs: Option<Value>| {
            let (kind, record, field) = (kind.into(), format!("{} {}", key.0, key.1), field.into());
            mismatches.push(Mismatch { kind, record, field, ours, theirs });
        };
        let (Some(ours), Some(theirs)) = (ours.get(key), theirs.get(key)) else {
            let whole = |it: &Fields| Value::from_iter(it.clone());
            add("", ours.get(key).map(whole), theirs.get(key).map(whole));
            continue;
        };
        for field in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
            let (ours, theirs) = (ours.get(field), theirs.get(field));
            if !ours.zip(theirs).is_some_and(|(ours, theirs)| is_same(field, ours, theirs)) {
                add(field, ours.cloned(), theirs.cloned());
            }
        }
    }
    mismatches
}

/// Numbers are compared exactly, but for a sketch's estimated extremes: they come from `exp` and
/// `pow`, whose last digits differ between Go and Rust.
fn is_same(field: &str, ours: &Value, theirs: &Value) -> bool {
    match ours.as_f64().zip(theirs.as_f64()) {
        Some((a, b)) if matches!(field, "/fields/min" | "/fields/max") => {
            (a - b).abs() <= a.abs() * 1e-12
        }
        _ => ours == theirs,
    }
}

/// What identifies the item that `record` came from.
pub fn marks(record: &Record) -> Option<String> {
    let series =
        record.attribute(SERIES_KEY).map(|series| format!("{series}@{}", record.unix_seconds()));
    series.or(record.attribute(ID_KEY).map(String::from))
}

/// The records by their item and their part of it. A second copy gets a key of its own.
pub fn index(records: &[Record]) -> Index {
    let mut indexed = BTreeMap::new();
    for record in records {
        let (mut json, mut fields) = (normalise(record), Fields::new());
        // Remote write's exemplars belong to a series, and not to one of its samples.
        let exemplars = json.pointer_mut("/fields/exemplars").map(Value::take);
        for exemplar in exemplars.iter().filter_map(Value::as_array).flatten() {
            let series =
                (record.metric_name(), record.attribute(SERIES_KEY), record.attribute("le"));
            let key = ("exemplar".into(), format!("{series:?} {}", exemplar["timestamp"]));
            indexed.insert(key, Fields::from([("/exemplar".into(), exemplar.clone())]));
        }
        flatten(String::new(), json, &mut fields);
        fields.remove("/fields/exemplars");
        let mut key = match marks(record) {
            // How often these are sent, and when, depends on where batches happen to end.
            _ if record.is_bookkeeping() => {
                fields.remove("/unix_nanos");
                let name = record.metric_name().unwrap_or_default();
                indexed.insert(
                    ("bookkeeping".into(), format!("{name} {:?}", record.attributes())),
                    fields,
                );
                continue;
            }
            item => {
                let bucket =
                    record.attribute("le").or(record.attribute("quantile")).unwrap_or_default();
                let envelope = fields.get("/fields/baseType").and_then(Value::as_str);
                let part = record.metric_name().or(envelope).unwrap_or_default();
                (item.unwrap_or_default(), format!("{part} {bucket}"))
            }
        };
        while indexed.contains_key(&key) {
            key.1.push_str(" again");
        }
        indexed.insert(key, fields);
    }
    indexed
}

/// The record as JSON, with Datadog's lists of tags as the sets that they are.
fn normalise(record: &Record) -> Value {
    let mut json = record.to_json();
    for pointer in ["/fields/ddtags", "/fields/sender/tags/_dd.tags.container"] {
        if let Some(Value::String(tags)) = json.pointer_mut(pointer) {
            *tags = Vec::from_iter(tags.split(',').collect::<BTreeSet<_>>()).join(",");
        }
    }
    if let Some(Value::Array(tags)) = json.pointer_mut("/fields/tags") {
        tags.sort_by_key(Value::to_string);
    }
    json
}

/// An empty object leaves no field, as protobuf means the same by an empty message as by none.
fn flatten(path: String, value: Value, fields: &mut Fields) {
    match value {
        Value::Object(members) => {
            for (key, value) in members {
                flatten(format!("{path}/{key}"), value, fields);
            }
        }
        // OTLP's attributes have no order, and its item is in a list of one at each level.
        Value::Array(list) if list.first().is_some_and(Value::is_object) => {
            for (index, element) in list.into_iter().enumerate() {
                let key = element["key"].as_str().map_or(index.to_string(), String::from);
                flatten(format!("{path}/{key}"), element, fields);
            }
        }
        // JSON inside a string may escape the same character in different ways.
        Value::String(text) if text.starts_with(['[', '{']) => {
            let parsed = serde_json::from_str::<Value>(&text).map(|json| json.to_string());
            fields.insert(path, parsed.unwrap_or(text).into());
        }
        leaf => drop(fields.insert(path, leaf)),
    }
}
