//! The kinds of span.

use byoo_wire::otlp::proto::span::{Event, Link, SpanKind};
use byoo_wire::otlp::proto::status::StatusCode;
use byoo_wire::otlp::proto::{KeyValue, Span, Status};
use byoo_wire::otlp::value::{Value, attribute, text};
use rand::RngExt;

use super::content::{
    Content, ODD_NANOS, PADDED, UNICODE, Variation, extreme_attributes, non_finite_attributes,
};
use super::origins::{NO_RESOURCE, OTHER_RESOURCE, OTHER_SCOPE};
use crate::workloads::NANOS_PER_SECOND;

/// How many of the first [`KINDS`] are everyday ones.
pub const TYPICAL: usize = 3;
/// How many of the first [`KINDS`] are basic ones.
pub const BASIC: usize = 17;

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
        let link = link(content);
        span.links.push(Link { attributes: vec![attribute("reason", content.word())], ..link });
    }),
    ("unicode-name", |span, _| span.name = UNICODE.into()),
    ("scalar-attributes", |span, content| span.attributes.extend(content.scalar_attributes())),
    ("nested-attributes", |span, content| span.attributes.extend(content.nested_attributes())),
    ("unicode-attribute", |span, _| span.attributes.push(attribute("note", text(UNICODE)))),
    ("all-fields", set_all_fields),
    ("gen-ai-span", |span, content| {
        span.set_kind(SpanKind::Client);
        span.name = "chat".into();
        span.attributes.extend(content.gen_ai_attributes());
        for name in ["gen_ai.user.message", "gen_ai.choice"] {
            add_event(span, name, vec![attribute("content", text(content.prose(300)))]);
        }
        // The batch that the request was served in.
        span.links.push(link(content));
    }),
    ("empty-exception", |span, _| {
        add_event(span, "exception", vec![attribute("exception.type", text("CancelledError"))]);
    }),
    ("instant-span", |span, _| span.end_time_unix_nano = span.start_time_unix_nano),
    ("day-long-span", |span, _| span.end_time_unix_nano += 90_061 * NANOS_PER_SECOND),
    ("empty-attribute", |span, _| span.attributes.push(attribute("note", text("")))),
    ("padded-text", |span, _| {
        span.name = PADDED.into();
        span.attributes.push(attribute("note", text(PADDED)));
    }),
    ("long-name", |span, content| {
        span.set_kind(SpanKind::Server);
        span.name = content.text_of(content.in_turn([4097, 1025, 1024, 257]));
    }),
    ("many-events", |span, content| {
        for index in 0..content.in_turn([129, 2, 33, 32]) {
            add_event(span, &format!("token {index}"), Vec::new());
        }
    }),
    ("many-links", |span, content| {
        span.links.extend((0..content.in_turn([129, 128, 33, 32])).map(|_| link(content)));
    }),
    ("extreme-numbers", |span, _| span.attributes.extend(extreme_attributes())),
    ("non-finite-attributes", |span, _| span.attributes.extend(non_finite_attributes())),
    ("long-key", |span, content| span.attributes.push(content.long_key())),
    ("long-attribute", |span, content| span.attributes.push(content.long_attribute())),
    ("long-prompt", |span, content| span.attributes.push(content.long_prompt())),
    ("many-attributes", |span, content| span.attributes.extend(content.many_attributes())),
    (OTHER_SCOPE, |_, _| {}),
    (OTHER_RESOURCE, |_, _| {}),
    (NO_RESOURCE, |_, _| {}),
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

fn set_all_fields(span: &mut Span, content: &mut Content) {
    span.start_time_unix_nano += ODD_NANOS;
    span.end_time_unix_nano += 3 * ODD_NANOS;
    // It is sampled, and known to have a remote parent.
    (span.trace_state, span.flags) = ("vendor=a,other=b".into(), 0x301);
    span.attributes.extend(content.typed_attributes());
    (span.dropped_attributes_count, span.dropped_events_count, span.dropped_links_count) =
        (4, 5, 6);
    add_event(span, "cache miss", content.typed_attributes());
    span.events[0].dropped_attributes_count = 7;
    span.links.push(Link {
        trace_state: "vendor=c".into(),
        attributes: content.typed_attributes(),
        dropped_attributes_count: 8,
        flags: 0x101,
        ..link(content)
    });
}

fn link(content: &mut Content) -> Link {
    Link { trace_id: content.bytes(16), span_id: content.bytes(8), ..Link::default() }
}

fn set_status(span: &mut Span, code: StatusCode, message: &str) {
    span.status = Some(Status { code: code.into(), message: message.into() });
}

fn add_event(span: &mut Span, name: &str, mut attributes: Vec<KeyValue>) {
    // Azure Monitor stores an event as a record of its own, so it carries its span's marker.
    attributes.extend(span.attributes.first().cloned());
    let time_unix_nano = span.start_time_unix_nano + 1_000_000 + 1000 * span.events.len() as u64;
    span.events.push(Event { time_unix_nano, name: name.into(), attributes, ..Event::default() });
}
