//! What a timeline shows beside the running totals.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the subject held at one time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    /// Since the case began.
    pub seconds: f64,
    /// What its processes had resident or swapped out.
    pub memory_bytes: u64,
    /// The depth of its fullest exporter queue, in the unit of that queue's `sizer`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queue_size: Option<u64>,
}

impl Reading {
    /// At most `most` readings that span the same time, and keep the peaks.
    pub fn thinned(readings: &[Self], most: usize) -> Vec<Self> {
        let peak = |neighbours: &[Self]| {
            neighbours.iter().fold(Self::default(), |peak, reading| Self {
                seconds: reading.seconds,
                memory_bytes: peak.memory_bytes.max(reading.memory_bytes),
                queue_size: peak.queue_size.max(reading.queue_size),
            })
        };
        readings.chunks(readings.len().div_ceil(most).max(1)).map(peak).collect()
    }
}

/// The time for which a fault was in force at one vendor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FaultPeriod {
    /// When it first affected a request, since the case began.
    pub from_seconds: f64,
    /// When it ended, or the case did.
    pub to_seconds: f64,
    /// The vendor and the fault.
    pub label: String,
}
