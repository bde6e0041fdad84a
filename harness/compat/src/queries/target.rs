//! A changed metric as queries spell it, and what its change does to one selector.

use std::collections::BTreeSet;

use super::promql::Selector;
use super::query::Language;
use super::suggestion::Edit;
use super::{by_name, spelling};
use crate::change::{Change, Difference, Kind};
use crate::inventory::{ANY, BOUND, Metric};
use crate::snapshot::{LOGS, SPANS, Snapshot};

/// A changed metric, as queries in one language spell it.
pub struct Target<'a> {
    pub language: Language,
    name: String,
    difference: Difference,
    /// Its new spellings, of which the first is the one to suggest.
    successors: Vec<String>,
    metric: &'a Metric,
}

/// How a change reaches a query.
pub struct Hit {
    pub effect: String,
    pub through: Vec<String>,
    /// What would fix it.
    pub edits: Option<Vec<Edit>>,
}

/// Every spelling of the metrics in `change`.
pub fn targets<'a>(change: &Change, baseline: &'a Snapshot) -> Vec<Target<'a>> {
    let (mut targets, mut seen) = (Vec::new(), BTreeSet::new());
    for view in change.views.iter().filter(|_| !change.difference.kind.is_addition()) {
        let language = spelling::language_of(view.provider);
        let differences = respelled(&change.difference, language);
        for name in &change.metrics {
            let Some(metric) = baseline.0.get(view).and_then(|stored| stored.0.get(name)) else {
                continue;
            };
            if language == Language::Other
                || language == Language::PromQl && matches!(name.as_str(), LOGS | SPANS)
            {
                continue;
            }
            let renamed =
                change.difference.to.iter().filter(|_| change.difference.kind == Kind::Renamed);
            let successors: Vec<_> =
                renamed.flat_map(|name| spelling::names(language, name, metric)).collect();
            for (position, name) in spelling::names(language, name, metric).into_iter().enumerate()
            {
                let (before, from_here) = successors.split_at(position.min(successors.len()));
                if seen.insert((language, name.clone())) {
                    targets.extend(differences.iter().map(|difference| Target {
                        language,
                        name: name.clone(),
                        difference: difference.clone(),
                        successors: [from_here, before].concat(),
                        metric,
                    }));
                }
            }
        }
    }
    targets
}

/// The difference with each spelling of its label, but for one that a rename leaves as it was.
fn respelled(difference: &Difference, language: Language) -> BTreeSet<Difference> {
    let Some(label) = &difference.label else { return [difference.clone()].into() };
    let successor = difference.to.first().filter(|_| difference.kind == Kind::LabelRenamed);
    let successors = successor.map(|label| spelling::labels(language, label));
    let spellings = spelling::labels(language, label).into_iter().enumerate();
    let respell = |(position, label): (usize, String)| {
        let to = match &successors {
            Some(all) if all.contains(&label) => return None,
            Some(all) => vec![all[position].clone()],
            None => difference.to.clone(),
        };
        Some(Difference { label: Some(label), to, ..difference.clone() })
    };
    spellings.filter_map(respell).collect()
}

impl Target<'_> {
    /// How the change reaches `read`, which is one of a query's `reads`.
    pub fn hit(&self, read: &Selector, reads: &[Selector], peers: &[Self]) -> Option<Hit> {
        if !read.selects(&self.name) || (read.names.is_empty() && !self.has_labels_for(read)) {
            return None;
        }
        let Difference { kind, label, from, to } = &self.difference;
        let (name, label) = (&self.name, label.as_deref().unwrap_or(BOUND));
        let is_matched = read.matchers_for(label).next().is_some();
        let lost: Vec<_> =
            from.iter().filter(|value| *value == ANY || read.admits(label, value)).collect();
        let mut edits = self.edits(&lost);
        let effect = match kind {
            Kind::Renamed if self.successors.iter().any(|name| read.selects(name)) => return None,
            Kind::Removed | Kind::Renamed => format!("no longer finds {name}"),
            Kind::Type | Kind::Unit => format!("reads {name}, whose {kind} has changed"),
            Kind::LabelRemoved if read.uses(label) => format!("needs the label {label}"),
            Kind::LabelRenamed if read.uses(label) || read.ignored.contains(label) => {
                // Elsewhere in the query, the old name may still be right.
                let is_renamed =
                    |reading: &Selector| peers.iter().any(|peer| reading.selects(&peer.name));
                edits.take_if(|_| {
                    reads.iter().any(|reading| reading.uses(label) && !is_renamed(reading))
                });
                format!("needs the label {label}")
            }
            // What was only renamed, and is still selected, adds up as before.
            Kind::LabelValues
                if !lost.is_empty()
                    && lost.len() == to.len()
                    && to.iter().all(|value| read.admits(label, value)) =>
            {
                return None;
            }
            Kind::LabelValues if !lost.is_empty() => {
                format!("loses the series with {label}={:?}", lost[0])
            }
            Kind::Buckets if is_matched && !lost.is_empty() && name.ends_with("_bucket") => {
                format!("no longer finds the bucket {label}={:?}", lost[0])
            }
            _ => return None,
        };
        let edits = if read.through.is_empty() { edits } else { Some(Vec::new()) };
        Some(Hit { effect, through: read.through.clone(), edits })
    }

    pub fn hit_by_name(&self, text: &str) -> Option<Hit> {
        let is_hit = by_name::is_affected(text, self.language, &self.name, &self.difference)
            && !self.successors.contains(&self.name);
        let lost = self
            .difference
            .from
            .iter()
            .filter(|value| by_name::occurrences(text, value, ".").next().is_some());
        is_hit.then(|| Hit {
            effect: format!("names {}", self.name),
            through: Vec::new(),
            edits: self.edits(&lost.collect::<Vec<_>>()),
        })
    }

    /// Whether a selector without a name could pick this metric.
    fn has_labels_for(&self, read: &Selector) -> bool {
        read.matchers.iter().all(|matcher| {
            let mut labels = self.metric.labels.iter();
            match labels
                .find(|(key, _)| spelling::labels(self.language, key).contains(&matcher.name))
            {
                Some((_, values)) => {
                    values.iter().any(|value| value == ANY || read.admits(&matcher.name, value))
                }
                None => {
                    matcher.is_match("") || matcher.name == BOUND && !self.metric.buckets.is_empty()
                }
            }
        })
    }

    /// What fixs a query that has lost these values or bounds, if anything does.
    fn edits(&self, lost: &[&String]) -> Option<Vec<Edit>> {
        let Difference { kind, label, from, to } = &self.difference;
        let label = label.clone().unwrap_or(BOUND.into());
        let value = |from: &String, to: &String| Edit::Value {
            label: label.clone(),
            from: from.clone(),
            to: to.clone(),
        };
        match (kind, &from[..], &to[..]) {
            (Kind::Renamed, ..) => Some(vec![Edit::Metric {
                from: self.name.clone(),
                to: self.successors.first()?.clone(),
            }]),
            (Kind::LabelRenamed, _, [to]) => {
                Some(vec![Edit::Label { from: label.clone(), to: to.clone() }])
            }
            (Kind::LabelValues, [from], [to]) => Some(vec![value(from, to)]),
            (Kind::Buckets, ..) => {
                let number = |bound: &String| bound.parse().unwrap_or(f64::INFINITY);
                let remaining = || {
                    to.iter()
                        .chain(self.metric.buckets.iter().filter(|bound| !from.contains(bound)))
                };
                let nearest = |old: &String| {
                    let distance = |bound: &&String| (number(bound) - number(old)).abs();
                    Some(value(
                        old,
                        remaining().min_by(|a, b| distance(a).total_cmp(&distance(b)))?,
                    ))
                };
                lost.iter().map(|bound| nearest(bound)).collect()
            }
            _ => None,
        }
    }
}
