//! The identities of a set of series: all that a query can depend on, without times or values.

use std::collections::{BTreeMap, BTreeSet};

/// The value of a label on a series that lacks it, as in PromQL.
pub(crate) const ABSENT: &str = "";
/// Stands for values that belong to one run, or are too many to list.
pub(crate) const ANY: &str = "*";
/// The label that holds a bucket's bound where a histogram is stored as plain series.
pub(crate) const BOUND: &str = "le";

/// A label with more values than this is not enumerable.
const MOST_VALUES: usize = 24;
/// The last word of a label whose values name one run, machine or build.
const RUN_SPECIFIC: [&str; 16] = [
    "address",
    "host",
    "hostname",
    "id",
    "image",
    "instance",
    "ip",
    "namespace",
    "node",
    "pod",
    "port",
    "replicaset",
    "series",
    "uid",
    "uuid",
    "version",
];

/// A set of texts.
pub type Texts = BTreeSet<String>;

/// What the series of one name have between them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Metric {
    /// Their type. There are several only if sources disagree.
    pub types: Texts,
    /// Their unit, if any.
    pub units: Texts,
    /// The values of each label.
    pub labels: BTreeMap<String, Texts>,
    /// The bounds of their buckets, as the backend spells them.
    pub buckets: Texts,
}

/// Metrics by name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Inventory(pub BTreeMap<String, Metric>);

impl Metric {
    /// One series. An `le` label becomes a bucket, and an empty label is no label.
    pub fn series<K: AsRef<str>, V: AsRef<str>>(
        kind: &str,
        labels: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let mut metric = Self { types: [kind.into()].into(), ..Self::default() };
        for (key, value) in labels {
            match (key.as_ref(), value.as_ref()) {
                (_, ABSENT) => continue,
                (BOUND, bound) => metric.buckets.insert(bound.into()),
                (key, value) => metric.labels.entry(key.into()).or_default().insert(value.into()),
            };
        }
        metric
    }

    /// Sets the unit, unless it is empty.
    #[must_use]
    pub(crate) fn in_unit(mut self, unit: &str) -> Self {
        self.units.extend((!unit.is_empty()).then(|| unit.into()));
        self
    }

    fn absorb(&mut self, other: Self) {
        for (_, values) in
            self.labels.iter_mut().filter(|entry| !other.labels.contains_key(entry.0))
        {
            values.insert(ABSENT.into());
        }
        for (key, values) in other.labels {
            self.labels.entry(key).or_insert_with(|| [ABSENT.into()].into()).extend(values);
        }
        self.types.extend(other.types);
        self.units.extend(other.units);
        self.buckets.extend(other.buckets);
    }
}

impl Inventory {
    /// Adds series to those of their name.
    pub fn add(&mut self, name: &str, series: Metric) {
        match self.0.get_mut(name) {
            Some(metric) => metric.absorb(series),
            None => drop(self.0.insert(name.into(), series)),
        }
    }

    /// Replaces the label values that another run would not repeat with [`ANY`].
    pub(crate) fn mask_run_specific_values(&mut self) {
        for (key, values) in self.0.values_mut().flat_map(|metric| &mut metric.labels) {
            let is_open = values.len() > MOST_VALUES || is_run_specific(key);
            let keeps = |value: &str| value == ABSENT || !(is_open || holds_an_id(value));
            *values =
                values.iter().map(|value| if keeps(value) { value } else { ANY }.into()).collect();
        }
    }
}

impl<N: AsRef<str>> FromIterator<(N, Metric)> for Inventory {
    fn from_iter<I: IntoIterator<Item = (N, Metric)>>(all: I) -> Self {
        let mut inventory = Self::default();
        all.into_iter().for_each(|(name, series)| inventory.add(name.as_ref(), series));
        inventory
    }
}

fn is_run_specific(key: &str) -> bool {
    let word = key.rsplit(['_', '.']).next().unwrap_or(key);
    RUN_SPECIFIC.iter().any(|listed| listed.eq_ignore_ascii_case(word))
        || matches!(key, "created_by_name" | "job_name")
}

/// Whether it has a UUID, a hash or a pod's address in it.
fn holds_an_id(value: &str) -> bool {
    value.starts_with("127.")
        || value.split(|letter: char| !letter.is_ascii_hexdigit()).any(|digits| digits.len() >= 12)
}

/// Bounds in numeric order.
pub(crate) fn ascending<'a>(bounds: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let number = |bound: &String| bound.parse().unwrap_or(f64::NAN);
    let mut bounds: Vec<_> = bounds.into_iter().cloned().collect();
    bounds.sort_by(|a, b| number(a).total_cmp(&number(b)));
    bounds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_and_ids_make_no_difference() {
        let of = |pod: &str, containers: [&str; 3]| {
            let series = |container| {
                ("cpu", Metric::series("counter", [("pod", pod), ("container", container)]))
            };
            let mut inventory: Inventory = containers.map(series).into_iter().collect();
            inventory.mask_run_specific_values();
            inventory
        };
        let inventory = of("1-sr-a", ["", "POD", "inference"]);
        assert_eq!(inventory, of("2-sr-b", ["inference", "POD", ""]));
        assert_ne!(inventory, of("1-sr-a", ["POD", "POD", "inference"]));
    }
}
