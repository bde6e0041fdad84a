//! What a case cost a subject, alone or beside another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::growth::Growth;
use crate::interval::Interval;

/// What one case cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    /// Items that a vendor stored and the ledger verified.
    pub items: u64,
    /// Those items over the time from the first request to the last reply.
    pub items_per_second: f64,
    /// The subject's user and system time, from the first request to the last item stored.
    pub cpu_seconds: f64,
    /// Items over that time.
    pub items_per_cpu_second: f64,
    /// From when an item was due to be sent until a vendor had it.
    pub latency_ms: Latency,
    /// The most that the subject had resident.
    pub peak_memory_bytes: u64,
    /// How fast its memory grew after warm-up, if the case is a soak.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_growth_bytes_per_minute: Option<Growth>,
    /// Request bodies as the vendors got them.
    pub wire_bytes_per_item: f64,
    /// From starting the subject until it was healthy.
    pub start_up_ms: f64,
    /// The harness's own user and system time.
    pub harness_cpu_seconds: f64,
    /// Whether the load fell short because the harness was busy. If so the subject may be faster
    /// than the rate and latency say. Its cost per item still stands.
    pub harness_was_the_limit: bool,
}

/// Percentiles of latency.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Latency {
    /// The median.
    pub p50: f64,
    /// The 90th percentile.
    pub p90: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The longest.
    pub max: f64,
}

/// A candidate against a baseline.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    /// The baseline's measurement in each round.
    pub baseline: Vec<Measurement>,
    /// The candidate's.
    pub candidate: Vec<Measurement>,
    /// The candidate's figures over the baseline's, given two rounds or more.
    pub ratios: Option<Ratios>,
}

/// A candidate's figures over a baseline's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ratios {
    /// Above 1, the candidate is cheaper.
    pub items_per_cpu_second: Interval,
    /// Below 1, it is smaller.
    pub peak_memory: Interval,
    /// Below 1, it sends less.
    pub wire_bytes: Interval,
}

impl Comparison {
    /// Compares measurements that were taken in pairs.
    pub fn of(baseline: Vec<Measurement>, candidate: Vec<Measurement>) -> Self {
        let ratio = |figure: fn(&Measurement) -> f64| {
            Interval::of(
                baseline.iter().zip(&candidate).map(|(old, new)| figure(new) / figure(old)),
            )
        };
        let ratios = || {
            Some(Ratios {
                items_per_cpu_second: ratio(|round| round.items_per_cpu_second)?,
                peak_memory: ratio(|round| round.peak_memory_bytes as f64)?,
                wire_bytes: ratio(|round| round.wire_bytes_per_item)?,
            })
        };
        Self { ratios: ratios(), baseline, candidate }
    }
}
