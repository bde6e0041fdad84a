//! Datadog's series and distributions.

use std::sync::Arc;
use std::time::Duration;

use byoo_contract::Signal;
use byoo_wire::datadog::{
    Metadata, MetricPayload, MetricPoint, MetricSeries, MetricType, Resource, SketchPayload,
};
use prost::Message;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::vendors::intake::{Batch, Rejection, Request};
use crate::vendors::providers::object;
use crate::vendors::{Native, NativeKind, Record};

/// Limit: DATADOG, a point's age. Past it: it is dropped under 202.
const OLDEST: Duration = Duration::from_hours(1);
/// Limit: DATADOG, a point's time ahead. Past it: it is dropped under 202.
const FURTHEST_AHEAD: Duration = Duration::from_mins(10);

pub(super) fn decode_series(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    let payload = MetricPayload::decode(body).map_err(Rejection::malformed)?;
    Ok(validate(request, payload.series.into_iter().flat_map(points).collect()))
}

pub(super) fn decode_json_series(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    #[derive(Deserialize)]
    struct Payload {
        series: Vec<Series>,
    }
    #[derive(Deserialize)]
    struct Series {
        metric: String,
        points: Vec<Point>,
        #[serde(flatten)]
        rest: Rest,
    }
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Rest {
        resources: Vec<Named>,
        tags: Vec<String>,
        r#type: i32,
        unit: String,
        interval: i64,
    }
    #[derive(Deserialize)]
    struct Point {
        timestamp: i64,
        value: f64,
    }
    #[derive(Deserialize)]
    struct Named {
        r#type: String,
        name: String,
    }

    let payload: Payload = serde_json::from_slice(body).map_err(Rejection::malformed)?;
    let series = payload.series.into_iter().map(|Series { metric, points, rest }| {
        let point = |Point { timestamp, value }| MetricPoint { value, timestamp };
        let resource = |Named { r#type, name }| Resource { r#type, name };
        MetricSeries {
            metric,
            points: points.into_iter().map(point).collect(),
            resources: rest.resources.into_iter().map(resource).collect(),
            tags: rest.tags,
            r#type: rest.r#type,
            unit: rest.unit,
            interval: rest.interval,
            ..MetricSeries::default()
        }
    });
    Ok(validate(request, series.flat_map(points).collect()))
}

fn points(mut series: MetricSeries) -> impl Iterator<Item = Record> {
    let kind = match series.r#type() {
        MetricType::Unspecified => "unspecified",
        MetricType::Count => "count",
        MetricType::Rate => "rate",
        MetricType::Gauge => "gauge",
    };
    // Datadog's own clients move this one tag among the resources, and queries see it as a tag.
    let devices = series.resources.extract_if(.., |resource| resource.r#type == "device");
    series.tags.extend(devices.map(|device| format!("device:{}", device.name)));
    let resources =
        series.resources.into_iter().map(|resource| (resource.r#type, resource.name.into()));
    let shared = object([
        ("name", series.metric.into()),
        ("type", kind.into()),
        ("resources", resources.collect::<Map<_, _>>().into()),
        ("unit", series.unit.into()),
        ("interval", series.interval.into()),
        ("source_type_name", series.source_type_name.into()),
        ("origin", origin(series.metadata)),
    ]);
    let tags = tag_map(&series.tags);
    series.points.into_iter().map(move |point| {
        let mut fields = shared.clone();
        fields.insert("value".into(), Native::number(point.value));
        record(NativeKind::DatadogPoint, point.timestamp, &tags, fields)
    })
}

pub(super) fn decode_sketches(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    let mut records = Vec::new();
    for sketch in SketchPayload::decode(body).map_err(Rejection::malformed)?.sketches {
        let tags = tag_map(&sketch.tags);
        for point in sketch.dogsketches {
            if point.k.len() != point.n.len() {
                return Err(Rejection::new(400, "a sketch needs one count for each key"));
            }
            let fields = object([
                ("name", sketch.metric.as_str().into()),
                ("host", sketch.host.as_str().into()),
                ("origin", origin(sketch.metadata)),
                ("count", point.cnt.into()),
                ("sum", Native::number(point.sum)),
                ("avg", Native::number(point.avg)),
                ("min", Native::number(point.min)),
                ("max", Native::number(point.max)),
                ("bins", point.k.iter().zip(&point.n).map(|bin| json!(bin)).collect()),
            ]);
            records.push(record(NativeKind::DatadogSketch, point.ts, &tags, fields));
        }
    }
    Ok(validate(request, records))
}

fn origin(metadata: Option<Metadata>) -> Value {
    let origin = metadata.and_then(|metadata| metadata.origin);
    origin
        .map(|origin| json!({"product": origin.product, "category": origin.category, "service": origin.service}))
        .into()
}

/// Tags by key. A key that has several values holds them as a sorted array.
fn tag_map(tags: &[String]) -> Arc<Map<String, Value>> {
    let mut pairs: Vec<_> =
        tags.iter().map(|tag| tag.split_once(':').unwrap_or((tag, ""))).collect();
    pairs.sort_unstable();
    pairs.dedup();
    let entries = pairs.chunk_by(|a, b| a.0 == b.0).map(|same| match same {
        [(key, value)] => ((*key).to_owned(), Value::from(*value)),
        _ => (same[0].0.to_owned(), same.iter().map(|(_, value)| *value).collect()),
    });
    Arc::new(entries.collect())
}

fn record(
    kind: NativeKind,
    seconds: i64,
    tags: &Arc<Map<String, Value>>,
    fields: Map<String, Value>,
) -> Record {
    let unix_nanos = (seconds.max(0) as u64).saturating_mul(1_000_000_000);
    let attributes = tags.clone();
    Record::Native(Native { kind, signal: Signal::Metrics, unix_nanos, attributes, fields })
}

fn validate(request: &Request, records: Vec<Record>) -> Batch {
    let window = request.window(OLDEST, FURTHEST_AHEAD);
    Batch::validated(records, 202, |record| {
        if !window.contains(&record.unix_nanos()) {
            Some("Payload validation failed: points are too old or too far in the future")
        } else if record.metric_name().is_none_or(str::is_empty) {
            Some("Payload validation failed: a metric has no name")
        } else if record.value().is_some_and(|value| !value.is_finite()) {
            Some("Payload validation failed: a value is not a finite number")
        } else {
            None
        }
    })
}
