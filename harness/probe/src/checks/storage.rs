//! Reads back what was acknowledged, and runs the ledger on it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::Provider;
use byoo_ledger::ItemOutcome::{Altered, Duplicated, Lost};
use byoo_ledger::{Changes, Destination, ItemOutcome, Ledger, LedgerSummary, SignalLedger};
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{Reply, Traffic};

use crate::items::{Found, TestItems};
use crate::options::Probe;
use crate::readback::Source;
use crate::record::Level::{Must, Should};
use crate::record::VerdictScope::{Both, Works};
use crate::rule::{Judgement, NotPassed, Rule, require};
use crate::signal_probe::SignalProbe;

/// The first pause between two readings. Each is twice the one before, up to the longest.
const PAUSES: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(2));
const LONGEST_READING: Duration = Duration::from_secs(30);

const DELIVERED: Rule = Rule {
    id: "storage.delivered",
    level: Must,
    text: "Every acknowledged item can be read back",
    scope: Both,
    consequence: "Data is lost while BYOO reports success.",
    fix: "Store what is acknowledged, or reject it in the reply. If indexing is slow, raise --wait.",
};
const UNCHANGED: Rule = Rule {
    id: "storage.unchanged",
    level: Must,
    text: "What is read back is what was sent",
    scope: Works,
    consequence: "The tenant sees wrong or incomplete data.",
    fix: "Store values, times and attributes as they come.",
};
const ONCE: Rule = Rule {
    id: "storage.once",
    level: Should,
    text: "Each item is stored once",
    scope: Works,
    consequence: "The tenant sees duplicates, and counts are too high.",
    fix: "Do not store a request again, such as when a proxy retries it.",
};

pub const RULES: &[&Rule] = &[&DELIVERED, &UNCHANGED, &ONCE];

pub async fn run(probe: &mut SignalProbe<'_>) {
    let mut reading = None;
    for (rule, outcome) in [(&DELIVERED, Lost), (&UNCHANGED, Altered), (&ONCE, Duplicated)] {
        probe
            .check(rule, async |probe| {
                let summary = match &reading {
                    Some(summary) => summary,
                    None => reading.insert(read_back(probe).await),
                };
                judge(probe, summary.as_ref().map_err(Clone::clone)?, outcome)
            })
            .await;
    }
}

fn judge(probe: &SignalProbe<'_>, summary: &LedgerSummary, outcome: ItemOutcome) -> Judgement {
    let groups: Vec<_> = summary.groups.iter().filter(|it| it.outcome == outcome).collect();
    require(groups.is_empty(), || {
        let kinds: Vec<_> = groups.iter().map(|it| format!("{} {}", it.count, it.kind)).collect();
        let example = groups.iter().find_map(|it| it.example.as_deref());
        let example = example.map_or(String::new(), |it| format!("; {}", probe.sender.quote(it)));
        let (count, all) = (outcome.count(summary.counts), summary.counts.acknowledged);
        format!("{count} of {all} items were {outcome} ({}){example}", kinds.join(", "))
    })
}

/// Reads until nothing is missing, or the wait is over.
async fn read_back(probe: &mut SignalProbe<'_>) -> Result<LedgerSummary, NotPassed> {
    let Probe { readback, target, proxies, timeout, .. } = probe.options;
    let source = readback.source(probe.signal).ok_or_else(|| {
        NotPassed::Skipped(
            "storage was not checked: give --readback-cmd, or for metrics --query-url".into(),
        )
    })?;
    if probe.options.dry_run {
        probe.sender.exchanges.push(source.plan(probe.items.marker()));
        return Ok(LedgerSummary::default());
    }
    let sent = Arc::new(probe.items.clone());
    let acknowledged = probe.acknowledged.iter().copied();
    let expected: HashSet<_> =
        acknowledged.filter(|&id| probe.is_carried(id) && is_readable(source, &sent, id)).collect();
    let (deadline, mut pause) = (Instant::now() + readback.wait, PAUSES.0);
    loop {
        let (mut exchange, items) =
            source.read(target, proxies, timeout.unwrap_or(LONGEST_READING), &sent).await;
        exchange.reply = exchange.reply.map(|reply| probe.sender.quote(&reply));
        probe.sender.exchanges = vec![exchange];
        let summary = items.map(|items| account_for(&sent, &expected, items));
        let is_complete = summary.as_ref().is_some_and(|it| it.counts.lost == 0);
        if is_complete || Instant::now() >= deadline {
            probe.ledger = summary.as_ref().map(|it| it.counts);
            return summary
                .ok_or_else(|| NotPassed::Inconclusive("storage could not be read".into()));
        }
        tokio::time::sleep_until((Instant::now() + pause).min(deadline).into()).await;
        pause = (pause * 2).min(PAUSES.1);
    }
}

/// No store lists a stale marker, and a query API need not show NaN.
fn is_readable(source: Source<'_>, sent: &TestItems, id: u32) -> bool {
    match &*sent.kind(id) {
        "stale-marker" => false,
        "nan-gauge" => matches!(source, Source::Command(_)),
        _ => true,
    }
}

/// Whatever the provider, what was read is in OTLP's terms by now.
fn account_for(sent: &Arc<TestItems>, expected: &HashSet<u32>, items: Found) -> LedgerSummary {
    let (provider, ledger) = (Provider::OtelCollector, Ledger::new(false));
    let account = ledger.open(SignalLedger::new(provider, sent.clone(), Changes::default()));
    for &id in expected {
        account.attempt(id..id + 1);
        account.answer(id..id + 1, &Reply::Acknowledged);
    }
    let address = Destination { name: "endpoint".into(), provider, signals: vec![sent.signal()] };
    let items = items.into_iter().filter(|(id, _)| expected.contains(id));
    ledger.sink(Arc::new(address)).stored(items.map(|(_, item)| Record::Otlp(item)).collect());
    ledger.close()
}
