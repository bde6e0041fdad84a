//! The processors, which change, drop or hold telemetry on its way through a pipeline.

mod actions;
mod attributes;
pub(crate) mod batch;
mod filter;
mod logchunk;
mod matching;
mod memory_limiter;
mod metrics_transform;
mod redaction;
mod resource;
mod sampler;
mod stage;

use byoo_contract::Signal;
pub use stage::{Processor, Stage};

use crate::config::{ConfigError, Node};
use crate::telemetry::Meter;

/// Builds a processor from its settings, for one signal.
pub type Factory = fn(&Node, Signal, &Meter) -> Result<Stage, ConfigError>;

/// Each processor's type names, the current one first, and how to build it.
pub const FACTORIES: &[(&[&str], Factory)] = &[
    (&["attributes"], attributes::build),
    (&["batch"], batch::build),
    (&["filter"], filter::build),
    (&["logchunk"], logchunk::build),
    (&["memory_limiter"], memory_limiter::build),
    (&["metrics_transform", "metricstransform"], metrics_transform::build),
    (&["probabilistic_sampler"], sampler::build),
    (&["redaction"], redaction::build),
    (&["resource"], resource::build),
];
