//! Running totals of a case, for waits and for its timeline.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use byoo_record::Moment;
use parking_lot::Mutex;

use crate::latency::LatencyRecorder;

/// When a timeline grows past this, it drops every other moment.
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
    spacing: Duration,
}

impl Default for Progress {
    fn default() -> Self {
        let state = State { spacing: Duration::from_millis(1), ..State::default() };
        Self { began: Instant::now(), state: Mutex::new(state), latency: OnceLock::new() }
    }
}

impl Progress {
    /// Adds items that got a reply, and items that arrived.
    pub fn add(&self, sent: u64, stored: u64) {
        if sent + stored == 0 {
            return;
        }
        let State { now, timeline, spacing } = &mut *self.state.lock();
        let seconds = self.seconds_at(Instant::now());
        *now = Moment { seconds, sent: now.sent + sent, stored: now.stored + stored };
        if timeline.last().is_none_or(|last| seconds - last.seconds >= spacing.as_secs_f64()) {
            timeline.push(*now);
        }
        if timeline.len() > MOST_MOMENTS {
            *timeline = timeline.iter().copied().step_by(2).collect();
            *spacing *= 2;
        }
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
