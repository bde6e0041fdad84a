//! What a scrape makes of a source's samples: the OTLP points that a sidecar should export.

use std::sync::Arc;

use byoo_contract::Provider;
use byoo_contract::launch::{Backend, Shape};
use byoo_contract::platform_metrics::Source;
use byoo_mocks::cluster::OwnSeries;
use byoo_wire::exposition::Kind;
use byoo_wire::otlp::proto::number_data_point::Value::AsDouble;
use byoo_wire::otlp::proto::{
    AggregationTemporality, HistogramDataPoint, KeyValue, NumberDataPoint,
};
use byoo_wire::otlp::{Body, MetricKind, MetricPoint, Point};
use indexmap::IndexMap;

use crate::changes::Changes;

/// What a sidecar must do with platform metrics.
pub struct Expectations {
    /// The provider that metrics go to.
    pub provider: Provider,
    /// Decides whether series keep their types.
    pub backend: Backend,
    /// Decides the allow-lists.
    pub shape: Shape,
    /// The enrichment.
    pub changes: Changes,
    /// Whether every series must arrive. Otherwise, only those that do are checked.
    pub is_watched: bool,
}

/// The name and labels that identify a series at its source.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub source: Source,
    pub name: String,
    pub labels: Vec<(String, String)>,
}

impl Identity {
    pub fn label(&self, name: &str) -> Option<String> {
        self.labels.iter().find(|label| label.0 == name).map(|label| label.1.clone())
    }
}

/// A series' value in one window.
#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    Gauge(f64),
    Counter(f64),
    /// Each bucket has its bound and counts all that is below it.
    Histogram {
        buckets: Vec<(f64, f64)>,
        sum: f64,
    },
}

/// The readings of the series that the allow-lists name. Types do not survive `/federate`, so on
/// a shared cluster each sample is a gauge.
pub fn readings(offered: &[OwnSeries], expected: &Expectations) -> IndexMap<Identity, Reading> {
    let allowed: Vec<_> = Source::ALL.iter().map(|source| source.names(expected.shape)).collect();
    let mut readings = IndexMap::new();
    for series in
        offered.iter().filter(|series| allowed[series.source as usize].contains(&&*series.name))
    {
        let mut identity = Identity {
            source: series.source,
            name: series.name.clone(),
            labels: series.labels.clone(),
        };
        match (expected.backend, series.kind) {
            (Backend::Vm, Kind::Counter) => {
                readings.insert(identity, Reading::Counter(series.value));
            }
            (Backend::Vm, Kind::Histogram) => {
                identity.name.clone_from(&series.family);
                let bound = identity.labels.extract_if(.., |(name, _)| name == "le").next();
                let empty = Reading::Histogram { buckets: Vec::new(), sum: 0.0 };
                let Reading::Histogram { buckets, sum } = readings.entry(identity).or_insert(empty)
                else {
                    continue;
                };
                buckets
                    .extend(bound.and_then(|(_, bound)| Some((bound.parse().ok()?, series.value))));
                if series.name.ends_with("_sum") {
                    *sum = series.value;
                }
            }
            _ => drop(readings.insert(identity, Reading::Gauge(series.value))),
        }
    }
    readings
}

impl Reading {
    /// The reading as a point of the metric `like`, whose type it sets.
    pub fn to_point(
        &self,
        like: MetricKind,
        attributes: Vec<KeyValue>,
        [start_time_unix_nano, time_unix_nano]: [u64; 2],
    ) -> Body {
        let number = |attributes, value: &f64| NumberDataPoint {
            attributes,
            start_time_unix_nano,
            time_unix_nano,
            value: Some(AsDouble(*value)),
            ..NumberDataPoint::default()
        };
        let point = match self {
            Self::Gauge(value) => Point::Gauge(number(attributes, value)),
            Self::Counter(value) => Point::Sum(number(attributes, value)),
            Self::Histogram { buckets, sum } => {
                let totals = || buckets.iter().map(|bucket| bucket.1 as u64);
                Point::Histogram(HistogramDataPoint {
                    attributes,
                    start_time_unix_nano,
                    time_unix_nano,
                    count: totals().next_back().unwrap_or_default(),
                    sum: Some(*sum),
                    bucket_counts: totals()
                        .zip([0].into_iter().chain(totals()))
                        .map(|(total, below)| total.saturating_sub(below))
                        .collect(),
                    explicit_bounds: buckets
                        .iter()
                        .map(|bucket| bucket.0)
                        .filter(|bound| bound.is_finite())
                        .collect(),
                    ..HistogramDataPoint::default()
                })
            }
        };
        let temporality = match self {
            Self::Gauge(_) => AggregationTemporality::Unspecified,
            _ => AggregationTemporality::Cumulative,
        };
        let metric =
            MetricKind { temporality, monotonic: matches!(self, Self::Counter(_)), ..like };
        Body::Point(MetricPoint { metric: Arc::new(metric), point })
    }

    /// Its kind of item. Providers that store differences treat a first value apart from the rest.
    pub const fn kind(&self, is_first: bool) -> &'static str {
        match self {
            Self::Counter(_) if is_first => "first-counter",
            Self::Histogram { .. } if is_first => "first-histogram",
            Self::Gauge(_) => "gauge",
            Self::Counter(_) => "counter",
            Self::Histogram { .. } => "histogram",
        }
    }
}
