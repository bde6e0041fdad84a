//! The kinds of metric point.

use byoo_wire::otlp::Point::{self, ExponentialHistogram, Gauge, Histogram, Sum, Summary};
use byoo_wire::otlp::proto::AggregationTemporality::{self, Cumulative, Delta, Unspecified};
use byoo_wire::otlp::proto::number_data_point::Value::{AsDouble, AsInt};
use byoo_wire::otlp::proto::{
    DataPointFlags, ExponentialHistogramDataPoint, HistogramDataPoint, NumberDataPoint,
    SummaryDataPoint,
};

use super::content::{Content, EXTREME_DOUBLES, EXTREME_INTEGERS, PADDED, UNICODE};
use super::origins::{NO_RESOURCE, OTHER_RESOURCE, OTHER_SCOPE};
use super::sample::Sample;

type Make = fn(Sample) -> Point;

/// One kind of point. Each has a metric of its own.
pub struct Kind {
    pub name: &'static str,
    pub unit: &'static str,
    pub temporality: AggregationTemporality,
    pub monotonic: bool,
    /// Whether a point's value includes those before it.
    pub accumulates: bool,
    pub make: Make,
}

const fn gauge(name: &'static str, unit: &'static str, make: Make) -> Kind {
    Kind { name, unit, temporality: Unspecified, monotonic: false, accumulates: false, make }
}

const fn up_down(name: &'static str, make: Make) -> Kind {
    Kind { temporality: Cumulative, ..gauge(name, "{request}", make) }
}

const fn counter(name: &'static str, temporality: AggregationTemporality, make: Make) -> Kind {
    Kind { unit: "{token}", monotonic: true, ..timing(name, temporality, make) }
}

const fn timing(name: &'static str, temporality: AggregationTemporality, make: Make) -> Kind {
    Kind { temporality, accumulates: !matches!(temporality, Delta), ..gauge(name, "s", make) }
}

/// A kind whose points only say that their series has ended.
const fn stale(mut kind: Kind) -> Kind {
    kind.accumulates = false;
    kind
}

/// How many of the first [`KINDS`] are everyday ones.
pub const TYPICAL: usize = 3;
/// How many of the first [`KINDS`] are basic ones.
pub const BASIC: usize = 15;
/// The kind whose metric has metadata.
pub const ALL_FIELDS: &str = "all-fields-gauge";

const STALE: u32 = DataPointFlags::NoRecordedValueMask as u32;

pub const KINDS: &[Kind] = &[
    gauge("gauge", "1", |sample| Gauge(sample.double())),
    gauge("integer-gauge", "By", |sample| Gauge(sample.integer())),
    up_down("up-down-sum", |sample| Sum(sample.integer())),
    counter("cumulative-sum", Cumulative, |sample| Sum(sample.integer())),
    counter("delta-sum", Delta, |sample| Sum(sample.integer())),
    timing("histogram", Cumulative, |sample| Histogram(sample.histogram())),
    timing("delta-histogram", Delta, |sample| Histogram(sample.histogram())),
    timing("exponential-histogram", Cumulative, exponential),
    timing("delta-exponential-histogram", Delta, exponential),
    timing("summary", Unspecified, |sample| Summary(sample.summary())),
    gauge("nan-gauge", "", |sample| Gauge(sample.number(Some(AsDouble(f64::NAN))))),
    gauge("stale-marker", "", |sample| Gauge(stale_number(sample))),
    gauge("unicode-label", "", |sample| Gauge(sample.with("note", UNICODE).double())),
    gauge("empty-label", "", |sample| Gauge(sample.with("note", "").double())),
    gauge("colliding-labels", "", |sample| {
        Gauge(sample.with("session.app", "viewer").with("session_app", "editor").double())
    }),
    gauge(ALL_FIELDS, "W", |sample| Gauge(sample.detailed().double_with_exemplars())),
    counter("all-fields-sum", Cumulative, |sample| Sum(sample.detailed().double_with_exemplars())),
    timing("all-fields-histogram", Cumulative, |sample| {
        Histogram(sample.detailed().signed_histogram())
    }),
    timing("all-fields-exponential", Cumulative, detailed_exponential),
    timing("all-fields-delta-exponential", Delta, detailed_exponential),
    timing("all-fields-summary", Unspecified, |sample| Summary(sample.detailed().summary())),
    stale(counter("stale-sum", Cumulative, |sample| Sum(stale_number(sample)))),
    stale(timing("stale-histogram", Cumulative, |sample| {
        Histogram(HistogramDataPoint { flags: STALE, ..sample.histogram() })
    })),
    stale(timing("stale-exponential", Cumulative, stale_exponential)),
    stale(timing("stale-delta-exponential", Delta, stale_exponential)),
    stale(timing("stale-summary", Unspecified, |sample| {
        Summary(SummaryDataPoint { flags: STALE, ..sample.summary() })
    })),
    gauge("negative-gauge", "Cel", |sample| {
        let value = AsDouble(-0.5 - sample.amount as f64);
        Gauge(sample.number(Some(value)))
    }),
    up_down("negative-sum", |sample| {
        let value = AsInt(-(sample.amount as i64));
        Sum(sample.number(Some(value)))
    }),
    gauge("zero-gauge", "", |sample| Gauge(sample.in_turn([AsDouble(0.0), AsInt(0)]))),
    gauge("extreme-integers", "", |sample| Gauge(sample.in_turn(EXTREME_INTEGERS.map(AsInt)))),
    gauge("extreme-doubles", "", |sample| Gauge(sample.in_turn(EXTREME_DOUBLES.map(AsDouble)))),
    gauge("infinite-gauge", "", |sample| {
        Gauge(sample.in_turn([f64::INFINITY, f64::NEG_INFINITY].map(AsDouble)))
    }),
    timing("many-buckets", Cumulative, |sample| Histogram(sample.wide_histogram())),
    gauge("padded-label", "", |sample| Gauge(sample.with("note", PADDED).double())),
    gauge("long-label", "", |sample| {
        Gauge(sample.with_all(|content| vec![content.long_attribute()]).double())
    }),
    gauge("many-labels", "", |sample| Gauge(sample.with_all(Content::many_attributes).double())),
    gauge(OTHER_SCOPE, "", |sample| Gauge(sample.double())),
    gauge(OTHER_RESOURCE, "", |sample| Gauge(sample.double())),
    gauge(NO_RESOURCE, "", |sample| Gauge(sample.double())),
];

fn stale_number(sample: Sample) -> NumberDataPoint {
    NumberDataPoint { flags: STALE, ..sample.number(None) }
}

fn exponential(sample: Sample) -> Point {
    ExponentialHistogram(sample.exponential_histogram())
}

fn detailed_exponential(sample: Sample) -> Point {
    ExponentialHistogram(sample.detailed().signed_exponential_histogram())
}

fn stale_exponential(sample: Sample) -> Point {
    let point = sample.exponential_histogram();
    ExponentialHistogram(ExponentialHistogramDataPoint { flags: STALE, ..point })
}
