//! The accept file: the changes in telemetry that someone has traced to upstream.

use std::collections::BTreeSet;
use std::path::Path;

use byoo_compat::change::{Change, Difference, Kind, MetricChange};
use byoo_input::{Diagnostic, Diagnostics, Located, Source};
use byoo_record::Verdict;
use serde::{Deserialize, Serialize};

use super::record::{Acceptance, JudgedChange};

const PREAMBLE: &str = "\
# Changes that `byoo gate --accept` lets through. Check each against upstream, then give its
# `reason`, and in `upstream` the release note, pull request or commit that made it.
";

/// An accept file.
#[derive(Debug, Default)]
pub struct Accepted(Vec<(Difference, Vec<String>, Acceptance)>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry<Text> {
    kind: Kind,
    metrics: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    from: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    to: Vec<String>,
    reason: Text,
    upstream: Text,
}

impl Accepted {
    /// Reads an accept file. A draft that nobody has filled in is refused.
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        Self::parse(&Source::read(path, Source::YAML_LIMIT)?)
    }

    fn parse(source: &Source) -> Result<Self, Diagnostics> {
        let entries: Option<Vec<Entry<Located<String>>>> = byoo_input::parse(source)?;
        let (mut accepted, mut mistakes) = (Vec::new(), Vec::new());
        for Entry { kind, metrics, label, from, to, reason, upstream } in
            entries.into_iter().flatten()
        {
            let needed = [
                (&reason, "the reason for it"),
                (&upstream, "a reference to where upstream made it"),
            ];
            for (text, what) in needed.into_iter().filter(|it| it.0.trim().is_empty()) {
                mistakes.push(
                    Diagnostic::new(format!("an accepted change needs {what}"))
                        .at(source, text.span),
                );
            }
            let acceptance = Acceptance { reason: reason.value, upstream: upstream.value };
            accepted.push((Difference { kind, label, from, to }, metrics, acceptance));
        }
        if mistakes.is_empty() { Ok(Self(accepted)) } else { Err(mistakes.into()) }
    }

    /// Why exactly this difference in this metric is valid, if the file says.
    pub fn of(
        &self,
        MetricChange { difference, metric, .. }: &MetricChange,
    ) -> Option<&Acceptance> {
        self.0.iter().find(|it| is_same(&it.0, difference) && it.1.contains(metric)).map(|it| &it.2)
    }

    /// What the file accepts that is not among `changes`.
    pub fn unused(&self, changes: &[MetricChange]) -> Vec<String> {
        let unused = self.0.iter().filter_map(|(difference, metrics, _)| {
            let is_seen = |metric: &String| {
                changes.iter().any(|it| it.metric == *metric && is_same(&it.difference, difference))
            };
            let metrics: Vec<_> = metrics.iter().filter(|it| !is_seen(it)).cloned().collect();
            (!metrics.is_empty()).then(|| Change {
                difference: difference.clone(),
                metrics,
                views: Vec::new(),
            })
        });
        unused.map(|it| it.to_string()).collect()
    }
}

fn is_same(a: &Difference, b: &Difference) -> bool {
    let sets = |it: &Difference| [&it.from, &it.to].map(|all| BTreeSet::from_iter(all.clone()));
    a.kind == b.kind && a.label == b.label && sets(a) == sets(b)
}

/// Entries for the `changes` that fail.
pub fn draft(changes: &[JudgedChange]) -> Result<String, serde_saphyr::ser::Error> {
    let mut grouped = indexmap::IndexMap::<_, BTreeSet<_>>::new();
    for it in changes.iter().filter(|it| it.verdict != Verdict::Pass) {
        grouped.entry(&it.change.difference).or_default().extend(it.change.metrics.clone());
    }
    let entries = grouped.into_iter().map(|(difference, metrics)| {
        let Difference { kind, label, from, to } = difference.clone();
        Entry { kind, metrics: Vec::from_iter(metrics), label, from, to, reason: "", upstream: "" }
    });
    Ok(PREAMBLE.to_owned() + &serde_saphyr::to_string(&entries.collect::<Vec<_>>())?)
}

#[cfg(test)]
mod tests {
    use byoo_compat::snapshot::View;
    use byoo_contract::Provider;
    use byoo_contract::launch::Backend;

    use super::*;

    fn moved(metric: &str, to: &str) -> MetricChange {
        let difference = Difference {
            kind: Kind::Buckets,
            label: None,
            from: vec!["5.0".into()],
            to: vec![to.into()],
        };
        let view = View { provider: Provider::Prometheus, backend: Backend::Vm };
        MetricChange { difference, metric: metric.into(), view }
    }

    #[test]
    fn a_draft_needs_filling_in_and_then_accepts_nothing_else() {
        let judged = |change| JudgedChange {
            change,
            verdict: Verdict::Fail,
            accepted: None,
            impacts: Vec::new(),
        };
        let changes: Vec<_> = Change::gather([moved("a", "4")]).into_iter().map(judged).collect();
        let text = draft(&changes).unwrap();
        assert_eq!(Accepted::parse(&Source::new("draft", &text)).unwrap_err().iter().count(), 2);

        let accepted =
            Accepted::parse(&Source::new("filled", &text.replace("\"\"", "see v2"))).unwrap();
        assert_eq!(accepted.of(&moved("a", "4")).unwrap().upstream, "see v2");
        assert_eq!(accepted.of(&moved("a", "3")), None);
        assert_eq!(accepted.of(&moved("b", "4")), None);
        assert_eq!(accepted.unused(&[moved("b", "4")]), ["a: moved the buckets 5.0 to 4"]);
    }
}
