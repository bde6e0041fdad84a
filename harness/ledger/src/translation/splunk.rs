//! A log as a Splunk event.

use byoo_mocks::vendors::NativeKind;
use byoo_wire::otlp::proto::LogRecord;
use byoo_wire::otlp::{Origin, value};
use serde_json::Value;

use super::Translation;
use super::limitations::splunk::{EMPTY_BODY, SHARED_KEY};
use super::reading::{self, MICROSECOND, MILLISECOND, pairs};
use super::shape::{Shape, Want, wants};

pub fn translate(origin: &Origin, log: &LogRecord, out: &mut Translation) {
    let body = value::to_json(value::of(log.body.as_ref()));
    if body.is_null() || body == "" {
        return out.note(EMPTY_BODY);
    }
    let time = reading::log_time(log);
    let mut event = Shape::new(NativeKind::SplunkEvent, time, MILLISECOND);
    if time != 0 {
        // Senders round or cut to the millisecond, or send as much as a float holds.
        let latest = time.div_ceil(MILLISECOND).saturating_mul(MILLISECOND);
        event.unix_nanos = event.unix_nanos.start().saturating_sub(MICROSECOND)
            ..=latest.saturating_add(MICROSECOND);
    }
    event.fields =
        wants([("event", Want::Is(body)), ("host", Want::is("unknown")), ("time", Want::Anything)]);

    let own = [
        ("trace_id", reading::id(&log.trace_id).map(Value::from)),
        ("span_id", reading::id(&log.span_id).map(Value::from)),
        ("otel.log.severity.text", Some(log.severity_text.as_str().into())),
        ("otel.log.severity.number", Some(log.severity_number.into())),
        ("otel.log.name", Some(log.event_name.as_str().into())),
    ];
    for (key, value) in own {
        if let Some(value) = value.filter(|it| it != "" && it != 0) {
            event.set(key, Want::Is(value));
        }
    }
    for (key, attribute) in pairs(&origin.resource.attributes).chain(pairs(&log.attributes)) {
        let field = match key {
            "host.name" => "host",
            "com.splunk.source" => "source",
            "com.splunk.sourcetype" => "sourcetype",
            "com.splunk.index" => "index",
            // It is a credential, so it must not be indexed.
            "com.splunk.hec.access_token" => continue,
            _ => {
                flatten(key.to_owned(), value::to_json(attribute), &mut event, out);
                continue;
            }
        };
        event.field(field, Want::text(attribute));
    }
    out.expect(event);
}

/// Indexed fields are scalars or lists of scalars.
fn flatten(key: String, json: Value, event: &mut Shape, out: &mut Translation) {
    let want = match json {
        Value::Object(entries) => {
            for (inner, json) in entries {
                flatten(format!("{key}.{inner}"), json, event, out);
            }
            return;
        }
        Value::Array(ref all) if all.iter().any(|it| it.is_array() || it.is_object()) => {
            Want::Json(json)
        }
        flat => Want::Is(flat),
    };
    out.note_if(event.set(key, want), SHARED_KEY);
}
