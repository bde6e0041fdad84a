//! The kinds of log record.

use byoo_wire::otlp::proto::{KeyValue, LogRecord};
use byoo_wire::otlp::value::{Value, any, array, attribute, map, text};
use rand::RngExt;

use super::{Draw, UNICODE, Variation};

/// How many of the first [`KINDS`] are everyday ones.
pub const TYPICAL: usize = 1;

/// Each kind's name, and how it differs from an everyday record.
pub const KINDS: &[(&str, Variation<LogRecord>)] = &[
    ("text-body", |_, _| {}),
    ("unicode-body", |log, _| set_body(log, text(UNICODE))),
    ("multiline-body", |log, draw| {
        set_body(log, text(format!("Traceback:\n\t{}\r\n{}", draw.prose(30), draw.prose(30))));
    }),
    ("empty-body", |log, _| set_body(log, text(""))),
    ("no-body", |log, _| log.body = None),
    ("long-body", |log, draw| set_body(log, text(draw.prose(100_000)))),
    ("integer-body", |log, draw| set_body(log, draw.integer())),
    ("double-body", |log, draw| set_body(log, draw.fraction())),
    ("boolean-body", |log, _| set_body(log, Value::BoolValue(true))),
    ("bytes-body", |log, draw| set_body(log, Value::BytesValue(draw.bytes(24)))),
    ("array-body", |log, draw| set_body(log, array([draw.word(), draw.integer()]))),
    ("map-body", |log, draw| {
        set_body(log, map([attribute("step", draw.integer()), attribute("topic", draw.word())]));
    }),
    ("scalar-attributes", |log, draw| log.attributes.extend(draw.scalar_attributes())),
    ("nested-attributes", |log, draw| log.attributes.extend(draw.nested_attributes())),
    ("empty-attribute", |log, _| log.attributes.push(attribute("note", text("")))),
    ("unicode-attribute", |log, _| log.attributes.push(attribute("note", text(UNICODE)))),
    ("message-attribute", |log, draw| log.attributes.push(attribute("message", draw.word()))),
    ("observed-time-only", |log, _| log.time_unix_nano = 0),
    ("no-severity", |log, _| (log.severity_number, log.severity_text) = (0, String::new())),
    ("no-trace-context", |log, _| (log.trace_id, log.span_id) = (Vec::new(), Vec::new())),
];

const SEVERITIES: [(i32, &str); 8] = [
    (1, "TRACE"),
    (5, "DEBUG"),
    (9, "INFO"),
    (9, "INFO"),
    (9, "INFO"),
    (13, "WARN"),
    (17, "ERROR"),
    (21, "FATAL"),
];

/// Brings an encoded record to about 340 bytes.
const BODY_BYTES: usize = 205;

pub fn make(
    kind: usize,
    marker: KeyValue,
    moment: u64,
    body_bytes: Option<usize>,
    draw: &mut Draw,
) -> LogRecord {
    let (severity_number, severity_text) = SEVERITIES[draw.rng.random_range(..SEVERITIES.len())];
    let user = attribute("user", text(draw.vocabulary.user(&mut draw.rng)));
    let mut log = LogRecord {
        time_unix_nano: moment,
        observed_time_unix_nano: moment + 2_000_000,
        severity_number,
        severity_text: severity_text.into(),
        body: Some(any(text(draw.prose(body_bytes.unwrap_or(BODY_BYTES))))),
        attributes: vec![marker, draw.model(), user],
        trace_id: draw.bytes(16),
        span_id: draw.bytes(8),
        ..LogRecord::default()
    };
    KINDS[kind].1(&mut log, draw);
    log
}

fn set_body(log: &mut LogRecord, body: Value) {
    log.body = Some(any(body));
}
