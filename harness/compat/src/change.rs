//! One way in which telemetry differs between two snapshots.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use byoo_contract::named_enum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::snapshot::View;

/// A sentence spells out this many bounds.
const MOST_BOUNDS: usize = 6;

named_enum! {
    /// A class of change.
    pub enum Kind {
        /// A metric is gone.
        Removed = "removed",
        /// A metric has another name.
        Renamed = "renamed",
        /// It has another type.
        Type = "type",
        /// It has another unit.
        Unit = "unit",
        /// It has lost a label.
        LabelRemoved = "label-removed",
        /// One of its labels has another name.
        LabelRenamed = "label-renamed",
        /// One of its labels has lost values, and may have gained others.
        LabelValues = "label-values",
        /// It has lost buckets, and may have gained others.
        Buckets = "buckets",
        /// A metric is new.
        Added = "added",
        /// It has a new label.
        LabelAdded = "label-added",
        /// One of its labels has only gained values.
        ValuesAdded = "values-added",
        /// It has only gained buckets.
        BucketsAdded = "buckets-added",
    }
}

impl Kind {
    /// Whether all that was there before still is.
    pub fn is_addition(self) -> bool {
        matches!(self, Self::Added | Self::LabelAdded | Self::ValuesAdded | Self::BucketsAdded)
    }
}

/// What happened to a metric.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Difference {
    /// Its class.
    pub kind: Kind,
    /// The label that it concerns, by its old name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The type, unit, values or bounds that are gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<String>,
    /// The name, type, unit, values or bounds that are new.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
}

/// Reads as a predicate: "`up` {difference}".
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = self.label.as_deref().unwrap_or_default();
        let list = |all: &[String]| match self.kind {
            _ if all.is_empty() => "none".to_owned(),
            Kind::LabelValues | Kind::ValuesAdded => {
                all.iter().map(|value| format!("{label}={value:?}")).collect::<Vec<_>>().join(", ")
            }
            _ if all.len() > MOST_BOUNDS => {
                format!("{} … {} ({} in all)", all[..3].join(", "), all[all.len() - 1], all.len())
            }
            _ => all.join(", "),
        };
        let (from, to) = (list(&self.from), list(&self.to));
        match self.kind {
            Kind::Removed => write!(f, "removed"),
            Kind::Added => write!(f, "added"),
            Kind::Renamed => write!(f, "renamed to {to}"),
            Kind::Type | Kind::Unit => write!(f, "changed {} from {from} to {to}", self.kind),
            Kind::LabelRemoved => write!(f, "lost the label {label}"),
            Kind::LabelAdded => write!(f, "gained the label {label}"),
            Kind::LabelRenamed => write!(f, "renamed the label {label} to {to}"),
            Kind::LabelValues if self.to.is_empty() => write!(f, "lost {from}"),
            Kind::LabelValues => write!(f, "lost {from} and gained {to}"),
            Kind::ValuesAdded => write!(f, "gained {to}"),
            Kind::Buckets if self.to.is_empty() => write!(f, "lost the buckets {from}"),
            Kind::Buckets => write!(f, "moved the buckets {from} to {to}"),
            Kind::BucketsAdded => write!(f, "gained the buckets {to}"),
        }
    }
}

/// One difference in one metric, in one view.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MetricChange {
    /// What happened.
    pub difference: Difference,
    /// To which metric, by its old name.
    pub metric: String,
    /// Where.
    pub view: View,
    /// The page that shows it, if it was not seen in what a provider stored.
    pub page: Option<Page>,
}

named_enum! {
    /// A metrics page that is compared as it is.
    pub enum Page {
        /// The subject's own.
        Own = "own",
        /// One that was saved from an exporter.
        Saved = "saved",
    }
}

/// A difference, with all the metrics that show it in the same views.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    /// What happened.
    #[serde(flatten)]
    pub difference: Difference,
    /// To which metrics, by their old names. `(logs)` and `(spans)` stand for those signals.
    pub metrics: Vec<String>,
    /// Where a tenant would see it.
    pub views: Vec<View>,
    /// The page that shows it, if it was not seen in what a provider stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
}

impl Change {
    /// Merges the changes that differ only in their metric or view.
    pub fn gather(changes: impl IntoIterator<Item = MetricChange>) -> Vec<Self> {
        let mut views = BTreeMap::<_, BTreeSet<_>>::new();
        for MetricChange { difference, metric, view, page } in changes {
            views.entry(((difference, page), metric)).or_default().insert(view);
        }
        let mut metrics = BTreeMap::<_, Vec<_>>::new();
        for ((what, metric), views) in views {
            metrics.entry((what, Vec::from_iter(views))).or_default().push(metric);
        }
        let change =
            |(((difference, page), views), metrics)| Self { difference, metrics, views, page };
        metrics.into_iter().map(change).collect()
    }

    /// Its views, with each provider named once.
    pub fn place(&self) -> String {
        match self.page {
            Some(Page::Own) => return "the subject's own page".into(),
            Some(Page::Saved) => return "the saved pages".into(),
            None => {}
        }
        let by_provider = self.views.chunk_by(|a, b| a.provider == b.provider);
        let each = by_provider.map(|views| {
            let backends: Vec<_> = views.iter().map(|view| view.backend.as_str()).collect();
            format!("{} ({})", views[0].provider, backends.join(", "))
        });
        each.collect::<Vec<_>>().join(", ")
    }
}

/// Its first metric, how many more there are, and what happened.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.metrics[..] {
            [first, _, ..] => write!(f, "{first} and {} more", self.metrics.len() - 1)?,
            all => f.write_str(&all.concat())?,
        }
        write!(f, ": {}", self.difference)
    }
}
