//! When items were due, and when they arrived.

use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_record::Latency;
use hdrhistogram::Histogram;
use parking_lot::Mutex;

/// Times the items of one case.
///
/// Latency counts from when a request was due, not from when it was sent. A subject that stalls
/// one request is therefore charged for the requests that waited behind it.
#[derive(Default)]
pub struct LatencyRecorder(Mutex<State>);

#[derive(Default)]
struct State {
    /// For each signal, each request's first id and when it was due.
    schedule: [Vec<(u32, Instant)>; 3],
    microseconds: Option<Histogram<u64>>,
    last_arrival: Option<Instant>,
    first_due: Option<Instant>,
    /// When sending was due to end, and when it did.
    end: Option<(Instant, Instant)>,
}

impl LatencyRecorder {
    /// Notes that a request whose ids start at `first` is about to be sent.
    pub fn due(&self, signal: Signal, first: u32, due: Instant) {
        let state = &mut *self.0.lock();
        state.schedule[signal as usize].push((first, due));
        state.first_due.get_or_insert(due);
        state.last_arrival.get_or_insert(due);
    }

    /// Notes a reply, and that the next request would be due at `next`.
    pub fn answered(&self, next: Instant) {
        self.0.lock().end = Some((next, Instant::now()));
    }

    /// Notes that a vendor had item `id` at `arrival`.
    pub fn arrived(&self, signal: Signal, id: u32, arrival: Instant) {
        let State { schedule, microseconds, last_arrival, .. } = &mut *self.0.lock();
        *last_arrival = Some(arrival);
        let requests = &schedule[signal as usize];
        let sent = &requests[..requests.partition_point(|request| request.0 <= id)];
        if microseconds.is_none() {
            *microseconds = Histogram::new(3).ok();
        }
        if let (Some((_, due)), Some(histogram)) = (sent.last(), microseconds) {
            // The histogram grows to fit.
            histogram.record(arrival.saturating_duration_since(*due).as_micros() as u64).ok();
        }
    }

    /// Whether an item has arrived, or sending has begun, within the last `time`.
    pub fn had_an_arrival_within(&self, time: Duration) -> bool {
        self.0.lock().last_arrival.is_some_and(|at| at.elapsed() < time)
    }

    /// How long sending was meant to take, and how long it took.
    pub fn sending(&self) -> (Duration, Duration) {
        let State { first_due, end, .. } = *self.0.lock();
        let Some((began, (planned, ended))) = first_due.zip(end) else { return Default::default() };
        (planned.duration_since(began), planned.max(ended).duration_since(began))
    }

    /// The percentiles so far.
    pub fn percentiles(&self) -> Latency {
        let state = self.0.lock();
        let Some(histogram) = &state.microseconds else { return Latency::default() };
        let at = |quantile| histogram.value_at_quantile(quantile) as f64 / 1000.0;
        Latency { p50: at(0.5), p90: at(0.9), p99: at(0.99), max: at(1.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_is_charged_to_every_request_that_was_due_during_it() {
        let (recorder, began) = (LatencyRecorder::default(), Instant::now());
        for request in 0..10 {
            let due = began + Duration::from_millis(request.into()) * 100;
            recorder.due(Signal::Logs, request * 10, due);
        }
        for id in 0..100 {
            recorder.arrived(Signal::Logs, id, began + Duration::from_secs(1));
        }
        let Latency { p50, p90, max, .. } = recorder.percentiles();
        assert_eq!([p50, p90, max].map(f64::floor), [500.0, 900.0, 1000.0]);
    }
}
