//! The kinds of log record.

use byoo_wire::otlp::proto::{KeyValue, LogRecord};
use byoo_wire::otlp::value::{Value, any, array, attribute, map, text};
use rand::RngExt;

use super::{Content, UNICODE, Variation};

/// How many of the first [`KINDS`] are everyday ones.
pub const TYPICAL: usize = 1;

/// Each kind's name, and how it differs from an everyday record.
pub const KINDS: &[(&str, Variation<LogRecord>)] = &[
    ("text-body", |_, _| {}),
    ("unicode-body", |log, _| set_body(log, text(UNICODE))),
    ("multiline-body", |log, content| {
        set_body(
            log,
            text(format!("Traceback:\n\t{}\r\n{}", content.prose(30), content.prose(30))),
        );
    }),
    ("empty-body", |log, _| set_body(log, text(""))),
    ("no-body", |log, _| log.body = None),
    ("long-body", |log, content| set_body(log, text(content.prose(100_000)))),
    ("integer-body", |log, content| set_body(log, content.integer())),
    ("double-body", |log, content| set_body(log, content.fraction())),
    ("boolean-body", |log, _| set_body(log, Value::BoolValue(true))),
    ("bytes-body", |log, content| set_body(log, Value::BytesValue(content.bytes(24)))),
    ("array-body", |log, content| set_body(log, array([content.word(), content.integer()]))),
    ("map-body", |log, content| {
        set_body(
            log,
            map([attribute("step", content.integer()), attribute("topic", content.word())]),
        );
    }),
    ("scalar-attributes", |log, content| log.attributes.extend(content.scalar_attributes())),
    ("nested-attributes", |log, content| log.attributes.extend(content.nested_attributes())),
    ("empty-attribute", |log, _| log.attributes.push(attribute("note", text("")))),
    ("unicode-attribute", |log, _| log.attributes.push(attribute("note", text(UNICODE)))),
    ("message-attribute", |log, content| log.attributes.push(attribute("message", content.word()))),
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
    time: u64,
    body_bytes: Option<usize>,
    content: &mut Content,
) -> LogRecord {
    let (severity_number, severity_text) = SEVERITIES[content.rng.random_range(..SEVERITIES.len())];
    let user = attribute("user", text(content.vocabulary.user(&mut content.rng)));
    let mut log = LogRecord {
        time_unix_nano: time,
        observed_time_unix_nano: time + 2_000_000,
        severity_number,
        severity_text: severity_text.into(),
        body: Some(any(text(content.prose(body_bytes.unwrap_or(BODY_BYTES))))),
        attributes: vec![marker, content.model(), user],
        trace_id: content.bytes(16),
        span_id: content.bytes(8),
        ..LogRecord::default()
    };
    KINDS[kind].1(&mut log, content);
    log
}

fn set_body(log: &mut LogRecord, body: Value) {
    log.body = Some(any(body));
}
