//! The processors, which change, drop or hold telemetry on its way through a pipeline.

mod actions;
mod attributes;
pub(crate) mod batch;
mod filter;
mod logchunk;
pub(crate) mod memory_limiter;
mod metrics_transform;
mod resource;
mod sampler;

use byoo_contract::Signal;
use regex::Regex;
use serde::Deserialize;

use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::telemetry::Meter;

/// A processor that works on one batch at a time.
pub trait Processor: Send + Sync {
    /// The batch as it goes on. It may be empty.
    fn process(&self, batch: Batch) -> Batch;
}

/// A place in a pipeline.
pub enum Stage {
    /// Changes or drops items.
    Edit(Box<dyn Processor>),
    /// Gathers items into larger batches.
    Batch(batch::Policy),
    /// Pushes back on senders while too much is held.
    Limit(memory_limiter::Limit),
}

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
    (&["resource"], resource::build),
];

/// A regular expression in a setting. It matches anywhere in a text unless it is anchored.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = ConfigError;

    fn try_from(text: String) -> Result<Self, ConfigError> {
        Regex::new(&text).map(Self).map_err(ConfigError::new)
    }
}

/// How the names in a setting are compared.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MatchType {
    #[default]
    Strict,
    Regexp,
}

/// A set of metric names.
enum Names {
    Listed(Vec<String>),
    Matching(regex::bytes::RegexSet),
}

impl Names {
    fn new(match_type: MatchType, names: Vec<String>) -> Result<Self, ConfigError> {
        match match_type {
            MatchType::Strict => Ok(Self::Listed(names)),
            MatchType::Regexp => {
                regex::bytes::RegexSet::new(names).map(Self::Matching).map_err(ConfigError::new)
            }
        }
    }

    /// Whether the set has the name of this `Metric`.
    fn has_metric(&self, metric: &[u8]) -> bool {
        let name = byoo_wire::protobuf::child(metric, 1);
        match self {
            Self::Listed(names) => names.iter().any(|it| it.as_bytes() == name),
            Self::Matching(patterns) => patterns.is_match(name),
        }
    }
}
