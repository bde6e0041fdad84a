//! What BYOO really sends: every kind of item, in its real sizes.

use byoo_contract::Signal;

use super::accepted;
use crate::lane::Lane;
use crate::record::Level::Must;
use crate::record::Stake::{Both, Works};
use crate::rule::{Judgement, Rule, Shortfall};
use crate::stock::{self, Lot};
use crate::target::Protocol;

const KINDS: Rule = Rule {
    id: "traffic.kinds",
    level: Must,
    text: "Every kind of item is accepted",
    stake: Both,
    consequence: "Items of these kinds are lost, and often the rest of their batch with them.",
    fix: "Accept these kinds, or report them as a partial success so that the rest is kept.",
};
const BATCH: Rule = Rule {
    id: "traffic.batch",
    level: Must,
    text: "BYOO's largest batch, of 8,192 items, is accepted",
    stake: Works,
    consequence: "Data is lost whenever the workload is busy: BYOO does not split a batch that is refused.",
    fix: "Raise the limit on a request's size or items, also in any proxy in front.",
};
const CHUNKS: Rule = Rule {
    id: "traffic.chunks",
    level: Must,
    text: "A log record in chunks of 256 KiB is accepted",
    stake: Works,
    consequence: "Long log records are lost, even with chunking on.",
    fix: "Raise the limit on a log line to 256 KiB, or have tenants set a smaller chunk size.",
};

pub const RULES: &[&Rule] = &[&KINDS, &BATCH, &CHUNKS];

pub async fn run(lane: &mut Lane<'_>) {
    lane.check(&KINDS, kinds).await;
    lane.check(&BATCH, async |lane| {
        // Series are what a store pays for, so there are few. But remote write sends a series'
        // labels only once, and its batch would then be a fraction of the real size.
        let lot = lane.stock.batch(if lane.protocol == Protocol::RemoteWrite {
            stock::BATCH
        } else {
            64
        });
        deliver(lane, lot, "the largest batch").await
    })
    .await;
    if lane.signal == Signal::Logs {
        lane.check(&CHUNKS, async |lane| {
            let lot = lane.stock.chunks();
            deliver(lane, lot, "a log record in chunks").await
        })
        .await;
    }
}

/// Sends all kinds together and, only if that fails, each alone to find the ones at fault.
async fn kinds(lane: &mut Lane<'_>) -> Judgement {
    let kinds = lane.stock.kinds().to_vec();
    let lot = lane.stock.of_kinds(&kinds);
    let together = match deliver(lane, lot, "every kind of item").await {
        Err(Shortfall::Fail(why)) if lane.blocked.is_none() => why,
        judgement => return judgement,
    };
    let mut refused = Vec::new();
    for kind in kinds {
        let (lot, evidence) = (lane.stock.of_kinds(&[kind]), lane.exchanges.len());
        match deliver(lane, lot, &format!("the kind {kind}")).await {
            Ok(_) => lane.exchanges.truncate(evidence),
            Err(Shortfall::Fail(_)) => refused.push(kind),
            Err(_) => break,
        }
    }
    Err(Shortfall::Fail(match &refused[..] {
        [] => format!("{together}, but no kind was refused alone"),
        _ => format!("these kinds are not: {}", refused.join(", ")),
    }))
}

async fn deliver(lane: &mut Lane<'_>, lot: Lot, content: &str) -> Judgement {
    for parcel in lane.as_subject_sends(lot.clone(), content).await? {
        let answer = lane.send(&parcel).await?;
        accepted(lane, &answer)?;
    }
    lane.acknowledged.extend(lot);
    Ok(String::new())
}
