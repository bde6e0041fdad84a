//! Brings a known-findings file up to date with a run, for `--write-known`.
//!
//! People explain and comment these files, so the text is edited in place. Only where that does
//! not give the right entries, as in a file that is all on one line, is it written anew.

use std::collections::BTreeSet;

use byoo_input::{Content, Source};
use byoo_record::{CaseRecord, Finding};
use serde_saphyr::SerializeError;

use crate::known::{Entry, Known};

impl Known {
    /// The file's text once it excuses every finding of `cases` that can be excused. No entry is
    /// removed or made smaller, since one run cannot show that a race is gone.
    pub fn updated(&self, cases: &[CaseRecord]) -> Result<String, SerializeError> {
        let mut entries: Vec<_> = self.entries.iter().map(|entry| entry.value.clone()).collect();
        for entry in &mut entries {
            let own = cases.iter().filter(|case| entry.applies_to(&case.name));
            let largest = own.map(|case| entry.size_in(&case.findings)).max();
            entry.at_most = entry.at_most.max(largest.filter(|&size| size > 0));
        }
        let added = draft(cases, &entries, &self.included);
        let mut text = self.with_sizes(&entries).unwrap_or_default();
        if !added.is_empty() {
            text += if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text += &serde_saphyr::to_string(&added)?;
        }
        entries.extend(added);
        let is_right = Self::parse(Source::new("", &text))
            .is_ok_and(|edited| edited.entries.iter().map(|entry| &entry.value).eq(&entries));
        if is_right {
            return Ok(text);
        }
        let includes = self.includes.iter().map(|include| serde_json::json!(include.value));
        let entries = entries.iter().map(|entry| serde_json::json!(entry));
        serde_saphyr::to_string(&includes.chain(entries).collect::<Vec<_>>())
    }

    /// The text with the sizes of `entries`, which stand in the file's order.
    fn with_sizes(&self, entries: &[Entry]) -> Option<String> {
        let mut text = self.source.text().to_owned();
        let [entry_nodes, _] = Self::nodes(&self.source).ok()?;
        let nodes = match entry_nodes.content {
            Content::List(nodes) => nodes,
            Content::Scalar(_) | Content::Map(_) => Vec::new(),
        };
        for ((node, old), new) in nodes.iter().zip(&self.entries).zip(entries).rev() {
            let Some(size) = new.at_most.filter(|_| new.at_most != old.at_most) else { continue };
            let Content::Map(pairs) = &node.content else { return None };
            let pair = |key| pairs.iter().find(|pair| pair.0.text(&self.source) == Some(key));
            let (span, edit) = if let Some((_, value)) = pair("at_most") {
                (value.span.start..value.span.end, size.to_string())
            } else {
                let at = pair("outcome")?.0.span.start;
                let indent = text.get(..at)?.rsplit('\n').next()?;
                let is_flow = indent.contains([',', '{']);
                let gap = if is_flow { ", ".into() } else { format!("\n{:1$}", "", indent.len()) };
                (at..at, format!("at_most: {size}{gap}"))
            };
            text.get(span.clone())?;
            text.replace_range(span, &edit);
        }
        Some(text)
    }
}

/// Entries for the findings that none of `listed` covers, and no `included` file excuses. Cases share an entry only where they
/// fall short in the same way and by the same amount.
fn draft(cases: &[CaseRecord], listed: &[Entry], included: &[Known]) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for case in cases {
        let others = included.iter().flat_map(Known::all).map(|(_, entry)| entry);
        let others = others.filter(|entry| entry.applies_to(&case.name));
        let large_enough: Vec<_> =
            others.filter(|entry| entry.refusal(entry.size_in(&case.findings)).is_none()).collect();
        let is_new = |finding: &&Finding| {
            finding.outcome.is_excusable()
                && !large_enough.iter().any(|entry| entry.covers(finding))
                && !listed.iter().any(|entry| entry.applies_to(&case.name) && entry.covers(finding))
        };
        let mut of_case: Vec<Entry> = Vec::new();
        for finding in case.findings.iter().filter(is_new) {
            let observed = finding.last_hop.as_ref().unwrap_or(&finding.message);
            let entry = Entry {
                cause: format!("not yet explained; {observed}"),
                cases: Vec::new(),
                outcome: finding.outcome,
                kinds: finding.kind.iter().cloned().collect(),
                field: finding.field.clone(),
                at_most: None,
                intermittent: false,
            };
            let is_alike = |other: &&mut Entry| {
                (&other.cause, other.outcome, &other.field, other.kinds.is_empty())
                    == (&entry.cause, entry.outcome, &entry.field, entry.kinds.is_empty())
            };
            match of_case.iter_mut().find(is_alike) {
                Some(alike) => alike.kinds.extend(entry.kinds),
                None => of_case.push(entry),
            }
        }
        for mut entry in of_case {
            entry.kinds = entry.kinds.into_iter().collect::<BTreeSet<_>>().into_iter().collect();
            entry.at_most = Some(entry.size_in(&case.findings));
            let is_same =
                |other: &&mut Entry| Entry { cases: Vec::new(), ..(*other).clone() } == entry;
            match entries.iter_mut().find(is_same) {
                Some(same) => same.cases.push(case.name.clone()),
                None => entries.push(Entry { cases: vec![case.name.clone()], ..entry }),
            }
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use byoo_record::Outcome;

    use super::*;

    fn case(name: &str, lost: u64) -> CaseRecord {
        let findings = vec![Finding::new(Outcome::Lost, "gone").of_kind("x").of_items(lost)].into();
        CaseRecord { name: name.into(), findings, ..CaseRecord::default() }
    }

    fn updated(text: &str, cases: &[CaseRecord]) -> String {
        Known::parse(Source::new("known.yaml", text)).unwrap().updated(cases).unwrap()
    }

    #[test]
    fn comments_causes_and_the_entries_of_other_cases_stay() {
        let before = "\
# Why these stand.
- cause: one
  cases: [a]
  outcome: lost
  kinds: [x]
- { cause: two, cases: [b], outcome: lost, kinds: [x] }
- { cause: three, cases: [c], outcome: lost, kinds: [x], at_most: 1 } # a race
- { cause: four, cases: [d], outcome: lost, kinds: [x], at_most: 50 }
- { cause: not run, cases: [e], outcome: lost }
";
        let after = before
            .replace("[a]\n", "[a]\n  at_most: 2\n")
            .replace("[b], ", "[b], at_most: 3, ")
            .replace("at_most: 1 ", "at_most: 40 ");
        let cases = [case("a", 2), case("b", 3), case("c", 40), case("d", 5)];
        assert_eq!(updated(before, &cases), after);
    }

    #[test]
    fn a_draft_excuses_its_run_and_no_more() {
        let cases = [case("a", 1), case("b", 1), case("c", 9)];
        for before in ["", "# None yet.", "[]", "[{ cause: x, cases: [z], outcome: up }]"] {
            let known = Known::parse(Source::new("", &updated(before, &cases))).unwrap();
            let is_excused = |mut case: CaseRecord| {
                known.apply(&case.name, &mut case.findings);
                case.open_findings().next().is_none()
            };
            assert!(cases.iter().cloned().all(is_excused), "{before}");
            assert!(!is_excused(case("a", 2)) && !is_excused(case("d", 1)), "{before}");
            assert_eq!(known.entries.len(), 2 + usize::from(before.contains("up")));
        }
    }

    #[test]
    fn a_subject_that_did_not_start_is_never_drafted() {
        let findings = vec![Finding::new(Outcome::DidNotStart, "")].into();
        assert_eq!(updated("", &[CaseRecord { findings, ..case("a", 1) }]), "");
    }
}
