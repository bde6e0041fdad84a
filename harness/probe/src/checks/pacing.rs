//! The ways in which BYOO's requests come: side by side, after a pause, and without a break.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::expect::{accepted, followed, send_valid};
use crate::answer::Answer;
use crate::items::IdRange;
use crate::options::Load;
use crate::record::Level::Must;
use crate::record::VerdictScope::Works;
use crate::rule::{Judgement, NotPassed, Rule, fail, require, unclear};
use crate::sender::Via;
use crate::signal_probe::SignalProbe;

/// How often BYOO flushes a batch that is not full.
const BATCH_TIMEOUT: Duration = Duration::from_millis(400);
/// How long a connection is left idle, in pauses.
const IDLE_PAUSES: u32 = 20;

const CONCURRENT: Rule = Rule {
    id: "traffic.concurrent",
    level: Must,
    text: "As many requests at once as BYOO sends are accepted, or put off with a status that it retries",
    scope: Works,
    consequence: "Data is lost whenever batches queue up, as they do after any outage.",
    fix: "Take this many requests at once, or answer the rest with 503.",
};
const IDLE: Rule = Rule {
    id: "net.idle",
    level: Must,
    text: "A request on a connection that has been idle is accepted, or the connection is closed",
    scope: Works,
    consequence: "The first batch after each quiet spell is lost.",
    fix: "Close an idle connection rather than answer on it with an error.",
};
const LOAD: Rule = Rule {
    id: "traffic.load",
    level: Must,
    text: "A steady rate of items is accepted",
    scope: Works,
    consequence: "Data is lost once the workload has run for a while.",
    fix: "Raise the quota, or answer with 503 and Retry-After while it is used up.",
};
const STEADY: Rule = Rule {
    id: "traffic.steady",
    level: Must,
    text: "No request is turned away by chance with a status at which BYOO drops it",
    scope: Works,
    consequence: "Each such reply loses a whole batch.",
    fix: "Answer a passing fault or a rate limit with 503, which every exporter retries. Remote write does not retry 429, nor OTLP 500.",
};

pub const RULES: &[&Rule] = &[&CONCURRENT, &IDLE, &LOAD, &STEADY];

/// Items that are sent in one go, this long after the start.
type Schedule = Vec<(Duration, IdRange)>;

pub async fn run(probe: &mut SignalProbe<'_>) {
    let at_once = probe.concurrency();
    probe.check(&CONCURRENT, async |probe| confirm(probe, at_once, Duration::ZERO).await).await;
    let idle = probe.options.pause * IDLE_PAUSES;
    probe.check(&IDLE, async |probe| confirm(probe, 1, idle).await).await;
    probe.check(&LOAD, load).await;
}

/// Judges all the requests so far. What it has seen stands even if no more could be sent.
pub async fn run_last(probe: &mut SignalProbe<'_>) {
    let blocked = probe.sender.blocked.take_if(|_| !probe.sender.drops.is_empty());
    let steady = async |probe: &mut SignalProbe<'_>| {
        let sender = &mut probe.sender;
        sender.transcript = std::mem::take(&mut sender.first_drop);
        require(sender.drops.is_empty(), || {
            let answers = Vec::from_iter(sender.drops.iter().cloned().collect::<BTreeSet<_>>());
            let (count, all, answers) = (sender.drops.len(), sender.requests, answers.join(" or "));
            format!(
                "{count} of {all} requests got {answers} through no fault of their own, which BYOO does not retry"
            )
        })
    };
    probe.check(&STEADY, steady).await;
    probe.sender.blocked = probe.sender.blocked.take().or(blocked);
}

/// Sends `count` small requests at once, after `idle`. A failure stands if requests succeed one
/// after another, and it then comes again.
async fn confirm(probe: &mut SignalProbe<'_>, count: usize, idle: Duration) -> Judgement {
    let content = if count == 1 {
        format!("one item, after {idle:?} idle")
    } else {
        format!("one item, one of {count} at once")
    };
    let trial = async |probe: &mut SignalProbe<'_>| {
        let schedule = (0..count).map(|_| (idle, probe.items.one())).collect();
        first_failure(probe, schedule, &content).await
    };
    let Some(first) = trial(probe).await? else { return Ok(String::new()) };
    for _ in 0..probe.concurrency().max(10) {
        if !probe.sender.drops.is_empty() {
            return Err(unclear(format!("it got {first}, but requests fail one at a time too")));
        }
        let control = probe.sample()?;
        send_valid(probe, control)
            .await
            .map_err(|_| unclear(format!("it got {first}, and so did a plain request")))?;
    }
    if let Some(again) = trial(probe).await? {
        return accepted(probe, &again);
    }
    probe.sender.note_sporadic(&first);
    Ok(String::new())
}

async fn load(probe: &mut SignalProbe<'_>) -> Judgement {
    let Some(Load { rate, time, sidecars }) = probe.options.load else {
        return Err(NotPassed::Skipped("it needs --load".into()));
    };
    let mut all = probe.items.stream(rate, (f64::from(rate) * time.as_secs_f64()).ceil() as u32);
    // Each sidecar flushes on its own. A series must stay in order, so remote write has only one.
    let sidecars = if probe.is_ordered() { 1 } else { sidecars };
    let size = (f64::from(rate) * (BATCH_TIMEOUT / sidecars).as_secs_f64()).ceil() as u32;
    let (first, total, mut schedule) = (all.start, all.len(), Schedule::new());
    while !all.is_empty() {
        let due = Duration::from_secs_f64(f64::from(all.start - first) / f64::from(rate));
        let batch = all.start..all.end.min(all.start + size);
        all.start = batch.end;
        schedule.push((due, batch));
    }
    let before = probe.acknowledged.len();
    if let Some(answer) = first_failure(probe, schedule, "a batch of the load").await? {
        let taken = probe.acknowledged.len() - before;
        return Err(fail(format!(
            "at {rate} items a second, it got {answer} after {taken} of {total} items"
        )));
    }
    Ok(format!("{total} items at {rate} a second"))
}

/// Sends a schedule, and gives the first answer at which BYOO would lose data.
async fn first_failure(
    probe: &mut SignalProbe<'_>,
    schedule: Schedule,
    content: &str,
) -> Result<Option<Answer>, NotPassed> {
    let (mut requests, mut counts) = (Vec::new(), Vec::new());
    for (due, ids) in &schedule {
        let payloads = probe.encode(ids.clone(), content);
        counts.push(payloads.len());
        for payload in payloads {
            requests.push((*due, probe.sender.prepare(Via::Usual, payload)?));
        }
    }
    // Remote write keeps each series' samples in order.
    let (planned, started) =
        (schedule.last().map_or(Duration::ZERO, |last| last.0), Instant::now());
    let at_once = if probe.is_ordered() && !planned.is_zero() { 1 } else { probe.concurrency() };
    let answers = probe.sender.send_together(&requests, at_once).await?;
    let lag = started.elapsed().saturating_sub(planned);
    let is_accepted = |answer: &Option<Answer>| {
        answer.as_ref().is_some_and(|answer| probe.sender.is_accepted(answer))
    };
    let mut rest = answers.iter();
    for ((_, ids), count) in schedule.into_iter().zip(counts) {
        if rest.by_ref().take(count).filter(|answer| is_accepted(answer)).count() == count {
            probe.acknowledged.extend(ids);
        }
    }
    let failures = answers.iter().filter(|answer| !is_accepted(answer)).flatten();
    match failures.min_by_key(|answer| probe.sender.policy.collector_retries(answer)) {
        Some(answer) if probe.sender.policy.collector_retries(answer) => Err(unclear(format!(
            "it still got {answer} after retries; BYOO would go on for five minutes"
        ))),
        Some(answer) => followed(answer.clone()).map(Some),
        None if lag > planned / 2 + probe.sender.policy.timeout && requests.len() > at_once => {
            Err(unclear(format!(
                "all was accepted, but {lag:.0?} late. At this rate BYOO's queue would fill"
            )))
        }
        None => Ok(None),
    }
}
