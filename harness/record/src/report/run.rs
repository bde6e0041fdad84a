//! A run as a document.

use std::collections::{BTreeMap, BTreeSet};

use byoo_contract::Signal;

use super::case::entry;
use super::causes;
use super::document::{Body, Cell, Document, Entry, Listing, first_of};
use crate::{CaseRecord, RunRecord, Verdict};

/// A terminal shows this many known findings. More would push the verdict off the screen.
const MOST_KNOWN: usize = 3;

/// The document.
pub fn document(run: &RunRecord) -> Document {
    let mut document = Document {
        command: "run",
        verdict: run.verdict(),
        summary: summary(run),
        not_checked: run.not_checked.iter().cloned().collect(),
        facts: vec![
            ("subject", run.subject.clone()),
            ("seed", run.seed.to_string()),
            ("network", if run.isolated { "isolated" } else { "not isolated" }.into()),
        ],
        sections: Vec::new(),
    };
    document
        .facts
        .extend(run.shard.map(|shard| ("shard", format!("{}/{}", shard.number, shard.of))));
    document.facts.extend(run.provenance.facts());
    let entries = |verdict| {
        let cases = run.cases.iter().filter(|case| case.verdict() == verdict);
        Body::Entries(cases.map(|case| Entry { listing: Listing::Never, ..entry(case) }).collect())
    };
    document.add("Causes", Body::Entries(causes::entries(&run.cases)));
    document.add("Failed", entries(Verdict::Fail));
    document.add("Inconclusive", entries(Verdict::Inconclusive));
    let known = known_causes(run);
    let brief_length = if known.len() <= MOST_KNOWN { MOST_KNOWN } else { 0 };
    document.add_background("Known findings", known, brief_length);
    let gone = run.cases.iter().flat_map(|case| {
        case.gone.iter().map(|finding| format!("{}: {}", case.name, finding.trim()))
    });
    document.add_background("Known findings that have gone", gone.collect(), MOST_KNOWN);
    let columns = vec!["Provider", "Logs", "Metrics", "Traces"];
    document.add("Cases passed, by provider and signal", Body::Table(columns, matrix(run)));
    super::bench::add_to(&mut document, run);
    document.add_background("Not representable", not_carried(run), 0);
    document.add_background("Overlay", run.overlay.iter().cloned().collect(), 0);
    document.add("Passed", entries(Verdict::Pass));
    document
}

/// The totals on one line.
fn summary(run: &RunRecord) -> String {
    let cases = |verdict| run.cases.iter().filter(|case| case.verdict() == verdict).count();
    let delivered: u64 = run.cases.iter().map(|case| case.ledger.delivered).sum();
    let skipped = run.cases.iter().filter(|case| case.is_skipped()).count();
    let and_skipped =
        if skipped == 0 { String::new() } else { format!(", {skipped} skipped as known") };
    format!(
        "{} passed, {} failed, {} inconclusive{and_skipped}; {delivered} items delivered in {:.1} s",
        cases(Verdict::Pass) - skipped,
        cases(Verdict::Fail),
        cases(Verdict::Inconclusive),
        run.seconds,
    )
}

/// A row for each provider, if several were run: its name, then `passed/all` for each signal.
fn matrix(run: &RunRecord) -> Vec<Vec<Cell>> {
    let providers: BTreeSet<_> =
        run.cases.iter().flat_map(|case| &case.cells).map(|cell| cell.0).collect();
    let cell = |provider, signal| {
        let cases = run.cases.iter().filter(|case| case.cells.contains(&(provider, signal)));
        let verdicts = cases.filter(|case| !case.is_skipped()).map(CaseRecord::verdict);
        let passed = verdicts.clone().filter(|&verdict| verdict == Verdict::Pass).count();
        match verdicts.clone().count() {
            0 => Cell::of("-"),
            all => Cell { text: format!("{passed}/{all}"), verdict: verdicts.max() },
        }
    };
    let row = |&provider| {
        let cells = Signal::ALL.iter().map(|&signal| cell(provider, signal));
        [Cell::of(provider)].into_iter().chain(cells).collect()
    };
    providers.iter().filter(|_| providers.len() > 1).map(row).collect()
}

/// Each known cause, with the cases that showed it.
fn known_causes(run: &RunRecord) -> Vec<String> {
    let mut causes = BTreeMap::<_, BTreeSet<_>>::new();
    for case in run.cases.iter() {
        for cause in case.findings.iter().filter_map(|finding| finding.known.as_deref()) {
            causes.entry(cause.trim()).or_default().insert(case.name.as_str());
        }
    }
    causes.into_iter().map(|(cause, cases)| format!("{cause} ({})", first_of(cases, 1))).collect()
}

/// Each thing that a provider cannot hold, and how many items had it.
fn not_carried(run: &RunRecord) -> Vec<String> {
    let mut totals = BTreeMap::<_, u64>::new();
    for limit in run.cases.iter().flat_map(|case| &case.not_carried) {
        *totals.entry(((limit.provider, &limit.name), &limit.reason)).or_default() += limit.items;
    }
    let line =
        |(((provider, name), reason), items)| format!("{provider}: {name} ({items}). {reason}");
    totals.into_iter().map(line).collect()
}
