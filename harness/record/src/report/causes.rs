//! What went wrong in a run, said once for all the cases that share it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;

use indexmap::IndexMap;

use super::case::{self, details, is_own_cause, items};
use super::document::{Entry, Listing, first_of};
use crate::{CaseRecord, Finding, Outcome, Verdict};

/// An entry names this many cases or kinds, and counts the rest.
const MOST_NAMED: usize = 4;
/// This many findings that differ only in their kind are shown as one.
const FEWEST_MERGED: usize = 3;

/// What cases must have in common to share an entry.
#[derive(PartialEq, Eq, Hash)]
enum Shared<'a> {
    Cause(&'a str),
    /// All their findings that have no known cause.
    Symptoms(BTreeSet<Symptom<'a>>),
}

/// A finding without its counts and ids.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Symptom<'a> {
    outcome: Outcome,
    kind: Option<&'a str>,
    field: Option<&'a str>,
    text: &'a str,
}

impl<'a> Symptom<'a> {
    fn of(finding: &'a Finding) -> Self {
        Self {
            outcome: finding.outcome,
            kind: finding.kind.as_deref(),
            field: finding.field.as_deref(),
            text: finding.last_hop.as_ref().unwrap_or(&finding.message),
        }
    }
}

/// The findings of one case that belong under one entry.
struct Occurrence<'a> {
    case: &'a CaseRecord,
    findings: Vec<&'a Finding>,
}

/// An entry for each cause, and for each set of findings without one. Failures come first, and
/// among them those with a cause, the most widespread first.
pub(super) fn entries(cases: &[CaseRecord]) -> Vec<Entry> {
    let mut groups = IndexMap::<Shared, Vec<Occurrence>>::new();
    for case in cases {
        for (cause, findings) in grouped(case.open_findings(), |finding| finding.cause.as_deref()) {
            let symptoms = || Shared::Symptoms(findings.iter().copied().map(Symptom::of).collect());
            let shared = cause.map_or_else(symptoms, Shared::Cause);
            groups.entry(shared).or_default().push(Occurrence { case, findings });
        }
    }
    groups.sort_by_cached_key(|shared, occurrences| {
        let is_explained = matches!(shared, Shared::Cause(_));
        Reverse((verdict(occurrences), is_explained, occurrences.len()))
    });
    groups.iter().map(|(shared, occurrences)| entry(shared, occurrences)).collect()
}

fn verdict(occurrences: &[Occurrence]) -> Option<Verdict> {
    let findings = occurrences.iter().flat_map(|occurrence| &occurrence.findings);
    findings.map(|finding| finding.verdict).max()
}

/// The first case stands for the rest.
fn entry(shared: &Shared, occurrences: &[Occurrence]) -> Entry {
    let (Occurrence { case, findings }, others) = (&occurrences[0], &occurrences[1..]);
    let (name, summary) = match shared {
        Shared::Cause(cause) => ((*cause).into(), format!("in {}", case.name)),
        Shared::Symptoms(_) => (case.name.clone(), case.title.clone()),
    };
    let mut details = details(case);
    if !others.is_empty() {
        let names = others.iter().map(|other| &other.case.name);
        details.insert(0, ("the same in", first_of(names, MOST_NAMED)));
    }
    let effects = findings.iter().copied().filter(|finding| !is_own_cause(finding));
    Entry {
        name,
        is_cause: matches!(shared, Shared::Cause(_)),
        verdict: verdict(occurrences),
        summary: match others.len() {
            0 => summary,
            more => format!("{summary} (and {more} more)").trim().into(),
        },
        items: items(&condensed(effects)),
        details,
        listing: Listing::Summary,
        ..case::entry(case)
    }
}

/// Merges findings that differ only in their kind. Under a cause, the last hop adds nothing.
fn condensed<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Finding> {
    let groups = grouped(findings, |finding| {
        let symptom = Symptom { kind: None, ..Symptom::of(finding) };
        if finding.cause.is_some() { Symptom { text: "", ..symptom } } else { symptom }
    });
    let merge = |alike: Vec<&Finding>| match alike[..] {
        [first, ..] if alike.len() >= FEWEST_MERGED => vec![merged(first, &alike)],
        _ => alike.into_iter().cloned().collect(),
    };
    let without_hop = |finding: Finding| Finding {
        last_hop: finding.last_hop.filter(|_| finding.cause.is_none()),
        ..finding
    };
    groups.into_values().flat_map(merge).map(without_hop).collect()
}

fn merged(first: &Finding, alike: &[&Finding]) -> Finding {
    let kinds = grouped(alike.iter().copied(), |finding| finding.kind.as_deref());
    let kinds = first_of(kinds.keys().flatten(), MOST_NAMED);
    let message = match alike.iter().map(|finding| finding.items).sum::<Option<u64>>() {
        Some(items) => format!("{items} items {} ({kinds})", first.outcome),
        None => format!("{}, and {} more like it", first.message, alike.len() - 1),
    };
    Finding { message, ids: None, ..first.clone() }
}

/// The groups, in the order in which each first appears.
fn grouped<'a, K: Eq + Hash>(
    findings: impl Iterator<Item = &'a Finding>,
    key: impl Fn(&'a Finding) -> K,
) -> IndexMap<K, Vec<&'a Finding>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for finding in findings {
        groups.entry(key(finding)).or_default().push(finding);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lost(kind: &str, cause: Option<&str>) -> Finding {
        let finding = Finding::new(Outcome::Lost, format!("2 spans lost ({kind})"));
        finding.of_items(2).of_kind(kind).caused_by(cause.map(Into::into))
    }

    fn case(name: &str, findings: Vec<Finding>) -> CaseRecord {
        CaseRecord { name: name.into(), findings: findings.into(), ..CaseRecord::default() }
    }

    #[test]
    fn a_shared_cause_is_said_once_and_hides_nothing_else() {
        let refused = |kind| lost(kind, Some("no route"));
        let entries = entries(&[
            case("a", vec![lost("odd", None), refused("x"), refused("y"), refused("z")]),
            case("b", vec![refused("x")]),
            case("c", vec![lost("odd", None)]),
            case("d", vec![lost("other", None)]),
        ]);
        let shown: Vec<_> = entries
            .iter()
            .map(|entry| [&*entry.name, &entry.summary, &entry.items[0].text])
            .collect();
        assert_eq!(
            shown,
            [
                ["no route", "in a (and 1 more)", "6 items lost (x, y, z)"],
                ["a", "(and 1 more)", "2 spans lost (odd)"],
                ["d", "", "2 spans lost (other)"],
            ]
        );
    }
}
