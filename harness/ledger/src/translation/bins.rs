//! What the bins of a Datadog sketch must hold.

use std::fmt;

use serde_json::Value;

/// The ratio of one bin to the next, and the key of the bin that holds 1.
const GAMMA: f64 = 1.015_625;
const BIAS: i32 = 1338;
/// How far past its bucket an observation may land: two bins.
const TOLERANCE: f64 = GAMMA * GAMMA - 1.0;

/// How many observations a sketch must have at or below each of some values.
#[derive(Debug, Clone, PartialEq)]
pub struct Bins {
    pub edges: Vec<(f64, u64)>,
    pub total: u64,
    /// By how many observations a count may be off, when buckets are shared out in fractions.
    pub rounding: u64,
}

impl Bins {
    /// Whether `[[key, count], …]` agrees.
    pub fn fit(&self, bins: &Value) -> bool {
        let Ok(bins) = serde_json::from_value::<Vec<(i32, u32)>>(bins.clone()) else {
            return false;
        };
        let count = |is_counted: &dyn Fn(f64) -> bool| -> u64 {
            let value =
                |key: i32| f64::from(key.signum()) * GAMMA.powi(key.saturating_abs() - BIAS);
            bins.iter().filter(|bin| is_counted(value(bin.0))).map(|bin| u64::from(bin.1)).sum()
        };
        count(&|_| true).abs_diff(self.total) <= self.rounding
            && self.edges.iter().all(|&(edge, expected)| {
                let slack = edge.abs() * TOLERANCE;
                let (least, most) =
                    (count(&|value| value < edge - slack), count(&|value| value <= edge + slack));
                (least.saturating_sub(self.rounding)..=most + self.rounding).contains(&expected)
            })
    }
}

impl fmt::Display for Bins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (edge, count) in &self.edges {
            write!(f, "{count} up to {edge}, ")?;
        }
        write!(f, "{} in all", self.total)
    }
}
