//! How long a case would take in production, and how much faster it can run.

use std::time::Duration;

use byoo_mocks::vendors::{Effect, Fault};
use byoo_subject::TimeScale;

use crate::check::Check;
use crate::scenario::Scenario;
use crate::step::{Step, Wait};

/// From this length on, an exporter's retry intervals can decide a case.
const LONG_OUTAGE: Duration = Duration::from_secs(10);
/// A case is not shortened below this, as the machine's own delays would then count for too much.
const SHORTEST_CASE: Duration = Duration::from_secs(4);
const LARGEST_FACTOR: u32 = 60;
/// Timers fire up to a millisecond late, which must stay a small part of a batch's timeout.
const LARGEST_MEASURED_FACTOR: u32 = 12;
/// What the harness surely reaches in a second, for each signal.
const MOST_REQUESTS: u32 = 250;
const MOST_ITEMS: u32 = 50_000;

/// The times that a scenario states. They are production's.
#[derive(Debug, Clone, Default)]
pub struct Timing {
    /// How long its faults, waits and paced traffic last.
    pub length: Duration,
    /// Whether it has faults that last long enough for a subject's retry intervals to matter.
    pub has_long_outage: bool,
    fastest: TimeScale,
    /// Each `Retry-After`, which HTTP states in whole seconds.
    pauses: Vec<u64>,
}

impl Timing {
    /// Those of `scenario`. Unless it `may_scale`, it runs in real time.
    pub(crate) fn of(scenario: &Scenario, may_scale: bool) -> Self {
        let steps = || scenario.steps.iter().map(|step| &step.value);
        let faults = || steps().filter_map(Step::fault);
        let waits = steps().filter_map(|step| match step {
            Step::Wait(Wait::For(period)) => Some(period.0),
            _ => None,
        });
        let pauses = || faults().filter_map(|fault| fault.effect.retry_after());
        let stated = waits.chain(faults().filter_map(|fault| fault.lasts)).chain(pauses());
        let stated = stated.fold(Duration::ZERO, Duration::saturating_add);

        let send = &scenario.workload.send;
        let rate = send.rate.map(u32::from);
        let items = send.counts().map(|count| count.value).max().unwrap_or(0);
        let sending = rate.map(|rate| Duration::from_secs(items.into()) / rate);
        let length = stated.max(sending.unwrap_or_default());
        let has_long_outage = faults().next().is_some() && stated >= LONG_OUTAGE;
        let reachable = rate.map(|rate| {
            (MOST_REQUESTS / rate.div_ceil(send.items_per_request())).min(MOST_ITEMS / rate)
        });
        let factor = (length.div_duration_f64(SHORTEST_CASE) as u32)
            .min(if scenario.measures_outage() { LARGEST_MEASURED_FACTOR } else { LARGEST_FACTOR })
            .min(reachable.unwrap_or(u32::MAX));
        let scales = may_scale && has_long_outage && has_only_scalable_parts(scenario);
        Self {
            length,
            has_long_outage,
            fastest: if scales { TimeScale::new(factor) } else { TimeScale::REAL },
            pauses: pauses().map(|pause| pause.as_secs_f64().ceil() as u64).collect(),
        }
    }

    /// The largest scale at which it can run.
    pub fn fastest(&self) -> TimeScale {
        self.fastest
    }

    /// Whether the case can run faster than production.
    pub fn scales(&self) -> bool {
        self.scale_within(self.fastest) != TimeScale::REAL
    }

    /// The largest scale that suits the case, up to `limit`.
    pub fn scale_within(&self, limit: TimeScale) -> TimeScale {
        let divides =
            |factor: &u32| self.pauses.iter().all(|pause| pause % u64::from(*factor) == 0);
        TimeScale::new((1..=self.fastest.min(limit).factor()).rfind(divides).unwrap_or(1))
    }

    /// The same, at most as fast as `limit`.
    #[must_use]
    pub fn no_faster_than(&self, limit: TimeScale) -> Self {
        Self { fastest: self.scale_within(limit), ..self.clone() }
    }
}

/// Starts, shutdowns, scrapes and slow replies take the time that they take.
fn has_only_scalable_parts(scenario: &Scenario) -> bool {
    let is_scalable = |step: &Step| match step {
        Step::Fault(Fault { effect, .. }) => !matches!(effect, Effect::SlowReply(_)),
        Step::Repair | Step::Outage(_) | Step::Wait(_) | Step::Send(_) => true,
        _ => false,
    };
    let is_measured = |check: &Check| matches!(check, Check::Performance(_) | Check::Relative(_));
    scenario.steps.iter().all(|step| is_scalable(step))
        && !scenario.expect.iter().any(|check| is_measured(check))
        && scenario.workload.exposes.is_none()
        && !scenario.real_time
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factor(send: &str, steps: &str) -> u32 {
        let text = format!("workload: {{ send: {{ {send} }} }}\nsteps: [{steps}]");
        let scenario = byoo_input::parse(&byoo_input::Source::new("a.yaml", &text)).unwrap();
        Timing::of(&scenario, true).scale_within(TimeScale::new(u32::MAX)).factor()
    }

    #[test]
    fn a_long_outage_is_scaled_as_far_as_its_rate_and_pauses_allow() {
        let outage = "fault: { status: 503, for: 4m }";
        assert_eq!(factor("logs: 9", outage), 60);
        assert_eq!(factor("logs: 9", "fault: { status: 503, for: 40s }"), 10);
        assert_eq!(factor("logs: 9, rate: 100", outage), 12);
        assert_eq!(factor("logs: 9, rate: 30000", outage), 1);
        assert_eq!(factor("logs: 9", "fault: { status: 429, retry_after: 90s, for: 4m }"), 45);
    }

    #[test]
    fn what_scaling_would_distort_runs_in_real_time() {
        assert_eq!(factor("logs: 9", "fault: { status: 503, for: 9s }"), 1);
        assert_eq!(factor("logs: 9", "wait: { for: 4m }"), 1);
        assert_eq!(factor("logs: 9", "fault: { status: 503, for: 4m }, pod: terminate"), 1);
        assert_eq!(factor("logs: 9", "fault: { slow_reply: 1s, for: 4m }"), 1);
    }
}
