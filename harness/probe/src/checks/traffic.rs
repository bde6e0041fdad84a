//! What BYOO really sends: every kind of item, in its real sizes.

use byoo_contract::Signal;

use crate::checks::expect::send_valid;
use crate::items::{self, IdRange};
use crate::record::Level::Must;
use crate::record::VerdictScope::{Both, Works};
use crate::rule::{Judgement, NotPassed, Rule};
use crate::signal_probe::SignalProbe;
use crate::target::Protocol;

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
    text: "BYOO's largest batch, of 8,192 items, is accepted",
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

pub const RULES: &[&Rule] = &[&KINDS, &BATCH, &CHUNKS];

pub async fn run(probe: &mut SignalProbe<'_>) {
    probe.check(&KINDS, kinds).await;
    probe
        .check(&BATCH, async |probe| {
            // Series are what a store pays for, so there are few. But remote write sends a series'
            // labels only once, and its batch would then be a fraction of the real size.
            let ids = probe.items.batch(if probe.protocol == Protocol::RemoteWrite {
                items::BATCH
            } else {
                64
            });
            deliver(probe, ids, "the largest batch").await
        })
        .await;
    if probe.signal == Signal::Logs {
        probe
            .check(&CHUNKS, async |probe| {
                let ids = probe.items.chunks();
                deliver(probe, ids, "a log record in chunks").await
            })
            .await;
    }
}

/// Sends all kinds together and, only if that fails, each alone to find the ones at fault.
async fn kinds(probe: &mut SignalProbe<'_>) -> Judgement {
    let kinds = probe.items.kinds().to_vec();
    let ids = probe.items.of_kinds(&kinds);
    let together = match deliver(probe, ids, "every kind of item").await {
        Err(NotPassed::Fail(why)) if probe.sender.blocked.is_none() => why,
        judgement => return judgement,
    };
    let mut refused = Vec::new();
    for kind in kinds {
        let (ids, evidence) = (probe.items.of_kinds(&[kind]), probe.sender.exchanges.len());
        match deliver(probe, ids, &format!("the kind {kind}")).await {
            Ok(_) => probe.sender.exchanges.truncate(evidence),
            Err(NotPassed::Fail(_)) => refused.push(kind),
            Err(_) => break,
        }
    }
    Err(NotPassed::Fail(match &refused[..] {
        [] => format!("{together}, but no kind was refused alone"),
        _ => format!("these kinds are not: {}", refused.join(", ")),
    }))
}

async fn deliver(probe: &mut SignalProbe<'_>, ids: IdRange, content: &str) -> Judgement {
    for payload in probe.as_subject_sends(ids.clone(), content).await? {
        send_valid(probe, &payload).await?;
    }
    probe.acknowledged.extend(ids);
    Ok(String::new())
}
