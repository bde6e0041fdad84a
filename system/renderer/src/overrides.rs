//! An operator's changes to the collector's defaults.

mod schema;

use byoo_contract::platform_metrics::DEFAULT_FEDERATION_TARGET;
use byoo_contract::screening::check_federation_target;
use serde_json::{Value, json};

use crate::Error;
use crate::config::merge;
use crate::text::{decode_base64, without_bom};
use crate::variables::Variables;

const VARIABLE: &str = "BYOO_OTEL_COLLECTOR_CONFIG_B64";

/// Checked overrides in a Collector's spelling. Whatever is not set reads as null.
#[derive(Debug, Clone, Default)]
pub(crate) struct Overrides(Value);

impl Overrides {
    pub fn read(variables: Variables) -> Result<Self, Error> {
        let parsed = variables.get(VARIABLE).map_or_else(|| Ok(Self::default()), Self::parse);
        parsed.map_err(|problem| Error::variable(VARIABLE, problem))
    }

    fn parse(base64: &str) -> Result<Self, String> {
        let json = decode_base64(base64)?;
        let given = serde_json::from_str(without_bom(&json)).map_err(|error| error.to_string())?;
        let overrides = Self(schema::OVERRIDES.translate(&given, "otelCollector")?);
        check_sampler("traceSampling", &overrides.0["trace_sampling"])?;
        check_sampler("logSampling", &overrides.0["log_sampling"])?;
        if let Some(target) = overrides.federation_target() {
            check_federation_target(target).map_err(|error| error.to_string())?;
        }
        Ok(overrides)
    }

    /// Where to federate platform metrics from, unless federation is off.
    pub fn federation_target(&self) -> Option<&str> {
        let federation = &self.0["platform_metrics_federation"];
        let target = federation["target"].as_str().unwrap_or(DEFAULT_FEDERATION_TARGET);
        (federation["enabled"] != false).then_some(target)
    }

    /// Settings of the sampler under `key`, if it has a percentage.
    pub fn sampler(&self, key: &str) -> Option<Value> {
        let sampler = &self.0[key];
        sampler.get("sampling_percentage").map(|_| sampler.clone())
    }

    /// Settings of the memory limiter. A percentage wins over a size, and a size over the default.
    pub fn memory_limiter(&self) -> Value {
        let given = &self.0["memory_limiter"];
        let mut limiter = json!({ "check_interval": "1s" });
        merge(&mut limiter["check_interval"], &given["check_interval"]);
        for (limit, default) in [("limit", 80), ("spike_limit", 10)] {
            let (percentage, size) = (format!("{limit}_percentage"), format!("{limit}_mib"));
            match (given.get(&percentage), given.get(&size)) {
                (Some(value), _) => limiter[percentage] = value.clone(),
                (None, Some(value)) => limiter[size] = value.clone(),
                (None, None) => limiter[percentage] = default.into(),
            }
        }
        limiter
    }

    pub fn batch(&self, default: Value) -> Value {
        override_batch(default, &self.0["batch"])
    }

    /// Settings of a batch processor for logs alone, if they have any of their own.
    pub fn log_batch(&self, default: Value) -> Option<Value> {
        self.0.get("log_batch").map(|given| override_batch(self.batch(default), given))
    }

    /// Applies the timeout, retry and queue overrides that the exporter's type has.
    pub fn apply_to_exporter(&self, id: &str, exporter: &mut Value) {
        let keys: &[&str] = match id.split('/').next() {
            Some("azuremonitor") => &["timeout", "sending_queue"],
            Some("prometheus_remote_write") => &["timeout", "retry_on_failure"],
            Some("prometheus") => &["sending_queue"],
            _ => &["timeout", "retry_on_failure", "sending_queue"],
        };
        for &key in keys {
            if let Some(given) = self.0["exporter_helper"].get(key) {
                if key == "sending_queue" {
                    exporter[key]["enabled"] = true.into();
                }
                merge(&mut exporter[key], given);
            }
        }
    }
}

/// A Collector refuses a batch size above its maximum, so the one that is not given follows.
fn override_batch(mut batch: Value, given: &Value) -> Value {
    const SIZE: &str = "send_batch_size";
    const MAX: &str = "send_batch_max_size";
    merge(&mut batch, given);
    if batch[MAX] != 0 && batch[SIZE].as_u64() > batch[MAX].as_u64() {
        match (given.get(SIZE), given.get(MAX)) {
            (Some(size), None) => batch[MAX] = size.clone(),
            (None, Some(max)) => batch[SIZE] = max.clone(),
            _ => {}
        }
    }
    batch
}

fn check_sampler(name: &str, sampler: &Value) -> Result<(), String> {
    let Some(percentage) = sampler["sampling_percentage"].as_f64() else { return Ok(()) };
    let hashes = sampler["mode"].is_null() || sampler["mode"] == "hash_seed";
    let smallest = 100.0 / 2_f64.powi(if hashes { 14 } else { 56 });
    if percentage != 0.0 && !(smallest..=f32::MAX.into()).contains(&percentage) {
        return Err(format!("{name}.samplingPercentage must be 0 or at least {smallest:e}"));
    }
    if !hashes && ["attribute_source", "from_attribute"].iter().any(|&key| !sampler[key].is_null())
    {
        return Err(format!("{name}.attributeSource and fromAttribute need the mode hash_seed"));
    }
    Ok(())
}
