//! Flattens an export request into items.

use std::sync::Arc;

use byoo_contract::Signal;
use prost::Message;

use super::{Body, Item, MetricKind, MetricPoint, Origin, Point};
use crate::otlp::proto::metric::Data;
use crate::otlp::proto::{self};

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
