//! Spans as Request and RemoteDependency envelopes, and their events as Exception and Message.

use std::io::Write;

use byoo_contract::EnrichmentKey;
use byoo_wire::otlp::proto::span::SpanKind;

use super::call::Call;
use super::envelope::{
    Envelopes, LONGEST_MESSAGE, LONGEST_NAME, LONGEST_VALUE, Properties, message, operation_tags,
};
use super::logs::write_message;
use crate::exporters::translate::{Attributes, Event, Packer, Span, Value, cut, json};

pub fn translate<'a>(
    span: &Span<'a>,
    all_events: bool,
    envelopes: &mut Envelopes<'a>,
    packer: &mut Packer,
) {
    packer.push(1, |out| write_span(out, span, envelopes));
    for event in span.events.iter().filter(|event| all_events || event.is_exception()) {
        packer.push(0, |out| write_event(out, span, event, envelopes));
    }
}

fn write_span<'a>(out: &mut Vec<u8>, span: &Span<'a>, envelopes: &mut Envelopes<'a>) {
    let incoming = matches!(span.kind, SpanKind::Server | SpanKind::Consumer);
    let call = if incoming { Call::incoming(span) } else { Call::outgoing(span) };
    let name = cut(&call.name, LONGEST_NAME);
    let tags = |out: &mut Vec<u8>| {
        operation_tags(out, span.trace_id, span.parent_id);
        if incoming {
            json::text_member(out, "ai.operation.name", name);
        }
        if let Some(user) = span.attributes.get("enduser.id") {
            json::text_member(out, "ai.user.id", cut(&user.text(), 128));
        }
    };
    let data = |out: &mut Vec<u8>| {
        json::member(out, "id", |out| json::hex(out, span.id));
        json::text_member(out, "name", name);
        json::member(out, "duration", |out| write_duration(out, span.duration()));
        json::member(out, "success", |out| json::value(out, Value::Bool(call.success)));
        let mut code = itoa::Buffer::new();
        let (code, peer) = (code.format(call.code), cut(&call.peer, LONGEST_NAME));
        if incoming {
            json::text_member(out, "responseCode", code);
            json::text_member(out, "source", peer);
            json::text_member(out, "url", cut(&call.detail, 2048));
        } else {
            json::text_member(out, "resultCode", code);
            json::text_member(out, "target", peer);
            json::text_member(out, "data", cut(&call.detail, LONGEST_VALUE));
            json::text_member(out, "type", cut(&call.system, LONGEST_NAME));
        }
    };
    let heading = (if incoming { "Request" } else { "RemoteDependency" }, span.start);
    envelopes.write(out, heading, tags, data, |properties| {
        if !span.links.is_empty() {
            properties.add("_MS.links", &links(span));
        }
        properties.add_origin();
        properties.add("otel.status_code", span.status.as_str_name());
        if !span.status_message.is_empty() {
            properties.add("otel.status_description", span.status_message);
        }
        add_attributes(properties, &span.attributes);
    });
}

fn write_event<'a>(
    out: &mut Vec<u8>,
    span: &Span<'a>,
    event: &Event<'a>,
    envelopes: &mut Envelopes<'a>,
) {
    let heading = (if event.is_exception() { "Exception" } else { "Message" }, event.time);
    let tags = |out: &mut Vec<u8>| operation_tags(out, span.trace_id, span.id);
    let data = |out: &mut Vec<u8>| {
        if event.is_exception() {
            write_exception(out, &event.attributes);
        } else {
            write_message(out, event.name, 0);
        }
    };
    envelopes.write(out, heading, tags, data, |properties| {
        properties.add_origin();
        add_attributes(properties, &event.attributes);
        // An event is a record of its own here, so it needs its span's enrichment too.
        let attributes = span.attributes.iter();
        for (key, value) in attributes.filter(|(key, _)| EnrichmentKey::NAMES.contains(key)) {
            properties.add(key, &value.text());
        }
    });
}

fn write_exception(out: &mut Vec<u8>, attributes: &Attributes<'_>) {
    let text = |key| attributes.text(key).unwrap_or_default();
    let stack = text("exception.stacktrace");
    json::raw(out, r#""exceptions":[{"id":0,"outerId":0,"#);
    json::text_member(out, "typeName", cut(&text("exception.type"), LONGEST_NAME));
    json::text_member(out, "message", message(&text("exception.message")));
    json::member(out, "hasFullStack", |out| json::value(out, Value::Bool(!stack.is_empty())));
    json::text_member(out, "stack", cut(&stack, LONGEST_MESSAGE));
    json::close(out, b'}');
    json::raw(out, r#"],"severityLevel":3,"problemId":"","#);
}

fn add_attributes<'a>(properties: &mut Properties<'_, 'a>, attributes: &Attributes<'a>) {
    for (key, value) in attributes.iter() {
        match value {
            // Only on spans does the Collector never write an exponent, and shorten infinity.
            Value::Double(it) if it.is_finite() => properties.add(key, &it.to_string()),
            Value::Double(f64::INFINITY) => properties.add(key, "+Inf"),
            Value::Double(f64::NEG_INFINITY) => properties.add(key, "-Inf"),
            _ => properties.add(key, &value.text()),
        }
    }
}

fn links(span: &Span<'_>) -> String {
    json::to_text(|out| {
        json::array(out, &span.links, |out, link| {
            json::object(out, [("operation_Id", link.trace_id), ("id", link.span_id)], json::hex);
        });
    })
}

/// Writes a .NET time span: `DD.HH:MM:SS.ffffff`.
fn write_duration(out: &mut Vec<u8>, nanos: u64) {
    let (seconds, micros) = (nanos / 1_000_000_000, nanos / 1000 % 1_000_000);
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60);
    let _ = write!(out, r#""{days:02}.{hours:02}:{minutes:02}:{:02}.{micros:06}""#, seconds % 60);
}
