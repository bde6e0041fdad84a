//! Compares two inventories.

use std::collections::BTreeSet;

use super::change::{Difference, Kind, MetricChange};
use super::inventory::{ANY, Inventory, Metric, Texts, ascending};
use super::pairing::{likeness, pair, stem};
use super::snapshot::{Snapshot, View};

/// The share of their words that two names need in common to count as one metric.
const ALIKE: f64 = 0.6;

impl Snapshot {
    /// All that differs in `later`.
    pub fn changes(&self, later: &Self) -> BTreeSet<MetricChange> {
        let nothing = Inventory::default();
        let views: BTreeSet<_> = self.0.keys().chain(later.0.keys()).collect();
        let in_view = |&view: &View| {
            let [before, after] = [self, later].map(|side| side.0.get(&view).unwrap_or(&nothing));
            let found = differences(before, after).into_iter();
            found.map(move |(metric, difference)| MetricChange {
                difference,
                metric,
                view,
                page: None,
            })
        };
        views.into_iter().flat_map(in_view).collect()
    }
}

/// Each difference, with the old name of its metric.
pub fn differences(before: &Inventory, after: &Inventory) -> Vec<(String, Difference)> {
    let successor = |old: (&str, &Metric), new: (&str, &Metric)| {
        let has_same_shape = old.1.types == new.1.types
            && old.1.labels.keys().all(|key| new.1.labels.contains_key(key));
        Some(likeness(old.0, new.0)).filter(|&score| has_same_shape && score >= ALIKE)
    };
    let mut found = Vec::new();
    for paired in pair(&before.0, &after.0, successor) {
        let (name, differences) = match paired {
            (Some((name, old)), Some((new_name, new))) => {
                let renamed = (name != new_name).then(|| to(Kind::Renamed, None, new_name));
                (name, renamed.into_iter().chain(within(old, new)).collect())
            }
            (Some((name, _)), None) => (name, vec![plain(Kind::Removed, None)]),
            (None, Some((name, _))) => (name, vec![plain(Kind::Added, None)]),
            (None, None) => continue,
        };
        found.extend(differences.into_iter().map(|difference| (name.to_owned(), difference)));
    }
    found
}

fn within(old: &Metric, new: &Metric) -> Vec<Difference> {
    let mut found = Vec::new();
    for (kind, old, new) in
        [(Kind::Type, &old.types, &new.types), (Kind::Unit, &old.units, &new.units)]
    {
        let [from, to] = [old, new].map(|all| all.iter().cloned().collect());
        found.extend((old != new).then_some(Difference { kind, label: None, from, to }));
    }
    let buckets = members([Kind::Buckets, Kind::BucketsAdded], None, &old.buckets, &new.buckets);
    found.extend(buckets.map(|difference| Difference {
        from: ascending(&difference.from),
        to: ascending(&difference.to),
        ..difference
    }));

    // Unlisted values are always equal, so such labels are paired only if their names are similar.
    let successor = |old: (&str, &Texts), new: (&str, &Texts)| {
        let (score, stems) = (likeness(old.0, new.0), [stem(old.0), stem(new.0)]);
        let is_similar =
            score > 0.0 || stems[0].contains(&stems[1]) || stems[1].contains(&stems[0]);
        (old.1 == new.1 && (is_similar || !old.1.contains(ANY))).then_some(score)
    };
    for paired in pair(&old.labels, &new.labels, successor) {
        match paired {
            (Some((key, old)), Some((new_key, new))) => {
                found.extend((key != new_key).then(|| to(Kind::LabelRenamed, Some(key), new_key)));
                found.extend(members([Kind::LabelValues, Kind::ValuesAdded], Some(key), old, new));
            }
            (Some((key, _)), None) => found.push(plain(Kind::LabelRemoved, Some(key))),
            (None, new) => found.extend(new.map(|(key, _)| plain(Kind::LabelAdded, Some(key)))),
        }
    }
    found
}

fn members(
    [loss, gain]: [Kind; 2],
    label: Option<&str>,
    old: &Texts,
    new: &Texts,
) -> Option<Difference> {
    let from: Vec<_> = old.difference(new).cloned().collect();
    let (kind, to) =
        (if from.is_empty() { gain } else { loss }, new.difference(old).cloned().collect());
    (old != new).then(|| Difference { from, to, ..plain(kind, label) })
}

fn plain(kind: Kind, label: Option<&str>) -> Difference {
    Difference { kind, label: label.map(Into::into), from: Vec::new(), to: Vec::new() }
}

fn to(kind: Kind, label: Option<&str>, name: &str) -> Difference {
    Difference { to: vec![name.into()], ..plain(kind, label) }
}

#[cfg(test)]
mod tests {
    use byoo_input::Source;

    use super::*;
    use crate::fixture;

    fn diff(before: &str, after: &str) -> Vec<String> {
        let read =
            |text| fixture::read(&Source::new("test", &format!("metrics: {{ {text} }}"))).unwrap();
        let all = differences(&read(before), &read(after));
        all.iter().map(|(metric, it)| format!("{}: {metric} {it}", it.kind)).collect()
    }

    #[test]
    fn a_rename_is_one_change_and_is_paired_with_its_own_successor() {
        assert_eq!(
            diff(
                "p_accepted_spans: { type: counter }, p_accepted_logs: { type: counter }, up_time: { type: gauge }",
                "p_limiter_accepted_logs: { type: counter }, p_limiter_accepted_spans: { type: counter },
                 up.time_seconds_total: { type: counter }"
            ),
            [
                "renamed: p_accepted_logs renamed to p_limiter_accepted_logs",
                "renamed: p_accepted_spans renamed to p_limiter_accepted_spans",
                "renamed: up_time renamed to up.time_seconds_total",
                "type: up_time changed type from gauge to counter",
            ]
        );
    }

    #[test]
    fn unrelated_names_are_not_paired() {
        assert_eq!(
            diff(
                "otelcol_queue_size: { type: gauge }, a: { type: gauge, labels: { pod } }",
                "otelcol_process_rss: { type: gauge }, a: { type: gauge, labels: { uid } }"
            ),
            [
                "label-removed: a lost the label pod",
                "label-added: a gained the label uid",
                "removed: otelcol_queue_size removed",
                "added: otelcol_process_rss added",
            ]
        );
    }

    #[test]
    fn each_part_of_an_identity_is_compared() {
        assert_eq!(
            diff(
                "a: { type: histogram, unit: s, buckets: [1, 5, 10], labels: { c: [POD, x], gpu: [H100], k: [a] } }",
                "a: { type: histogram, unit: ms, buckets: [1, 2.5, 10], labels: { c: [x], card: [H100], k: [a, b] } }"
            ),
            [
                "unit: a changed unit from s to ms",
                "buckets: a moved the buckets 5 to 2.5",
                "label-values: a lost c=\"POD\"",
                "label-renamed: a renamed the label gpu to card",
                "values-added: a gained k=\"b\"",
            ]
        );
    }
}
