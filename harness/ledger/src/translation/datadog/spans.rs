//! A span as a Datadog span.

use std::borrow::Cow;

use byoo_mocks::vendors::NativeKind;
use byoo_wire::otlp::Origin;
use byoo_wire::otlp::proto::span::SpanKind;
use byoo_wire::otlp::proto::status::StatusCode;
use byoo_wire::otlp::proto::{KeyValue, Span};
use byoo_wire::otlp::value::{self, Value as Otlp};
use serde_json::{Map, Value, json};

use super::common::{host, low_bits};
use crate::translation::expected::Translation;
use crate::translation::limitations::datadog::{LONG_TEXT, SHARED_KEY, SPAN_NAME, WIDE_INTEGER};
use crate::translation::pattern::{Pattern, Want, wants};
use crate::translation::reading::{self, has_any, pairs, text};

const LONGEST_TAG: usize = 25_000;
const LONGEST_RESOURCE: usize = 5000;

/// Datadog's names for HTTP attributes.
#[rustfmt::skip]
const RENAMED: &[(&str, &str)] = &[
    ("client.address", "http.client_ip"), ("server.address", "http.server_name"),
    ("http.request.method", "http.method"), ("http.response.status_code", "http.status_code"),
    ("http.request.body.size", "http.request.content_length"),
    ("http.response.body.size", "http.response.content_length"),
    ("http.request.header.referrer", "http.referrer"), ("network.protocol.version", "http.version"),
    ("url.full", "http.url"), ("user_agent.original", "http.useragent"),
];

/// Attributes that become one of the span's own fields.
const PROMOTED: [&str; 4] = ["service.name", "operation.name", "resource.name", "span.type"];

/// Conventions under which an agent names a span by rules that change with its version.
const CONVENTIONS: &[&str] = &[
    "db.system",
    "rpc.",
    "messaging.operation",
    "graphql.operation",
    "faas.",
    "url.template",
    "network.protocol.name",
    "operation.name",
    "resource.name",
    "span.type",
];

/// Whether an agent adds the tag for Datadog's own sampling and statistics.
fn is_agent_tag(key: &str) -> bool {
    key.starts_with("_dd.") || key.starts_with("_sampling_") || key == "_top_level"
}

pub fn translate(origin: &Origin, span: &Span, out: &mut Translation) {
    let resource = &origin.resource.attributes;
    let lookup = |key| text(&span.attributes, key).or_else(|| text(resource, key));
    let env = lookup("deployment.environment.name").or_else(|| lookup("deployment.environment"));
    let status = span.status.clone().unwrap_or_default();
    let mut record = Pattern::new(NativeKind::DatadogSpan, span.start_time_unix_nano, 1);
    record.ignores = is_agent_tag;
    let [name, operation, kind] = naming(span, out);
    record.fields = wants([
        ("service", lookup("service.name").map_or(Want::Anything, normalized)),
        ("name", name),
        ("resource", operation.cut(LONGEST_RESOURCE)),
        ("type", kind),
        ("trace_id", Want::is(low_bits(&span.trace_id))),
        ("span_id", Want::is(low_bits(&span.span_id))),
        ("parent_id", Want::is(low_bits(&span.parent_span_id))),
        ("duration", Want::is(span.end_time_unix_nano.saturating_sub(span.start_time_unix_nano))),
        ("error", Want::is(u8::from(status.code() == StatusCode::Error))),
        ("hostname", host(resource)),
        ("env", env.clone().map_or(Want::Anything, normalized)),
        // Datadog discards a trace that is marked as sampled out.
        ("priority", Want::Within(1.0..=2.0)),
        ("dropped", Want::is(false)),
        ("sender", Want::Anything),
    ]);

    let kind = span.kind().as_str_name().trim_start_matches("SPAN_KIND_").to_ascii_lowercase();
    record.set("span.kind", Want::is(kind));
    record.set("otel.trace_id", Want::is(hex::encode(&span.trace_id)));
    record.set("otel.status_code", Want::is(format!("{:?}", status.code())));
    let Origin { scope, .. } = origin;
    for (key, value) in [
        ("otel.status_description", &status.message),
        ("w3c.tracestate", &span.trace_state),
        ("otel.library.name", &scope.name),
        ("otel.library.version", &scope.version),
    ] {
        if !value.is_empty() {
            record.set(key, Want::is(&**value).cut(LONGEST_TAG));
        }
    }
    add_events_and_links(&mut record, span);
    for (key, attribute) in pairs(&span.attributes) {
        let want = match attribute {
            Some(Otlp::DoubleValue(number)) => Want::number(*number),
            Some(Otlp::IntValue(number)) => {
                out.note_if(reading::is_too_wide(*number), WIDE_INTEGER);
                Want::number(*number as f64)
            }
            other => Want::text(other),
        };
        add_tag(&mut record, key, want, out);
    }
    for (key, attribute) in pairs(resource).chain(pairs(&scope.attributes)) {
        add_tag(&mut record, key, Want::text(attribute), out);
    }
    for (key, value) in [("env", env), ("version", lookup("service.version"))] {
        value.map(|value| record.set_default(key, normalized(value)));
    }
    // Some agents repeat these under a second name.
    for (key, value) in [
        ("otel.scope.name", Some(Cow::from(&scope.name))),
        ("otel.scope.version", Some(Cow::from(&scope.version))),
        ("db.name", lookup("db.namespace")),
    ] {
        value.map(|value| record.set_default(key, Want::is(value).or_nothing()));
    }
    if status.code() == StatusCode::Error {
        add_error(&mut record, span, &status.message);
    }
    out.note_if(record.is_cut(), LONG_TEXT);
    out.expect(record);
}

/// A service, environment or version. An agent rewrites any that is not in Datadog's alphabet.
fn normalized(text: Cow<str>) -> Want {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-./".contains(c);
    let is_kept = text.len() <= 100
        && text.split('_').all(|word| !word.is_empty() && word.chars().all(is_plain));
    if is_kept { Want::is(text) } else { Want::Anything }
}

/// The span's `name`, `resource` and `type`.
fn naming(span: &Span, out: &mut Translation) -> [Want; 3] {
    if has_any(&span.attributes, CONVENTIONS) {
        out.note(SPAN_NAME);
        return [Want::Anything, Want::Anything, Want::Anything];
    }
    let get = |key| text(&span.attributes, key);
    let method = get("http.request.method").or_else(|| get("http.method"));
    let protocol = if method.is_some() { "http." } else { "" };
    let (name, kind) = match span.kind() {
        SpanKind::Server => (format!("{protocol}server.request"), "web"),
        SpanKind::Client => (format!("{protocol}client.request"), "http"),
        SpanKind::Producer => ("Producer".into(), "custom"),
        SpanKind::Consumer => ("Consumer".into(), "custom"),
        SpanKind::Internal | SpanKind::Unspecified => ("Internal".into(), "custom"),
    };
    let route = get("http.route").filter(|_| span.kind() == SpanKind::Server);
    let resource = match (method.map(|method| method.replace("_OTHER", "HTTP")), route) {
        (Some(method), Some(route)) => format!("{method} {route}"),
        (Some(method), None) => method,
        (None, _) if span.name.is_empty() => name.clone(),
        (None, _) => span.name.clone(),
    };
    out.note_if(!resource.contains(&span.name), SPAN_NAME);
    [Want::is(name), Want::is(resource), Want::is(kind)]
}

fn add_tag(span: &mut Pattern, key: &str, want: Want, out: &mut Translation) {
    let key = match RENAMED.iter().find(|(source, _)| *source == key) {
        Some((_, renamed)) => (*renamed).to_owned(),
        None if PROMOTED.contains(&key) => return,
        None => key.replacen("http.request.header.", "http.request.headers.", 1),
    };
    out.note_if(span.set_default(key, want.cut(LONGEST_TAG)), SHARED_KEY);
}

/// Error Tracking reads these. The status and the events say the same.
fn add_error(record: &mut Pattern, span: &Span, message: &str) {
    let exception = span.events.iter().rfind(|event| event.name == "exception");
    let part = |key| exception.and_then(|event| text(&event.attributes, key)).map(Want::is);
    let messages = [Some(Want::is(message)), part("exception.message")];
    let messages = Want::Either(messages.into_iter().flatten().collect());
    record.set_default("error.msg", if message.is_empty() { Want::Anything } else { messages });
    for (key, source) in [("error.type", "exception.type"), ("error.stack", "exception.stacktrace")]
    {
        part(source).map(|want| record.set_default(key, want.or_nothing()));
    }
}

/// They travel as JSON in a tag, without their empty fields.
fn add_events_and_links(record: &mut Pattern, span: &Span) {
    let object = |attributes: &[KeyValue], convert: fn(Option<&Otlp>) -> Value| -> Map<_, _> {
        pairs(attributes).map(|(key, value)| (key.to_owned(), convert(value))).collect()
    };
    let events = span.events.iter().map(|event| {
        json!({
            "time_unix_nano": event.time_unix_nano,
            "name": event.name,
            "attributes": object(&event.attributes, value::to_json),
            "dropped_attributes_count": event.dropped_attributes_count,
        })
    });
    let links = span.links.iter().map(|link| {
        json!({
            "trace_id": hex::encode(&link.trace_id),
            "span_id": hex::encode(&link.span_id),
            "tracestate": link.trace_state,
            "attributes": object(&link.attributes, |value| value::to_text(value).into()),
            "dropped_attributes_count": link.dropped_attributes_count,
        })
    });
    for (key, mut list) in
        [("events", events.collect::<Vec<_>>()), ("_dd.span_links", links.collect())]
    {
        for fields in list.iter_mut().filter_map(Value::as_object_mut) {
            fields.retain(|_, value| *value != 0 && *value != "" && *value != json!({}));
        }
        let want = if list.is_empty() { continue } else { Want::Json(list.into()) };
        record.set(key, want.cut(LONGEST_TAG));
    }
}
