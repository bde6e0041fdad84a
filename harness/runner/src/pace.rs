//! Whether the machine keeps up with scaled time, in which each of its own delays is magnified.

use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_subject::TimeScale;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

const TICK: Duration = Duration::from_millis(10);
/// In production's time, a little less than the shortest default timeout of any exporter.
const LONGEST_DELAY: Duration = Duration::from_secs(4);
/// In production's time, a delay that could put two requests in one batch, and so spare the queue.
const BATCH_WINDOW: Duration = Duration::from_millis(200);
/// One request in so many may be that late.
const LATE_ONE_IN: u64 = 20;

/// The scale of a case's time, and the delays that it has met.
#[derive(Clone, Default)]
pub struct Pace {
    pub scale: TimeScale,
    delays: Arc<Mutex<Delays>>,
    _ticker: Option<Arc<AbortOnDropHandle<()>>>,
}

#[derive(Default)]
struct Delays {
    longest: Duration,
    requests: u64,
    late_requests: u64,
}

impl Pace {
    /// Starts to watch for delays, unless time is real.
    pub fn start(scale: TimeScale) -> Self {
        let delays = Arc::<Mutex<Delays>>::default();
        let shared = delays.clone();
        let watch = async move {
            loop {
                let began = Instant::now();
                tokio::time::sleep(TICK).await;
                let mut delays = shared.lock();
                delays.longest = delays.longest.max(began.elapsed().saturating_sub(TICK));
            }
        };
        let ticker =
            (scale != TimeScale::REAL).then(|| AbortOnDropHandle::new(tokio::spawn(watch)));
        Self { scale, delays, _ticker: ticker.map(Arc::new) }
    }

    /// Notes the reply to a paced request that was due `delay` ago, with the next `interval` later.
    pub fn note_reply(&self, delay: Duration, interval: Duration) {
        let mut delays = self.delays.lock();
        delays.longest = delays.longest.max(delay);
        delays.requests += 1;
        delays.late_requests += u64::from(delay > interval.max(self.scale.shorten(BATCH_WINDOW)));
    }

    /// Forgets the delays so far.
    pub fn restart(&self) {
        *self.delays.lock() = Delays::default();
    }

    /// The longest delay, in production's time.
    pub fn longest_delay(&self) -> Duration {
        self.scale.lengthen(self.delays.lock().longest)
    }

    /// Whether the delays could have changed the result.
    pub fn fell_behind(&self) -> bool {
        let Delays { longest, requests, late_requests } = *self.delays.lock();
        self.scale != TimeScale::REAL
            && (self.scale.lengthen(longest) > LONGEST_DELAY
                || late_requests * LATE_ONE_IN > requests)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fell_behind(factor: u32, delays: &[u64]) -> bool {
        let pace = Pace { scale: TimeScale::new(factor), ..Pace::default() };
        for &delay in delays {
            pace.note_reply(Duration::from_millis(delay), Duration::from_millis(20));
        }
        pace.fell_behind()
    }

    #[test]
    fn one_long_delay_or_many_short_ones_count_only_in_scaled_time() {
        let with = |last: &[u64]| [&[1; 38][..], last].concat();
        assert!(!fell_behind(50, &with(&[30, 70])));
        assert!(fell_behind(50, &with(&[90])));
        assert!(fell_behind(50, &with(&[30, 30, 30])));
        assert!(!fell_behind(1, &with(&[20_000; 9])));
    }
}
