//! Matches a change against a query that is not parsed, by the names in it.

use std::ops::Range;

use super::query::Language;
use crate::change::{Difference, Kind};
use crate::snapshot::{LOGS, SPANS};

/// Where `word` stands in `text` with none of `joiners` or letters, digits and `_` beside it.
pub fn occurrences<'a>(
    text: &'a str,
    word: &'a str,
    joiners: &'a str,
) -> impl Iterator<Item = Range<usize>> {
    let joins =
        move |letter: char| letter.is_alphanumeric() || letter == '_' || joiners.contains(letter);
    let all = text.match_indices(word).map(|(start, word)| start..start + word.len());
    all.filter(move |at| {
        !at.is_empty() && !text[..at.start].ends_with(joins) && !text[at.end..].starts_with(joins)
    })
}

/// Whether a query reads metrics, rather than logs or spans.
pub fn is_about_metrics(text: &str, language: Language) -> bool {
    let mentions = |table| occurrences(text, table, "").next().is_some();
    // In KQL, braces hold a workbook's parameter.
    if language == Language::Kql {
        mentions("customMetrics") || mentions("AppMetrics")
    } else {
        text.contains('{')
    }
}

/// Whether `difference` in the metric `name` may alter what `text` returns.
pub fn is_affected(text: &str, language: Language, name: &str, difference: &Difference) -> bool {
    // Datadog stores tags in lower case, however a query spells them.
    let lower = text.to_lowercase();
    let mentions = |word: &str| occurrences(&lower, &word.to_lowercase(), "").next().is_some();
    let label = difference.label.as_deref().is_some_and(mentions);
    if matches!(name, LOGS | SPANS) {
        return !is_about_metrics(text, language) && (label || difference.kind == Kind::Removed);
    }
    occurrences(text, name, ".").next().is_some()
        && match difference.kind {
            Kind::LabelRemoved | Kind::LabelRenamed => label,
            // Only a query that picks other values is safe.
            Kind::LabelValues => {
                let key = difference.label.as_deref().unwrap_or_default().to_lowercase();
                let picks = occurrences(&lower, &key, "").any(|at| {
                    let after = lower[at.end..].trim_start_matches([' ', ')', ']', '"', '\'']);
                    (after.starts_with(':') || after.starts_with("=="))
                        && !lower[..at.start].ends_with('!')
                        && !after.trim_start_matches([':', '=', ' ']).starts_with(['$', '*'])
                });
                !picks || difference.from.iter().any(|value| mentions(value))
            }
            kind => !kind.is_addition(),
        }
}
