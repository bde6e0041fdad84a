//! Running totals of a case, for waits and for its timeline.

use std::sync::OnceLock;
use std::time::Instant;

use byoo_record::Moment;
use parking_lot::Mutex;

use crate::latency::LatencyRecorder;

/// When a timeline grows past this, it is thinned evenly to half as many.
const MOST_MOMENTS: usize = 200;

/// How many items have been sent and stored, over time.
pub struct Progress {
    began: Instant,
    state: Mutex<State>,
    latency: OnceLock<LatencyRecorder>,
}

#[derive(Default)]
struct State {
    now: Moment,
    timeline: Vec<Moment>,
    /// The fewest seconds between two moments of the timeline.
    spacing: f64,
}

impl Default for Progress {
    fn default() -> Self {
        let state = State { spacing: 0.001, ..State::default() };
        Self { began: Instant::now(), state: Mutex::new(state), latency: OnceLock::new() }
    }
}

impl State {
    fn advance(&mut self, seconds: f64, change: impl FnOnce(&mut Moment)) {
        let Self { now, timeline, spacing } = self;
        change(now);
        now.seconds = seconds;
        if timeline.last().is_none_or(|last| seconds - last.seconds >= *spacing) {
            timeline.push(*now);
        }
        if timeline.len() > MOST_MOMENTS {
            *spacing = seconds / (MOST_MOMENTS / 2) as f64;
            timeline.dedup_by_key(|moment| (moment.seconds / *spacing) as u64);
        }
    }
}

impl Progress {
    /// Adds items that got a reply, and items that arrived.
    pub fn add(&self, sent: u64, stored: u64) {
        if sent + stored > 0 {
            self.advance(|now| (now.sent, now.stored) = (now.sent + sent, now.stored + stored));
        }
    }

    /// Adds items that were sent and not acknowledged.
    pub fn add_refused(&self, items: u64) {
        self.advance(|now| (now.sent, now.refused) = (now.sent + items, now.refused + items));
    }

    fn advance(&self, change: impl FnOnce(&mut Moment)) {
        self.state.lock().advance(self.seconds_at(Instant::now()), change);
    }

    /// Times each item from now on.
    pub fn record_latency(&self) {
        self.latency.get_or_init(LatencyRecorder::default);
    }

    /// The latency of the items, if the case is measured.
    pub fn latency(&self) -> Option<&LatencyRecorder> {
        self.latency.get()
    }

    /// The totals so far.
    pub fn now(&self) -> Moment {
        self.state.lock().now
    }

    /// The totals over time.
    pub fn timeline(&self) -> Vec<Moment> {
        let state = self.state.lock();
        let mut timeline = [&state.timeline[..], &[state.now]].concat();
        timeline.dedup();
        timeline
    }

    /// An instant on the case's clock, to the millisecond.
    pub fn seconds_at(&self, instant: Instant) -> f64 {
        instant.saturating_duration_since(self.began).as_millis() as f64 / 1000.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_timeline_is_as_dense_at_its_start_as_at_its_end() {
        let mut state = State::default();
        for tick in 0..72_000 {
            state.advance(f64::from(tick) / 20.0, |now| now.sent += 1);
        }
        let gaps = state.timeline.windows(2).map(|pair| pair[1].seconds - pair[0].seconds);
        assert!(gaps.fold(0.0, f64::max) < 3600.0 / 50.0);
        assert!(state.timeline.len() <= MOST_MOMENTS && state.timeline[0].seconds == 0.0);
    }
}
