//! Short ways to reach into items and configs, so that each flaw fits on a line or two.

use std::sync::Arc;

use byoo_mocks::workloads::ID_KEY;
use byoo_wire::otlp::proto::{LogRecord, Span};
use byoo_wire::otlp::{Body, Item, MetricKind, Point, value};
use serde_json::Value;

pub fn has_id(item: &Item, id: &str) -> bool {
    value::find(item.attributes(), ID_KEY) == Some(&value::text(id))
}

pub fn logs(items: &mut [Item], edit: impl Fn(&mut LogRecord)) {
    for item in items {
        if let Body::Log(log) = &mut item.body {
            edit(log);
        }
    }
}

pub fn spans(items: &mut [Item], edit: impl Fn(&mut Span)) {
    for item in items {
        if let Body::Span(span) = &mut item.body {
            edit(span);
        }
    }
}

pub fn points(items: &mut [Item], edit: impl Fn(&mut MetricKind, &mut Point)) {
    for item in items {
        if let Body::Point(it) = &mut item.body {
            edit(Arc::make_mut(&mut it.metric), &mut it.point);
        }
    }
}

/// The settings of each component in a section.
pub fn each<'a>(
    config: &'a mut Value,
    section: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    config[section].as_object_mut().unwrap().values_mut()
}

/// Sets a key of every exporter, by its path.
pub fn set_in_exporters(config: &mut Value, path: &[&str], value: impl Into<Value>) {
    let value = value.into();
    for exporter in each(config, "exporters") {
        *path.iter().fold(exporter, |parent, key| &mut parent[key]) = value.clone();
    }
}

/// A pipeline's receivers, processors or exporters.
pub fn list<'a>(config: &'a mut Value, pipeline: &str, role: &str) -> &'a mut Vec<Value> {
    config["service"]["pipelines"][pipeline][role].as_array_mut().unwrap()
}

/// Replaces text everywhere in a part of the config, which must have it.
pub fn replace(part: &mut Value, from: &str, to: &str) {
    let text = part.to_string();
    assert!(text.contains(from), "the config has no `{from}`");
    *part = serde_json::from_str(&text.replace(from, to)).unwrap();
}

/// The files that hold the pod's credentials.
pub fn secret_files() -> impl Iterator<Item = std::path::PathBuf> {
    let folder = std::fs::read_dir(std::env::var("ESS_SECRETS_PATH").unwrap()).unwrap();
    folder.map(|entry| entry.unwrap().path())
}

pub fn secrets() -> String {
    secret_files().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}
