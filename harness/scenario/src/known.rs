//! Known findings: a subject's accepted shortfalls. They are shown, but pass.

use std::path::Path;

use byoo_input::{Diagnostics, Source};
use byoo_record::{CaseRecord, Finding, Outcome};
use serde::{Deserialize, Serialize};

use crate::case::matches;

/// A known-findings file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Known(Option<Vec<Entry>>);

/// One shortfall, with every case and kind of item in which it shows.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// Why the subject falls short.
    cause: Cause,
    /// Prefixes of case names. A part that is `*` stands for any one.
    cases: Vec<String>,
    outcome: Outcome,
    /// It covers only these kinds of item or, with none, only findings that have no kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    kinds: Vec<String>,
    /// It covers only a difference in exactly these fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Cause(String);

impl TryFrom<String> for Cause {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() { Err("a known finding needs its cause") } else { Ok(Self(text)) }
    }
}

impl Entry {
    fn applies_to(&self, case: &str) -> bool {
        self.cases.iter().any(|pattern| matches(pattern, case))
    }

    fn is_like(&self, other: &Self) -> bool {
        (&self.cause.0, &self.outcome, &self.field)
            == (&other.cause.0, &other.outcome, &other.field)
    }

    fn covers(&self, finding: &Finding) -> bool {
        let has_kind = |kind: &String| self.kinds.iter().any(|it| it.eq_ignore_ascii_case(kind));
        self.outcome == finding.outcome
            && self.field == finding.field
            && finding.kind.as_ref().map_or(self.kinds.is_empty(), has_kind)
    }
}

impl Known {
    /// Reads a known-findings file.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        byoo_input::parse(&Source::read(path, Source::YAML_LIMIT)?)
    }

    /// Marks a case's findings that are listed, and returns the entries that match none.
    pub fn apply(&self, case: &str, findings: &mut [Finding]) -> Vec<String> {
        let mut gone = Vec::new();
        for entry in self.0.iter().flatten().filter(|entry| entry.applies_to(case)) {
            let mut covered = findings.iter_mut().filter(|it| entry.covers(it)).peekable();
            if covered.peek().is_none() {
                gone.push(format!("{}: {}", entry.outcome, entry.cause.0));
            }
            covered.for_each(|finding| finding.known = Some(entry.cause.0.clone()));
        }
        gone
    }

    /// Lists every finding of a run. A finding that was already known keeps its cause.
    pub fn draft(cases: &[CaseRecord]) -> Self {
        let mut entries: Vec<Entry> = Vec::new();
        for case in cases {
            let mut of_case: Vec<Entry> = Vec::new();
            for finding in case.findings.iter() {
                let observed = finding.last_hop.as_ref().unwrap_or(&finding.message);
                let cause = finding
                    .known
                    .clone()
                    .unwrap_or_else(|| format!("not yet explained; {observed}"));
                let entry = Entry {
                    cause: Cause(cause),
                    cases: vec![case.name.clone()],
                    outcome: finding.outcome,
                    kinds: finding.kind.iter().cloned().collect(),
                    field: finding.field.clone(),
                };
                let has_kinds = |it: &Entry| it.kinds.is_empty() == entry.kinds.is_empty();
                match of_case.iter_mut().find(|it| it.is_like(&entry) && has_kinds(it)) {
                    Some(like) => like.kinds.extend(entry.kinds),
                    None => of_case.push(entry),
                }
            }
            for mut entry in of_case {
                entry.kinds.sort();
                entry.kinds.dedup();
                match entries.iter_mut().find(|it| it.is_like(&entry) && it.kinds == entry.kinds) {
                    Some(like) => like.cases.extend(entry.cases),
                    None => entries.push(entry),
                }
            }
        }
        Self(Some(entries))
    }
}

#[cfg(test)]
mod tests {
    use byoo_record::Verdict;

    use super::*;

    fn case(name: &str, findings: &[(&str, &str)]) -> CaseRecord {
        let findings = findings
            .iter()
            .map(|(outcome, kind)| Finding::new(outcome.parse().unwrap(), "").of_kind(*kind));
        CaseRecord {
            name: name.into(),
            findings: findings.collect::<Vec<_>>().into(),
            ..CaseRecord::default()
        }
    }

    fn judged(known: &Known, mut case: CaseRecord) -> (Verdict, usize) {
        let gone = known.apply(&case.name, &mut case.findings);
        (case.verdict(), gone.len())
    }

    #[test]
    fn only_what_is_listed_passes_and_what_has_gone_is_reported() {
        let text =
            "- { cause: skipped, cases: [delivery/*/logs], outcome: lost, kinds: [no-body] }";
        let known: Known = byoo_input::parse(&Source::new("known.yaml", text)).unwrap();
        let (name, listed) = ("delivery/splunk/logs/http", ("lost", "no-body"));
        assert_eq!(judged(&known, case(name, &[listed])), (Verdict::Pass, 0));
        assert_eq!(judged(&known, case(name, &[listed, ("lost", "map-body")])), (Verdict::Fail, 0));
        assert_eq!(judged(&known, case(name, &[("altered", "no-body")])), (Verdict::Fail, 1));
        assert_eq!(judged(&known, case("faults/splunk/logs", &[listed])), (Verdict::Fail, 0));
        assert_eq!(judged(&known, case(name, &[])), (Verdict::Pass, 1));
    }

    #[test]
    fn a_draft_covers_its_run_and_nothing_else() {
        let cases = vec![case("a", &[("lost", "x"), ("lost", "y")]), case("b", &[("lost", "x")])];
        let yaml = serde_saphyr::to_string(&Known::draft(&cases)).unwrap();
        let known: Known = byoo_input::parse(&Source::new("known.yaml", &yaml)).unwrap();
        assert!(cases.into_iter().all(|case| judged(&known, case) == (Verdict::Pass, 0)));
        assert_eq!(judged(&known, case("b", &[("lost", "y")])).0, Verdict::Fail);
    }
}
