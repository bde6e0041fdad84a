//! Nests items into an export request.

use std::sync::Arc;

use byoo_contract::Signal;
use prost::Message;

use super::{Body, Item, MetricKind, MetricPoint, Origin, Point};
use crate::otlp::proto::metric::Data;
use crate::otlp::proto::{self};
use crate::protobuf::{WireType, Writer};

/// Encodes the items of `signal` as one export request. Neighbours share what they can.
pub fn encode_items(signal: Signal, items: impl IntoIterator<Item = Item>) -> Vec<u8> {
    const USUAL_ITEM: usize = 384;
    let items = items.into_iter();
    let guess = items.size_hint().0 * USUAL_ITEM;
    let mut items = items.filter(|item| item.signal() == signal).peekable();
    let mut out = Vec::with_capacity(guess);
    // The three request types have the same field numbers down to the items. Writing those
    // levels here lets each item be encoded and dropped as it is made.
    while let Some(first) = items.peek().map(|item| item.origin.clone()) {
        out.put_message_near(1, guess, |out| {
            put(out, 1, &first.resource);
            while let Some(origin) = items.peek().map(|item| item.origin.clone())
                && (Arc::ptr_eq(&origin, &first) || has_same_resource(&origin, &first))
            {
                let is_neighbour =
                    |item: &Item| Arc::ptr_eq(&item.origin, &origin) || item.origin == origin;
                let bodies = std::iter::from_fn(|| Some(items.next_if(is_neighbour)?.body));
                out.put_message_near(2, guess, |out| {
                    put(out, 1, &origin.scope);
                    put_bodies(out, bodies);
                    put_schema_url(out, &origin.scope_schema_url);
                });
            }
            put_schema_url(out, &first.resource_schema_url);
        });
    }
    out
}

fn has_same_resource(one: &Origin, other: &Origin) -> bool {
    one.resource == other.resource && one.resource_schema_url == other.resource_schema_url
}

fn put(out: &mut Vec<u8>, number: u32, message: &impl Message) {
    out.put_tag(number, WireType::Bytes);
    message.encode_length_delimited(out).expect("a vector grows to fit");
}

fn put_schema_url(out: &mut Vec<u8>, url: &str) {
    if !url.is_empty() {
        out.put_bytes(3, url);
    }
}

fn put_bodies(out: &mut Vec<u8>, bodies: impl Iterator<Item = Body>) {
    let mut points = Vec::new();
    for body in bodies {
        match body {
            Body::Log(log) => put(out, 2, &log),
            Body::Span(span) => put(out, 2, &span),
            Body::Point(point) => points.push(point),
        }
    }
    for metric in metrics(points) {
        put(out, 2, &metric);
    }
}

fn metrics(points: Vec<MetricPoint>) -> Vec<proto::Metric> {
    let mut metrics: Vec<proto::Metric> = Vec::new();
    let mut open: Option<Arc<MetricKind>> = None;
    for MetricPoint { metric, point } in points {
        let same = open
            .as_ref()
            .is_some_and(|current| Arc::ptr_eq(current, &metric) || *current == metric);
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
