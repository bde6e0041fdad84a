//! A run as a document, and the totals that the terminal shows too.

use std::collections::{BTreeMap, BTreeSet};

use byoo_contract::{Provider, Signal};

use super::document::{Body, Cell, Document, Entry};
use super::terminal;
use crate::{CaseRecord, RunRecord, Verdict};

/// The document.
pub fn document(run: &RunRecord) -> Document {
    let mut document = Document {
        command: "run",
        verdict: run.verdict,
        summary: summary(run),
        facts: vec![
            ("subject", run.subject.clone()),
            ("seed", run.seed.to_string()),
            ("network", network(run).into()),
        ],
        sections: Vec::new(),
    };
    let entries = |verdict| {
        Body::Entries(run.cases.iter().filter(|it| it.verdict == verdict).map(entry).collect())
    };
    document.add("Failed", entries(Verdict::Fail));
    document.add("Inconclusive", entries(Verdict::Inconclusive));
    super::bench::add_to(&mut document, run);
    document.add(
        "Cases passed, by provider and signal",
        Body::Table(vec!["Provider", "Logs", "Metrics", "Traces"], matrix(run)),
    );
    let known =
        known_causes(run).into_iter().map(|(cause, cases)| vec![Cell::of(cause), Cell::of(cases)]);
    document.add("Known findings", Body::Table(vec!["Cause", "Cases"], known.collect()));
    document.add("Known findings that have gone", Body::List(gone(run).collect()));
    let not_carried = not_carried(run).into_iter().map(|((provider, name, reason), items)| {
        vec![Cell::of(provider), Cell::of(name), Cell::of(items), Cell::of(reason)]
    });
    document.add(
        "Not representable",
        Body::Table(vec!["Provider", "What", "Items", "Why"], not_carried.collect()),
    );
    document.add("Overlay", Body::List(run.overlay.iter().cloned().collect()));
    document.add("Passed", entries(Verdict::Pass));
    document
}

fn entry(case: &CaseRecord) -> Entry {
    let mut details = Vec::new();
    for finding in &case.findings {
        details.push((
            if finding.known.is_some() { "known finding" } else { "finding" },
            finding.message.clone(),
        ));
        let optional = [
            ("cause", finding.known.clone()),
            ("at", finding.at.as_ref().map(ToString::to_string)),
            ("ids", finding.ids.clone()),
            ("last hop", finding.last_hop.clone()),
            ("example", finding.example.clone()),
        ];
        details.extend(optional.into_iter().filter_map(|(label, text)| Some((label, text?))));
    }
    details.push(("ledger", terminal::counts(case.ledger)));
    details.push(("subject's last lines", case.log_tail.join("\n")));
    details.push(("replay", case.replay.clone()));
    details.retain(|(_, text)| !text.is_empty());
    Entry {
        name: case.name.clone(),
        verdict: (!case.is_skipped()).then_some(case.verdict),
        summary: case.open_findings().next().map_or(&case.title, |first| &first.message).clone(),
        details,
        seconds: case.seconds,
        timeline: case.timeline.clone(),
        events: case.events.clone(),
    }
}

/// The totals on one line.
pub fn summary(run: &RunRecord) -> String {
    let cases = |verdict| run.cases.iter().filter(|case| case.verdict == verdict).count();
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

/// What the subject could reach.
pub fn network(run: &RunRecord) -> &'static str {
    if run.isolated { "only loopback" } else { "not isolated" }
}

/// A row for each provider that was run: its name, then `passed/all` for each signal.
pub fn matrix(run: &RunRecord) -> Vec<Vec<Cell>> {
    let providers: BTreeSet<_> =
        run.cases.iter().flat_map(|case| &case.cells).map(|cell| cell.0).collect();
    let cell = |provider, signal| {
        let verdicts = || {
            run.cases
                .iter()
                .filter(|it| it.cells.contains(&(provider, signal)))
                .map(|it| it.verdict)
        };
        let passed = verdicts().filter(|&verdict| verdict == Verdict::Pass).count();
        match verdicts().count() {
            0 => Cell::of("-"),
            all => Cell { text: format!("{passed}/{all}"), verdict: verdicts().max() },
        }
    };
    let row = |provider| {
        std::iter::once(Cell::of(provider))
            .chain(Signal::ALL.iter().map(|&it| cell(provider, it)))
            .collect()
    };
    providers.into_iter().map(row).collect()
}

/// Each known cause, with the cases that showed it.
pub fn known_causes(run: &RunRecord) -> Vec<(&str, String)> {
    let mut causes = BTreeMap::<_, BTreeSet<_>>::new();
    for case in &run.cases {
        for cause in case.findings.iter().filter_map(|finding| finding.known.as_deref()) {
            causes.entry(cause.trim()).or_default().insert(case.name.as_str());
        }
    }
    let describe = |cases: BTreeSet<&str>| match (cases.first().unwrap_or(&""), cases.len()) {
        (only, ..=1) => (*only).to_owned(),
        (first, all) => format!("{first} and {} more", all - 1),
    };
    causes.into_iter().map(|(cause, cases)| (cause, describe(cases))).collect()
}

/// The known findings that no longer occur.
pub fn gone(run: &RunRecord) -> impl Iterator<Item = String> {
    run.cases
        .iter()
        .flat_map(|case| case.gone.iter().map(|it| format!("{}: {}", case.name, it.trim())))
}

/// How many items had each thing that a provider cannot hold, by provider, name and reason.
pub fn not_carried(run: &RunRecord) -> BTreeMap<(Provider, &str, &str), u64> {
    let mut totals = BTreeMap::new();
    for it in run.cases.iter().flat_map(|case| &case.not_carried) {
        *totals.entry((it.provider, &*it.name, &*it.reason)).or_default() += it.items;
    }
    totals
}
