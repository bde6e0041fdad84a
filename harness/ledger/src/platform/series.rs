//! One series about the workload: the values that it has had, and which of them have arrived.

use std::fmt::Debug;
use std::sync::Arc;

use byoo_contract::launch::Shape;
use byoo_contract::platform_metrics::Source;
use byoo_mocks::vendors::Record;
use byoo_wire::otlp::proto::KeyValue;
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Body, Item, MetricKind, Origin};

use super::reading::{Expectations, Identity, Reading};
use crate::translation::{Difference, Translation, translate_owned};

const SECOND: u64 = 1_000_000_000;

/// Parts of the fields in which a scraper describes itself or its target, rather than the series.
const SCRAPER_FIELDS: [&str; 8] = [
    "scope",
    "instrumentationlibrary",
    "server.address",
    "server.port",
    "url.scheme",
    "k8s.node.name",
    "kube_node",
    "resources",
];

pub struct Series {
    pub identity: Identity,
    /// The labels that the allow-list keeps and that say what it measures.
    describing: Vec<(&'static str, Option<String>)>,
    /// Those that only tell similar series apart. With no similar one, they may be left out.
    distinguishing: Vec<(&'static str, Option<String>)>,
    /// Oldest first. Consecutive values differ.
    pub values: Vec<Value>,
    pub presence: Presence,
}

/// Whether its source still serves it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Served,
    /// A store may still have it.
    Ending,
    /// No scrape after this time, in nanoseconds, can have it.
    Ended(u64),
}

pub struct Value {
    pub reading: Reading,
    /// Whether the sidecar has been able to read it.
    pub is_due: bool,
    /// For each record that the provider stores of it, whether that has arrived.
    arrived: Vec<bool>,
    pub is_altered: bool,
}

impl Value {
    pub fn is_delivered(&self) -> bool {
        !self.arrived.is_empty() && !self.arrived.contains(&false)
    }

    pub fn is_unrepresentable(&self) -> bool {
        self.arrived.is_empty()
    }

    pub fn is_outstanding(&self) -> bool {
        self.arrived.contains(&false) && !self.is_altered
    }
}

impl Series {
    pub fn new(identity: Identity, expected: &Expectations) -> Self {
        let optional = identity.source.distinguishing_labels(expected.shape);
        let names = identity.source.labels(expected.shape);
        let kept = names.into_iter().map(|name| (name, identity.label(name)));
        let (distinguishing, describing) = kept.partition(|(name, _)| optional.contains(name));
        Self {
            identity,
            describing,
            distinguishing,
            values: Vec::new(),
            presence: Presence::Served,
        }
    }

    /// Notes what the source serves now.
    pub fn offer(&mut self, reading: Reading, expected: &Expectations) {
        self.presence = Presence::Served;
        if self.values.last().is_none_or(|last| last.reading != reading) {
            let previous = self.values.len().checked_sub(1);
            let arrived = Vec::new();
            self.values.push(Value { reading, is_due: false, arrived, is_altered: false });
            let newest = self.values.len() - 1;
            // Only Datadog stores nothing of some readings, and only a histogram can be several records.
            let records = match self.values[newest].reading {
                Reading::Histogram { .. } => {
                    self.expect(newest, previous, None, expected).records.len()
                }
                _ => 1,
            };
            self.values[newest].arrived = vec![false; records];
        }
    }

    /// The labels in which [`Self::could_be`] allows a record no difference at all.
    pub fn exact_labels(source: Source, shape: Shape) -> Vec<&'static str> {
        let (mut labels, optional) = (source.labels(shape), source.distinguishing_labels(shape));
        labels.retain(|name| !optional.contains(name) && !matches!(*name, "service" | "le"));
        labels
    }

    /// Whether `record`'s labels could be this series'.
    pub fn could_be(&self, record: &Record) -> bool {
        let describes =
            |(name, value): &(&str, Option<String>)| match (*name, record.attribute(name)) {
                // Datadog adds the job to this tag's values, and the buckets of one point differ in `le`.
                ("service", found) => value
                    .as_ref()
                    .is_none_or(|value| found.is_some_and(|found| found.contains(value))),
                ("le", _) if value.is_none() => true,
                (_, found) => found.as_deref() == value.as_deref(),
            };
        let agrees = |(name, value): &(&str, Option<String>)| {
            record.attribute(name).is_none_or(|found| Some(&*found) == value.as_deref())
        };
        self.describing.iter().all(describes) && self.distinguishing.iter().all(agrees)
    }

    /// The labels in which this series differs from `other`.
    pub fn labels_unlike(&self, other: &Self) -> Vec<&str> {
        let differing =
            self.identity.labels.iter().filter(|label| !other.identity.labels.contains(label));
        differing.map(|label| label.0.as_str()).collect()
    }

    /// Enters a record of this series. If it holds none of the series' values, says how it differs
    /// from the nearest.
    pub fn store(
        &mut self,
        record: &Record,
        expected: &Expectations,
    ) -> Result<(), Vec<Difference>> {
        let mut nearest: Option<Vec<Difference>> = None;
        let mut is_repeat = false;
        for index in (0..self.values.len()).rev() {
            // A provider that stores differences gives another record for each predecessor. A value
            // that is its own predecessor is a repeated scrape, which delivers nothing new.
            let is_gauge = matches!(self.values[index].reading, Reading::Gauge(_));
            let earlier = (0..index).rev().map(Some).filter(|_| !is_gauge);
            for previous in earlier.chain([None]).chain((!is_gauge).then_some(Some(index))) {
                let records = self.expect(index, previous, Some(record), expected).records;
                for (part, wanted) in records.iter().enumerate() {
                    let mut differences = wanted.differences(record);
                    differences.retain(|difference| {
                        !SCRAPER_FIELDS.iter().any(|part| difference.field.contains(part))
                    });
                    if differences.is_empty() {
                        let arrived = self.values[index].arrived.get_mut(part);
                        match arrived.filter(|_| previous != Some(index)) {
                            Some(arrived) if !*arrived => {
                                *arrived = true;
                                return Ok(());
                            }
                            _ => is_repeat = true,
                        }
                    } else if nearest.as_ref().is_none_or(|best| differences.len() < best.len()) {
                        nearest = Some(differences);
                    }
                }
                if is_repeat {
                    return Ok(());
                }
            }
        }
        Err(nearest.unwrap_or_default())
    }

    /// What the provider should store of one value. A scrape's time, and what a scraper says about
    /// itself, cannot be foreseen, so they are taken from the `stored` record.
    fn expect(
        &self,
        index: usize,
        previous: Option<usize>,
        stored: Option<&Record>,
        expected: &Expectations,
    ) -> Translation {
        let time = stored.map_or(2 * SECOND, Record::unix_nanos);
        let item =
            |index: usize, time| self.item(&self.values[index].reading, time, stored, expected);
        let previous = || item(previous?, time.saturating_sub(SECOND));
        let Some(item) = item(index, time) else { return Translation::default() };
        translate_owned(expected.provider, item, previous)
    }

    fn item(
        &self,
        reading: &Reading,
        time: u64,
        stored: Option<&Record>,
        expected: &Expectations,
    ) -> Option<Item> {
        let is_kept = |label: &&(&str, Option<String>)| {
            stored.is_none_or(|record| record.attribute(label.0).is_some())
        };
        let labels = self.describing.iter().chain(self.distinguishing.iter().filter(is_kept));
        let attributes = labels
            .filter_map(|(name, value)| Some(attribute(*name, text(value.as_ref()?))))
            .collect();
        let (mut origin, mut metric, mut start) = (Origin::default(), MetricKind::default(), 0);
        let mut order: &[KeyValue] = &[];
        if let Some(Record::Otlp(Item { origin: theirs, body: Body::Point(scraped) })) = stored {
            (origin, metric) = ((**theirs).clone(), (*scraped.metric).clone());
            (start, order) = (scraped.point.start_time_unix_nano(), scraped.point.attributes());
        }
        let job = attribute("service.name", text(self.identity.source.as_str()));
        match origin.resource.attributes.iter_mut().find(|pair| pair.key == job.key) {
            Some(theirs) => *theirs = job,
            None => origin.resource.attributes.push(job),
        }
        metric.name.clone_from(&self.identity.name);
        let body = reading.to_point(metric, attributes, [start, time]);
        let mut item = expected.changes.apply(Item { origin: Arc::new(origin), body })?;
        // Order means nothing, but equal items are much quicker to compare than equivalent ones.
        item.attributes_mut()
            .sort_by_cached_key(|ours| order.iter().position(|theirs| theirs.key == ours.key));
        Some(item)
    }

    /// The series as Prometheus would write it, with its kept labels.
    pub fn describe(&self) -> String {
        let labels = self.describing.iter().chain(&self.distinguishing);
        let present = labels.filter_map(|(name, value)| Some((*name, value.as_ref()?)));
        notation(&self.identity.name, present)
    }
}

/// A series as Prometheus would write it.
pub fn notation<'a>(name: &str, labels: impl IntoIterator<Item = (&'a str, impl Debug)>) -> String {
    let labels: Vec<_> =
        labels.into_iter().map(|(key, value)| format!("{key}={value:?}")).collect();
    format!("{name}{{{}}}", labels.join(", "))
}
