//! A Collector config, as a tree.

use std::io;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

/// A Collector config.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Config(pub Value);

/// The type in a component's id: `otlp` in `otlp/internal`.
pub(crate) fn type_of(id: &str) -> &str {
    id.split_once('/').map_or(id, |(kind, _)| kind)
}

impl Config {
    /// Saves it as YAML.
    pub(crate) fn write(&self, path: &Path) -> io::Result<()> {
        std::fs::write(path, serde_saphyr::to_string(self).map_err(io::Error::other)?)
    }

    /// The settings of each component in `section` whose type is among `types`.
    pub fn components(&self, section: &str, types: &[&str]) -> impl Iterator<Item = &Value> {
        let all = self.0.get(section).and_then(Value::as_object).into_iter().flatten();
        all.filter(|(id, _)| types.contains(&type_of(id))).map(|(_, settings)| settings)
    }

    /// The settings of each receiver of the type `kind` that is in some pipeline.
    pub(crate) fn receivers_in_use(&self, kind: &str) -> impl Iterator<Item = &Value> {
        let pipelines = || self["service"]["pipelines"].as_object().into_iter().flatten();
        let is_used = move |id: &str| {
            pipelines().any(|(_, pipeline)| {
                pipeline["receivers"].as_array().is_some_and(|ids| ids.contains(&id.into()))
            })
        };
        let all = self["receivers"].as_object().into_iter().flatten();
        all.filter(move |(id, _)| type_of(id) == kind && is_used(id)).map(|(_, settings)| settings)
    }

    /// The listener and path of the health check, if the service starts one.
    pub fn health_check(&self) -> Option<(&Value, &str)> {
        let started = self.0["service"]["extensions"].as_array()?;
        let id = started.iter().filter_map(Value::as_str).find(|id| id.starts_with("health"))?;
        let settings = &self.0["extensions"][id];
        Some(match settings.get("http") {
            Some(http) => (http, http["status"]["path"].as_str().unwrap_or("/status")),
            None => (settings, settings["path"].as_str().unwrap_or("/")),
        })
    }
}

impl Deref for Config {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl DerefMut for Config {
    fn deref_mut(&mut self) -> &mut Value {
        &mut self.0
    }
}
