//! Reads back what was acknowledged, and runs the ledger on it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::Provider;
use byoo_ledger::{Changes, Destination, ItemOutcome, Ledger, LedgerSummary, SignalLedger};
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{Reply, Traffic};
use byoo_wire::otlp::Item;

use crate::lane::Lane;
use crate::readback::Source;
use crate::record::Level::{Must, Should};
use crate::record::Stake::{Both, Works};
use crate::rule::{Judgement, Rule, Shortfall, require};
use crate::stock::Stock;

/// The first pause between two readings. Each is twice the one before, up to the longest.
const PAUSES: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(2));

const DELIVERED: Rule = Rule {
    id: "storage.delivered",
    level: Must,
    text: "Every acknowledged item can be read back",
    stake: Both,
    consequence: "Data is lost while BYOO reports success.",
    fix: "Store what is acknowledged, or reject it in the reply. If indexing is slow, raise --wait.",
};
const UNCHANGED: Rule = Rule {
    id: "storage.unchanged",
    level: Must,
    text: "What is read back is what was sent",
    stake: Works,
    consequence: "The tenant sees wrong or incomplete data.",
    fix: "Store values, times and attributes as they come.",
};
const ONCE: Rule = Rule {
    id: "storage.once",
    level: Should,
    text: "Each item is stored once",
    stake: Works,
    consequence: "The tenant sees duplicates, and counts are too high.",
    fix: "Do not store a request again, such as when a proxy retries it.",
};

pub const RULES: &[&Rule] = &[&DELIVERED, &UNCHANGED, &ONCE];

pub async fn run(lane: &mut Lane<'_>) {
    let mut reading = None;
    for (rule, outcome) in [
        (&DELIVERED, ItemOutcome::Lost),
        (&UNCHANGED, ItemOutcome::Altered),
        (&ONCE, ItemOutcome::Duplicated),
    ] {
        lane.check(rule, async |lane| {
            let summary = match &reading {
                Some(summary) => summary,
                None => reading.insert(read_back(lane).await),
            };
            judge(lane, summary.as_ref().map_err(Clone::clone)?, outcome)
        })
        .await;
    }
}

fn judge(lane: &Lane<'_>, summary: &LedgerSummary, outcome: ItemOutcome) -> Judgement {
    let groups: Vec<_> = summary.groups.iter().filter(|it| it.outcome == outcome).collect();
    require(groups.is_empty(), || {
        let kinds: Vec<_> = groups.iter().map(|it| format!("{} {}", it.count, it.kind)).collect();
        let example = groups.iter().find_map(|it| it.example.as_deref());
        let example = example.map_or(String::new(), |it| format!("; {}", lane.quote(it)));
        let (count, all) = (outcome.count(summary.counts), summary.counts.acknowledged);
        format!("{count} of {all} items were {outcome} ({}){example}", kinds.join(", "))
    })
}

/// Reads until nothing is missing, or the wait is over.
async fn read_back(lane: &mut Lane<'_>) -> Result<LedgerSummary, Shortfall> {
    let readback = &lane.probe.readback;
    let source = readback.source(lane.signal).ok_or_else(|| {
        Shortfall::Skipped(
            "storage was not checked: give --readback-cmd, or for metrics --query-url".into(),
        )
    })?;
    if lane.probe.dry_run {
        lane.exchanges.push(source.plan(lane.stock.marker()));
        return Ok(LedgerSummary::default());
    }
    let stock = Arc::new(lane.stock.clone());
    let acknowledged = lane.acknowledged.iter().copied();
    let expected: HashSet<_> =
        acknowledged.filter(|&id| lane.is_carried(id) && is_readable(source, &stock, id)).collect();
    let (deadline, mut pause) = (Instant::now() + readback.wait, PAUSES.0);
    loop {
        let (mut exchange, items) = source.read(lane.probe, &stock).await;
        exchange.reply = exchange.reply.map(|reply| lane.quote(&reply));
        lane.exchanges = vec![exchange];
        let summary = items.map(|items| account_for(&stock, &expected, items));
        let is_complete = summary.as_ref().is_some_and(|it| it.counts.lost == 0);
        if is_complete || Instant::now() >= deadline {
            lane.ledger = summary.as_ref().map(|it| it.counts);
            return summary
                .ok_or_else(|| Shortfall::Inconclusive("storage could not be read".into()));
        }
        tokio::time::sleep_until((Instant::now() + pause).min(deadline).into()).await;
        pause = (pause * 2).min(PAUSES.1);
    }
}

/// No store lists a stale marker, and a query API need not show NaN.
fn is_readable(source: Source<'_>, stock: &Stock, id: u32) -> bool {
    match &*stock.kind(id) {
        "stale-marker" => false,
        "nan-gauge" => matches!(source, Source::Command(_)),
        _ => true,
    }
}

/// Whatever the provider, what was read is in OTLP's terms by now.
fn account_for(
    stock: &Arc<Stock>,
    expected: &HashSet<u32>,
    items: Vec<(u32, Item)>,
) -> LedgerSummary {
    let (provider, ledger) = (Provider::OtelCollector, Ledger::new(false));
    let account = ledger.open(SignalLedger::new(provider, stock.clone(), Changes::default()));
    for &id in expected {
        account.attempt(id..id + 1);
        account.answer(id..id + 1, &Reply::Acknowledged);
    }
    let address = Destination { name: "endpoint".into(), provider, signals: vec![stock.signal()] };
    let items = items.into_iter().filter(|(id, _)| expected.contains(id));
    ledger.sink(Arc::new(address)).stored(items.map(|(_, item)| Record::Otlp(item)).collect());
    ledger.close()
}
