//! Compares items with flat rows of named values, as log and trace stores give them.
//!
//! Stores rename and retype, so a field is looked for under its usual names, and `7` is `"7"`.

use std::collections::{BTreeSet, HashSet};

use byoo_contract::Signal;
use byoo_mocks::workloads::{ID_KEY, SERIES_KEY, Traffic};
use byoo_record::report::document::first_of;
use byoo_wire::otlp::proto::{LogRecord, Span};
use byoo_wire::otlp::{Body, Item, value};
use serde_json::{Map, Value};

use super::reading::{Reading, difference};
use crate::items::TestItems;
use crate::protocol::Protocol;

pub type Row = Map<String, Value>;

/// The objects in a row whose entries count as the row's own.
const NESTED: [&str; 3] = ["attributes", "fields", "resource"];
const TIME: &[&str] = &["timestamp", "_time", "time", "unix_nanos"];
const BODY: &[&str] = &["body", "_msg", "_raw", "event", "line", "message"];

/// One thing that a row should show of an item.
struct Field {
    name: String,
    /// The names under which stores show it, if not its own.
    aliases: &'static [&'static str],
    value: Value,
    /// Whether a row has to show it for the item to count as unchanged.
    is_essential: bool,
}

/// Whether a row names an item, of this run or another.
pub fn has_id(row: &Row) -> bool {
    let has_key = |row: &Row| row.contains_key(ID_KEY) || row.contains_key(SERIES_KEY);
    has_key(row) || NESTED.iter().filter_map(|key| row.get(*key)?.as_object()).any(has_key)
}

pub fn has_time(row: &Row) -> bool {
    unix_millis(row).is_some()
}

/// Finds the items in `rows`, and compares those that `protocol` carries unchanged. The other
/// exporters rename and cut fields, and a store then does so again.
pub fn compare_as_sent(
    rows: Vec<Row>,
    sent: &TestItems,
    protocol: Protocol,
    are_whole: bool,
) -> Reading {
    let rows = identify(rows, sent);
    let is_unchanged =
        (protocol.is_otlp() || protocol == Protocol::Hec) && sent.signal() != Signal::Metrics;
    if is_unchanged || rows.is_empty() {
        compare(&rows, sent, are_whole)
    } else {
        Reading::of_ids(rows.iter().map(|(id, _)| *id))
    }
}

/// The id of the item that each row is.
fn identify(rows: Vec<Row>, sent: &TestItems) -> Vec<(u32, Row)> {
    let identified = |mut row: Row| {
        for key in NESTED {
            if let Some(Value::Object(inner)) = row.swap_remove(key) {
                inner.into_iter().for_each(|(key, value)| _ = row.entry(key).or_insert(value));
            }
        }
        let number = |key| text(row.get(key)?).parse().ok();
        let id = match sent.signal() {
            Signal::Metrics => sent.point_at(number(SERIES_KEY)?, unix_millis(&row)? / 1000),
            Signal::Logs | Signal::Traces => sent.record_id(number(ID_KEY)?),
        };
        Some((id?, row))
    };
    rows.into_iter().filter_map(identified).collect()
}

/// Compares rows with the logs or spans that they are. Unless the rows `are_whole`, they may hold only
/// some columns, and a field that no row has is not compared.
fn compare(rows: &[(u32, Row)], sent: &TestItems, are_whole: bool) -> Reading {
    let (mut shown, mut missing, mut found) = (HashSet::new(), Vec::new(), Vec::new());
    for (id, row) in rows {
        let mut first = None;
        for field in fields(&sent.item(*id)) {
            match field.find_in(row) {
                Some(stored) => {
                    if first.is_none() && !field.is_met_by(&stored) {
                        first = Some(difference(&field.name, &field.value, Some(stored)));
                    }
                    shown.insert(field.name);
                }
                None => missing.push((found.len(), field)),
            }
        }
        found.push((*id, first));
    }
    let mut unseen = BTreeSet::new();
    for (index, Field { name, value, is_essential, .. }) in missing {
        if shown.contains(&name) || (is_essential && are_whole) {
            found[index].1.get_or_insert_with(|| difference(name, value, None::<&str>));
        } else if is_essential {
            unseen.insert(name);
        }
    }
    Reading { found, not_compared: (!unseen.is_empty()).then(|| first_of(unseen, 6)) }
}

/// A store cannot be expected to keep an empty value, so those are left out.
fn fields(item: &Item) -> Vec<Field> {
    let (mut fields, time) = match &item.body {
        Body::Log(log) => (
            log_fields(log),
            if log.time_unix_nano == 0 { log.observed_time_unix_nano } else { log.time_unix_nano },
        ),
        Body::Span(span) => (span_fields(span), span.start_time_unix_nano),
        Body::Point(_) => return Vec::new(),
    };
    fields.push(Field::essential("time", TIME, time / 1_000_000));
    let own = item.attributes().iter().map(|pair| (pair, true));
    for (pair, is_essential) in
        own.chain(item.origin.resource.attributes.iter().map(|pair| (pair, false)))
    {
        let field =
            Field::essential(&pair.key, &[], value::to_json(value::of(pair.value.as_ref())));
        fields.push(Field { is_essential, ..field });
    }
    fields.retain(|field| !field.value.is_null() && field.value != "");
    fields
}

fn log_fields(log: &LogRecord) -> Vec<Field> {
    // The last of the body's names would be taken for the attribute.
    let names =
        &BODY[..BODY.len() - usize::from(value::find(&log.attributes, "message").is_some())];
    vec![
        Field::essential("body", names, value::to_json(value::of(log.body.as_ref()))),
        Field::optional(
            "severity",
            &["severity_text", "otel.log.severity.text", "severity"],
            &*log.severity_text,
        ),
        Field::optional("trace_id", &[], hex::encode(&log.trace_id)),
        Field::optional("span_id", &[], hex::encode(&log.span_id)),
    ]
}

fn span_fields(span: &Span) -> Vec<Field> {
    let word = |words: &[&'static str], number: i32| {
        words.get(number as usize).copied().unwrap_or_default()
    };
    let status = span.status.clone().unwrap_or_default();
    let list = |values: Vec<String>| if values.is_empty() { Value::Null } else { values.into() };
    let micros = span.end_time_unix_nano.saturating_sub(span.start_time_unix_nano) / 1000;
    vec![
        Field::essential("name", &[], &*span.name),
        Field::essential("trace_id", &[], hex::encode(&span.trace_id)),
        Field::essential("span_id", &[], hex::encode(&span.span_id)),
        Field::optional("parent_span_id", &[], hex::encode(&span.parent_span_id)),
        Field::optional("duration_us", &[], micros),
        Field::optional(
            "span.kind",
            &[],
            word(&["", "internal", "server", "client", "producer", "consumer"], span.kind),
        ),
        Field::optional("otel.status_code", &[], word(&["", "OK", "ERROR"], status.code)),
        Field::optional("otel.status_description", &[], status.message),
        Field::optional(
            "event_names",
            &[],
            list(span.events.iter().map(|event| event.name.clone()).collect()),
        ),
        Field::optional(
            "linked_span_ids",
            &[],
            list(span.links.iter().map(|link| hex::encode(&link.span_id)).collect()),
        ),
    ]
}

impl Field {
    fn essential(name: &str, aliases: &'static [&'static str], value: impl Into<Value>) -> Self {
        Self { name: name.into(), aliases, value: value.into(), is_essential: true }
    }

    fn optional(name: &str, aliases: &'static [&'static str], value: impl Into<Value>) -> Self {
        Self { is_essential: false, ..Self::essential(name, aliases, value) }
    }

    fn find_in(&self, row: &Row) -> Option<Value> {
        if self.aliases == TIME {
            return unix_millis(row).map(Value::from);
        }
        let get = |name: &str| row.get(name).or_else(|| row.get(&name.replace('.', "_"))).cloned();
        let whole = self.aliases.iter().find_map(|alias| get(alias)).or_else(|| get(&self.name));
        // A map may be kept as one column for each entry, and a body's entries without a prefix.
        let entries = self.value.as_object().and_then(|map| {
            let entry = |key: &String| get(&format!("{}.{key}", self.name)).or_else(|| get(key));
            map.keys().map(|key| Some((key.clone(), entry(key)?))).collect::<Option<Value>>()
        });
        entries.or(whole)
    }

    fn is_met_by(&self, stored: &Value) -> bool {
        let to_the_second = || self.value.as_u64().map(|millis| millis - millis % 1000);
        same(&self.value, stored) || (self.aliases == TIME && to_the_second() == stored.as_u64())
    }
}

fn same(sent: &Value, stored: &Value) -> bool {
    match (sent, stored) {
        (Value::String(sent), _) => *sent == text(stored),
        (_, Value::String(stored)) => serde_json::from_str(stored)
            .is_ok_and(|stored: Value| !stored.is_string() && same(sent, &stored)),
        (Value::Number(sent), Value::Number(stored)) => sent.as_f64() == stored.as_f64(),
        (Value::Array(sent), Value::Array(stored)) => {
            sent.len() == stored.len()
                && sent.iter().zip(stored).all(|(sent, stored)| same(sent, stored))
        }
        (Value::Object(sent), Value::Object(stored)) => {
            sent.len() == stored.len()
                && sent
                    .iter()
                    .all(|(key, sent)| stored.get(key).is_some_and(|stored| same(sent, stored)))
        }
        _ => sent == stored,
    }
}

fn text(value: &Value) -> std::borrow::Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Into::into)
}

/// A row's time, from RFC 3339 or from a Unix time in any unit from seconds to nanoseconds.
fn unix_millis(row: &Row) -> Option<u64> {
    TIME.iter().filter_map(|key| row.get(*key)).find_map(|time| {
        let time = text(time);
        let Ok(number) = time.parse::<f64>() else {
            return time.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok();
        };
        // Any time within 900 years of now has 10 or 11 digits as seconds.
        let per_second =
            [1e9, 1e6, 1e3].into_iter().find(|unit| number / unit >= 1e9).unwrap_or(1.0);
        Some((number / per_second * 1e3).round() as u64)
    })
}
