//! Datadog's log entries.

use std::sync::Arc;
use std::time::Duration;

use byoo_contract::Signal;
use serde_json::{Map, Value};

use crate::vendors::intake::{Batch, Rejection, Request};
use crate::vendors::providers::{cut, rfc3339_nanos};
use crate::vendors::{Native, NativeKind, Record};

/// Limit: DATADOG, logs in a request. Past it: 413.
const MOST_ENTRIES: usize = 1000;
/// Limit: DATADOG, characters in a log's message. Past it: it is cut.
const LONGEST_MESSAGE: usize = 1_000_000;
/// Limit: DATADOG, a log's age. Past it: it is dropped under 202.
const OLDEST: Duration = Duration::from_hours(18);
/// Limit: DATADOG, a log's time ahead. Past it: it is dropped under 202.
const FURTHEST_AHEAD: Duration = Duration::from_hours(2);

pub(super) fn decode(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    let entries = match serde_json::from_slice(body).map_err(Rejection::malformed)? {
        Value::Array(entries) => entries,
        // Agents post this to test the connection.
        Value::Object(entry) if entry.is_empty() => Vec::new(),
        entry => vec![entry],
    };
    let violation = (entries.len() > MOST_ENTRIES).then(|| Rejection::plain(413));
    let records = entries.into_iter().map(|entry| match entry {
        Value::Object(entry) => Ok(record(request, entry)),
        _ => Err(Rejection::new(400, "a log entry must be an object")),
    });
    let window = request.window(OLDEST, FURTHEST_AHEAD);
    let batch = Batch::validated(records.collect::<Result<_, _>>()?, 202, |record| {
        (!window.contains(&record.unix_nanos())).then_some("the log is too old or too far ahead")
    });
    Ok(Batch { violation, ..batch })
}

/// A message that is a JSON object becomes the entry's attributes and its real message.
fn record(request: &Request, mut entry: Map<String, Value>) -> Record {
    let text = entry.get("message").and_then(Value::as_str);
    let mut attributes = Map::new();
    if let Some(parsed) = text.and_then(|text| serde_json::from_str(text).ok()) {
        attributes = parsed;
        entry.insert("message".into(), attributes.shift_remove("message").unwrap_or_default());
    }
    entry.get_mut("message").into_iter().for_each(|message| cut(message, LONGEST_MESSAGE));
    let unix_nanos = (attributes.get("@timestamp").and_then(rfc3339_nanos))
        .or_else(|| entry.get("timestamp")?.as_u64()?.checked_mul(1_000_000));
    Record::Native(Native {
        kind: NativeKind::DatadogLog,
        signal: Signal::Logs,
        unix_nanos: unix_nanos.unwrap_or_else(|| request.now_unix_nanos()),
        attributes: Arc::new(attributes),
        fields: entry,
    })
}
