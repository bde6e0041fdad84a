//! Metrics and their points, read in place.

use byoo_wire::otlp::proto::exponential_histogram_data_point::Buckets;
use byoo_wire::otlp::proto::summary_data_point::ValueAtQuantile;
use byoo_wire::otlp::proto::{AggregationTemporality, DataPointFlags};
use byoo_wire::protobuf::WireType::Fixed64;
use byoo_wire::protobuf::{children, fields};
use prost::Message;

use super::Attributes;
use super::batch::id;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Gauge,
    Sum,
    Histogram,
    Exponential,
    Summary,
}

#[derive(Default)]
pub struct Metric<'a> {
    pub name: &'a str,
    pub unit: &'a str,
    pub kind: Kind,
    /// Unspecified for gauges and summaries.
    pub temporality: AggregationTemporality,
    pub monotonic: bool,
    data: &'a [u8],
}

impl<'a> Metric<'a> {
    pub fn read(message: &'a [u8]) -> Self {
        let mut metric = Self::default();
        for field in fields(message) {
            match field.number {
                1 => metric.name = field.text(),
                3 => metric.unit = field.text(),
                5 => (metric.kind, metric.data) = (Kind::Gauge, field.bytes),
                7 => (metric.kind, metric.data) = (Kind::Sum, field.bytes),
                9 => (metric.kind, metric.data) = (Kind::Histogram, field.bytes),
                10 => (metric.kind, metric.data) = (Kind::Exponential, field.bytes),
                11 => (metric.kind, metric.data) = (Kind::Summary, field.bytes),
                _ => {}
            }
        }
        for field in fields(metric.data) {
            match field.number {
                2 => metric.temporality = (field.scalar as i32).try_into().unwrap_or_default(),
                3 => metric.monotonic = field.scalar != 0,
                _ => {}
            }
        }
        metric
    }

    pub fn points(&self) -> impl Iterator<Item = Point<'a>> {
        children(self.data, 1).map(|message| Point::read(self.kind, message))
    }
}

/// A point of any kind. What its kind lacks is left at the default.
#[derive(Default)]
pub struct Point<'a> {
    pub attributes: Attributes<'a>,
    pub start: u64,
    pub time: u64,
    /// The point has no value, and marks its series as ended.
    pub stale: bool,
    pub value: f64,
    pub count: u64,
    pub sum: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub bounds: Vec<f64>,
    pub counts: Vec<u64>,
    pub scale: i32,
    pub zero_count: u64,
    pub zero_threshold: f64,
    pub positive: Buckets,
    pub negative: Buckets,
    pub quantiles: Vec<ValueAtQuantile>,
    exemplars: Vec<&'a [u8]>,
}

impl<'a> Point<'a> {
    fn read(kind: Kind, message: &'a [u8]) -> Self {
        use Kind::{Exponential, Gauge, Histogram, Sum, Summary};
        let mut point = Self::default();
        for field in fields(message) {
            match (kind, field.number) {
                (Gauge | Sum | Summary, 7) | (Histogram, 9) | (Exponential, 1) => {
                    point.attributes.read(field.bytes);
                }
                (_, 2) => point.start = field.scalar,
                (_, 3) => point.time = field.scalar,
                (Gauge | Sum | Summary, 8) | (Histogram | Exponential, 10) => {
                    point.stale = field.scalar & DataPointFlags::NoRecordedValueMask as u64 != 0;
                }
                (Gauge | Sum, 5) | (Histogram, 8) | (Exponential, 11) => {
                    point.exemplars.push(field.bytes);
                }
                (Gauge | Sum, 4) => point.value = field.double(),
                (Gauge | Sum, 6) => point.value = field.scalar as i64 as f64,
                (_, 4) => point.count = field.scalar,
                (_, 5) => point.sum = Some(field.double()),
                (Histogram, 6) => point.counts.extend(field.numbers(Fixed64)),
                (Histogram, 7) => point.bounds.extend(field.numbers(Fixed64).map(f64::from_bits)),
                (Histogram, 11) | (Exponential, 12) => point.min = Some(field.double()),
                (Histogram, 12) | (Exponential, 13) => point.max = Some(field.double()),
                (Exponential, 6) => point.scale = field.signed() as i32,
                (Exponential, 7) => point.zero_count = field.scalar,
                (Exponential, 8) => drop(point.positive.merge(field.bytes)),
                (Exponential, 9) => drop(point.negative.merge(field.bytes)),
                (Exponential, 14) => point.zero_threshold = field.double(),
                (Summary, 6) => point.quantiles.extend(ValueAtQuantile::decode(field.bytes)),
                _ => {}
            }
        }
        point
    }

    pub fn exemplars(&self) -> impl Iterator<Item = Exemplar<'a>> {
        self.exemplars.iter().map(|message| Exemplar::read(message))
    }
}

#[derive(Default)]
pub struct Exemplar<'a> {
    pub attributes: Attributes<'a>,
    pub time: u64,
    pub value: f64,
    pub trace_id: &'a [u8],
    pub span_id: &'a [u8],
}

impl<'a> Exemplar<'a> {
    fn read(message: &'a [u8]) -> Self {
        let mut exemplar = Self::default();
        for field in fields(message) {
            match field.number {
                2 => exemplar.time = field.scalar,
                3 => exemplar.value = field.double(),
                4 => exemplar.span_id = id(field.bytes),
                5 => exemplar.trace_id = id(field.bytes),
                6 => exemplar.value = field.scalar as i64 as f64,
                7 => exemplar.attributes.read(field.bytes),
                _ => {}
            }
        }
        exemplar
    }
}
