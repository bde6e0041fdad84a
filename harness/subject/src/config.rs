//! A Collector config, as a tree.

use std::collections::BTreeSet;
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use byoo_input::{Diagnostics, Source};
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
    pub(crate) fn read(path: &Path) -> Result<Self, Diagnostics> {
        Ok(Self(byoo_input::parse(&Source::read(path, Source::YAML_LIMIT)?)?))
    }

    pub(crate) fn to_yaml(&self) -> io::Result<String> {
        serde_saphyr::to_string(self).map_err(io::Error::other)
    }

    pub(crate) fn write(&self, path: &Path) -> io::Result<()> {
        std::fs::write(path, self.to_yaml()?)
    }

    /// The settings of each component in `section` whose type is among `types`.
    pub fn components(&self, section: &str, types: &[&str]) -> impl Iterator<Item = &Value> {
        let all = self.0.get(section).and_then(Value::as_object).into_iter().flatten();
        all.filter(|(id, _)| types.contains(&type_of(id))).map(|(_, settings)| settings)
    }

    /// The ids that some pipeline lists under `section`.
    pub fn ids_in_use(&self, section: &str) -> BTreeSet<&str> {
        let pipelines = self["service"]["pipelines"].as_object().into_iter().flatten();
        let lists = pipelines.filter_map(|(_, pipeline)| pipeline[section].as_array());
        lists.flatten().filter_map(Value::as_str).collect()
    }

    /// The settings of each receiver of the type `kind` that is in some pipeline.
    pub(crate) fn receivers_in_use(&self, kind: &str) -> impl Iterator<Item = &Value> {
        let used = self.ids_in_use("receivers");
        let all = self["receivers"].as_object().into_iter().flatten();
        all.filter(move |(id, _)| type_of(id) == kind && used.contains(id.as_str()))
            .map(|(_, settings)| settings)
    }

    /// Each `host:port` whose `/federate` page it scrapes, in lower case.
    pub fn federation_targets(&self) -> BTreeSet<String> {
        let receivers = self.receivers_in_use("prometheus");
        let jobs = receivers.filter_map(|receiver| receiver["config"]["scrape_configs"].as_array());
        let federating = jobs.flatten().filter(|job| job["metrics_path"] == "/federate");
        let groups = federating.filter_map(|job| job["static_configs"].as_array()).flatten();
        let targets = groups.filter_map(|group| group["targets"].as_array()).flatten();
        targets.filter_map(Value::as_str).map(str::to_ascii_lowercase).collect()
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
