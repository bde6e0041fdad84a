//! One case as an entry, with each of its findings.

use std::collections::BTreeSet;

use super::document::{Detail, Entry, Item, given};
use crate::{CaseRecord, Counts, Finding};

/// The entry. Causes come first, then the findings that are open, then the known ones.
pub(super) fn entry(case: &CaseRecord) -> Entry {
    let mut named = BTreeSet::new();
    let leading = case.open_findings().filter_map(|finding| {
        let text = finding.cause.as_ref().filter(|&text| named.insert(text))?;
        Some(Item { verdict: Some(finding.verdict), text: text.clone(), details: Vec::new() })
    });
    let known = case.findings.iter().filter(|finding| finding.known.is_some());
    let effects = case.open_findings().filter(|finding| !is_own_cause(finding));
    Entry {
        name: case.name.clone(),
        verdict: (!case.is_skipped()).then_some(case.verdict()),
        summary: case.title.clone(),
        items: leading.chain(items(effects.chain(known))).collect(),
        details: details(case),
        seconds: case.seconds,
        timeline: case.timeline.clone(),
        events: case.events.clone(),
        faults: case.faults.clone(),
        readings: case.readings.clone(),
        ..Entry::default()
    }
}

/// Whether the finding says no more than its cause does.
pub(super) fn is_own_cause(finding: &Finding) -> bool {
    finding.cause.as_ref() == Some(&finding.message)
}

/// An item for each finding. A place in the scenario is quoted once for those that share it.
pub(super) fn items<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Item> {
    let mut last_place = None;
    let item = |finding: &'a Finding| {
        let place = finding.at.as_ref().filter(|&at| last_place.replace(at) != Some(at));
        Item {
            verdict: finding.known.is_none().then_some(finding.verdict),
            text: finding.message.clone(),
            details: given([
                ("known cause", finding.known.as_ref().map(|cause| cause.trim().into())),
                ("help", finding.help.clone()),
                ("ids", finding.ids.clone()),
                ("last hop", finding.last_hop.clone()),
                ("example", finding.example.clone()),
                ("at", place.map(ToString::to_string)),
            ]),
        }
    };
    findings.into_iter().map(item).collect()
}

/// The evidence that belongs to the case as a whole.
pub(super) fn details(case: &CaseRecord) -> Vec<Detail> {
    given([
        ("ledger", Some(counts(case.ledger))),
        ("the subject logged", Some(case.log_tail.join("\n"))),
        ("kept in", case.kept.clone()),
        ("replay", Some(case.replay.clone())),
    ])
}

/// The counts that are not zero.
fn counts(counts: Counts) -> String {
    let fields = serde_json::to_value(counts).unwrap_or_default();
    let nonzero = fields.as_object().into_iter().flatten().filter(|(_, count)| **count != 0);
    nonzero.map(|(outcome, count)| format!("{count} {outcome}")).collect::<Vec<_>>().join(", ")
}
