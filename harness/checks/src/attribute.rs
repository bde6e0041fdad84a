//! The `attribute` check. It counts records as they arrive, so it keeps none.

use byoo_ledger::clip;
use byoo_mocks::vendors::{Native, NativeKind, Record};
use byoo_record::{Finding, Outcome};
use byoo_scenario::check::Attribute;
use byoo_wire::otlp::proto::{AnyValue, Exemplar, KeyValue};
use byoo_wire::otlp::{Body, Item, Point, value};
use serde_json::{Map, Value};

/// What one check has seen.
#[derive(Debug, Default)]
pub struct AttributeTally {
    selected: u64,
    wrong: u64,
    /// What the first wrong record had.
    first: Option<String>,
}

impl AttributeTally {
    pub fn add(&mut self, check: &Attribute, record: &Record) {
        if check.signal.is_some_and(|signal| record.signal() != signal) {
            return;
        }
        // Remote write stores a resource's attributes in a series of their own.
        let is_resource = record.is_bookkeeping();
        let is_named =
            check.metric.as_deref().is_none_or(|name| record.metric_name() == Some(name));
        let is_selected = is_named && !is_resource;
        self.selected += u64::from(is_selected);
        let found = if check.absent && (is_selected || is_resource) {
            place_of(&check.key, record).map(|place| format!("present, in {place}"))
        } else if is_selected {
            match (record.attribute(&check.key), &check.equals) {
                (None, _) => Some("absent".into()),
                (Some(value), Some(wanted)) if value != *wanted => {
                    Some(format!("`{}`", clip(&value)))
                }
                _ => None,
            }
        } else {
            None
        };
        self.wrong += u64::from(found.is_some());
        self.first = self.first.take().or(found);
    }

    pub fn judge(&self, Attribute { key, .. }: &Attribute) -> Vec<Finding> {
        let Self { selected, wrong, first } = self;
        match first {
            None if *selected == 0 => vec![Finding::matched_nothing("no such record was stored")],
            None => Vec::new(),
            Some(found) => {
                let all = selected.max(wrong);
                let message = format!(
                    "`{key}` is wrong in {wrong} of {all} records; in the first it is {found}"
                );
                let finding = Finding::new(Outcome::Attribute, message).of_items(*wrong);
                vec![Finding { field: Some(key.clone()), ..finding }]
            }
        }
    }
}

/// The part of `record` that has the attribute `key`, at any depth.
fn place_of(key: &str, record: &Record) -> Option<&'static str> {
    match record {
        Record::Otlp(item) => {
            let mut lists = attribute_lists(item).into_iter();
            lists.find(|(_, list)| is_in_list(key, list)).map(|(place, _)| place).or_else(|| {
                let Body::Log(log) = &item.body else { return None };
                is_in_value(key, log.body.as_ref()).then_some("its body")
            })
        }
        Record::Native(native) => is_in_native(key, native).then_some("the record"),
    }
}

fn attribute_lists(item: &Item) -> Vec<(&'static str, &[KeyValue])> {
    let mut lists = vec![
        ("its attributes", item.attributes()),
        ("its resource", &item.origin.resource.attributes),
        ("its scope", &item.origin.scope.attributes),
    ];
    match &item.body {
        Body::Log(_) => {}
        Body::Span(span) => {
            lists.extend(span.events.iter().map(|event| ("an event", &*event.attributes)));
            lists.extend(span.links.iter().map(|link| ("a link", &*link.attributes)));
        }
        Body::Point(point) => {
            let exemplars: &[Exemplar] = match &point.point {
                Point::Gauge(point) | Point::Sum(point) => &point.exemplars,
                Point::Histogram(point) => &point.exemplars,
                Point::ExponentialHistogram(point) => &point.exemplars,
                Point::Summary(_) => &[],
            };
            lists.extend(exemplars.iter().map(|one| ("an exemplar", &*one.filtered_attributes)));
            lists.push(("its metadata", &point.metric.metadata));
        }
    }
    lists
}

fn is_in_list(key: &str, list: &[KeyValue]) -> bool {
    list.iter().any(|attribute| attribute.key == key || is_in_value(key, attribute.value.as_ref()))
}

fn is_in_value(key: &str, any: Option<&AnyValue>) -> bool {
    match value::of(any) {
        Some(value::Value::KvlistValue(map)) => is_in_list(key, &map.values),
        Some(value::Value::ArrayValue(all)) => {
            all.values.iter().any(|one| is_in_value(key, Some(one)))
        }
        _ => false,
    }
}

/// Vendors with a model of their own respell keys, and put events and links in JSON text.
fn is_in_native(key: &str, native: &Native) -> bool {
    let (label, is_sample) = (key.replace('.', "_"), native.kind == NativeKind::PrometheusSample);
    let is_label = |name: &String| name.strip_prefix("otel_scope_").unwrap_or(name) == label;
    let nested = |field| is_in_json(key, field) || is_sample && is_in_json(&label, field);
    is_sample && native.attributes.keys().any(is_label)
        || is_in_object(key, &native.attributes)
        || native.fields.values().any(nested)
}

fn is_in_object(key: &str, object: &Map<String, Value>) -> bool {
    object.iter().any(|(name, value)| name == key || is_in_json(key, value))
}

fn is_in_json(key: &str, json: &Value) -> bool {
    match json {
        Value::Object(object) => is_in_object(key, object),
        Value::Array(all) => all.iter().any(|value| is_in_json(key, value)),
        Value::String(text) if text.starts_with(['{', '[']) && text.contains(key) => {
            serde_json::from_str(text).is_ok_and(|inner| is_in_json(key, &inner))
        }
        _ => false,
    }
}
