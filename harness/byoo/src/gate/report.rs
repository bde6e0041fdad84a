//! A gate as a document, with the reasons first.

use std::collections::BTreeMap;

use byoo_compat::change::Change;
use byoo_compat::queries::{Impact, Unparsed};
use byoo_record::Verdict;
use byoo_record::report::bench;
use byoo_record::report::document::{Body, Document, Entry, Item, Listing, first_of, given};

use crate::gate::reasons::counted;
use crate::gate::record::{
    Acceptance, ContentChange, FindingGroup, GateRecord, JudgedChange, SettingChange,
};

/// An entry names this many metrics or cases, and counts the rest.
const MOST_NAMED: usize = 6;
/// A terminal shows this many lines of each list that does not bear on the verdict.
const MOST_BACKGROUND: usize = 3;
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
        not_checked: gate.not_checked.iter().cloned().collect(),
        sections: Vec::new(),
    };
    document.facts.extend(gate.provenance.facts());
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
    let (added, changed): (Vec<_>, Vec<_>) =
        gate.changes.iter().partition(|judged| judged.change.difference.kind.is_addition());
    let (watched, other): (Vec<_>, Vec<_>) = gate
        .settings
        .iter()
        .partition(|change| change.verdict == Verdict::Fail || change.accepted.is_some());
    let delivery = &gate.delivery;
    document.add("Changed telemetry", Body::Entries(changed.into_iter().map(change).collect()));
    document.add("Changed items", Body::Entries(gate.content.iter().map(content).collect()));
    document.add("Changed settings", Body::Entries(watched.into_iter().map(setting).collect()));
    document.add("Worse", Body::Entries(delivery.worse.iter().map(worse).collect()));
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
    let placed = |change: &Change| format!("{change}, at {}", change.place());
    let unrepeated = gate.unrepeated_changes.iter().map(placed);
    let mut unseen = BTreeMap::<_, usize>::new();
    gate.unseen_queries.iter().for_each(|query| *unseen.entry(&query.file).or_default() += 1);
    let unseen = unseen
        .into_iter()
        .map(|(file, count)| format!("{file}: {}", counted(count, "query", "queries")));
    let is_open = (gate.changes.iter().map(|judged| judged.verdict))
        .chain(gate.content.iter().map(|change| change.verdict))
        .chain(gate.settings.iter().map(|change| change.verdict))
        .any(|verdict| verdict == Verdict::Fail);
    for (heading, lines) in [
        ("Added telemetry", added.iter().map(|judged| placed(&judged.change)).collect()),
        ("Other settings", other.iter().map(ToString::to_string).collect()),
        ("Feature gates", gate.feature_gates.clone()),
        ("Better", lines(&delivery.better)),
        ("Findings in only one of three runs", lines(&delivery.unrepeated)),
        ("On both sides", lines(&delivery.shared)),
        ("New deprecation warnings", delivery.new_deprecations.clone()),
        ("Changes in only one of three runs", unrepeated.collect()),
        ("Queries whose metrics were never seen", unseen.collect()),
        ("Accepted, but not seen", gate.unused_acceptances.clone()),
    ] {
        document.add_background(heading, lines, MOST_BACKGROUND);
    }
    let advice = Vec::from_iter(is_open.then(|| HOW_TO_ACCEPT.into()));
    document.add("To accept changes that upstream meant", Body::List(advice));
    document
}

fn worse(FindingGroup { finding, cases, replay }: &FindingGroup) -> Entry {
    let name = [Some(finding.outcome.as_str()), finding.kind.as_deref(), finding.field.as_deref()];
    Entry {
        name: name.into_iter().flatten().collect::<Vec<_>>().join(": "),
        verdict: Some(Verdict::Fail),
        summary: finding.message.clone(),
        details: given([
            ("cause", finding.cause.clone()),
            ("cases", Some(first_of(cases, MOST_NAMED))),
            ("last hop", finding.last_hop.clone()),
            ("example", finding.example.clone()),
            ("replay", Some(replay.clone())),
        ]),
        ..Entry::default()
    }
}

fn change(JudgedChange { change, also, verdict, accepted, impacts }: &JudgedChange) -> Entry {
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
            (
                "also",
                Some(first_lines(
                    also.iter().map(|other| format!("{other}, at {}", other.place())),
                )),
            ),
            ("accepted", accepted.as_ref().map(acceptance)),
        ]),
        listing: Listing::Always,
        ..Entry::default()
    }
}

fn first_lines(mut lines: impl Iterator<Item = String>) -> String {
    let mut shown: Vec<_> = lines.by_ref().take(MOST_NAMED).collect();
    shown.extend(
        Some(lines.count()).filter(|&more| more > 0).map(|more| format!("and {more} more")),
    );
    shown.join("\n")
}

fn acceptance(Acceptance { reason, upstream }: &Acceptance) -> String {
    format!("{reason} ({upstream})")
}

fn content(change: &ContentChange) -> Entry {
    let items = counted(change.items as usize, "item", "items");
    Entry {
        name: change.cause.to_string(),
        verdict: Some(change.verdict),
        summary: format!(
            "{items}{} at {}",
            if change.is_fix { " now as expected," } else { "" },
            first_of(&change.endpoints, MOST_NAMED)
        ),
        details: given([
            ("before", change.before.clone()),
            ("after", change.after.clone()),
            ("cases", Some(first_of(&change.cases, MOST_NAMED))),
            ("ids in the first", Some(change.ids.clone())),
            ("accepted", change.accepted.as_ref().map(acceptance)),
        ]),
        listing: Listing::Always,
        ..Entry::default()
    }
}

fn setting(change: &SettingChange) -> Entry {
    let accepted = change.accepted.as_ref().map(|why| format!("; accepted: {}", acceptance(why)));
    Entry {
        name: change.setting.clone(),
        verdict: Some(change.verdict),
        summary: format!("{} → {}{}", change.from, change.to, accepted.unwrap_or_default()),
        listing: Listing::Always,
        ..Entry::default()
    }
}

/// A query on one line.
fn flat(query: &str) -> String {
    query.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn unparsed(Unparsed { query, why }: &Unparsed) -> Entry {
    let details = vec![("query", flat(&query.text))];
    Entry {
        name: query.location(),
        summary: why.clone(),
        details,
        listing: Listing::Always,
        ..Entry::default()
    }
}
