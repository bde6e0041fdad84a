//! The kinds of log record.

use byoo_wire::otlp::proto::{KeyValue, LogRecord};
use byoo_wire::otlp::value::{Value, any, array, attribute, map, text};
use rand::RngExt;

use super::content::{
    Content, ODD_NANOS, PADDED, UNICODE, Variation, extreme_attributes, non_finite_attributes,
};
use super::origins::{NO_RESOURCE, OTHER_RESOURCE, OTHER_SCOPE};
use crate::workloads::vocabulary;

/// How many of the first [`KINDS`] are everyday ones.
pub const TYPICAL: usize = 1;
/// How many of the first [`KINDS`] are basic ones.
pub const BASIC: usize = 20;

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
    ("all-fields", |log, content| {
        log.time_unix_nano += ODD_NANOS;
        log.observed_time_unix_nano += ODD_NANOS;
        (log.severity_number, log.severity_text) = (24, "FATAL4".into());
        log.attributes.extend(content.typed_attributes());
        (log.flags, log.dropped_attributes_count) = (1, 4);
        log.event_name = "model.loaded".into();
    }),
    ("gen-ai-choice", |log, content| {
        log.event_name = "gen_ai.choice".into();
        let message = attribute("message", map([attribute("content", text(content.prose(600)))]));
        let index = attribute("index", Value::IntValue(0));
        set_body(log, map([index, attribute("finish_reason", text("stop")), message]));
    }),
    ("gen-ai-details", |log, content| {
        (log.event_name, log.body) = ("gen_ai.client.inference.operation.details".into(), None);
        log.attributes.extend(content.gen_ai_attributes());
        log.attributes.push(attribute("gen_ai.input.messages", content.chat_messages()));
    }),
    ("padded-text", |log, _| {
        set_body(log, text(format!("{PADDED}\n")));
        log.attributes.push(attribute("note", text(PADDED)));
    }),
    ("body-at-a-limit", |log, content| {
        set_body(log, text(content.text_of(content.in_turn([32_769, 32_768, 16_385, 16_384]))));
    }),
    // No power of two falls between two of these three-byte characters.
    ("long-unicode-body", |log, _| set_body(log, text("模".repeat(11_000)))),
    ("extreme-numbers", |log, _| log.attributes.extend(extreme_attributes())),
    ("non-finite-attributes", |log, _| log.attributes.extend(non_finite_attributes())),
    ("long-key", |log, content| log.attributes.push(content.long_key())),
    ("long-attribute", |log, content| log.attributes.push(content.long_attribute())),
    ("long-prompt", |log, content| log.attributes.push(content.long_prompt())),
    ("many-attributes", |log, content| log.attributes.extend(content.many_attributes())),
    (OTHER_SCOPE, |_, _| {}),
    (OTHER_RESOURCE, |_, _| {}),
    (NO_RESOURCE, |_, _| {}),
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
pub const BODY_BYTES: usize = 205;
pub const OBSERVED_AFTER_NANOS: u64 = 2_000_000;

/// What is drawn for an everyday record.
pub struct Drawn<'a> {
    pub severity: (i32, &'static str),
    pub user: &'a str,
    pub model: &'static str,
    pub trace_id: [u8; 16],
    pub span_id: [u8; 8],
}

impl<'a> Drawn<'a> {
    /// Draws a record, and writes its body into `body`.
    pub fn new(body: &mut String, body_bytes: Option<usize>, content: &mut Content<'a>) -> Self {
        let Content { rng, vocabulary, .. } = content;
        let severity = SEVERITIES[rng.random_range(..SEVERITIES.len())];
        let user = vocabulary.user(rng);
        vocabulary.write_prose(rng, body_bytes.unwrap_or(BODY_BYTES), body);
        let (model, mut trace_id, mut span_id) = (vocabulary::model(rng), [0; 16], [0; 8]);
        rng.fill(&mut trace_id[..]);
        rng.fill(&mut span_id[..]);
        Self { severity, user, model, trace_id, span_id }
    }
}

pub fn make(
    kind: usize,
    marker: KeyValue,
    time: u64,
    body_bytes: Option<usize>,
    content: &mut Content,
) -> LogRecord {
    let mut body = String::new();
    let Drawn { severity, user, model, trace_id, span_id } =
        Drawn::new(&mut body, body_bytes, content);
    let mut log = LogRecord {
        time_unix_nano: time,
        observed_time_unix_nano: time + OBSERVED_AFTER_NANOS,
        severity_number: severity.0,
        severity_text: severity.1.into(),
        body: Some(any(text(body))),
        attributes: vec![marker, attribute("model", text(model)), attribute("user", text(user))],
        trace_id: trace_id.into(),
        span_id: span_id.into(),
        ..LogRecord::default()
    };
    KINDS[kind].1(&mut log, content);
    log
}

fn set_body(log: &mut LogRecord, body: Value) {
    log.body = Some(any(body));
}
