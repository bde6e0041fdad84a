//! Waits for something that may never come.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use byoo_mocks::vendors::Exchange;
use byoo_subject::{Pod, Poller};

use crate::deadline::{DeliveryDeadline, invites_retry};
use crate::platform::Platform;
use crate::testbed::Testbed;
use crate::usage::{Processes, Usage};

/// Allows for a scrape interval and a busy machine.
const SLACK: Duration = Duration::from_secs(3);
/// How much longer a subject is given if it has had to wait for a processor.
const MOST_STARVED: Duration = Duration::from_secs(30);
/// A subject that never sleeps is taken to have handled a signal after this long.
const LONGEST_HANDLING: Duration = Duration::from_secs(10);

/// Waits until every item is accounted for and no retry is due, or until the deadline.
pub async fn settle(testbed: &mut Testbed<'_>) -> bool {
    let is_settled = |testbed: &Testbed| {
        let mut vendors = testbed.endpoints.iter().map(|endpoint| &endpoint.vendor);
        testbed.ledger.is_settled()
            && !testbed.inspector.awaits_series()
            && (testbed.faults.is_empty()
                || !vendors.any(|vendor| awaits_retry(&vendor.exchanges())))
    };
    until(testbed, is_settled).await
}

fn awaits_retry(exchanges: &[Exchange]) -> bool {
    let mut later_bodies = HashSet::new();
    let mut newest_first = exchanges.iter().rev().filter(|exchange| exchange.items > 0);
    newest_first.any(|exchange| later_bodies.insert(exchange.body_hash) && invites_retry(exchange))
}

/// Waits for `condition`, and says whether it came true. It gives up once the subject has exited,
/// or when nothing has moved for the subject's flush plus its next retry, after the last fault.
pub async fn until(testbed: &mut Testbed<'_>, condition: impl Fn(&Testbed) -> bool) -> bool {
    let (mut quiet, mut last) = (Poller::backing_off(), testbed.ledger.progress().now());
    let (mut usage, mut starved) = (None, Duration::ZERO);
    loop {
        let is_running = testbed.pod.as_mut().is_none_or(Pod::is_running);
        if condition(testbed) {
            return true;
        }
        testbed.sampler.sample_if_due(testbed.pod.as_ref()).await;
        let now = testbed.ledger.progress().now();
        let mut fault_ends = testbed.faults.iter().filter_map(|fault| fault.handle.ends_at());
        if std::mem::replace(&mut last, now) != now || fault_ends.any(|end| end > Instant::now()) {
            quiet.reset();
            (usage, starved) = (None, Duration::ZERO);
        }
        // The deadline reads every exchange, so it is worked out only when it could matter.
        let hold = if quiet.waited() < SLACK { Duration::ZERO } else { longest_hold(testbed) };
        // Reading the usage takes time, so only a long silence is measured.
        let is_due = quiet.waited() >= SLACK + hold + starved;
        if is_due || usage.is_none() && quiet.waited() >= SLACK / 4 {
            let processes = testbed.pod.as_ref().map(Processes::of).unwrap_or_default();
            let now = Usage::of_all(&processes).unwrap_or_default();
            starved = now.since(*usage.get_or_insert(now)).starved.min(MOST_STARVED);
        }
        if !is_running || !quiet.wait_within(SLACK + hold + starved).await {
            return false;
        }
    }
}

/// Waits until the subject has done all that a signal makes it do at once: it has exited, or each
/// of its threads sleeps again. On a starved machine that can take longer than any fixed wait.
pub async fn for_signal_handling(pod: &mut Pod) {
    let (processes, mut poller, mut idle_looks) = (Processes::of(pod), Poller::default(), 0);
    // One thread may wake another between the readings of the two, so one look is too few.
    while idle_looks < 3 && pod.is_running() && poller.wait_within(LONGEST_HANDLING).await {
        idle_looks = if processes.have_work() { 0 } else { idle_looks + 1 };
    }
}

fn longest_hold(testbed: &Testbed) -> Duration {
    let subject = &testbed.plan.options.subject;
    let deadline = testbed.pod.as_ref().map(|pod| DeliveryDeadline::of(pod.config(), subject));
    let discovery = testbed.platform.as_ref().map(Platform::discovery_delay);
    discovery.unwrap_or_default() + deadline.unwrap_or_default().after(testbed.exchanges())
}
