//! Rewrites a query for the new telemetry. It edits the text, so that layout and variables stay.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::by_name::occurrences;
use super::variables::STRING;

static STRINGS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(STRING).ok());

/// One thing to write differently.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    /// A metric's name.
    Metric { from: String, to: String },
    /// A label's name.
    Label { from: String, to: String },
    /// The value that a label is compared with.
    Value { label: String, from: String, to: String },
}

impl Edit {
    fn places(&self, text: &str) -> Vec<Range<usize>> {
        let strings: Vec<_> = STRINGS
            .iter()
            .flat_map(|pattern| pattern.find_iter(text))
            .map(|found| found.range())
            .collect();
        let string_around =
            |at: &Range<usize>| strings.iter().find(|string| string.contains(&at.start));
        match self {
            Self::Metric { from, .. } => {
                // In PromQL a colon is part of a rule's name, and in Datadog it ends an aggregator.
                let is_in_rule = |at: &Range<usize>| text[at.end..].starts_with(':');
                occurrences(text, from, ".$").filter(|at| !is_in_rule(at)).collect()
            }
            Self::Label { from, .. } => occurrences(text, from, "$")
                .filter(|at| !text[..at.start].ends_with("${") && !text[..at.start].ends_with("[["))
                .filter(|at| {
                    string_around(at).is_none_or(|string| {
                        string.len() == at.len() + 2
                            && !text[..string.start].trim_end().ends_with(['=', '~'])
                    })
                })
                .collect(),
            Self::Value { label, from, .. } => occurrences(text, from, ".")
                .filter(|at| {
                    let before = &text[..string_around(at).unwrap_or(at).start];
                    let key = before.trim_end_matches([' ', '=', '~', '!', ':', ')']);
                    occurrences(key, label, "").any(|place| place.end == key.len())
                })
                .collect(),
        }
    }
}

/// `text` with every edit made, or nothing if one of them has no place in it.
pub fn rewrite<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> Option<String> {
    let mut replacements = Vec::new();
    for edit in edits {
        let (Edit::Metric { to, .. } | Edit::Label { to, .. } | Edit::Value { to, .. }) = edit;
        let places = Some(edit.places(text)).filter(|ranges| !ranges.is_empty())?;
        replacements.extend(places.into_iter().map(|at| (at, to)));
    }
    replacements.sort_by_key(|(at, _)| at.start);
    let (mut rewritten, mut done) = (String::new(), 0);
    for (at, to) in replacements {
        // Two edits of one word disagree.
        rewritten.extend([text.get(done..at.start)?, to]);
        done = at.end;
    }
    (done > 0).then(|| rewritten + &text[done..])
}
