//! Finds the changes that are one change, spelled in several ways. A renamed histogram is one name
//! in OTLP, three in remote write and another at Datadog.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use byoo_contract::Provider;

use crate::change::{Change, Difference, Kind, MetricChange};
use crate::pairing::{stem, words};

/// What a provider appends to a histogram's name, for each series that it becomes.
const PARTS: [&str; 5] = ["bucket", "sum", "count", "min", "max"];

/// A metric's name without its punctuation, `total` or the part of a histogram.
fn family(name: &str) -> String {
    let mut words = words(name);
    words.retain(|word| word != "total");
    if words.len() > 1 {
        words.pop_if(|last| PARTS.contains(&last.as_str()));
    }
    words.join("_")
}

/// The difference without what depends on the provider.
fn unspelled(Difference { kind, label, from, to }: &Difference) -> Difference {
    let respell = |text: &String| match kind {
        Kind::Renamed => stem(&family(text)),
        Kind::Buckets | Kind::BucketsAdded => {
            text.parse::<f64>().map_or(text.clone(), |bound| bound.to_string())
        }
        // Each provider has types and units of its own.
        Kind::Type | Kind::Unit => String::new(),
        _ => words(text).concat(),
    };
    let [from, to] = [from, to].map(|all| all.iter().map(respell).collect());
    Difference { kind: *kind, label: label.as_deref().map(|label| words(label).concat()), from, to }
}

/// Those of `changes` that are no spelling of one in `known`.
pub fn without_repeats(
    changes: impl Iterator<Item = MetricChange>,
    known: &[MetricChange],
) -> Vec<MetricChange> {
    let key = |change: &MetricChange| (unspelled(&change.difference), family(&change.metric));
    let known: BTreeSet<_> = known.iter().map(key).collect();
    changes.filter(|change| !known.contains(&key(change))).collect()
}

/// Each change as a list of its spellings, with OTLP's first.
pub fn group(changes: impl IntoIterator<Item = MetricChange>) -> Vec<Vec<Change>> {
    let changes: Vec<_> = changes.into_iter().collect();
    let is_otlp = |provider| matches!(provider, Provider::OtelCollector | Provider::GrafanaCloud);
    let originals = changes
        .iter()
        .filter(|change| is_otlp(change.view.provider))
        .map(|change| family(&change.metric));
    let originals: Vec<_> = originals.collect();
    // Remote write adds the unit to a name.
    let by_stem = originals.iter().map(|name| (stem(name), name));
    let sources: HashMap<_, _> =
        by_stem.chain(originals.iter().map(|name| (name.clone(), name))).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for change in changes {
        let own = family(&change.metric);
        let source = sources
            .get(&own)
            .or(sources.get(&stem(&own)))
            .map_or(own.clone(), |&name| name.clone());
        // The same change to the labels of many metrics has one cause.
        let is_shared = change.difference.label.is_some()
            || matches!(change.difference.kind, Kind::Added | Kind::Removed);
        groups
            .entry((unspelled(&change.difference), (!is_shared).then_some(source)))
            .or_default()
            .push(change);
    }
    let spellings = groups.into_values().map(|members| {
        let mut spellings = Change::gather(members);
        spellings.sort_by_key(|change| !change.views.iter().any(|view| is_otlp(view.provider)));
        spellings
    });
    spellings.collect()
}

#[cfg(test)]
mod tests {
    use byoo_contract::launch::Backend;

    use super::*;
    use crate::snapshot::View;

    #[test]
    fn a_renamed_histogram_is_one_change() {
        let renamed = |provider, from: &str, to: &str| MetricChange {
            difference: Difference {
                kind: Kind::Renamed,
                label: None,
                from: Vec::new(),
                to: vec![to.into()],
            },
            metric: from.into(),
            view: View { provider, backend: Backend::Vm },
            page: None,
        };
        let parts = ["bucket", "sum", "count"].map(|part| {
            renamed(
                Provider::Prometheus,
                &format!("a_wait_seconds_{part}"),
                &format!("b_wait_seconds_{part}"),
            )
        });
        let others = [
            renamed(Provider::Datadog, "a.wait", "b.wait"),
            renamed(Provider::OtelCollector, "a.wait", "b.wait"),
            renamed(Provider::OtelCollector, "a.size", "b.size"),
            renamed(Provider::OtelCollector, "a.size_bytes", "b.size_bytes"),
        ];
        let groups = group(parts.into_iter().chain(others));
        let told: Vec<_> =
            groups.iter().map(|spellings| (&*spellings[0].metrics[0], spellings.len())).collect();
        assert_eq!(told, [("a.size", 1), ("a.size_bytes", 1), ("a.wait", 4)]);
    }
}
