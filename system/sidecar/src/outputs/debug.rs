//! `debug`, which logs what it is given, and `nop`, which discards it.

use byoo_contract::Signal;
use byoo_wire::otlp::json;
use serde::Deserialize;

use super::Sink;
use crate::Batch;
use crate::config::{ConfigError, Node};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Debug {
    verbosity: Verbosity,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verbosity {
    #[default]
    Basic,
    Normal,
    Detailed,
}

pub fn build(settings: &Node, _: Signal) -> Result<Box<dyn Sink>, ConfigError> {
    Ok(Box::new(settings.read::<Debug>()?))
}

impl Sink for Debug {
    fn take(&self, Batch { signal, bytes, items }: &Batch) -> usize {
        // The Collector's own words, which people search its log for.
        match signal {
            Signal::Logs => tracing::info!("log records" = items, "Logs"),
            Signal::Metrics => tracing::info!("data points" = items, "Metrics"),
            Signal::Traces => tracing::info!(spans = items, "Traces"),
        }
        if !matches!(self.verbosity, Verbosity::Basic) {
            tracing::info!(
                "{}",
                String::from_utf8_lossy(&json::request_from_admitted(*signal, bytes))
            );
        }
        0
    }
}

struct Nop;

pub fn build_nop(settings: &Node, _: Signal) -> Result<Box<dyn Sink>, ConfigError> {
    settings.finish()?;
    Ok(Box::new(Nop))
}

impl Sink for Nop {
    fn take(&self, _: &Batch) -> usize {
        0
    }
}
