//! Known failures: those that an endpoint's owner has accepted. They are shown, but pass.

use std::path::Path;

use byoo_contract::Signal;
use byoo_input::{Diagnostics, Source};
use serde::{Deserialize, Serialize};

use crate::checks::CheckName;
use crate::record::{CheckRecord, Outcome, ProbeRecord};

/// A file of known failures.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Known(Option<Vec<Entry>>);

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    check: CheckId,
    /// Without it, any signal.
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<Signal>,
    /// It covers this kind of item or, without one, only a failure that is not about kinds.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    /// How many items of the kind it may excuse.
    #[serde(skip_serializing_if = "Option::is_none")]
    at_most: Option<u64>,
    #[serde(alias = "reason")]
    cause: Reason,
}

/// The probe sends at most this many items of a kind, apart from a batch, the load and chunks.
const USUALLY_AT_MOST: u64 = 2;

#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct CheckId(String);

impl TryFrom<String> for CheckId {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let CheckName(name) = name.parse()?;
        if name.contains('.') {
            Ok(Self(name))
        } else {
            Err("name one check, and not a group".into())
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Reason(String);

impl TryFrom<String> for Reason {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() { Err("a known failure needs its cause") } else { Ok(Self(text)) }
    }
}

/// One thing that an entry can excuse.
#[derive(Clone, Copy)]
struct Part<'a> {
    signal: Signal,
    check: &'a CheckRecord,
    /// A kind of item, and how many of them failed.
    kind: Option<(&'a String, &'a u64)>,
}

fn parts(signal: Signal, check: &CheckRecord) -> impl Iterator<Item = Part<'_>> + Clone {
    let kinds = check.kinds.iter().map(Some).chain(check.kinds.is_empty().then_some(None));
    kinds.filter(|_| check.outcome == Outcome::Fail).map(move |kind| Part { signal, check, kind })
}

impl Entry {
    fn applies_to(&self, signal: Signal, check: &CheckRecord) -> bool {
        self.check.0.eq_ignore_ascii_case(&check.id) && self.signal.is_none_or(|own| own == signal)
    }

    fn names(&self, part: Part<'_>) -> bool {
        let lowercase = |kind: Option<&String>| kind.map(|kind| kind.to_ascii_lowercase());
        self.applies_to(part.signal, part.check)
            && lowercase(self.kind.as_ref()) == lowercase(part.kind.map(|kind| kind.0))
    }

    fn excuses(&self, part: Part<'_>) -> bool {
        self.names(part)
            && part.kind.is_none_or(|(_, &count)| count <= self.at_most.unwrap_or(USUALLY_AT_MOST))
    }
}

impl Known {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        byoo_input::parse(&Source::read(path, Source::YAML_LIMIT)?)
    }

    /// Marks each failure that is listed in full, notes those that have gone, and judges again.
    pub fn apply(&self, record: &mut ProbeRecord) {
        let entries = || self.0.iter().flatten();
        for signal in &mut record.signals {
            for check in signal.checks.iter_mut().filter(|check| check.outcome == Outcome::Fail) {
                let excuse = |part| entries().find(|entry| entry.excuses(part));
                let causes =
                    parts(signal.signal, check).map(|part| Some(excuse(part)?.cause.0.as_str()));
                let known = causes.collect::<Option<Vec<_>>>().map(|mut causes| {
                    causes.dedup();
                    causes.join("; ")
                });
                check.known = known;
            }
        }
        let has_gone = |entry: &&Entry| {
            let mut judged = record
                .checks()
                .filter(|(signal, check)| {
                    entry.applies_to(signal.signal, check)
                        && matches!(check.outcome, Outcome::Pass | Outcome::Fail)
                })
                .peekable();
            judged.peek().is_some()
                && !judged.any(|(signal, check)| {
                    parts(signal.signal, check).any(|part| entry.names(part))
                })
        };
        let describe = |entry: &Entry| {
            let kind = entry.kind.as_ref().map_or(String::new(), |kind| format!(" ({kind})"));
            format!("{}{kind}: {}", entry.check.0, entry.cause.0)
        };
        let gone = entries().filter(has_gone).map(describe).collect();
        record.gone = gone;
        record.judge();
    }

    /// Lists every failure of a probe. One that is listed here already keeps its cause.
    #[must_use]
    pub fn draft(&self, record: &ProbeRecord) -> Self {
        let entry = |part: Part<'_>| {
            let listed = self.0.iter().flatten().find(|entry| entry.names(part));
            let observed = || format!("not yet explained; {}", part.check.detail);
            Entry {
                check: CheckId(part.check.id.clone()),
                signal: Some(part.signal),
                kind: part.kind.map(|(kind, _)| kind.clone()),
                at_most: part.kind.map(|(_, &count)| count),
                cause: Reason(listed.map_or_else(observed, |entry| entry.cause.0.clone())),
            }
        };
        Self(Some(
            record
                .checks()
                .flat_map(|(signal, check)| parts(signal.signal, check))
                .map(entry)
                .collect(),
        ))
    }
}
