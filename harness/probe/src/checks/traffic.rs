//! What BYOO really sends: every kind of item, in its real sizes.

use byoo_contract::Signal;

use super::expect::send_valid;
use super::limits::{self, Sizes};
use crate::items::IdRange;
use crate::protocol::{BATCH_ITEMS, Protocol};
use crate::record::Level::Must;
use crate::record::VerdictScope::{Both, Works};
use crate::rule::{Cause, Failure, Judgement, NotPassed, Rule};
use crate::signal_probe::SignalProbe;

const KINDS: Rule = Rule {
    id: "traffic.kinds",
    level: Must,
    text: "Every kind of item is accepted",
    scope: Both,
    consequence: "Items of these kinds are lost, and often the rest of their batch with them.",
    fix: "Accept these kinds, or report them as a partial success so that the rest is kept.",
};
const BATCH: Rule = Rule {
    id: "traffic.batch",
    level: Must,
    text: "BYOO's largest batch, of 8,192 items with prompts, is accepted",
    scope: Works,
    consequence: "Data is lost whenever the workload is busy: BYOO does not split a batch that is refused.",
    fix: "Raise the limit on a request's size or items, also in any proxy in front.",
};
const CHUNKS: Rule = Rule {
    id: "traffic.chunks",
    level: Must,
    text: "A log record in chunks of 256 KiB is accepted",
    scope: Works,
    consequence: "Long log records are lost, even with chunking on.",
    fix: "Raise the limit on a log line to 256 KiB, or have tenants set a smaller chunk size.",
};
const UNCHUNKED: Rule = Rule {
    id: "traffic.unchunked",
    level: Must,
    text: "A log record of 512 KiB is accepted",
    scope: Works,
    consequence: "Long log records are lost, and often their batch with them, unless the tenant turns chunking on.",
    fix: "Raise the limit on a log line, or tell tenants to turn chunking on and list this as known.",
};

pub const RULES: &[&Rule] = &[&KINDS, &BATCH, &CHUNKS, &UNCHUNKED];

pub async fn run(probe: &mut SignalProbe<'_>) {
    probe.check(&KINDS, kinds).await;
    probe.check(&BATCH, batch).await;
    if probe.signal == Signal::Logs {
        probe.check(&CHUNKS, chunks).await;
        probe.check(&UNCHUNKED, unchunked).await;
    }
}

/// Sends all kinds together and, only if that fails, each alone to find the ones at fault.
async fn kinds(probe: &mut SignalProbe<'_>) -> Judgement {
    let kinds = probe.items.kinds();
    let ids = probe.items.of_kinds(&kinds);
    let together = match deliver(probe, ids, "every kind of item").await {
        Err(NotPassed::Fail(failure)) if failure.cause != Cause::Timeout => failure,
        judgement => return judgement,
    };
    let mut found = Failure { cause: together.cause, ..Failure::default() };
    for kind in kinds {
        let (ids, before) = (probe.items.of_kinds(&[kind]), probe.sender.transcript.clone());
        match deliver(probe, ids.clone(), &format!("the kind {kind}")).await {
            Ok(_) => probe.sender.transcript = before,
            Err(NotPassed::Fail(alone)) => {
                found.kinds.insert(kind.into(), ids.len() as u64);
                if alone.cause != Cause::Declined {
                    found.cause = Cause::Rule;
                }
            }
            // The list would be short, and a file of known failures could then excuse too much.
            Err(_) => return Err(NotPassed::Fail(together)),
        }
    }
    found.detail = match &found.kinds.keys().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => format!("{}, but no kind was refused alone", together.detail),
        refused => format!("these kinds are not: {}", refused.join(", ")),
    };
    Err(NotPassed::Fail(found))
}

/// If the batch is refused, looks for a limit below its size.
async fn batch(probe: &mut SignalProbe<'_>) -> Judgement {
    // Series are what a store pays for, so there are few. But remote write sends a series'
    // labels only once, and its batch would then be a fraction of the real size.
    let ids =
        probe.items.batch(if probe.protocol == Protocol::RemoteWrite { BATCH_ITEMS } else { 64 });
    let mut judgement = deliver(probe, ids, "the largest batch").await;
    let Some(request) = probe.sender.transcript.request.clone() else { return judgement };
    let sizes = Sizes {
        as_sent: request.body.len() as u64,
        decompressed: request.payload.body.len() as u64,
    };
    probe.compression = Some(sizes.decompressed as f64 / sizes.as_sent as f64);
    if let Err(NotPassed::Fail(failure @ Failure { cause: Cause::Rule, .. })) = &mut judgement {
        let of_batch = std::mem::take(&mut probe.sender.transcript);
        let found = limits::find(probe, sizes).await.map(|_| limits::describe(probe));
        probe.sender.transcript = of_batch;
        if let Ok(limit) = found {
            let limit = limit.unwrap_or("one item that is padded to that size is accepted".into());
            failure.detail = format!("{}; {limit}", failure.detail);
        }
    }
    judgement
}

async fn chunks(probe: &mut SignalProbe<'_>) -> Judgement {
    let ids = probe.items.chunks();
    deliver(probe, ids, "a log record in chunks").await
}

async fn unchunked(probe: &mut SignalProbe<'_>) -> Judgement {
    let ids = probe.items.unchunked();
    deliver(probe, ids, "a long log record").await
}

async fn deliver(probe: &mut SignalProbe<'_>, ids: IdRange, content: &str) -> Judgement {
    for payload in probe.as_subject_sends(ids.clone(), content).await? {
        send_valid(probe, payload).await?;
    }
    probe.acknowledged.extend(ids);
    Ok(String::new())
}
