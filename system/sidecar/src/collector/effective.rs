//! `print-config`: a configuration with its defaults filled in and its secrets redacted, under
//! the Collector's key names.

use byoo_contract::{Period, Signal};
use serde_json::{Map, Value, json};

use super::plan::Plan;
use crate::config::{ConfigError, Node};
use crate::outputs::{self, Output};
use crate::processors::batch;

const REDACTED: &str = "[REDACTED]";
/// The last word of each setting that holds a secret.
const SECRET_WORDS: [&str; 7] =
    ["token", "tokens", "password", "secret", "credentials", "pem", "inline"];

/// The effective settings of `root`, which must be valid.
pub fn settings(root: Node) -> Result<Value, ConfigError> {
    let plan = Plan::new(root.clone())?;
    let mut document: Value = root.read()?;
    let mut root = root;
    for (id, node) in root.take_entries("processors")? {
        if kind(&id) == "batch" {
            merge(&mut document["processors"][&id], batch::effective(&node)?);
        }
    }
    for (id, mut node) in root.take_entries("exporters")? {
        let factories = outputs::factories();
        let Some((names, factory)) = factories.iter().find(|(names, _)| names.contains(&kind(&id)))
        else {
            continue;
        };
        // An unused exporter's authenticator need not be enabled.
        node.take("auth");
        let build = |&signal| factory.build(node.clone(), signal, &plan.extensions).ok();
        let Some(Output::Queued(queued)) = Signal::ALL.iter().find_map(build) else { continue };
        let (queue_key, mut effective) = match names[0] {
            "otlp_grpc" => ("sending_queue", json!({ "compression": "gzip" })),
            "otlp_http" => ("sending_queue", json!({ "compression": "gzip", "encoding": "proto" })),
            "splunk_hec" => ("sending_queue", json!({ "disable_compression": false })),
            "prometheus_remote_write" => ("remote_write_queue", json!({})),
            _ => ("sending_queue", json!({})),
        };
        merge(&mut effective, document["exporters"][&id].take());
        merge(&mut effective, queued.shared.effective(queue_key));
        document["exporters"][&id] = effective;
    }
    redact("", &mut document);
    document.sort_all_objects();
    Ok(document)
}

fn kind(id: &str) -> &str {
    id.split('/').next().unwrap_or_default()
}

fn merge(base: &mut Value, more: Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            for (key, value) in more {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (_, Value::Null) => {}
        (base, more) => *base = more,
    }
}

/// Headers become a list of names with redacted values, as the Collector prints them.
fn redact(key: &str, value: &mut Value) {
    let is_secret = SECRET_WORDS.contains(&key.rsplit('_').next().unwrap_or_default())
        || matches!(key, "connection_string" | "instrumentation_key");
    let header = |name: &str| json!({ "name": name, "value": REDACTED });
    match value {
        Value::Object(all) if key.ends_with("headers") => {
            *value = all.keys().map(|name| header(name)).collect();
        }
        Value::Array(all) if key.ends_with("headers") => {
            *value =
                all.iter().map(|pair| header(pair["name"].as_str().unwrap_or_default())).collect();
        }
        Value::Object(all) => redact_entries(key, all),
        Value::Array(all) => all.iter_mut().for_each(|element| redact(key, element)),
        _ if is_secret => *value = REDACTED.into(),
        Value::String(text) => {
            if let Ok(mut url) = url::Url::parse(text)
                && url.password().is_some()
                && url.set_password(Some("REDACTED")).is_ok()
            {
                *text = url.into();
            }
        }
        _ => {}
    }
}

/// `key` names an attribute everywhere but under Datadog's `api`.
fn redact_entries(parent: &str, entries: &mut Map<String, Value>) {
    for (key, value) in entries {
        redact(if (parent, key.as_str()) == ("api", "key") { "secret" } else { key }, value);
    }
}

/// In JSON the Collector prints each length of time as nanoseconds, except in a scrape's `config`.
pub fn periods_as_nanoseconds(document: &mut Value) {
    for (key, value) in
        document.as_object_mut().into_iter().flatten().filter(|(key, _)| *key != "config")
    {
        let is_period = ["timeout", "interval", "_time"].iter().any(|end| key.ends_with(end));
        match value.as_str().filter(|_| is_period).and_then(|text| text.parse::<Period>().ok()) {
            Some(period) => *value = (period.0.as_nanos() as u64).into(),
            None => periods_as_nanoseconds(value),
        }
    }
}
