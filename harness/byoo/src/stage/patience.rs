//! How long a case waits for something that may never come.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use byoo_contract::Period;
use byoo_mocks::vendors::Exchange;
use byoo_subject::Subject;
use byoo_subject::overlay::Overlay;
use serde_json::Value;

use super::Stage;

const TICK: Duration = Duration::from_millis(10);
/// However long the machine was away, one tick counts for no more than this.
const LONGEST_TICK: Duration = Duration::from_millis(40);
/// Allows for a scrape interval and a busy machine.
const SLACK: Duration = Duration::from_secs(3);

/// How long a subject may hold an item back, by its config.
#[derive(Debug, Clone, Copy, Default)]
pub struct Patience {
    /// Until it first sends it.
    flush: Duration,
    /// Until it tries again after a failure.
    retry: Duration,
}

impl Patience {
    pub fn of(overlay: &Overlay, subject: &Subject) -> Self {
        let period = |value: &Value| Some(value.as_str()?.parse::<Period>().ok()?.0);
        let seconds = |kind, seconds| {
            let is_used = *subject != Subject::Embedded
                && overlay.components("exporters", &[kind]).next().is_some();
            is_used.then_some(Duration::from_secs(seconds))
        };
        let batches =
            overlay.components("processors", &["batch"]).filter_map(|it| period(&it["timeout"]));
        // Datadog's own clients hold logs and traces for 5 s, and keep their own retry schedules,
        // as Azure's does.
        let datadog_flush = seconds("datadog", 6);
        let exporters = overlay.config["exporters"].as_object().into_iter().flatten();
        let backoffs = exporters.filter_map(|(_, it)| {
            let retry = &it["retry_on_failure"];
            period(&retry["max_interval"]).or_else(|| Some(period(&retry["initial_interval"])? * 4))
        });
        let own_schedules = [seconds("datadog", 10), seconds("azuremonitor", 11)];
        Self {
            flush: batches.sum::<Duration>().saturating_add(datadog_flush.unwrap_or_default()),
            retry: backoffs
                .map(|it| it.mul_f32(1.5))
                .chain(own_schedules.into_iter().flatten())
                .max()
                .unwrap_or_default(),
        }
    }
}

/// Whether a sender that follows the protocol would send this again.
fn invites_retry(exchange: &Exchange) -> bool {
    exchange.refusal.as_ref().map_or(exchange.status.is_none(), |refusal| refusal.retryable)
}

impl Stage<'_> {
    /// Waits until every item is accounted for and no retry is due, or the deadline.
    pub(super) async fn settle(&mut self) {
        let awaits_retry = |exchanges: Vec<Exchange>| {
            let mut later_bodies = HashSet::new();
            exchanges
                .iter()
                .rev()
                .filter(|it| it.items > 0)
                .any(|it| later_bodies.insert(it.body_hash) && invites_retry(it))
        };
        self.wait_until(|stage| {
            stage.ledger.is_settled()
                && !stage.case.scenario.expect.iter().any(|check| check.is_waiting(&stage.ledger))
                && (stage.faults.is_empty()
                    || !stage.endpoints.iter().any(|it| awaits_retry(it.vendor.exchanges())))
        })
        .await;
    }

    /// Waits for `condition`, and says whether it came true. It gives up once the subject has
    /// exited, or nothing has moved for its flush plus its next retry, after the last fault.
    ///
    /// Quiet is counted in ticks rather than by the clock, so that a starved machine, on which
    /// the subject is late too, waits longer.
    pub async fn wait_until(&mut self, condition: impl Fn(&Self) -> bool) -> bool {
        let (mut quiet, mut last) = (Duration::ZERO, self.ledger.progress().now());
        let mut slept = Duration::ZERO;
        loop {
            let is_running = self.pod.as_mut().is_none_or(super::Pod::is_running);
            if condition(self) {
                return true;
            }
            let now = self.ledger.progress().now();
            let is_fault_ending = self
                .faults
                .iter()
                .any(|it| it.handle.ends_at().is_some_and(|end| end > Instant::now()));
            quiet = if now != last || is_fault_ending {
                Duration::ZERO
            } else {
                quiet + slept.min(LONGEST_TICK)
            };
            last = now;
            if !is_running || (quiet > SLACK && quiet > SLACK + self.longest_hold()) {
                return false;
            }
            let before = Instant::now();
            tokio::time::sleep(TICK).await;
            slept = before.elapsed();
        }
    }

    fn longest_hold(&self) -> Duration {
        let patience = self.pod.as_ref().map(super::Pod::patience).unwrap_or_default();
        let exchanges = self.endpoints.iter().flat_map(|it| it.vendor.exchanges());
        let waits = exchanges
            .filter(invites_retry)
            .map(|it| patience.retry.max(it.retry_after.unwrap_or_default()));
        let first_scrape =
            self.platform.as_ref().map(super::Platform::patience).unwrap_or_default();
        first_scrape + patience.flush + waits.max().unwrap_or_default()
    }
}
