//! A span's `meta` and `metrics`: its text and its numbers, by key.

use std::borrow::Cow;

use byoo_wire::otlp::proto::span::SpanKind;
use byoo_wire::otlp::proto::status::StatusCode;
use byoo_wire::protobuf::Writer;

use super::naming::{Conventions, normalise_tag};
use super::resource::is_container_tag;
use crate::exporters::translate::{
    Attributes, Event, Keys, Prepared, Scope, Span, Value, cut, json,
};

const META: u32 = 10;
const METRICS: u32 = 11;
const LONGEST_KEY: usize = 200;
const LONGEST_VALUE: usize = 25_000;

pub const ENVIRONMENT: &[&str] = &["deployment.environment.name", "deployment.environment"];

/// Writes the tags of the spans of one resource and scope. The first value for a key stays.
pub struct SpanTags<'a> {
    scope: Prepared<'a>,
    resource: Prepared<'a>,
    meta: Keys<'a>,
    metrics: Keys<'a>,
}

impl<'a> SpanTags<'a> {
    pub fn new(attributes: &Attributes<'a>, scope: &Scope<'a>) -> Self {
        let (mut of_scope, mut resource) = (Prepared::default(), Prepared::default());
        let identity = [
            ("otel.scope.name", scope.name),
            ("otel.library.name", scope.name),
            ("otel.scope.version", scope.version),
            ("otel.library.version", scope.version),
        ];
        let identity = identity.into_iter().filter(|(_, text)| !text.is_empty());
        for (key, value) in
            scope.attributes.iter().chain(identity.map(|(k, v)| (k, Value::Text(v))))
        {
            of_scope.add(key, |out, key| write_meta(out, key, &value.text()));
        }
        // A container's tags are sent once, for the whole process.
        let own = attributes.iter().filter(|(key, _)| !is_container_tag(key));
        for (key, value) in own.filter_map(|(key, it)| Some((rename(key)?, it))) {
            resource.add(key, |out, key| write_meta(out, key, &value.text()));
        }
        Self { scope: of_scope, resource, meta: Keys::default(), metrics: Keys::default() }
    }

    pub fn write(&mut self, out: &mut Vec<u8>, conventions: Conventions<'_, 'a>, span_type: &str) {
        let span = conventions.span;
        self.meta.clear();
        self.metrics.clear();
        self.scope.write(out, &mut self.meta);
        self.write_own_fields(out, span);
        let status = conventions.text(&["http.status_code", "http.response.status_code"]);
        if let Some(status) = status.and_then(|text| text.parse::<u32>().ok()) {
            self.number(out, "http.status_code", status.into());
        }
        let grpc = conventions.text(&["rpc.grpc.status_code", "grpc.code", "grpc.status.code"]);
        grpc.inspect(|code| self.text(out, "rpc.grpc.status_code", code));
        for (key, value) in span.attributes.iter().filter_map(|(key, it)| Some((rename(key)?, it)))
        {
            match value {
                Value::Int(number) => self.number(out, key, number as f64),
                Value::Double(number) => self.number(out, key, number),
                Value::Text(url) if key == "http.url" && matches!(span_type, "web" | "http") => {
                    self.text(out, key, &without_credentials(url));
                }
                _ if key == "env" => self.text(out, key, &normalise_tag(value.text())),
                _ => self.text(out, key, &value.text()),
            }
        }
        for (key, sources) in [("version", &["service.version"][..]), ("env", ENVIRONMENT)] {
            conventions.tag(sources).inspect(|text| self.text(out, key, text));
        }
        if span.status == StatusCode::Error && !span.status_message.is_empty() {
            self.text(out, "error.msg", span.status_message);
        }
        self.resource.write(out, &mut self.meta);
        conventions.text(&["db.namespace"]).inspect(|name| self.text(out, "db.name", name));
    }

    /// Writes the parts of an OTLP span for which Datadog's has no field.
    fn write_own_fields(&mut self, out: &mut Vec<u8>, span: &Span<'a>) {
        let kind = match span.kind {
            SpanKind::Unspecified => "unspecified",
            SpanKind::Internal => "internal",
            SpanKind::Server => "server",
            SpanKind::Client => "client",
            SpanKind::Producer => "producer",
            SpanKind::Consumer => "consumer",
        };
        let status = match span.status {
            StatusCode::Unset => "Unset",
            StatusCode::Ok => "Ok",
            StatusCode::Error => "Error",
        };
        let has_exception = span.events.iter().any(Event::is_exception);
        for (key, text) in [
            ("otel.trace_id", hex::encode(span.trace_id).as_str()),
            ("span.kind", kind),
            ("otel.status_code", status),
            ("otel.status_description", span.status_message),
            ("w3c.tracestate", span.trace_state),
            ("events", &events(span)),
            ("_dd.span_events.has_exception", if has_exception { "true" } else { "" }),
            ("_dd.span_links", &links(span)),
        ] {
            if !text.is_empty() {
                self.text(out, key, text);
            }
        }
    }

    fn text(&mut self, out: &mut Vec<u8>, key: impl Into<Cow<'a, str>>, text: &str) {
        let key = key.into();
        if self.meta.claim(key.clone()) {
            write_meta(out, &key, text);
        }
    }

    fn number(&mut self, out: &mut Vec<u8>, key: impl Into<Cow<'a, str>>, number: f64) {
        let key = key.into();
        if self.metrics.claim(key.clone()) {
            write_metric(out, &key, number);
        }
    }
}

/// Datadog's key for an attribute, or `None` if the span has a field for it.
fn rename(key: &str) -> Option<Cow<'_, str>> {
    let renamed = match key {
        "operation.name" | "resource.name" | "service.name" | "span.type" => return None,
        "client.address" => "http.client_ip",
        "http.request.body.size" => "http.request.content_length",
        "http.request.header.referrer" => "http.referrer",
        "http.request.method" => "http.method",
        "http.response.body.size" => "http.response.content_length",
        "http.response.status_code" => "http.status_code",
        "network.protocol.version" => "http.version",
        "server.address" => "http.server_name",
        "url.full" => "http.url",
        "user_agent.original" => "http.useragent",
        _ => match key.strip_prefix("http.request.header.") {
            Some(header) => return Some(format!("http.request.headers.{header}").into()),
            None => key,
        },
    };
    Some(renamed.into())
}

pub fn write_meta(out: &mut Vec<u8>, key: &str, text: &str) {
    out.put_message(META, |out| {
        out.put_bytes(1, &*elide(key, LONGEST_KEY));
        out.put_bytes(2, &*elide(text, LONGEST_VALUE));
    });
}

pub fn write_metric(out: &mut Vec<u8>, key: &str, number: f64) {
    out.put_message(METRICS, |out| {
        out.put_bytes(1, &*elide(key, LONGEST_KEY));
        out.put_double(2, number);
    });
}

fn elide(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() > limit { format!("{}...", cut(text, limit)).into() } else { text.into() }
}

fn without_credentials(url: &str) -> Cow<'_, str> {
    let stripped = url.split_once("://").and_then(|(scheme, rest)| {
        let authority = rest.split(['/', '?', '#']).next()?;
        Some(format!("{scheme}://{}", &rest[authority.rfind('@')? + 1..]))
    });
    stripped.map_or(url.into(), Cow::Owned)
}

/// A JSON array with an object for each of `items`, or nothing if there are none.
fn objects<T>(items: &[T], members: impl Fn(&mut Vec<u8>, &T)) -> String {
    if items.is_empty() {
        return String::new();
    }
    json::to_text(|out| {
        json::array(out, items, |out, item| {
            out.push(b'{');
            members(out, item);
            json::close(out, b'}');
        });
    })
}

fn events(span: &Span<'_>) -> String {
    objects(&span.events, |out, event| {
        write_unless_zero(out, "time_unix_nano", event.time);
        if !event.name.is_empty() {
            json::text_member(out, "name", event.name);
        }
        write_attributes(out, &event.attributes, json::value);
        write_unless_zero(out, "dropped_attributes_count", event.dropped_attributes);
    })
}

fn links(span: &Span<'_>) -> String {
    objects(&span.links, |out, link| {
        json::member(out, "trace_id", |out| json::hex(out, link.trace_id));
        json::member(out, "span_id", |out| json::hex(out, link.span_id));
        if !link.trace_state.is_empty() {
            json::text_member(out, "tracestate", link.trace_state);
        }
        write_attributes(out, &link.attributes, |out, value| json::string(out, &value.text()));
        write_unless_zero(out, "dropped_attributes_count", link.dropped_attributes);
    })
}

fn write_attributes(out: &mut Vec<u8>, all: &Attributes<'_>, write: fn(&mut Vec<u8>, Value<'_>)) {
    if !all.is_empty() {
        json::member(out, "attributes", |out| json::object(out, all.iter(), write));
    }
}

fn write_unless_zero(out: &mut Vec<u8>, key: &str, number: u64) {
    if number != 0 {
        json::member(out, key, |out| json::integer(out, number));
    }
}
