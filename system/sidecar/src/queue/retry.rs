//! How long to wait between attempts. The arithmetic is kept apart from the clock.

use std::time::Duration;

use byoo_contract::Period;
use serde::Deserialize;

use crate::config::ConfigError;

/// `retry_on_failure`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    enabled: Option<bool>,
    initial_interval: Option<Period>,
    max_interval: Option<Period>,
    max_elapsed_time: Option<Period>,
    multiplier: Option<f64>,
    randomization_factor: Option<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Policy {
    enabled: bool,
    first: Duration,
    longest: Duration,
    /// Zero is no limit.
    budget: Duration,
    multiplier: f64,
    jitter: f64,
}

impl Settings {
    pub fn policy(&self, usual_first: Duration) -> Result<Policy, ConfigError> {
        let policy = Policy {
            enabled: self.enabled.unwrap_or(true),
            first: self.initial_interval.map_or(usual_first, |period| period.0),
            longest: self.max_interval.map_or(Duration::from_secs(30), |period| period.0),
            budget: self.max_elapsed_time.map_or(Duration::from_mins(5), |period| period.0),
            multiplier: self.multiplier.unwrap_or(1.5),
            jitter: self.randomization_factor.unwrap_or(0.5),
        };
        let fraction = (0.0..=1.0).contains(&policy.jitter);
        ConfigError::unless(fraction, "randomization_factor", "it must be from 0 to 1")?;
        ConfigError::unless(policy.multiplier >= 1.0, "multiplier", "it must be at least 1")?;
        Ok(policy)
    }
}

impl Policy {
    /// As `retry_on_failure` spells it.
    pub fn effective(&self) -> serde_json::Value {
        serde_json::json!({
            "enabled": self.enabled,
            "initial_interval": Period(self.first),
            "max_interval": Period(self.longest),
            "max_elapsed_time": Period(self.budget),
            "multiplier": self.multiplier,
            "randomization_factor": self.jitter,
        })
    }
}

/// The waits of one request.
pub struct Backoff {
    policy: Policy,
    interval: Duration,
}

impl Backoff {
    pub fn new(policy: Policy) -> Self {
        Self { policy, interval: policy.first }
    }

    /// The next wait, never shorter than the vendor `asked`, or nothing if it would pass the
    /// budget. `chance` is from 0 to 1.
    pub fn next(&mut self, elapsed: Duration, asked: Duration, chance: f64) -> Option<Duration> {
        let Policy { enabled, longest, budget, multiplier, jitter, .. } = self.policy;
        let wait = self.interval.mul_f64(1.0 + jitter * (2.0 * chance - 1.0)).max(asked);
        let grown = Duration::try_from_secs_f64(self.interval.as_secs_f64() * multiplier);
        self.interval = grown.map_or(longest, |grown| grown.min(longest));
        (enabled && (budget.is_zero() || elapsed.saturating_add(wait) <= budget)).then_some(wait)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn usual() -> Backoff {
        Backoff::new(Settings::default().policy(4 * SECOND).unwrap())
    }

    #[test]
    fn waits_grow_by_half_up_to_the_cap() {
        let mut backoff = usual();
        let mut next = || backoff.next(Duration::ZERO, Duration::ZERO, 0.5).unwrap().as_secs_f64();
        assert_eq!([(); 7].map(|()| next()), [4.0, 6.0, 9.0, 13.5, 20.25, 30.0, 30.0]);
    }

    #[test]
    fn the_vendors_wait_is_honoured_within_the_budget() {
        assert_eq!(usual().next(SECOND, 299 * SECOND, 0.0), Some(299 * SECOND));
        assert_eq!(usual().next(SECOND, 300 * SECOND, 0.0), None);
        assert_eq!(usual().next(SECOND, Duration::MAX, 0.0), None);
    }
}
