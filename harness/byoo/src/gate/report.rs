//! A gate as a document, with the reasons first.

use byoo_compat::queries::{Impact, Unparsed};
use byoo_record::Verdict;
use byoo_record::report::bench;
use byoo_record::report::document::{Body, Document, Entry, Item, Listing, first_of, given};

use crate::gate::reasons::counted;
use crate::gate::record::{FindingGroup, GateRecord, JudgedChange};

/// An entry names this many metrics or cases, and counts the rest.
const MOST_NAMED: usize = 6;
const HOW_TO_ACCEPT: &str =
    "Draft them with `--write-accept FILE`, fill that in, and pass it as `--accept FILE`.";

/// The document.
pub fn document(gate: &GateRecord) -> Document {
    let cases = counted(gate.cases.len(), "case", "cases");
    let mut document = Document {
        command: "gate",
        verdict: gate.verdict,
        summary: format!("{cases} on each side in {:.1} s", gate.seconds),
        facts: vec![
            ("baseline", gate.baseline.clone()),
            ("candidate", gate.candidate.clone()),
            ("seed", gate.seed.to_string()),
        ],
        not_checked: Vec::new(),
        sections: Vec::new(),
    };
    let reasons = gate.reasons.iter().enumerate().map(|(index, reason)| {
        let number =
            gate.reasons[..=index].iter().filter(|other| other.part == reason.part).count();
        Entry {
            name: format!("{} #{number}", reason.part),
            verdict: Some(reason.verdict),
            summary: reason.message.clone(),
            listing: Listing::Always,
            ..Entry::default()
        }
    });
    document.add("Reasons", Body::Entries(reasons.collect()));
    let delivery = &gate.delivery;
    document.add("Worse", Body::Entries(delivery.worse.iter().map(worse).collect()));
    let (added, changed): (Vec<_>, Vec<_>) =
        gate.changes.iter().partition(|judged| judged.change.difference.kind.is_addition());
    document.add("Changed telemetry", Body::Entries(changed.into_iter().map(change).collect()));
    document.add(
        "Queries not checked in full",
        Body::Entries(gate.unparsed.iter().map(unparsed).collect()),
    );
    gate.throughput.iter().for_each(|run| bench::add_to(&mut document, run));
    let lines = |groups: &[FindingGroup]| {
        groups
            .iter()
            .map(|group| format!("{} ({})", group.finding.message, first_of(&group.cases, 1)))
            .collect()
    };
    let unrepeated =
        gate.unrepeated_changes.iter().map(|change| format!("{change}, at {}", change.place()));
    let is_open = gate.changes.iter().any(|judged| judged.verdict == Verdict::Fail);
    for (heading, lines) in [
        (
            "Added telemetry",
            added
                .iter()
                .map(|judged| format!("{}, at {}", judged.change, judged.change.place()))
                .collect(),
        ),
        ("Better", lines(&delivery.better)),
        ("Findings in only one of three runs", lines(&delivery.unrepeated)),
        ("On both sides", lines(&delivery.shared)),
        ("New deprecation warnings", delivery.new_deprecations.clone()),
        ("Changes in only one of three runs", unrepeated.collect()),
        ("Accepted, but not seen", gate.unused_acceptances.clone()),
        (
            "To accept changes that upstream meant",
            Vec::from_iter(is_open.then(|| HOW_TO_ACCEPT.into())),
        ),
    ] {
        document.add(heading, Body::List(lines));
    }
    document
}

fn worse(FindingGroup { finding, cases, replay }: &FindingGroup) -> Entry {
    let name = [Some(finding.outcome.as_str()), finding.kind.as_deref(), finding.field.as_deref()];
    Entry {
        name: name.into_iter().flatten().collect::<Vec<_>>().join(": "),
        verdict: Some(Verdict::Fail),
        summary: finding.message.clone(),
        details: given([
            ("cases", Some(first_of(cases, MOST_NAMED))),
            ("last hop", finding.last_hop.clone()),
            ("example", finding.example.clone()),
            ("replay", Some(replay.clone())),
        ]),
        ..Entry::default()
    }
}

fn change(JudgedChange { change, verdict, accepted, impacts }: &JudgedChange) -> Entry {
    let item = |impact: &Impact| Item {
        verdict: None,
        text: format!("{}: {}", impact.query.location(), impact.effect),
        details: given([
            ("through", Some(impact.through.join(", "))),
            ("query", Some(impact.query.text.clone())),
            ("suggested", impact.suggestion.clone()),
        ]),
    };
    Entry {
        name: change.to_string(),
        verdict: Some(*verdict),
        summary: format!("affects {}", counted(impacts.len(), "query", "queries")),
        items: impacts.iter().map(item).collect(),
        details: given([
            ("metrics", (change.metrics.len() > 1).then(|| first_of(&change.metrics, MOST_NAMED))),
            ("at", Some(change.place())),
            ("accepted", accepted.as_ref().map(|why| format!("{} ({})", why.reason, why.upstream))),
        ]),
        listing: Listing::Always,
        ..Entry::default()
    }
}

fn unparsed(Unparsed { query, why }: &Unparsed) -> Entry {
    let details = vec![("query", query.text.clone())];
    Entry {
        name: query.location(),
        summary: why.clone(),
        details,
        listing: Listing::Always,
        ..Entry::default()
    }
}
