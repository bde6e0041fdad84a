//! Which of a vendor's faults applies to a request. The caller supplies the time.

use std::sync::Arc;
use std::time::Instant;

use byoo_contract::Signal;
use parking_lot::Mutex;

use super::{Effect, Fault};

/// The progress of an injected fault.
#[derive(Debug, Clone)]
pub struct FaultHandle(Arc<Mutex<Progress>>);

#[derive(Debug)]
struct Progress {
    fault: Fault,
    /// Requests that went by before it was due.
    passed: u64,
    affected: u64,
    started: Option<Instant>,
    /// When it used up its count of requests, or was lifted.
    stopped: Option<Instant>,
}

impl FaultHandle {
    /// Whether it has affected a request or a connection.
    pub fn fired(&self) -> bool {
        self.0.lock().started.is_some()
    }

    /// When it first did.
    pub fn started_at(&self) -> Option<Instant> {
        self.0.lock().started
    }

    /// Whether it will affect nothing more.
    pub fn finished(&self) -> bool {
        self.0.lock().is_over(Instant::now())
    }

    /// When it ended or will end, once that is known.
    pub fn ends_at(&self) -> Option<Instant> {
        self.0.lock().ends_at()
    }

    /// Ends it now.
    pub fn lift(&self) {
        self.0.lock().stopped.get_or_insert_with(Instant::now);
    }
}

impl Progress {
    fn ends_at(&self) -> Option<Instant> {
        let timed = self.started.zip(self.fault.lasts).map(|(start, length)| start + length);
        timed.into_iter().chain(self.stopped).min()
    }

    fn is_over(&self, now: Instant) -> bool {
        self.stopped.is_some() || self.ends_at().is_some_and(|end| end <= now)
    }

    fn is_due(&self) -> bool {
        self.passed + 1 >= self.fault.on_request.get()
    }

    fn covers(&self, signal: Option<Signal>, now: Instant) -> bool {
        !self.is_over(now) && self.fault.signal.is_none_or(|only| Some(only) == signal)
    }

    fn fire(&mut self, counts: bool, now: Instant) -> Effect {
        self.started.get_or_insert(now);
        self.affected += u64::from(counts);
        if self.fault.requests.is_some_and(|limit| self.affected >= limit.get()) {
            self.stopped = Some(now);
        }
        self.fault.effect
    }
}

/// A request that carries telemetry, or a new connection.
#[derive(Debug, Clone, Copy)]
pub(super) struct Arrival {
    /// A request's signal.
    pub signal: Option<Signal>,
    /// The signal of everything on this connection, if there can be only one.
    pub connection_signal: Option<Signal>,
    pub now: Instant,
}

/// A vendor's faults. Where two overlap, the earlier one acts.
#[derive(Default)]
pub(super) struct Schedule(Mutex<Vec<FaultHandle>>);

impl Schedule {
    pub fn add(&self, fault: Fault) -> FaultHandle {
        let progress = Progress { fault, passed: 0, affected: 0, started: None, stopped: None };
        let handle = FaultHandle(Arc::new(Mutex::new(progress)));
        self.0.lock().push(handle.clone());
        handle
    }

    /// What happens to a request that decompresses to `bytes`.
    pub fn on_request(&self, arrival: Arrival, bytes: usize) -> Option<Effect> {
        let mut effect = None;
        for handle in self.0.lock().iter() {
            let mut progress = handle.0.lock();
            if !progress.covers(arrival.signal, arrival.now) {
                continue;
            }
            let fits =
                matches!(progress.fault.effect, Effect::SizeLimit(limit) if bytes as u64 <= limit);
            if !progress.is_due() {
                progress.passed += 1;
            } else if effect.is_none() && !fits {
                // Closing an open connection is not counted: the attempts to reconnect are.
                let reconnects = progress.fault.effect.is_on_connections()
                    && progress.covers(arrival.connection_signal, arrival.now);
                effect = Some(progress.fire(!reconnects, arrival.now));
            }
        }
        effect
    }

    /// What happens to a new connection. One that may be for housekeeping starts no fault.
    pub fn on_connection(&self, arrival: Arrival, may_start: bool) -> Option<Effect> {
        self.0.lock().iter().find_map(|handle| {
            let mut progress = handle.0.lock();
            let applies = progress.fault.effect.is_on_connections()
                && progress.covers(arrival.connection_signal, arrival.now)
                && (progress.started.is_some() || may_start && progress.is_due());
            applies.then(|| progress.fire(true, arrival.now))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn schedule(yaml: &str) -> (Schedule, FaultHandle) {
        let schedule = Schedule::default();
        let handle = schedule.add(serde_saphyr::from_str(yaml).unwrap());
        (schedule, handle)
    }

    fn logs(now: Instant) -> Arrival {
        Arrival { signal: Some(Signal::Logs), connection_signal: None, now }
    }

    #[test]
    fn the_clock_starts_at_the_first_request_affected() {
        let (schedule, _) = schedule("{ status: 503, for: 2s }");
        let start = Instant::now();
        let hit = |seconds| schedule.on_request(logs(start + Duration::from_secs(seconds)), 0);
        assert_eq!([60, 61, 62].map(|at| hit(at).is_some()), [true, true, false]);
    }

    #[test]
    fn a_count_starts_on_the_nth_request_of_its_signal() {
        let (schedule, handle) =
            schedule("{ reset: true, signal: logs, on_request: 2, requests: 2 }");
        let now = Instant::now();
        let spans = Arrival { signal: Some(Signal::Traces), ..logs(now) };
        let hits = [spans, logs(now), spans, logs(now), logs(now), logs(now)]
            .map(|arrival| schedule.on_request(arrival, 0).is_some());
        assert_eq!(hits, [false, false, false, true, true, false]);
        assert!(handle.fired() && handle.finished());
    }

    #[test]
    fn a_size_limit_fires_only_when_it_refuses() {
        let (schedule, handle) = schedule("{ size_limit: 100 }");
        assert_eq!(schedule.on_request(logs(Instant::now()), 100), None);
        assert!(!handle.fired());
        assert_eq!(schedule.on_request(logs(Instant::now()), 101), Some(Effect::SizeLimit(100)));
    }

    #[test]
    fn housekeeping_connections_start_nothing() {
        let (schedule, handle) = schedule("{ refuse_connections: true, requests: 1 }");
        let arrival = logs(Instant::now());
        assert_eq!(schedule.on_connection(arrival, false), None);
        assert!(schedule.on_request(arrival, 0).is_some() && !handle.finished());
        assert!(schedule.on_connection(arrival, false).is_some() && handle.finished());
    }
}
