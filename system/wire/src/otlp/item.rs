//! An export request seen as a flat list of log records, spans and metric points.

use std::sync::Arc;

use byoo_contract::Signal;
use prost::Message;

use super::proto::{self, KeyValue, metric::Data};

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

/// Decodes an export request into its items, in order.
pub fn decode_items(signal: Signal, request: &[u8]) -> Result<Vec<Item>, prost::DecodeError> {
    let mut items = Vec::new();
    // The three request types have one shape but no common trait.
    macro_rules! flatten {
        ($request:ident . $resources:ident . $scopes:ident, |$scope:ident| $bodies:expr) => {
            for resource in proto::$request::decode(request)?.$resources {
                for $scope in resource.$scopes {
                    let origin = Arc::new(Origin {
                        resource: resource.resource.clone().unwrap_or_default(),
                        resource_schema_url: resource.schema_url.clone(),
                        scope: $scope.scope.unwrap_or_default(),
                        scope_schema_url: $scope.schema_url,
                    });
                    items.extend($bodies.map(|body| Item { origin: origin.clone(), body }));
                }
            }
        };
    }
    match signal {
        Signal::Logs => flatten!(LogsData.resource_logs.scope_logs, |scope| {
            scope.log_records.into_iter().map(Body::Log)
        }),
        Signal::Traces => flatten!(TracesData.resource_spans.scope_spans, |scope| {
            scope.spans.into_iter().map(Body::Span)
        }),
        Signal::Metrics => flatten!(MetricsData.resource_metrics.scope_metrics, |scope| {
            scope.metrics.into_iter().flat_map(points_of)
        }),
    }
    Ok(items)
}

fn points_of(metric: proto::Metric) -> impl Iterator<Item = Body> {
    fn all<T>(points: Vec<T>, wrap: fn(T) -> Point) -> Vec<Point> {
        points.into_iter().map(wrap).collect()
    }
    let proto::Metric { name, description, unit, metadata, data } = metric;
    let mut kind = MetricKind { name, description, unit, metadata, ..MetricKind::default() };
    let points = match data {
        None => Vec::new(),
        Some(Data::Gauge(it)) => all(it.data_points, Point::Gauge),
        Some(Data::Summary(it)) => all(it.data_points, Point::Summary),
        Some(Data::Sum(it)) => {
            (kind.temporality, kind.monotonic) = (it.aggregation_temporality(), it.is_monotonic);
            all(it.data_points, Point::Sum)
        }
        Some(Data::Histogram(it)) => {
            kind.temporality = it.aggregation_temporality();
            all(it.data_points, Point::Histogram)
        }
        Some(Data::ExponentialHistogram(it)) => {
            kind.temporality = it.aggregation_temporality();
            all(it.data_points, Point::ExponentialHistogram)
        }
    };
    let metric = Arc::new(kind);
    points.into_iter().map(move |point| Body::Point(MetricPoint { metric: metric.clone(), point }))
}

/// Encodes the items of `signal` as one export request. Neighbours share what they can.
pub fn encode_items(signal: Signal, items: impl IntoIterator<Item = Item>) -> Vec<u8> {
    let mut groups: Vec<(Arc<Origin>, Vec<Body>)> = Vec::new();
    for Item { origin, body } in items.into_iter().filter(|item| item.signal() == signal) {
        match groups.last_mut() {
            Some((last, bodies)) if Arc::ptr_eq(last, &origin) || *last == origin => {
                bodies.push(body);
            }
            _ => groups.push((origin, vec![body])),
        }
    }
    macro_rules! nest {
        ($request:ident . $resources:ident: $resource:ident . $scopes:ident:
         $scope:ident . $leaves:ident = $collect:expr) => {{
            let resources = groups.into_iter().map(|(origin, bodies)| proto::$resource {
                resource: Some(origin.resource.clone()),
                schema_url: origin.resource_schema_url.clone(),
                $scopes: vec![proto::$scope {
                    scope: Some(origin.scope.clone()),
                    schema_url: origin.scope_schema_url.clone(),
                    $leaves: $collect(bodies),
                }],
            });
            proto::$request { $resources: resources.collect() }.encode_to_vec()
        }};
    }
    match signal {
        Signal::Logs => {
            nest!(LogsData.resource_logs: ResourceLogs.scope_logs: ScopeLogs.log_records = logs)
        }
        Signal::Traces => {
            nest!(TracesData.resource_spans: ResourceSpans.scope_spans: ScopeSpans.spans = spans)
        }
        Signal::Metrics => nest!(MetricsData.resource_metrics: ResourceMetrics.scope_metrics:
            ScopeMetrics.metrics = metrics),
    }
}

fn logs(bodies: Vec<Body>) -> Vec<proto::LogRecord> {
    let log = |body| if let Body::Log(log) = body { Some(log) } else { None };
    bodies.into_iter().filter_map(log).collect()
}

fn spans(bodies: Vec<Body>) -> Vec<proto::Span> {
    let span = |body| if let Body::Span(span) = body { Some(span) } else { None };
    bodies.into_iter().filter_map(span).collect()
}

fn metrics(bodies: Vec<Body>) -> Vec<proto::Metric> {
    let mut metrics: Vec<proto::Metric> = Vec::new();
    let mut open: Option<Arc<MetricKind>> = None;
    for body in bodies {
        let Body::Point(MetricPoint { metric, point }) = body else { continue };
        let same = open.as_ref().is_some_and(|it| Arc::ptr_eq(it, &metric) || *it == metric);
        let data = metrics.last_mut().filter(|_| same).and_then(|last| last.data.as_mut());
        match (data, point) {
            (Some(Data::Gauge(it)), Point::Gauge(point)) => it.data_points.push(point),
            (Some(Data::Sum(it)), Point::Sum(point)) => it.data_points.push(point),
            (Some(Data::Histogram(it)), Point::Histogram(point)) => it.data_points.push(point),
            (Some(Data::Summary(it)), Point::Summary(point)) => it.data_points.push(point),
            (Some(Data::ExponentialHistogram(it)), Point::ExponentialHistogram(point)) => {
                it.data_points.push(point);
            }
            (_, point) => metrics.push(metric_with(&metric, point)),
        }
        open = Some(metric);
    }
    metrics
}

fn metric_with(kind: &MetricKind, point: Point) -> proto::Metric {
    let aggregation_temporality = kind.temporality.into();
    let data = match point {
        Point::Gauge(point) => Data::Gauge(proto::Gauge { data_points: vec![point] }),
        Point::Summary(point) => Data::Summary(proto::Summary { data_points: vec![point] }),
        Point::Sum(point) => Data::Sum(proto::Sum {
            data_points: vec![point],
            aggregation_temporality,
            is_monotonic: kind.monotonic,
        }),
        Point::Histogram(point) => {
            Data::Histogram(proto::Histogram { data_points: vec![point], aggregation_temporality })
        }
        Point::ExponentialHistogram(point) => {
            let data_points = vec![point];
            Data::ExponentialHistogram(proto::ExponentialHistogram {
                data_points,
                aggregation_temporality,
            })
        }
    };
    proto::Metric {
        name: kind.name.clone(),
        description: kind.description.clone(),
        unit: kind.unit.clone(),
        metadata: kind.metadata.clone(),
        data: Some(data),
    }
}
