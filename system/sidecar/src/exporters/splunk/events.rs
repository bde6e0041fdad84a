//! Log records as HEC events.

use std::borrow::Cow;

use crate::exporters::translate::{
    Attributes, Keys, Log, Packer, Prepared, Value, json, resources,
};

/// Each key of an event's envelope, and the attribute that sets it.
const ENVELOPE: [(&str, &str); 4] = [
    ("host", "host.name"),
    ("source", "com.splunk.source"),
    ("sourcetype", "com.splunk.sourcetype"),
    ("index", "com.splunk.index"),
];

/// A credential, so never a field.
const TOKEN: &str = "com.splunk.hec.access_token";

/// The values of the [`ENVELOPE`] keys. Empty ones are not sent.
pub type Envelope<'a> = [Cow<'a, str>; 4];

pub fn translate(batch: &[u8], defaults: &Envelope<'_>, packer: &mut Packer) {
    let mut keys = Keys::default();
    for resource in resources(batch) {
        let (mut envelope, mut fields) = (defaults.clone(), Prepared::default());
        divide(&resource.attributes, &mut envelope, &mut |key, value| {
            fields.add(key, |out, key| write_field(out, key, value));
        });
        for log in resource.scopes().flat_map(|scope| scope.items()).map(Log::read) {
            if log.body.is_blank() {
                packer.fail("HEC refuses an event with an empty body");
            } else {
                packer.push(1, |out| write_event(out, &log, envelope.clone(), &fields, &mut keys));
            }
        }
    }
}

fn write_event<'a>(
    out: &mut Vec<u8>,
    log: &Log<'a>,
    mut envelope: Envelope<'a>,
    resource: &Prepared<'a>,
    keys: &mut Keys<'a>,
) {
    json::raw(out, r#"{"event":"#);
    json::value(out, log.body);
    json::raw(out, r#","fields":{"#);
    keys.clear();
    divide(&log.attributes, &mut envelope, &mut |key, value| {
        if keys.claim(key.clone()) {
            write_field(out, &key, value);
        }
    });
    resource.write(out, keys);
    for (key, id) in [("trace_id", log.trace_id), ("span_id", log.span_id)] {
        if !id.is_empty() && keys.claim(key) {
            json::member(out, key, |out| json::hex(out, id));
        }
    }
    for (key, value) in [
        ("otel.log.name", Value::Text(log.event_name)),
        ("otel.log.severity.text", Value::Text(log.severity_text)),
        ("otel.log.severity.number", Value::Int(log.severity.into())),
    ] {
        if !matches!(value, Value::Text("") | Value::Int(0)) && keys.claim(key) {
            write_field(out, key, value);
        }
    }
    json::close(out, b'}');
    out.push(b',');
    for ((key, _), text) in ENVELOPE.iter().zip(&envelope).filter(|(_, text)| !text.is_empty()) {
        json::text_member(out, key, text);
    }
    if log.time != 0 {
        json::member(out, "time", |out| json::double(out, log.time as f64 / 1e9));
    }
    json::close(out, b'}');
}

/// Moves the attributes that belong there into `envelope`, and gives `field` the others.
fn divide<'a>(
    attributes: &Attributes<'a>,
    envelope: &mut Envelope<'a>,
    field: &mut impl FnMut(Cow<'a, str>, Value<'a>),
) {
    for (key, value) in attributes.iter().filter(|(key, _)| *key != TOKEN) {
        match ENVELOPE.iter().position(|(_, attribute)| *attribute == key) {
            Some(index) => envelope[index] = value.text(),
            None => flatten(key.into(), value, field),
        }
    }
}

/// Fields are flat, so a map gives one for each leaf, with a dotted name.
fn flatten<'a>(
    key: Cow<'a, str>,
    value: Value<'a>,
    field: &mut impl FnMut(Cow<'a, str>, Value<'a>),
) {
    match value {
        Value::Map(map) => Value::entries(map)
            .for_each(|(inner, value)| flatten(format!("{key}.{inner}").into(), value, field)),
        leaf => field(key, leaf),
    }
}

fn write_field(out: &mut Vec<u8>, key: &str, value: Value<'_>) {
    let is_container = |value| matches!(value, Value::Array(_) | Value::Map(_));
    json::member(out, key, |out| match value {
        Value::Array(array) if Value::elements(array).any(is_container) => {
            json::string(out, &value.text());
        }
        flat => json::value(out, flat),
    });
}
