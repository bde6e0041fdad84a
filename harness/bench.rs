//! Measures what telemetry costs a subject, and compares two subjects.
//!
//! A measurement is an ordinary case with a [`Gauge`] on it, so the ledger stays on and only
//! verified items count.

mod alone;
mod comparison;
mod gauge;
mod interval;
mod stopwatch;
mod usage;

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::alone::harness_alone;
pub use self::comparison::{Comparison, Ratios, compare, compare_for_gate};
pub use self::gauge::Gauge;
pub use self::interval::Interval;
pub use self::stopwatch::Stopwatch;
use crate::checks::Check;
use crate::input::{Located, Span};
use crate::scenario::Case;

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

/// Changes to the load that a case's file asks for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Load {
    /// Items of each signal that the case generates.
    pub items: Option<NonZeroU32>,
    /// Items per second.
    pub rate: Option<Rate>,
}

/// How fast items are offered.
#[derive(Debug, Clone, Copy)]
pub enum Rate {
    /// On a schedule, whatever the subject does.
    PerSecond(NonZeroU32),
    /// As fast as they are delivered.
    Highest,
}

impl Load {
    /// `case` with this load, and measured whether or not it asks to be.
    pub fn applied_to(self, case: &Case) -> Case {
        let mut case = case.clone();
        let send = &mut case.scenario.workload.send;
        if let Some(items) = self.items {
            let counts = [&mut send.logs, &mut send.spans, &mut send.points, &mut send.items];
            counts.into_iter().flatten().for_each(|count| count.value = items.get());
        }
        match self.rate {
            Some(Rate::PerSecond(rate)) => send.rate = Some(rate),
            Some(Rate::Highest) => send.rate = None,
            None => {}
        }
        if !is_measured(&case) {
            let check = Check::Performance(Box::default());
            case.scenario.expect.push(Located { value: check, span: Span::default() });
        }
        case
    }
}

/// Whether `case` has a check that needs a measurement.
pub fn is_measured(case: &Case) -> bool {
    case.scenario.expect.iter().any(|check| matches!(check.value, Check::Performance(_)))
}
