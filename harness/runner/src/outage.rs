//! Keeps the vendors down under a steady load until the subject reaches its limit.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use byoo_checks::{History, Observation};
use byoo_input::Span;
use byoo_record::Outage;
use byoo_scenario::step;
use byoo_subject::{Pod, Poller, TimeScale};

use crate::error::CaseError;
use crate::exporter_metrics::ExporterMetrics;
use crate::outage_limits::{Settings, Watched};
use crate::testbed::Testbed;
use crate::usage::Usage;

/// How long the first item may take to arrive.
const LEAD_IN: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// An exporter with a schedule of its own can back off for well over two minutes.
const LONGEST_BACKOFF: Duration = Duration::from_mins(4);
/// The share of a result that the machine's own delays may make up.
const TOLERANCE: f64 = 0.05;

/// Starts the workload, and says whether its items arrive while nothing is wrong.
pub async fn lead_in(testbed: &mut Testbed<'_>) -> Result<bool, CaseError> {
    testbed.workload()?.take_log();
    testbed.workload()?.start();
    let mut poller = Poller::default();
    while testbed.ledger.progress().now().stored == 0 {
        if !testbed.pod()?.is_running() || !poller.wait_within(LEAD_IN).await {
            testbed.workload()?.stop();
            return Ok(false);
        }
    }
    Ok(true)
}

/// Watches an outage that has just begun, ends it, and stops the workload.
pub async fn watch(step: &step::Outage, testbed: &mut Testbed<'_>) -> Result<Watched, CaseError> {
    let (began, scale) = (Instant::now(), testbed.pace.scale);
    let is_embedded = testbed.plan.options.subject.is_embedded();
    let settings = Settings::of(testbed.pod()?.rendered(), is_embedded);
    let mut watched = Watched::new(began, scale, settings);
    let longest = scale.shorten(step.fault.lasts.unwrap_or_default());
    testbed.pace.restart();
    while let Some(left) = longest.checked_sub(began.elapsed()) {
        let pause = tokio::time::sleep(LOOK_EVERY.min(left));
        testbed.sampler.during(testbed.pod.as_ref(), pause).await;
        if !testbed.pod()?.is_running() {
            watched.exited = Some(Instant::now());
            break;
        }
        let metrics = ExporterMetrics::read(testbed.pod()?).await.unwrap_or_default();
        watched.note(metrics, testbed.ledger.progress().now().refused > 0, Instant::now());
        if step.ends_at_limit && watched.has_reached_limit(Instant::now()) {
            break;
        }
    }
    testbed.workload()?.stop();
    testbed.faults.iter().for_each(|fault| fault.handle.lift());
    watched.period.end = Instant::now();
    watched.longest_delay = testbed.pace.longest_delay();
    watched.fell_behind = testbed.pace.fell_behind();
    testbed.finish_sending().await;
    watched.requests = testbed.workload()?.take_log();
    if !watched.has_counted_a_drop() {
        await_backoff(testbed, scale).await;
    }
    Ok(watched)
}

/// Nothing says that an item has been dropped, so one that is missing may only be waiting.
async fn await_backoff(testbed: &mut Testbed<'_>, scale: TimeScale) {
    let (mut poller, mut stored) = (Poller::backing_off(), 0);
    while !testbed.ledger.is_settled()
        && testbed.pod.as_mut().is_some_and(Pod::is_running)
        && poller.wait_within(scale.shorten(LONGEST_BACKOFF)).await
    {
        testbed.sampler.sample_if_due(testbed.pod.as_ref()).await;
        let now = testbed.ledger.progress().now().stored;
        if std::mem::replace(&mut stored, now) != now {
            poller.reset();
        }
    }
}

/// Once all that will arrive has done so, adds what the outage showed to `history`.
pub fn conclude(testbed: &Testbed, history: &mut History) {
    let Some(watched) = &testbed.outage else { return };
    let (refusal, loss) =
        (watched.first_refusal(), watched.first_loss(&testbed.ledger.first_losses()));
    let mut limits: Vec<_> = refusal.iter().chain(&loss).collect();
    limits.sort_by_key(|limit| limit.at);
    let until = limits.first().map_or(watched.period.end, |limit| limit.at);
    let allowed = watched.time_of(until).mul_f64(TOLERANCE);
    let rate = testbed.plan.case.scenario.workload.send.rate.map_or(0, u32::from);
    if watched.scale == TimeScale::REAL {
        let share = watched.share_of_rate_until(until).filter(|share| *share < 1.0 - TOLERANCE);
        let reached = share.map(|share| Observation::RateMissed((f64::from(rate) * share) as u32));
        history.steps.extend(reached.map(|observation| (Span::default(), observation)));
    } else {
        // Late requests share a batch, which matters only if a queue might have filled first.
        let queue_matters =
            limits.first().is_none_or(|limit| !limit.is_a_time) || watched.queue_was_nearly_full();
        history.fell_behind =
            watched.longest_delay > allowed || watched.fell_behind && queue_matters;
    }
    limits.dedup_by_key(|limit| limit.setting);
    let seconds = |at| watched.time_of(at).as_millis() as f64 / 1000.0;
    history.outage = Some(Outage {
        rate,
        seconds: seconds(watched.period.end),
        first_refusal_seconds: refusal.as_ref().map(|limit| seconds(limit.at)),
        first_loss_seconds: loss.as_ref().map(|limit| seconds(limit.at)),
        limit: limits.first().map(|limit| limit.setting.into()),
        next_limit: limits.get(1).map(|limit| limit.setting.into()),
        peak_memory_bytes: testbed
            .pod
            .as_ref()
            .and_then(Usage::of_pod)
            .map(|usage| usage.peak_memory),
        drain_seconds: drain(testbed, watched).map(|time| time.as_millis() as f64 / 1000.0),
        time_scale: watched.scale.factor(),
    });
}

/// The wait for each retry is scaled. Sending the rest of the queue takes as long as it takes.
fn drain(testbed: &Testbed, watched: &Watched) -> Option<Duration> {
    let (repair, exchanges) = (watched.period.end, testbed.exchanges().collect::<Vec<_>>());
    let refused = exchanges.iter().filter(|exchange| exchange.refusal.is_some());
    let refused: HashSet<_> = refused.map(|exchange| exchange.body_hash).collect();
    let stored = exchanges.iter().filter(|exchange| exchange.stored > 0 && exchange.at > repair);
    let first = stored.clone().map(|exchange| exchange.at).min()?;
    let times = stored.map(|exchange| {
        let waited_until = if refused.contains(&exchange.body_hash) { exchange.at } else { first };
        watched.scale.lengthen(waited_until - repair) + (exchange.at - waited_until)
    });
    times.max()
}
