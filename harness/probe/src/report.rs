//! A probe as a document, with what to fix first.

use byoo_record::Verdict;
use byoo_record::report::document::{Body, Cell, Document, Entry, Listing, given};
use bytesize::ByteSize;

use crate::record::{CheckRecord, Evidence, Level, Outcome, ProbeRecord, SignalRecord};

/// A check shows this many of its last requests.
const MOST_EXCHANGES: usize = 3;

/// The document.
pub fn document(probe: &ProbeRecord) -> Document {
    let mut document = Document {
        command: "probe",
        verdict: probe.verdict,
        summary: format!("{} {}: {}", probe.provider, probe.endpoint, totals(probe)),
        facts: vec![
            ("subject", probe.subject.clone()),
            ("marker", format!("byoo_probe={}", probe.marker)),
            ("fails on", probe.fail_on.to_string()),
        ],
        // Older records have no such list.
        not_checked: if probe.not_checked.is_empty() {
            probe.skipped()
        } else {
            probe.not_checked.clone()
        },
        sections: Vec::new(),
    };
    document.facts.extend(probe.provenance.facts());
    let checks = || probe.checks();
    let entries = |belongs: &dyn Fn(&CheckRecord) -> bool| {
        let chosen = checks().filter(|(_, check)| belongs(check));
        Body::Entries(chosen.map(|(signal, check)| entry(probe, signal, check)).collect())
    };
    let failed = |counts| {
        entries(&|check| {
            check.outcome == Outcome::Fail && check.counts_under(probe.fail_on) == counts
        })
    };
    document.add("Failed", failed(true));
    document.add("Warnings and known failures, which do not fail the run", failed(false));
    document.add(
        "Inconclusive",
        entries(&|check| check.outcome == Outcome::Inconclusive && !check.was_blocked()),
    );
    if probe.dry_run {
        let requests = checks().flat_map(|(signal, check)| {
            check.exchanges.iter().map(|sent| {
                format!("{:7}  {:23}{}", signal.signal.lowercase(), check.id, sent.request)
            })
        });
        document.add("Requests", Body::List(requests.collect()));
    } else {
        let headings =
            vec!["Host", "Signal", "Works with BYOO", "Conforms", "Checks passed", "Evidence"];
        document.add("Verdicts", Body::Table(headings, probe.signals.iter().map(row).collect()));
    }
    document.add("Known failures that have gone", Body::List(probe.gone.clone()));
    let overall = probe.signals.iter().map(|signal| overall(probe, signal));
    document.add("Works with BYOO", Body::Entries(overall.collect()));
    document.add("Planned", entries(&|check| check.outcome == Outcome::Planned));
    document
        .add("Not run", entries(&|check| check.outcome == Outcome::Skipped || check.was_blocked()));
    document.add("Passed", entries(&|check| check.outcome == Outcome::Pass));
    document
}

fn row(signal: &SignalRecord) -> Vec<Cell> {
    let answer = |verdict| Cell { text: word(verdict).into(), verdict: Some(verdict) };
    let passed = signal.checks.iter().filter(|check| check.outcome == Outcome::Pass).count();
    let passed = Cell::of(format!("{passed}/{}", signal.checks.len()));
    let (host, name) = (Cell::of(&signal.host), Cell::of(signal.signal.lowercase()));
    vec![
        host,
        name,
        answer(signal.works),
        answer(signal.conforms),
        passed,
        Cell::of(storage(signal)),
    ]
}

fn storage(signal: &SignalRecord) -> String {
    let Some(counts) = signal.ledger else {
        let said = signal.evidence.map_or("", |_| "accepted; ");
        return format!("{said}storage not checked");
    };
    let word =
        if signal.evidence == Some(Evidence::FoundUnchanged) { "found unchanged" } else { "found" };
    let altered =
        if counts.altered > 0 { format!(", {} altered", counts.altered) } else { String::new() };
    format!(
        "{} of {} items {word}{altered}",
        counts.delivered + counts.altered,
        counts.acknowledged
    )
}

/// A signal can be in doubt with no check to show for it, so it is a test of its own.
fn overall(probe: &ProbeRecord, signal: &SignalRecord) -> Entry {
    Entry {
        name: format!("{}/works", signal.signal.lowercase()),
        // What was skipped or is known does not count against the run.
        verdict: Some(signal.works).filter(|&works| works <= probe.verdict),
        summary: format!("{}: {} ({})", signal.host, word(signal.works), storage(signal)),
        listing: Listing::Never,
        ..Entry::default()
    }
}

/// A failure that does not fail the run has no verdict, and is labelled instead.
fn entry(probe: &ProbeRecord, signal: &SignalRecord, check: &CheckRecord) -> Entry {
    let is_judged = match check.outcome {
        Outcome::Pass => true,
        Outcome::Fail | Outcome::Inconclusive => {
            check.counts_under(probe.fail_on) && !check.was_blocked()
        }
        Outcome::Skipped | Outcome::Planned => false,
    };
    // What went wrong in the same way for several signals is listed once.
    let is_same = |other: &CheckRecord| other.id == check.id && other.detail == check.detail;
    let alike = probe.signals.iter().filter(|other| other.checks.iter().any(is_same));
    let signals: Vec<_> = alike.map(|other| other.signal.lowercase()).collect();
    let is_shortfall =
        matches!(check.outcome, Outcome::Fail | Outcome::Inconclusive) && !check.was_blocked();
    let is_listed = is_shortfall && signals.first() == Some(&signal.signal.lowercase());
    let mut details = vec![(level_name(check.level), check.rule.clone())];
    details.extend((signals.len() > 1).then(|| ("signals", signals.join(", "))));
    for exchange in &check.exchanges[check.exchanges.len().saturating_sub(MOST_EXCHANGES)..] {
        details.push(("sent", exchange.request.clone()));
        details.extend(exchange.reply.clone().map(|reply| ("got", reply)));
    }
    if check.outcome == Outcome::Fail {
        details.extend([("effect", check.consequence.clone()), ("fix", check.fix.clone())]);
    }
    details.extend(given([("known", check.known.clone()), ("repeat", check.curl.clone())]));
    details.push(("source", check.source.clone()));
    Entry {
        name: format!("{}/{}", signal.signal.lowercase(), check.id),
        verdict: is_judged.then(|| check.outcome.verdict()),
        label: (is_shortfall && !is_judged).then_some(if check.known.is_some() {
            "known"
        } else {
            "warning"
        }),
        summary: if check.detail.is_empty() { &check.rule } else { &check.detail }.clone(),
        listing: if is_listed { Listing::Always } else { Listing::Never },
        details,
        seconds: check.exchanges.iter().map(|exchange| exchange.seconds).sum(),
        ..Entry::default()
    }
}

fn level_name(level: Level) -> &'static str {
    match level {
        Level::Must => "MUST",
        Level::Should => "SHOULD",
        Level::Tolerated => "tolerated by the Collector",
    }
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "yes",
        Verdict::Inconclusive => "unknown",
        Verdict::Fail => "no",
    }
}

fn totals(probe: &ProbeRecord) -> String {
    let requests: u64 = probe.signals.iter().map(|signal| signal.requests).sum();
    let bytes = ByteSize(probe.signals.iter().map(|signal| signal.bytes).sum());
    let totals = format!(
        "{requests} request{}, {}",
        if requests == 1 { "" } else { "s" },
        bytes.display().si()
    );
    if probe.dry_run {
        format!("Nothing was sent. A healthy endpoint would get {totals}.")
    } else {
        format!("{totals} in {:.1} s", probe.seconds)
    }
}
