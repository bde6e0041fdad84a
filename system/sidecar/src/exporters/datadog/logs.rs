//! Log records as entries for the logs intake. An entry's `message` is itself JSON, as a string.

use std::borrow::Cow;

use super::{low_bits, resource};
use crate::exporters::translate::{
    Attributes, Keys, Log, Packer, Prepared, Scope, Value, json, resources, unix_nanos_now,
};

/// How deep the maps in an attribute are flattened.
const DEEPEST: usize = 10;

const SOURCE_KEY: &str = "datadog.log.source";

/// What the logs of one resource and scope share.
struct Origin<'a> {
    host: Option<Cow<'a, str>>,
    service: Option<Cow<'a, str>>,
    source: Option<Cow<'a, str>>,
    tags: Vec<String>,
    members: Prepared<'a>,
}

impl<'a> Origin<'a> {
    fn new(attributes: &Attributes<'a>, scope: &Scope<'a>) -> Self {
        let renamed = attributes.iter().map(|(key, value)| match key {
            "hostname" => ("otel.hostname", value),
            "service" => ("otel.service", value),
            _ => (key, value),
        });
        let mut members = Prepared::default();
        for (key, value) in scope.attributes.iter().chain(renamed) {
            members.add(key, |out, key| json::text_member(out, key, &value.text()));
        }
        Self {
            host: resource::host(attributes),
            service: attributes.text("service.name"),
            source: scope.attributes.text(SOURCE_KEY).or_else(|| attributes.text(SOURCE_KEY)),
            tags: resource::tags(attributes),
            members,
        }
    }

    fn tags_with(&self, own: Option<&str>) -> String {
        let tags = self.tags.iter().map(String::as_str).chain(own);
        tags.chain(["otel_source:datadog_exporter"]).collect::<Vec<_>>().join(",")
    }
}

/// What Datadog reads from an attribute with a well-known name, in any letter case.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Message,
    Status,
    TraceId,
    SpanId,
    Tags,
}

impl Role {
    fn of(key: &str) -> Option<Self> {
        let mut buffer = [0; 18];
        let lower = buffer.get_mut(..key.len())?;
        lower.copy_from_slice(key.as_bytes());
        lower.make_ascii_lowercase();
        match &*lower {
            b"msg" | b"message" | b"log" => Some(Self::Message),
            b"status" | b"severity" | b"level" | b"syslog.severity" => Some(Self::Status),
            b"traceid" | b"trace_id" | b"contextmap.traceid" | b"oteltraceid" => {
                Some(Self::TraceId)
            }
            b"spanid" | b"span_id" | b"contextmap.spanid" | b"otelspanid" => Some(Self::SpanId),
            b"ddtags" => Some(Self::Tags),
            _ => None,
        }
    }
}

/// A log record with its well-known attributes put in their places.
struct Entry<'a> {
    message: Cow<'a, str>,
    status: Cow<'a, str>,
    trace_id: Cow<'a, [u8]>,
    span_id: Cow<'a, [u8]>,
    tags: Option<Cow<'a, str>>,
    others: Vec<(&'a str, Value<'a>)>,
}

impl<'a> Entry<'a> {
    fn new(log: &Log<'a>) -> Self {
        let mut entry = Self {
            message: log.body.text(),
            status: "".into(),
            trace_id: log.trace_id.into(),
            span_id: log.span_id.into(),
            tags: None,
            others: Vec::with_capacity(log.attributes.iter().size_hint().0),
        };
        for (key, value) in log.attributes.iter() {
            let id = |length| hex::decode(&*value.text()).ok().filter(|id| id.len() == length);
            match Role::of(key) {
                Some(Role::Message) if entry.message.is_empty() => entry.message = value.text(),
                Some(Role::Message) if key == "message" => {
                    entry.others.push(("otel.message", value));
                }
                Some(Role::Status) => entry.status = value.text(),
                Some(Role::Tags) => entry.tags = Some(value.text()),
                Some(Role::TraceId) if let Some(id) = id(16) => fill(&mut entry.trace_id, id),
                Some(Role::SpanId) if let Some(id) = id(8) => fill(&mut entry.span_id, id),
                _ => entry.others.push((key, value)),
            }
        }
        if entry.status.is_empty() {
            entry.status = status(log).into();
        }
        entry
    }
}

fn fill(id: &mut Cow<'_, [u8]>, fallback: Vec<u8>) {
    if id.is_empty() {
        *id = fallback.into();
    }
}

fn status<'a>(log: &Log<'a>) -> &'a str {
    match log.severity {
        _ if !log.severity_text.is_empty() => log.severity_text,
        0 => "",
        ..=4 => "trace",
        5..=8 => "debug",
        9..=12 => "info",
        13..=16 => "warn",
        21..=24 => "fatal",
        _ => "error",
    }
}

pub fn translate(batch: &[u8], default_host: &str, packer: &mut Packer) {
    let received = unix_nanos_now() / 1_000_000;
    let mut content = Content::default();
    for resource in resources(batch) {
        for scope in resource.scopes() {
            let origin = Origin::new(&resource.attributes, &scope);
            let usual_tags = origin.tags_with(None);
            for log in scope.items().map(Log::read) {
                let entry = Entry::new(&log);
                let host = origin.host.clone().or_else(|| resource::host(&log.attributes));
                let service =
                    origin.service.clone().or_else(|| log.attributes.text("service.name"));
                let source = origin.source.clone().or_else(|| log.attributes.text(SOURCE_KEY));
                let tags = entry.tags.as_deref().map(|own| origin.tags_with(Some(own)));
                let names = [("hostname", host.as_deref()), ("service", service.as_deref())];
                let members = [
                    ("message", content.write(&log, &entry, names, &origin.members)),
                    ("status", if entry.status.is_empty() { "info" } else { &entry.status }),
                    ("hostname", host.as_deref().unwrap_or(default_host)),
                    ("service", service.as_deref().unwrap_or_default()),
                    ("ddsource", source.as_deref().unwrap_or("otlp_log_ingestion")),
                    ("ddtags", tags.as_deref().unwrap_or(&usual_tags)),
                ];
                packer.push(1, |out| {
                    out.push(b'{');
                    for (key, text) in members {
                        json::text_member(out, key, text);
                    }
                    json::member(out, "timestamp", |out| json::integer(out, received));
                    json::close(out, b'}');
                    out.push(b',');
                });
            }
        }
    }
}

/// The JSON inside an entry's `message`.
#[derive(Default)]
struct Content<'a> {
    out: Vec<u8>,
    keys: Keys<'a>,
}

impl<'a> Content<'a> {
    fn write(
        &mut self,
        log: &Log<'a>,
        entry: &Entry<'a>,
        names: [(&'static str, Option<&str>); 2],
        origin: &Prepared<'a>,
    ) -> &str {
        self.keys.clear();
        self.out.clear();
        self.out.push(b'{');
        self.text("message", &entry.message);
        self.text("status", &entry.status);
        for (decimal, hex, id) in [
            ("dd.trace_id", "otel.trace_id", &entry.trace_id),
            ("dd.span_id", "otel.span_id", &entry.span_id),
        ] {
            if !id.is_empty() {
                self.text(decimal, itoa::Buffer::new().format(low_bits(id)));
                self.member(hex, |out| json::hex(out, id));
            }
        }
        if log.time != 0 {
            self.text("otel.timestamp", itoa::Buffer::new().format(log.time));
            self.member("@timestamp", |out| json::time(out, log.time, Some(3)));
        }
        if log.severity != 0 {
            self.text("otel.severity_number", itoa::Buffer::new().format(log.severity));
        }
        for (key, text) in
            [("otel.severity_text", log.severity_text), ("otel.event_name", log.event_name)]
        {
            if !text.is_empty() {
                self.text(key, text);
            }
        }
        origin.write(&mut self.out, &mut self.keys);
        for &(key, value) in &entry.others {
            flatten(key.into(), value, 1, &mut |key, value, depth| {
                self.member(key, |out| write_leaf(out, value, depth));
            });
        }
        for (key, name) in names {
            name.inspect(|name| self.text(key, name));
        }
        json::close(&mut self.out, b'}');
        str::from_utf8(&self.out).unwrap_or_default()
    }

    fn member(&mut self, key: impl Into<Cow<'a, str>>, write: impl FnOnce(&mut Vec<u8>)) {
        let key = key.into();
        if self.keys.claim(key.clone()) {
            json::member(&mut self.out, &key, write);
        }
    }

    fn text(&mut self, key: &'static str, text: &str) {
        self.member(key, |out| json::string(out, text));
    }
}

/// Gives `leaf` each value in nested maps, with its dotted name and depth.
fn flatten<'a>(
    key: Cow<'a, str>,
    value: Value<'a>,
    depth: usize,
    leaf: &mut dyn FnMut(Cow<'a, str>, Value<'a>, usize),
) {
    match value {
        Value::Map(map) if depth < DEEPEST => Value::entries(map).for_each(|(inner, value)| {
            let key = if key.is_empty() { inner.into() } else { format!("{key}.{inner}").into() };
            flatten(key, value, depth + 1, leaf);
        }),
        _ => leaf(key, value, depth),
    }
}

fn write_leaf(out: &mut Vec<u8>, value: Value<'_>, depth: usize) {
    match value {
        Value::Array(array) => json::array(out, Value::elements(array), |out, element| {
            if matches!(element, Value::Map(_)) && depth + 1 < DEEPEST {
                out.push(b'{');
                flatten("".into(), element, depth + 1, &mut |key, value, depth| {
                    json::member(out, &key, |out| write_leaf(out, value, depth));
                });
                json::close(out, b'}');
            } else {
                write_leaf(out, element, depth + 1);
            }
        }),
        Value::Unset | Value::Map(_) => json::string(out, &value.text()),
        _ => json::value(out, value),
    }
}
