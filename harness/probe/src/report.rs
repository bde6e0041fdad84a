//! A probe as a document, and the words that the terminal uses too.

mod terminal;

use byoo_record::Verdict;
use byoo_record::report::document::{Body, Cell, Document, Entry};
use bytesize::ByteSize;

pub use self::terminal::text;
use crate::record::{CheckRecord, LaneRecord, Level, Outcome, ProbeRecord};

/// The document.
pub fn document(probe: &ProbeRecord) -> Document {
    let mut document = Document {
        command: "probe",
        verdict: probe.verdict,
        summary: format!("{} {}: {}", probe.provider, probe.endpoint, totals(probe)),
        facts: vec![
            ("subject", probe.subject.clone()),
            ("marker", probe.marker.clone()),
            ("fails on", probe.fail_on.to_string()),
        ],
        sections: Vec::new(),
    };
    let headings = vec!["Host", "Signal", "Works with BYOO", "Conforms", "Storage"];
    document.add("Verdicts", Body::Table(headings, probe.lanes.iter().map(row).collect()));
    let entries = |belongs: &dyn Fn(&CheckRecord) -> bool| {
        let all = probe.lanes.iter().flat_map(|lane| lane.checks.iter().map(move |it| (lane, it)));
        let chosen = all.filter(|(_, check)| belongs(check));
        Body::Entries(chosen.map(|(lane, check)| entry(lane, check, probe.fail_on)).collect())
    };
    let is_open = |it: &CheckRecord| it.outcome == Outcome::Inconclusive && !it.was_blocked();
    let failed = |counts| {
        entries(&|it| it.outcome == Outcome::Fail && it.counts_under(probe.fail_on) == counts)
    };
    document.add("Failed", failed(true));
    document.add("Shortfalls that do not fail the run", failed(false));
    document.add("Inconclusive", entries(&is_open));
    document.add("Works with BYOO", Body::Entries(probe.lanes.iter().map(overall).collect()));
    document.add("Planned", entries(&|it| it.outcome == Outcome::Planned));
    document.add("Not run", entries(&|it| it.outcome == Outcome::Skipped || it.was_blocked()));
    document.add("Passed", entries(&|it| it.outcome == Outcome::Pass));
    document
}

fn row(lane: &LaneRecord) -> Vec<Cell> {
    let answer = |verdict| Cell { text: word(verdict).into(), verdict: Some(verdict) };
    let (host, signal) = (Cell::of(&lane.host), Cell::of(lane.signal.lowercase()));
    vec![host, signal, answer(lane.works), answer(lane.conforms), Cell::of(storage(lane))]
}

fn storage(lane: &LaneRecord) -> String {
    lane.ledger.map_or("not checked".into(), |it| {
        format!("{} of {} items read back", it.delivered, it.acknowledged)
    })
}

/// A lane can be in doubt with no check to show for it, so it is a test of its own.
fn overall(lane: &LaneRecord) -> Entry {
    Entry {
        name: format!("{}/works", lane.signal.lowercase()),
        verdict: Some(lane.works),
        summary: format!("{}: {}; storage: {}", lane.host, word(lane.works), storage(lane)),
        ..Entry::default()
    }
}

/// A shortfall that does not fail the run is a skipped test.
fn entry(lane: &LaneRecord, check: &CheckRecord, fail_on: Level) -> Entry {
    let is_judged = match check.outcome {
        Outcome::Pass => true,
        Outcome::Fail | Outcome::Inconclusive => {
            check.counts_under(fail_on) && !check.was_blocked()
        }
        Outcome::Skipped | Outcome::Planned => false,
    };
    let mut details = vec![("rule", check.rule.clone()), ("level", level_name(check.level).into())];
    for exchange in &check.exchanges {
        details.push(("sent", exchange.request.clone()));
        details.extend(exchange.reply.clone().map(|reply| ("got", reply)));
    }
    if check.outcome == Outcome::Fail {
        details.extend([("effect", check.consequence.clone()), ("fix", check.fix.clone())]);
    }
    details.push(("source", check.source.clone()));
    Entry {
        name: format!("{}/{}", lane.signal.lowercase(), check.id),
        verdict: is_judged.then(|| check.outcome.verdict()),
        summary: match check.detail.as_str() {
            "" => check.rule.clone(),
            detail => format!("{}: {detail}", check.rule),
        },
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
    let requests: u64 = probe.lanes.iter().map(|lane| lane.requests).sum();
    let bytes = ByteSize(probe.lanes.iter().map(|lane| lane.bytes).sum());
    format!("{requests} request{}, {}", if requests == 1 { "" } else { "s" }, bytes.display().si())
}
