//! A log as a Datadog log entry.

use byoo_mocks::vendors::NativeKind;
use byoo_wire::otlp::proto::LogRecord;
use byoo_wire::otlp::{Origin, value};

use super::common::{ResourceTags, host, low_bits};
use crate::translation::expected::Translation;
use crate::translation::limitations::datadog::{LONG_TEXT, SHARED_KEY};
use crate::translation::pattern::{Pattern, Want, wants};
use crate::translation::reading::{self, MILLISECOND, pairs, text};

const LONGEST_MESSAGE: usize = 1_000_000;
const TRACE_ID: [&str; 2] = ["otel.trace_id", "dd.trace_id"];
const SPAN_ID: [&str; 2] = ["otel.span_id", "dd.span_id"];
const LEVELS: [&str; 6] = ["trace", "debug", "info", "warn", "error", "fatal"];

pub fn translate(origin: &Origin, log: &LogRecord, out: &mut Translation) {
    let (resource, time) = (&origin.resource.attributes, reading::log_time(log));
    let mut entry = Pattern::new(NativeKind::DatadogLog, time, MILLISECOND);
    let mut message = Want::text(value::of(log.body.as_ref()));
    let has_body = message != Want::is("");
    let mut status = status(log);
    let ResourceTags { mut standard, mut other } = ResourceTags::of(resource);
    // Older senders make no tag of the namespace, and an entry has it as an attribute anyway.
    other.extend(standard.extract_if(.., |tag| tag.0 == "service.namespace"));
    let tag = |(key, value): (&str, String)| format!("{key}:{value}");
    let mut required: Vec<_> = standard.into_iter().map(tag).collect();
    let optional = other.into_iter().map(tag).chain(["otel_source:datadog_exporter".into()]);

    for (key, attribute) in pairs(&log.attributes) {
        // Datadog gives these a meaning, under which they need not stay as attributes too.
        match key.to_ascii_lowercase().as_str() {
            "msg" | "message" | "log" if !has_body => message = Want::text(attribute),
            "status" | "severity" | "level" | "syslog.severity" => {
                status = Some(value::to_text(attribute).into_owned());
            }
            "ddtags" => required.push(value::to_text(attribute).into_owned()),
            "traceid" | "trace_id" | "contextmap.traceid" | "oteltraceid" => {
                entry.attributes.extend(wants(id_wants(TRACE_ID, &id_in(attribute, 16))));
            }
            "spanid" | "span_id" | "contextmap.spanid" | "otelspanid" => {
                entry.attributes.extend(wants(id_wants(SPAN_ID, &id_in(attribute, 8))));
            }
            _ => {
                // The body has the key `message`.
                let key = if key == "message" { "otel.message" } else { key };
                reading::flatten(key.to_owned(), value::to_json(attribute), &mut |key, leaf| {
                    let want = if leaf.is_null() { Want::is("") } else { Want::Is(leaf) };
                    out.note_if(entry.set(key, want), SHARED_KEY);
                });
                continue;
            }
        }
        entry.set(key.to_owned(), Want::text(attribute).or_nothing());
    }
    for (key, attribute) in pairs(resource).chain(pairs(&origin.scope.attributes)) {
        let prefix = if matches!(key, "hostname" | "service") { "otel." } else { "" };
        out.note_if(entry.set(format!("{prefix}{key}"), Want::text(attribute)), SHARED_KEY);
    }
    for (keys, id) in [(TRACE_ID, &log.trace_id), (SPAN_ID, &log.span_id)] {
        if reading::id(id).is_some() {
            entry.attributes.extend(wants(id_wants(keys, id)));
        }
    }
    for (key, value) in [
        ("otel.severity_text", log.severity_text.clone()),
        ("otel.severity_number", log.severity_number.to_string()),
        ("otel.timestamp", time.to_string()),
        ("otel.event_name", log.event_name.clone()),
    ] {
        if !matches!(value.as_str(), "" | "0") {
            entry.set(key, Want::is(value));
        }
    }

    let service = text(resource, "service.name").or_else(|| text(&log.attributes, "service.name"));
    let service = service.map_or(Want::Anything, Want::is);
    // The vendor has read the record's time from `@timestamp`.
    entry.set("@timestamp", Want::Anything);
    entry.set("status", status.as_deref().map_or(Want::is("").or_nothing(), Want::is));
    entry.set_default("hostname", host(resource));
    entry.set_default("service", service.clone());
    entry.fields = wants([
        ("message", if has_body { message.cut(LONGEST_MESSAGE) } else { message }),
        ("status", Want::is(status.unwrap_or_else(|| "info".into()))),
        ("hostname", host(resource)),
        ("service", service),
        ("ddtags", Want::Tags { required, optional: optional.collect() }),
        ("ddsource", Want::Anything),
        ("timestamp", Want::Anything),
    ]);
    out.note_if(entry.is_cut(), LONG_TEXT);
    out.expect(entry);
}

fn status(log: &LogRecord) -> Option<String> {
    match (log.severity_text.as_str(), log.severity_number) {
        ("", 0) => None,
        ("", number) => {
            Some((*LEVELS.get((number.max(1) as usize - 1) / 4).unwrap_or(&"error")).into())
        }
        (text, _) => Some(text.into()),
    }
}

/// The id that an attribute spells in hexadecimal, or else no bytes.
fn id_in(attribute: Option<&value::Value>, length: usize) -> Vec<u8> {
    let id = hex::decode(&*value::to_text(attribute)).ok();
    id.filter(|id| id.len() == length).unwrap_or_default()
}

/// An id, whole for OpenTelemetry and in decimal for Datadog.
fn id_wants(keys: [&'static str; 2], id: &[u8]) -> [(&'static str, Want); 2] {
    let want = |text| if id.is_empty() { Want::Nothing } else { Want::is(text) };
    [(keys[0], want(hex::encode(id))), (keys[1], want(low_bits(id).to_string()))]
}
