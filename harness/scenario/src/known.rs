//! Known findings: a subject's accepted shortfalls. They are shown, but pass.

use std::path::Path;

use byoo_input::{Content, Diagnostic, Diagnostics, Located, Node, Source, Span};
use byoo_record::{Finding, Outcome, Verdict};
use serde::{Deserialize, Serialize};

use crate::case::matches;

/// A known-findings file.
#[derive(Debug, Clone)]
pub struct Known {
    pub(crate) source: Source,
    pub(crate) entries: Vec<Located<Entry>>,
    /// The other files whose entries hold too, as it names them and once they are read.
    pub(crate) includes: Vec<Located<Include>>,
    pub(crate) included: Vec<Self>,
}

/// An entry that stands for all those of another file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Include {
    /// Its path, relative to this file.
    include: String,
}

/// One shortfall, with every case and kind of item in which it shows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    /// Why the subject falls short.
    pub cause: String,
    /// Prefixes of case names. A part that is `*` stands for any one.
    pub cases: Vec<String>,
    pub outcome: Outcome,
    /// It covers only these kinds of item or, with none, only findings that have no kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<String>,
    /// It covers only a difference in exactly these fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The most items that it excuses in one case. Without this it excuses nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_most: Option<u64>,
    /// It depends on timing, so a case without it does not show that it has gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub intermittent: bool,
}

impl Entry {
    pub fn applies_to(&self, case: &str) -> bool {
        self.cases.iter().any(|pattern| matches(pattern, case))
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        let has_kind = |kind: &String| self.kinds.iter().any(|own| own.eq_ignore_ascii_case(kind));
        self.outcome == finding.outcome
            && self.field == finding.field
            && finding.kind.as_ref().map_or(self.kinds.is_empty(), has_kind)
    }

    /// The total size of the findings that it covers.
    pub fn size_in(&self, findings: &[Finding]) -> u64 {
        findings.iter().filter(|finding| self.covers(finding)).map(Finding::size).sum()
    }

    /// Why it does not excuse findings of this total size, if it does not.
    pub fn refusal(&self, size: u64) -> Option<String> {
        match self.at_most {
            _ if !self.outcome.is_excusable() => {
                Some(format!("nothing excuses `{}`", self.outcome))
            }
            None => Some(format!(
                "that entry has no size; add `at_most: {size}`, or let `--write-known` add it"
            )),
            Some(most) if size > most => {
                Some(format!("that entry excuses at most {most}, and this case has {size}"))
            }
            Some(_) => None,
        }
    }
}

impl Default for Known {
    fn default() -> Self {
        let (entries, includes) = Default::default();
        Self { source: Source::new("", ""), entries, includes, included: Vec::new() }
    }
}

impl Known {
    /// Reads a known-findings file.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let read_one = |path: &Path| Self::parse(Source::read(path, Source::YAML_LIMIT)?);
        let mut known = read_one(path)?;
        for include in &known.includes {
            let other = read_one(&path.with_file_name("").join(&include.value.include))?;
            if !other.includes.is_empty() {
                let mistake = Diagnostic::new("an included file cannot include another");
                return Err(mistake.at(&known.source, include.span).into());
            }
            known.included.push(other);
        }
        Ok(known)
    }

    /// The nodes of the file's entries, and those of its includes.
    pub(crate) fn nodes(source: &Source) -> Result<[Node; 2], Diagnostic> {
        let mut root = Node::parse(source)?;
        let mut includes = Vec::new();
        if let Content::List(all) = &mut root.content {
            includes.extend(all.extract_if(.., |node| node.get("include", source).is_some()));
        }
        let includes = Node { content: Content::List(includes), span: root.span };
        Ok([root, includes])
    }

    /// Every entry with its file, its own first.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&Self, &Located<Entry>)> {
        let files = [self].into_iter().chain(&self.included);
        files.flat_map(|file| file.entries.iter().map(move |entry| (file, entry)))
    }

    pub(crate) fn parse(source: Source) -> Result<Self, Diagnostics> {
        let [entries, includes] = Self::nodes(&source)?;
        let entries: Option<Vec<Located<Entry>>> = byoo_input::parse_node(&source, &entries)?;
        let (entries, includes) =
            (entries.unwrap_or_default(), byoo_input::parse_node(&source, &includes)?);
        let mistakes = entries.iter().filter_map(|entry| {
            let message = if entry.cause.trim().is_empty() {
                "a known finding needs its cause"
            } else if entry.cases.is_empty() {
                "a known finding needs the names of its cases"
            } else {
                return None;
            };
            Some(Diagnostic::new(message).at(&source, entry.span))
        });
        let mistakes: Vec<_> = mistakes.collect();
        if !mistakes.is_empty() {
            return Err(mistakes.into());
        }
        Ok(Self { source, entries, includes, included: Vec::new() })
    }

    /// Marks the findings of `case` that are excused, and returns the entries that cover none.
    pub fn apply(&self, case: &str, findings: &mut [Finding]) -> Vec<String> {
        let mut gone = Vec::new();
        // A case that could not be checked shows nothing to have gone.
        let was_checked = findings.iter().all(|finding| finding.verdict != Verdict::Inconclusive);
        for (file, entry) in self.all().filter(|(_, entry)| entry.applies_to(case)) {
            let size = entry.size_in(findings);
            if size == 0 && was_checked && !entry.intermittent {
                gone.push(format!("{}: {}", entry.outcome, entry.cause));
            }
            let is_open = |finding: &&mut Finding| finding.known.is_none() && entry.covers(finding);
            for finding in findings.iter_mut().filter(is_open) {
                let listed = |why| format!("it is listed at {}, but {why}", file.place(entry.span));
                finding.help = entry.refusal(size).map(listed);
                finding.known = finding.help.is_none().then(|| entry.cause.clone());
            }
        }
        gone
    }

    /// Describes each pattern that matches none of the case names in `names`.
    pub fn unmatched<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = String> + 'a {
        self.all().flat_map(move |(file, entry)| {
            let is_unmatched = |pattern: &&String| !names.iter().any(|name| matches(pattern, name));
            let place = file.place(entry.span);
            let patterns = entry.cases.iter().filter(is_unmatched);
            patterns.map(move |pattern| format!("`{pattern}` at {place}, which matches no case"))
        })
    }

    fn place(&self, span: Span) -> String {
        self.source.excerpt(span).place()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CASE: &str = "delivery/splunk/logs/http";

    fn known(rest: &str) -> Known {
        let text = format!("- {{ cause: skipped, cases: [delivery/*/logs], {rest} }}");
        Known::parse(Source::new("known.yaml", &text)).unwrap()
    }

    fn lost(kind: &str, items: u64) -> Finding {
        Finding::new(Outcome::Lost, "").of_kind(kind).of_items(items)
    }

    /// For each finding, `excused`, its help, or nothing.
    fn applied<const N: usize>(known: &Known, case: &str, mut all: [Finding; N]) -> [String; N] {
        known.apply(case, &mut all);
        all.map(|finding| {
            finding.known.map(|_| "excused".into()).or(finding.help).unwrap_or_default()
        })
    }

    #[test]
    fn only_what_is_listed_is_excused_and_what_has_gone_is_reported() {
        let known = known("outcome: lost, kinds: [a], at_most: 1");
        assert_eq!(applied(&known, CASE, [lost("a", 1), lost("b", 1)]), ["excused", ""]);
        assert_eq!(applied(&known, "faults/splunk/logs", [lost("a", 1)]), [""]);
        assert_eq!(applied(&known, CASE, [Finding::new(Outcome::Altered, "").of_kind("a")]), [""]);
        assert_eq!(known.apply(CASE, &mut []), ["lost: skipped"]);
        assert!(known.apply(CASE, &mut [Finding::new(Outcome::Unsupported, "")]).is_empty());
        let race = self::known("outcome: lost, at_most: 1, intermittent: true");
        assert!(race.apply(CASE, &mut []).is_empty());
    }

    #[test]
    fn a_size_holds_for_all_of_an_entrys_kinds_together() {
        let known = known("outcome: lost, kinds: [a, b], at_most: 5");
        assert_eq!(applied(&known, CASE, [lost("a", 2), lost("b", 3)]), ["excused"; 2]);
        let [first, second] = applied(&known, CASE, [lost("a", 3), lost("b", 3)]);
        assert!(first.ends_with("at most 5, and this case has 6") && first == second, "{first}");
    }

    #[test]
    fn an_entry_without_a_size_or_for_a_subject_that_never_ran_excuses_nothing() {
        let [help] = applied(&known("outcome: lost, kinds: [a]"), CASE, [lost("a", 7)]);
        assert!(help.contains("known.yaml:1") && help.contains("add `at_most: 7`"), "{help}");
        let known = known("outcome: did-not-start, at_most: 1");
        let [help] = applied(&known, CASE, [Finding::new(Outcome::DidNotStart, "")]);
        assert!(help.ends_with("nothing excuses `did-not-start`"), "{help}");
    }
}
