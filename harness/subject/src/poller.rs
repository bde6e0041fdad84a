//! Waits between the attempts of a polling loop.

use std::time::{Duration, Instant};

/// Counts the time that a loop has waited. A late wake-up counts for little more than a punctual
/// one, so a starved machine, on which the subject is late too, waits longer.
pub struct Poller {
    interval: Duration,
    /// How far apart attempts may come to be in a long wait.
    longest_interval: Duration,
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
        Self { interval, longest_interval: interval, waited: Duration::ZERO }
    }

    /// For a wait that may be long. Its attempts grow further apart, up to a tenth of the wait.
    pub fn backing_off() -> Self {
        Self { longest_interval: Duration::from_millis(100), ..Self::default() }
    }

    /// Waits for the next attempt, or returns false if `limit` has been reached.
    pub async fn wait_within(&mut self, limit: Duration) -> bool {
        if self.waited >= limit {
            return false;
        }
        let began = Instant::now();
        let interval = (self.waited / 10).clamp(self.interval, self.longest_interval);
        tokio::time::sleep(interval).await;
        self.waited += began.elapsed().min(4 * interval);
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
