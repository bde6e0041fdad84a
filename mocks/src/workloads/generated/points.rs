//! The kinds of metric point, and how ids are laid out over series and seconds.

use std::borrow::Cow;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_wire::otlp::proto::AggregationTemporality::{self, Cumulative, Delta, Unspecified};
use byoo_wire::otlp::proto::exponential_histogram_data_point::Buckets;
use byoo_wire::otlp::proto::number_data_point::Value::{self as Number, AsDouble, AsInt};
use byoo_wire::otlp::proto::summary_data_point::ValueAtQuantile;
use byoo_wire::otlp::proto::{
    DataPointFlags, ExponentialHistogramDataPoint, HistogramDataPoint, KeyValue, NumberDataPoint,
    SummaryDataPoint,
};
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{MetricKind, MetricPoint, Point};
use rand::RngExt;

use super::{Content, UNICODE};
use crate::workloads::{NANOS_PER_SECOND, SERIES_KEY, point_kind};

/// One kind of point. Each has a metric of its own.
pub struct Kind {
    pub name: &'static str,
    unit: &'static str,
    temporality: AggregationTemporality,
    monotonic: bool,
    make: fn(Sample) -> Point,
}

const fn gauge(name: &'static str, unit: &'static str, make: fn(Sample) -> Point) -> Kind {
    Kind { name, unit, temporality: Unspecified, monotonic: false, make }
}

const fn counter(name: &'static str, temporality: AggregationTemporality) -> Kind {
    Kind { name, unit: "{token}", temporality, monotonic: true, make: sum }
}

const fn timing(
    name: &'static str,
    temporality: AggregationTemporality,
    make: fn(Sample) -> Point,
) -> Kind {
    Kind { name, unit: "s", temporality, monotonic: false, make }
}

/// How many of the first [`KINDS`] are everyday ones.
pub const TYPICAL: usize = 3;

pub const KINDS: &[Kind] = &[
    gauge("gauge", "1", Sample::gauge),
    gauge("integer-gauge", "By", |sample| Point::Gauge(sample.integer())),
    Kind {
        name: "up-down-sum",
        unit: "{request}",
        temporality: Cumulative,
        monotonic: false,
        make: sum,
    },
    counter("cumulative-sum", Cumulative),
    counter("delta-sum", Delta),
    timing("histogram", Cumulative, histogram),
    timing("delta-histogram", Delta, histogram),
    timing("exponential-histogram", Cumulative, exponential_histogram),
    timing("delta-exponential-histogram", Delta, exponential_histogram),
    timing("summary", Unspecified, summary),
    gauge("nan-gauge", "", |sample| Point::Gauge(sample.number(Some(AsDouble(f64::NAN))))),
    gauge("stale-marker", "", |sample| {
        let flags = DataPointFlags::NoRecordedValueMask as u32;
        Point::Gauge(NumberDataPoint { flags, ..sample.number(None) })
    }),
    gauge("unicode-label", "", |sample| sample.with("note", UNICODE).gauge()),
    gauge("empty-label", "", |sample| sample.with("note", "").gauge()),
    gauge("colliding-labels", "", |sample| {
        sample.with("session.app", "viewer").with("session_app", "editor").gauge()
    }),
];

/// What a kind makes a point from.
struct Sample {
    attributes: Vec<KeyValue>,
    start_time_unix_nano: u64,
    time_unix_nano: u64,
    /// It grows faster at each step, so a provider that stores differences cannot swap two.
    amount: u64,
}

impl Sample {
    fn with(mut self, key: &str, value: &str) -> Self {
        self.attributes.push(attribute(key, text(value)));
        self
    }

    fn number(self, value: Option<Number>) -> NumberDataPoint {
        let Self { attributes, start_time_unix_nano, time_unix_nano, .. } = self;
        NumberDataPoint {
            attributes,
            start_time_unix_nano,
            time_unix_nano,
            value,
            ..Default::default()
        }
    }

    fn integer(self) -> NumberDataPoint {
        let value = AsInt(self.amount as i64);
        self.number(Some(value))
    }

    fn gauge(self) -> Point {
        let value = AsDouble(self.amount as f64 / 8.0);
        Point::Gauge(self.number(Some(value)))
    }
}

fn sum(sample: Sample) -> Point {
    Point::Sum(sample.integer())
}

fn histogram(sample: Sample) -> Point {
    let Sample { attributes, start_time_unix_nano, time_unix_nano, amount } = sample;
    Point::Histogram(HistogramDataPoint {
        attributes,
        start_time_unix_nano,
        time_unix_nano,
        explicit_bounds: vec![0.25, 1.0, 5.0],
        bucket_counts: vec![amount, 3 * amount, 2 * amount, amount],
        count: 7 * amount,
        sum: Some(amount as f64 * 13.5),
        min: Some(0.125),
        max: Some(8.0),
        ..Default::default()
    })
}

fn exponential_histogram(sample: Sample) -> Point {
    let Sample { attributes, start_time_unix_nano, time_unix_nano, amount } = sample;
    Point::ExponentialHistogram(ExponentialHistogramDataPoint {
        attributes,
        start_time_unix_nano,
        time_unix_nano,
        scale: 1,
        zero_count: amount,
        positive: Some(Buckets { offset: 2, bucket_counts: vec![amount, 0, 2 * amount, amount] }),
        count: 5 * amount,
        sum: Some(amount as f64 * 18.5),
        min: Some(0.0),
        max: Some(7.5),
        ..Default::default()
    })
}

fn summary(sample: Sample) -> Point {
    let Sample { attributes, start_time_unix_nano, time_unix_nano, amount } = sample;
    let quantile = |quantile, value| ValueAtQuantile { quantile, value };
    Point::Summary(SummaryDataPoint {
        attributes,
        start_time_unix_nano,
        time_unix_nano,
        count: amount,
        sum: amount as f64 * 1.5,
        quantile_values: vec![quantile(0.5, amount as f64 / 64.0), quantile(0.99, amount as f64)],
        flags: 0,
    })
}

/// Ids run through every series at one second, then on to the next second. Neighbouring series
/// share a metric, as they do in a real export.
pub struct Layout {
    /// Zero for logs and spans.
    series: u32,
    first_second: u64,
    metrics: Vec<(&'static Kind, Arc<MetricKind>)>,
}

/// Ten minutes of points stay well inside every vendor's age limit.
const MOST_SECONDS: u32 = 600;

impl Layout {
    pub fn new(signal: Signal, count: u32, kinds: &[(usize, &str)], now_seconds: u64) -> Self {
        if signal != Signal::Metrics {
            return Self { series: 0, first_second: 0, metrics: Vec::new() };
        }
        let seconds = (count / 2000).clamp(4, MOST_SECONDS);
        let metrics = kinds.iter().map(|&(index, _)| {
            let kind = &KINDS[index];
            let metric = MetricKind {
                name: format!("inference.{}", kind.name.replace('-', "_")),
                description: format!("Generated points of the kind {}.", kind.name),
                unit: kind.unit.into(),
                temporality: kind.temporality,
                monotonic: kind.monotonic,
                metadata: Vec::new(),
            };
            (kind, Arc::new(metric))
        });
        Self {
            series: count.div_ceil(seconds).max(kinds.len() as u32),
            first_second: now_seconds.saturating_sub(seconds.into()),
            metrics: metrics.collect(),
        }
    }

    pub fn series_of(&self, id: u32) -> u32 {
        id % self.series
    }

    fn metric_of(&self, id: u32) -> &(&'static Kind, Arc<MetricKind>) {
        &self.metrics[self.series_of(id) as usize * self.metrics.len() / self.series as usize]
    }

    pub fn kind(&self, id: u32) -> Cow<'static, str> {
        let kind = self.metric_of(id).0;
        let accumulates = kind.name == "summary"
            || (kind.temporality == Cumulative && kind.name != "up-down-sum");
        point_kind(kind.name, accumulates && self.previous(id).is_none())
    }

    pub fn previous(&self, id: u32) -> Option<u32> {
        id.checked_sub(self.series).filter(|_| self.series > 0)
    }

    pub fn point_at(&self, series: u32, unix_seconds: u64) -> Option<u32> {
        let step = u32::try_from(unix_seconds.checked_sub(self.first_second)?).ok()?;
        step.checked_mul(self.series)?.checked_add(series).filter(|_| series < self.series)
    }

    /// Makes point `id`. `content` belongs to its series, so that labels stay the same over time.
    pub fn make(&self, id: u32, content: &mut Content) -> MetricPoint {
        let (kind, metric) = self.metric_of(id);
        let step = u64::from(id / self.series);
        let second = self.first_second + step;
        let interval_start = if kind.temporality == Delta { second } else { self.first_second };
        let sample = Sample {
            attributes: vec![
                attribute(SERIES_KEY, text(self.series_of(id).to_string())),
                content.model(),
                attribute("user", text(content.vocabulary.user(&mut content.rng))),
                attribute("gpu.index", text(content.rng.random_range(0..8_u8).to_string())),
            ],
            start_time_unix_nano: interval_start.saturating_sub(1) * NANOS_PER_SECOND,
            time_unix_nano: second * NANOS_PER_SECOND,
            amount: content.rng.random_range(1..200) * (step + 1) + step * (step + 1) / 2,
        };
        MetricPoint { metric: metric.clone(), point: (kind.make)(sample) }
    }
}
