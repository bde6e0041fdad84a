//! One thing that went wrong in a case.

use byoo_input::Excerpt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;
use crate::verdict::Verdict;

/// One thing that went wrong. `outcome`, `kind` and `field` are the same from run to run, so a
/// known-findings file can name it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// What it makes of the case, unless it is known.
    pub verdict: Verdict,
    /// What happened.
    pub outcome: Outcome,
    /// The kind of item that it happened to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The fields that differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// What happened, in a sentence.
    pub message: String,
    /// What it follows from, if that is known. Findings with one cause have the same text here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// How many items it concerns, if it is about items.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub items: Option<u64>,
    /// The ids of the items, as ranges.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids: Option<String>,
    /// The last hop that saw them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_hop: Option<String>,
    /// One instance, in full.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<String>,
    /// The assertion or step in the scenario.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Excerpt>,
    /// The cause that a known-findings file gives for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
    /// What to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl Finding {
    /// A finding with no details yet.
    pub fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        let (kind, field, ids, last_hop, example, at, known, items, help) = Default::default();
        let (verdict, message) = (outcome.verdict(), message.into());
        Self {
            verdict,
            outcome,
            kind,
            field,
            message,
            cause: None,
            items,
            ids,
            last_hop,
            example,
            at,
            known,
            help,
        }
    }

    /// A measurement that could not be taken.
    pub fn not_measured() -> Self {
        let why = "nothing was measured: that needs delivered items, a subject that is never \
                   restarted, and Linux's /proc";
        Self::new(Outcome::NotMeasured, why)
    }

    /// A comparison with a baseline that there is not.
    pub fn no_baseline() -> Self {
        let message = "this check needs two rounds or more of `byoo bench --baseline SUBJECT`";
        Self::new(Outcome::NoBaseline, message)
    }

    /// A check that had nothing to look at, and so has shown nothing.
    pub fn matched_nothing(why: &str) -> Self {
        Self::new(Outcome::MatchedNothing, format!("this check matched nothing: {why}"))
    }

    /// What it counts for against a known finding's `at_most`.
    pub fn size(&self) -> u64 {
        self.items.unwrap_or(1).max(1)
    }

    /// Says how many items it concerns.
    #[must_use]
    pub fn of_items(self, items: u64) -> Self {
        Self { items: Some(items), ..self }
    }

    /// Names the kind of item.
    #[must_use]
    pub fn of_kind(self, kind: impl Into<String>) -> Self {
        Self { kind: Some(kind.into()), ..self }
    }

    /// Says what it follows from.
    #[must_use]
    pub fn caused_by(self, cause: Option<String>) -> Self {
        Self { cause, ..self }
    }

    /// Points at the scenario.
    #[must_use]
    pub fn at(self, excerpt: Excerpt) -> Self {
        Self { at: Some(excerpt), ..self }
    }

    /// The text that came from outside, and so may hold a secret.
    pub fn free_text(&mut self) -> impl Iterator<Item = &mut String> {
        let quoted_line = self.at.as_mut().map(|excerpt| &mut excerpt.text);
        let details = [&mut self.cause, &mut self.last_hop, &mut self.example];
        details.into_iter().flatten().chain([&mut self.message]).chain(quoted_line)
    }
}
