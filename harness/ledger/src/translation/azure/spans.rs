//! A span as a request or a dependency, and each of its events as an envelope of its own.

use byoo_wire::otlp::Origin;
use byoo_wire::otlp::proto::Span;
use byoo_wire::otlp::proto::span::{Event, SpanKind};
use byoo_wire::otlp::proto::status::StatusCode;
use serde_json::json;

use super::envelope::{Envelope, LONGEST_MESSAGE, LONGEST_NAME, blank};
use crate::translation::expected::Translation;
use crate::translation::limitations::azure::{LINK_DETAILS, SPAN_NAME};
use crate::translation::pattern::{Want, wants};
use crate::translation::reading::{self, MICROSECOND, has_any, text};

const LONGEST_USER: usize = 128;

/// What the platform adds to a span. An event is a row of its own, so without these a tenant
/// cannot tell whose it is.
const ENRICHMENT: &[&str] = &[
    "nca_id",
    "cloud_provider",
    "instance_id",
    "host.id",
    "function_id",
    "function_version_id",
    "task_id",
    "cloud_region",
    "zone_name",
    "origin",
];

/// Attributes that senders repeat, pieced together, as a URL, a peer or a command.
const ADDRESSING: &[&str] = &["url.", "server.", "client.", "network.peer.", "db.", "rpc."];

pub fn translate(origin: &Origin, span: &Span, out: &mut Translation) {
    let is_request = matches!(span.kind(), SpanKind::Server | SpanKind::Consumer);
    let Conventions { name, code, success, system } = Conventions::of(span, is_request);
    out.note_if(!name.contains(&span.name), SPAN_NAME);
    out.note_if(span.links.iter().any(|link| !link.attributes.is_empty()), LINK_DETAILS);

    let kind = if is_request { "Request" } else { "RemoteDependency" };
    let mut envelope = Envelope::new(kind, span.start_time_unix_nano, origin, out);
    let name = Want::is(name).cut(LONGEST_NAME);
    let address = || if has_any(&span.attributes, ADDRESSING) { Want::Anything } else { blank() };
    envelope.pattern.fields.extend(wants([
        ("id", Want::is(reading::id(&span.span_id).unwrap_or_default())),
        ("name", name.clone()),
        ("duration", duration(span)),
        ("success", Want::is(success)),
    ]));
    if is_request {
        let fields = [("responseCode", Want::is(code)), ("url", address()), ("source", address())];
        envelope.pattern.fields.extend(wants(fields));
        envelope.tags.insert("ai.operation.name".into(), name);
    } else {
        let is_internal = matches!(span.kind(), SpanKind::Internal | SpanKind::Unspecified);
        let system = if is_internal { Some("InProc".into()) } else { system };
        envelope.pattern.fields.extend(wants([
            ("resultCode", Want::is(code)),
            ("type", system.map_or(blank(), Want::is)),
            ("data", address()),
            ("target", address()),
        ]));
    }
    envelope.tags.extend(
        text(&span.attributes, "enduser.id")
            .map(|id| ("ai.user.id".into(), Want::is(id).cut(LONGEST_USER))),
    );
    envelope.operation(&span.trace_id, &span.parent_span_id);

    envelope.properties(&span.attributes);
    let status = span.status.clone().unwrap_or_default();
    envelope.property("otel.status_code", Want::is(status.code().as_str_name()));
    if !status.message.is_empty() {
        envelope.property("otel.status_description", Want::is(status.message));
    }
    envelope.origin(origin);
    if !span.links.is_empty() {
        let id = |bytes| reading::id(bytes).unwrap_or_default();
        let links = span.links.iter();
        let links =
            links.map(|link| json!({"operation_Id": id(&link.trace_id), "id": id(&link.span_id)}));
        envelope.property("_MS.links", Want::Json(links.collect()));
    }
    envelope.finish();
    for event in &span.events {
        translate_event(origin, span, event, out);
    }
}

/// What the semantic conventions make of a span.
struct Conventions {
    name: String,
    code: String,
    success: bool,
    system: Option<String>,
}

impl Conventions {
    fn of(span: &Span, is_request: bool) -> Self {
        let get = |key| text(&span.attributes, key).map(String::from);
        let status = span.status.as_ref().map_or(0, |status| status.code);
        let mut named = Self {
            name: span.name.clone(),
            code: status.to_string(),
            success: status != StatusCode::Error as i32,
            system: get("db.system.name").or_else(|| get("messaging.system")),
        };
        if let Some(system) = get("rpc.system") {
            if is_request {
                named.name = format!("{system} {}", span.name);
            }
            named.code = get("rpc.grpc.status_code").unwrap_or_else(|| "0".into());
            named.system = Some(system);
        } else if let Some(method) = get("http.request.method") {
            named.name = match get("http.route") {
                Some(route) if is_request && !route.starts_with('/') => {
                    format!("{method} /{route}")
                }
                Some(route) => format!("{method} {route}"),
                None if is_request => format!("{method} {}", span.name),
                None => method,
            };
            let code = get("http.response.status_code").and_then(|code| code.parse::<i64>().ok());
            if let Some(code) = code.filter(|&code| code != 0) {
                (named.code, named.success) = (code.to_string(), (100..400).contains(&code));
            }
            named.system = Some("HTTP".into());
        }
        named
    }
}

/// `DD.HH:MM:SS.ffffff`. A span that ends before it starts has no duration to check.
fn duration(span: &Span) -> Want {
    let Some(nanos) = span.end_time_unix_nano.checked_sub(span.start_time_unix_nano) else {
        return Want::Anything;
    };
    let (seconds, micros) = (nanos / reading::SECOND, nanos % reading::SECOND / MICROSECOND);
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60);
    Want::is(format!("{days:02}.{hours:02}:{minutes:02}:{:02}.{micros:06}", seconds % 60))
}

fn translate_event(origin: &Origin, span: &Span, event: &Event, out: &mut Translation) {
    let is_exception = event.name == "exception";
    let kind = if is_exception { "Exception" } else { "Message" };
    let mut envelope = Envelope::new(kind, event.time_unix_nano, origin, out);
    if is_exception {
        let part = |key, longest| {
            text(&event.attributes, key).map_or(blank(), |text| Want::is(text).cut(longest))
        };
        let message = text(&event.attributes, "exception.message").unwrap_or_default();
        let details = wants([
            ("typeName", part("exception.type", LONGEST_NAME)),
            ("message", envelope.message(Want::is(message))),
            ("stack", part("exception.stacktrace", LONGEST_MESSAGE)),
            ("hasFullStack", Want::is(text(&event.attributes, "exception.stacktrace").is_some())),
            ("id", Want::is(0).or_nothing()),
            ("outerId", Want::is(0).or_nothing()),
        ]);
        envelope.pattern.fields.extend(wants([
            ("exceptions", Want::List(vec![Want::Object(details)])),
            ("severityLevel", Want::is(3)),
            ("problemId", blank()),
        ]));
    } else {
        let message = envelope.message(Want::is(event.name.as_str()));
        envelope.pattern.field("message", message);
        envelope.pattern.field("severityLevel", Want::is(0));
    }
    envelope.operation(&span.trace_id, &span.span_id);
    envelope
        .properties(span.attributes.iter().filter(|pair| ENRICHMENT.contains(&pair.key.as_str())));
    envelope.properties(&event.attributes);
    envelope.origin(origin);
    envelope.finish();
}
