//! Waits between the attempts of a polling loop.

use std::time::{Duration, Instant};

/// Counts the time that a loop has waited. A late wake-up counts for little more than a punctual
/// one, so a starved machine, on which the subject is late too, waits longer.
pub struct Poller {
    interval: Duration,
    waited: Duration,
}

impl Default for Poller {
    fn default() -> Self {
        Self::every(Duration::from_millis(10))
    }
}

impl Poller {
    /// For attempts that are this far apart.
    pub fn every(interval: Duration) -> Self {
        Self { interval, waited: Duration::ZERO }
    }

    /// Waits for the next attempt, or returns false if `limit` has been reached.
    pub async fn wait_within(&mut self, limit: Duration) -> bool {
        if self.waited >= limit {
            return false;
        }
        let began = Instant::now();
        tokio::time::sleep(self.interval).await;
        self.waited += began.elapsed().min(4 * self.interval);
        true
    }

    /// The time that has been counted.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// Counts from zero again.
    pub fn reset(&mut self) {
        self.waited = Duration::ZERO;
    }
}
