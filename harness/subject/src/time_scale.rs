//! Scaled time: one factor shortens every wait of a subject and of its case, so that an outage of
//! minutes takes seconds, fills the queue as far, and ends as it really would.

use std::num::NonZeroU32;
use std::time::Duration;

/// How many times as fast as in production a case runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimeScale(NonZeroU32);

impl Default for TimeScale {
    fn default() -> Self {
        Self::REAL
    }
}

impl TimeScale {
    /// Production's own pace.
    pub const REAL: Self = Self(NonZeroU32::MIN);

    /// `factor` times as fast, and never slower than production.
    pub fn new(factor: u32) -> Self {
        NonZeroU32::new(factor).map_or(Self::REAL, Self)
    }

    /// The factor.
    pub fn factor(self) -> u32 {
        self.0.get()
    }

    /// How long a time of production's takes in the case.
    pub fn shorten(self, production: Duration) -> Duration {
        production / self.factor()
    }

    /// How long a time of the case's would take in production.
    pub fn lengthen(self, real: Duration) -> Duration {
        real.saturating_mul(self.factor())
    }
}
