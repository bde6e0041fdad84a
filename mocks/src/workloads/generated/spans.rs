//! The kinds of span.

use byoo_wire::otlp::proto::span::{Event, Link, SpanKind};
use byoo_wire::otlp::proto::status::StatusCode;
use byoo_wire::otlp::proto::{KeyValue, Span, Status};
use byoo_wire::otlp::value::{Value, attribute, text};
use rand::RngExt;

use super::{Content, UNICODE, Variation};

/// How many of the first [`KINDS`] are everyday ones.
pub const TYPICAL: usize = 3;

/// Each kind's name, and how it differs from an internal span.
pub const KINDS: &[(&str, Variation<Span>)] = &[
    ("internal-span", |_, _| {}),
    ("server-span", |span, _| span.set_kind(SpanKind::Server)),
    ("client-span", |span, _| span.set_kind(SpanKind::Client)),
    ("producer-span", |span, _| span.set_kind(SpanKind::Producer)),
    ("consumer-span", |span, _| span.set_kind(SpanKind::Consumer)),
    ("unspecified-span", |span, _| span.set_kind(SpanKind::Unspecified)),
    ("root-span", |span, _| span.parent_span_id.clear()),
    ("http-span", |span, _| {
        span.set_kind(SpanKind::Server);
        span.attributes.extend([
            attribute("http.request.method", text("POST")),
            attribute("http.route", text("/v1/completions")),
            attribute("http.response.status_code", Value::IntValue(200)),
        ]);
    }),
    ("ok-span", |span, _| set_status(span, StatusCode::Ok, "")),
    ("error-span", |span, _| set_status(span, StatusCode::Error, "CUDA out of memory")),
    ("span-with-event", |span, content| {
        add_event(span, "first token", vec![attribute("token", content.word())]);
    }),
    ("span-with-exception", |span, content| {
        set_status(span, StatusCode::Error, "generation failed");
        let attributes = vec![
            attribute("exception.type", text("RuntimeError")),
            attribute("exception.message", text(content.prose(20))),
            attribute("exception.stacktrace", text("Traceback:\n  serve.py, line 12")),
        ];
        add_event(span, "exception", attributes);
    }),
    ("span-with-link", |span, content| {
        span.links.push(Link {
            trace_id: content.bytes(16),
            span_id: content.bytes(8),
            attributes: vec![attribute("reason", content.word())],
            ..Link::default()
        });
    }),
    ("unicode-name", |span, _| span.name = UNICODE.into()),
    ("scalar-attributes", |span, content| span.attributes.extend(content.scalar_attributes())),
    ("nested-attributes", |span, content| span.attributes.extend(content.nested_attributes())),
    ("unicode-attribute", |span, _| span.attributes.push(attribute("note", text(UNICODE)))),
];

const NAMES: [&str; 4] = ["tokenize", "prefill", "decode", "detokenize"];

pub fn make(kind: usize, marker: KeyValue, time: u64, content: &mut Content) -> Span {
    let user = attribute("user", text(content.vocabulary.user(&mut content.rng)));
    let mut span = Span {
        trace_id: content.bytes(16),
        span_id: content.bytes(8),
        parent_span_id: content.bytes(8),
        name: NAMES[content.rng.random_range(..NAMES.len())].into(),
        kind: SpanKind::Internal.into(),
        start_time_unix_nano: time,
        end_time_unix_nano: time + content.rng.random_range(2..900) * 1_000_000,
        attributes: vec![marker, content.model(), user, attribute("topic", content.word())],
        status: Some(Status::default()),
        ..Span::default()
    };
    KINDS[kind].1(&mut span, content);
    span
}

fn set_status(span: &mut Span, code: StatusCode, message: &str) {
    span.status = Some(Status { code: code.into(), message: message.into() });
}

fn add_event(span: &mut Span, name: &str, mut attributes: Vec<KeyValue>) {
    // Azure Monitor stores an event as a record of its own, so it carries its span's marker.
    attributes.extend(span.attributes.first().cloned());
    let time_unix_nano = span.start_time_unix_nano + 1_000_000;
    span.events.push(Event { time_unix_nano, name: name.into(), attributes, ..Event::default() });
}
