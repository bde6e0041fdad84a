//! The accept file: the changes that someone has traced to upstream.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use byoo_compat::change::{Change, Difference, Kind, MetricChange};
use byoo_input::{Diagnostic, Diagnostics, Located, Source};
use byoo_record::Verdict;
use serde::{Deserialize, Serialize};

use super::record::{Acceptance, ContentChange, GateRecord, Part, SettingChange};

const PREAMBLE: &str = "\
# Changes that `byoo gate --accept` lets through. Check each against upstream, then give its
# `reason`, and in `upstream` the release note, pull request or commit that made it.
";

/// An accept file.
#[derive(Debug, Default)]
pub struct Accepted {
    telemetry: Vec<(Spelling, Acceptance)>,
    content: Vec<(ContentEntry, Acceptance)>,
    /// By the setting, its old value and its new one.
    settings: BTreeMap<[String; 3], Acceptance>,
}

/// A change in telemetry, as some providers show it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Spelling {
    kind: Kind,
    metrics: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    from: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    to: Vec<String>,
}

#[derive(Debug)]
struct ContentEntry {
    cause: String,
    digest: Option<String>,
}

/// It has one of `kind`, `content` and `setting`.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry<Text> {
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    setting: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    metrics: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    from: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    to: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    also: Vec<Spelling>,
    /// For whoever reviews the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    example: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    digest: Option<String>,
    reason: Text,
    upstream: Text,
}

impl Spelling {
    fn covers(&self, difference: &Difference, metric: &String) -> bool {
        let is_same =
            |own: &Vec<String>, other| BTreeSet::from_iter(own) == BTreeSet::from_iter(other);
        (self.kind, &self.label) == (difference.kind, &difference.label)
            && is_same(&self.from, &difference.from)
            && is_same(&self.to, &difference.to)
            && self.metrics.contains(metric)
    }
}

impl ContentEntry {
    fn covers(&self, change: &ContentChange) -> bool {
        self.cause == change.cause.to_string()
            && self.digest.as_ref().is_none_or(|own| *own == change.digest)
    }
}

impl Accepted {
    /// Reads an accept file. A draft that nobody has filled in is refused.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        Self::parse(&Source::read(path, Source::YAML_LIMIT)?)
    }

    fn parse(source: &Source) -> Result<Self, Diagnostics> {
        let entries: Option<Vec<Located<Entry<Located<String>>>>> = byoo_input::parse(source)?;
        let (mut accepted, mut mistakes) = (Self::default(), Vec::new());
        for Located { value: entry, span } in entries.into_iter().flatten() {
            let Entry {
                kind,
                content,
                setting,
                metrics,
                label,
                from,
                to,
                also,
                digest,
                reason,
                upstream,
                ..
            } = entry;
            let mut needs = |what: &str, span| {
                mistakes.push(
                    Diagnostic::new(format!("an accepted change needs {what}")).at(source, span),
                );
            };
            for (text, what) in [
                (&reason, "the reason for it"),
                (&upstream, "a reference to where upstream made it"),
            ] {
                if text.trim().is_empty() {
                    needs(what, text.span);
                }
            }
            let why = Acceptance { reason: reason.value, upstream: upstream.value };
            match (kind, content, setting) {
                (Some(_), None, None) if metrics.is_empty() => needs("its `metrics`", span),
                (Some(kind), None, None) => {
                    let spellings =
                        [Spelling { kind, metrics, label, from, to }].into_iter().chain(also);
                    accepted.telemetry.extend(spellings.map(|spelling| (spelling, why.clone())));
                }
                (None, Some(cause), None) => {
                    accepted.content.push((ContentEntry { cause, digest }, why));
                }
                (None, None, Some(_)) if from.len() != 1 || to.len() != 1 => {
                    needs("one value in each of `from` and `to`", span);
                }
                (None, None, Some(setting)) => {
                    drop(accepted.settings.insert([setting, from.concat(), to.concat()], why));
                }
                _ => needs("exactly one of `kind`, `content` and `setting`", span),
            }
        }
        if mistakes.is_empty() { Ok(accepted) } else { Err(mistakes.into()) }
    }

    /// Why exactly this difference in this metric is valid, if the file says.
    pub fn of(
        &self,
        MetricChange { difference, metric, .. }: &MetricChange,
    ) -> Option<&Acceptance> {
        self.telemetry
            .iter()
            .find(|(entry, _)| entry.covers(difference, metric))
            .map(|(_, why)| why)
    }

    /// The same for a change in the stored items.
    pub fn of_content(&self, change: &ContentChange) -> Option<&Acceptance> {
        self.content.iter().find(|(entry, _)| entry.covers(change)).map(|(_, why)| why)
    }

    /// The same for a change of a setting.
    pub fn of_setting(
        &self,
        SettingChange { setting, from, to, .. }: &SettingChange,
    ) -> Option<&Acceptance> {
        self.settings.get(&[setting, from, to].map(Clone::clone))
    }

    /// What the file accepts, and the `parts` that ran did not show.
    pub fn unused(&self, record: &GateRecord, parts: &BTreeSet<Part>) -> Vec<String> {
        let spellings = || {
            record
                .changes
                .iter()
                .flat_map(|judged| [&judged.change].into_iter().chain(&judged.also))
        };
        let telemetry = self.telemetry.iter().filter_map(|(entry, _)| {
            let Spelling { kind, mut metrics, label, from, to } = entry.clone();
            metrics.retain(|metric| {
                !spellings().any(|seen| {
                    seen.metrics.contains(metric) && entry.covers(&seen.difference, metric)
                })
            });
            let change = Change {
                difference: Difference { kind, label, from, to },
                metrics,
                views: Vec::new(),
                page: None,
            };
            (!change.metrics.is_empty()).then(|| change.to_string())
        });
        let is_seen = |key: &&[String; 3]| {
            record
                .settings
                .iter()
                .any(|seen| [&seen.setting, &seen.from, &seen.to] == key.each_ref())
        };
        let settings = self
            .settings
            .keys()
            .filter(|key| !is_seen(key))
            .map(|[setting, from, to]| format!("{setting}: {from} → {to}"));
        let content = self
            .content
            .iter()
            .filter(|(entry, _)| !record.content.iter().any(|seen| entry.covers(seen)));
        let content = content.map(|(entry, _)| {
            format!("{}{}", entry.cause, entry.digest.as_ref().map_or("", |_| ", with that digest"))
        });
        let content = content.filter(|_| parts.contains(&Part::Delivery));
        telemetry
            .chain(settings)
            .filter(|_| parts.contains(&Part::Compatibility))
            .chain(content)
            .collect()
    }
}

/// Entries for the changes that fail.
pub fn draft(record: &GateRecord) -> Result<String, serde_saphyr::ser::Error> {
    let telemetry =
        record.changes.iter().filter(|judged| judged.verdict == Verdict::Fail).map(|judged| {
            let mut merged = indexmap::IndexMap::<_, BTreeSet<_>>::new();
            for Change { difference, metrics, .. } in
                [&judged.change].into_iter().chain(&judged.also)
            {
                merged.entry(difference.clone()).or_default().extend(metrics.iter().cloned());
            }
            let spelling = |(Difference { kind, label, from, to }, metrics)| Spelling {
                kind,
                metrics: Vec::from_iter(metrics),
                label,
                from,
                to,
            };
            let mut also: Vec<_> = merged.into_iter().map(spelling).collect();
            let Spelling { kind, metrics, label, from, to } = also.remove(0);
            Entry { kind: Some(kind), metrics, label, from, to, also, ..Entry::<&str>::default() }
        });
    let content =
        record.content.iter().filter(|change| change.verdict == Verdict::Fail).map(|change| {
            Entry {
                content: Some(change.cause.to_string()),
                example: Some(change.example()),
                digest: Some(change.digest.clone()),
                ..Entry::default()
            }
        });
    let settings =
        record.settings.iter().filter(|change| change.verdict == Verdict::Fail).map(|change| {
            Entry {
                setting: Some(change.setting.clone()),
                from: vec![change.from.clone()],
                to: vec![change.to.clone()],
                ..Entry::default()
            }
        });
    let entries: Vec<_> = telemetry.chain(content).chain(settings).collect();
    Ok(PREAMBLE.to_owned() + &serde_saphyr::to_string(&entries)?)
}

#[cfg(test)]
mod tests {
    use byoo_compat::snapshot::View;
    use byoo_contract::Provider;
    use byoo_contract::launch::Backend;

    use super::*;
    use crate::gate::record::JudgedChange;

    fn moved(metric: &str, to: &str) -> MetricChange {
        let difference = Difference {
            kind: Kind::Buckets,
            label: None,
            from: vec!["5.0".into()],
            to: vec![to.into()],
        };
        let view = View { provider: Provider::Prometheus, backend: Backend::Vm };
        MetricChange { difference, metric: metric.into(), view, page: None }
    }

    #[test]
    fn a_draft_needs_filling_in_and_then_accepts_nothing_else() {
        let mut record = GateRecord::new(Default::default(), 1, Vec::new());
        let mut also = Change::gather([moved("a", "4"), moved("a_bucket", "4.0")]);
        let change = also.remove(0);
        record.changes.push(JudgedChange {
            change,
            also,
            verdict: Verdict::Fail,
            accepted: None,
            impacts: Vec::new(),
        });
        let text = draft(&record).unwrap();
        assert_eq!(Accepted::parse(&Source::new("draft", &text)).unwrap_err().iter().count(), 2);

        let accepted =
            Accepted::parse(&Source::new("filled", &text.replace("\"\"", "see v2"))).unwrap();
        assert_eq!(accepted.of(&moved("a", "4")).unwrap().upstream, "see v2");
        assert!(accepted.of(&moved("a_bucket", "4.0")).is_some());
        assert_eq!(accepted.of(&moved("a", "3")), None);
        assert_eq!(accepted.of(&moved("b", "4")), None);
        record.changes[0].also.clear();
        assert_eq!(
            accepted.unused(&record, &[Part::Compatibility].into()),
            ["a_bucket: moved the buckets 5.0 to 4.0"]
        );
    }

    #[test]
    fn an_entry_says_what_it_accepts() {
        let parse = |keys| {
            Accepted::parse(&Source::new("file", &format!("- {{ {keys} reason: a, upstream: b }}")))
        };
        assert!(
            parse("kind: buckets, metrics: [a], from: [5.0], to: [4],")
                .unwrap()
                .of(&moved("a", "4"))
                .is_some()
        );
        for keys in ["", "kind: removed,", "setting: a, from: [1],", "content: a, setting: b,"] {
            assert!(
                parse(keys).unwrap_err().to_string().contains("an accepted change needs"),
                "{keys}"
            );
        }
    }
}
