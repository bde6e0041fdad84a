//! An export request seen as a flat list of log records, spans and metric points.

mod decode;
mod encode;

use std::sync::Arc;

use byoo_contract::Signal;

pub use self::decode::decode_items;
pub use self::encode::encode_items;
use super::proto::{self, KeyValue};

/// One log record, span or metric point, with all that its request said about it.
#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    /// What produced it. Neighbours in a request share one.
    pub origin: Arc<Origin>,
    /// The item itself.
    pub body: Body,
}

/// The resource and instrumentation scope that items come from.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origin {
    /// The resource, empty if the request had none.
    pub resource: proto::Resource,
    /// The resource's schema URL.
    pub resource_schema_url: String,
    /// The scope, empty if the request had none.
    pub scope: proto::InstrumentationScope,
    /// The scope's schema URL.
    pub scope_schema_url: String,
}

/// An item without its origin.
#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    /// A log record.
    Log(proto::LogRecord),
    /// A span.
    Span(proto::Span),
    /// A metric point.
    Point(MetricPoint),
}

/// A data point and the metric that it belongs to.
#[derive(Debug, Clone, PartialEq)]
pub struct MetricPoint {
    /// The metric's name, type and unit.
    pub metric: Arc<MetricKind>,
    /// The point.
    pub point: Point,
}

/// What the points of one metric share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MetricKind {
    /// The metric's name.
    pub name: String,
    /// Its description.
    pub description: String,
    /// Its unit.
    pub unit: String,
    /// Its metadata.
    pub metadata: Vec<KeyValue>,
    /// Unspecified for gauges and summaries.
    pub temporality: proto::AggregationTemporality,
    /// True only for sums that never decrease.
    pub monotonic: bool,
}

/// A data point, by its metric's type.
#[derive(Debug, Clone, PartialEq)]
pub enum Point {
    /// A gauge's point.
    Gauge(proto::NumberDataPoint),
    /// A sum's point.
    Sum(proto::NumberDataPoint),
    /// A point with explicit buckets.
    Histogram(proto::HistogramDataPoint),
    /// A point with exponential buckets.
    ExponentialHistogram(proto::ExponentialHistogramDataPoint),
    /// A point with quantiles.
    Summary(proto::SummaryDataPoint),
}

/// Evaluates `$then` on whichever message a [`Point`] holds.
macro_rules! on_point {
    ($point:expr, $it:ident => $then:expr) => {
        match $point {
            Point::Gauge($it) | Point::Sum($it) => $then,
            Point::Histogram($it) => $then,
            Point::ExponentialHistogram($it) => $then,
            Point::Summary($it) => $then,
        }
    };
}

impl Point {
    /// The point's attributes.
    pub fn attributes(&self) -> &[KeyValue] {
        on_point!(self, it => &it.attributes)
    }

    /// When the point was taken.
    pub fn time_unix_nano(&self) -> u64 {
        on_point!(self, it => it.time_unix_nano)
    }

    /// When the point's interval began.
    pub fn start_time_unix_nano(&self) -> u64 {
        on_point!(self, it => it.start_time_unix_nano)
    }

    /// Whether the point only marks its series as ended.
    pub fn is_stale(&self) -> bool {
        on_point!(self, it => it.flags) & proto::DataPointFlags::NoRecordedValueMask as u32 != 0
    }
}

impl Item {
    /// The item's signal.
    pub fn signal(&self) -> Signal {
        match self.body {
            Body::Log(_) => Signal::Logs,
            Body::Span(_) => Signal::Traces,
            Body::Point(_) => Signal::Metrics,
        }
    }

    /// The item's own attributes, without its origin's.
    pub fn attributes(&self) -> &[KeyValue] {
        match &self.body {
            Body::Log(log) => &log.attributes,
            Body::Span(span) => &span.attributes,
            Body::Point(it) => it.point.attributes(),
        }
    }

    /// The item's own attributes, to change.
    pub fn attributes_mut(&mut self) -> &mut Vec<KeyValue> {
        match &mut self.body {
            Body::Log(log) => &mut log.attributes,
            Body::Span(span) => &mut span.attributes,
            Body::Point(it) => on_point!(&mut it.point, point => &mut point.attributes),
        }
    }

    /// A log's or point's time, or a span's start.
    pub fn time_unix_nano(&self) -> u64 {
        match &self.body {
            Body::Log(log) => log.time_unix_nano,
            Body::Span(span) => span.start_time_unix_nano,
            Body::Point(it) => it.point.time_unix_nano(),
        }
    }
}
