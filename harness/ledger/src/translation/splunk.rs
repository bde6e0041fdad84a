//! A log as a Splunk event.

use byoo_mocks::vendors::NativeKind;
use byoo_wire::otlp::{Body, Item, value};
use serde_json::Value;

use super::expected::Translation;
use super::limitations::splunk::{EMPTY_BODY, SHARED_KEY};
use super::pattern::{Pattern, Want, wants};
use super::reading::{self, MICROSECOND, MILLISECOND, pairs};

pub fn translate(Item { origin, body }: &Item, out: &mut Translation) {
    let Body::Log(log) = body else { return };
    let body = value::to_json(value::of(log.body.as_ref()));
    if body.is_null() || body == "" {
        return out.note(EMPTY_BODY);
    }
    let time = reading::log_time(log);
    let mut event = Pattern::new(NativeKind::SplunkEvent, time, MILLISECOND);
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
        if let Some(value) = value.filter(|value| value != "" && value != 0) {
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
                reading::flatten(key.to_owned(), value::to_json(attribute), &mut |key, leaf| {
                    out.note_if(event.set(key, indexed_field(leaf)), SHARED_KEY);
                });
                continue;
            }
        };
        event.field(field, Want::text(attribute));
    }
    out.expect(event);
}

/// Indexed fields are scalars or lists of scalars.
fn indexed_field(json: Value) -> Want {
    let is_nested = |element: &Value| element.is_array() || element.is_object();
    let holds_nested = json.as_array().is_some_and(|elements| elements.iter().any(is_nested));
    if holds_nested { Want::Json(json) } else { Want::Is(json) }
}
