//! A Collector configuration, and its YAML form.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::{Error, files};

/// The address that every listener binds.
pub(crate) const POD_IP: &str = "${env:OTEL_POD_IP:-0.0.0.0}";

/// The address of one of the sidecar's own ports.
pub(crate) fn pod_address(port: u16) -> String {
    format!("{POD_IP}:{port}")
}

/// The settings of each component, by its id.
pub(crate) type Components = BTreeMap<String, Value>;

/// A whole Collector configuration.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Config {
    pub(crate) receivers: Components,
    pub(crate) exporters: Components,
    pub(crate) processors: Components,
    pub(crate) extensions: Components,
    pub(crate) service: Service,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Service {
    pub telemetry: Value,
    pub pipelines: BTreeMap<String, Pipeline>,
    pub extensions: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Pipeline {
    pub receivers: Vec<&'static str>,
    pub exporters: Vec<String>,
    pub processors: Vec<&'static str>,
}

impl Config {
    /// The configuration as a Collector reads it.
    pub fn to_yaml(&self) -> Result<String, Error> {
        // Folding would split selectors and references, which people search for.
        let options = serde_saphyr::ser_options! {
            prefer_block_scalars: false,
            compact_list_indent: false,
        };
        serde_saphyr::to_string_with_options(self, options)
            .map_err(|error| Error::Yaml(error.to_string()))
    }

    /// Replaces the file at `path` with this configuration, in one step.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        files::replace(path, &self.to_yaml()?)
    }

    /// Defines a processor, and returns its id for use in a pipeline.
    pub(crate) fn processor(&mut self, id: &'static str, settings: Value) -> &'static str {
        self.processors.insert(id.into(), settings);
        id
    }
}

/// Lays `patch` over `base`: objects merge by key, and anything else replaces.
pub(crate) fn merge(base: &mut Value, patch: &Value) {
    match (base, patch) {
        (Value::Object(base), Value::Object(patch)) => {
            for (key, value) in patch {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (_, Value::Null) => {}
        (base, patch) => *base = patch.clone(),
    }
}
