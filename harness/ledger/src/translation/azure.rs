//! Items as Application Insights envelopes.

mod envelope;
mod spans;

use byoo_wire::otlp::proto::LogRecord;
use byoo_wire::otlp::{Body, Item, MetricPoint, Origin, Point, value};

use self::envelope::Envelope;
use super::expected::Translation;
use super::limitations::azure::{BUCKETS, NOT_FINITE, STALE, WIDE_INTEGER};
use super::pattern::{Want, wants};
use super::reading;

pub fn translate(item: &Item, out: &mut Translation) {
    match &item.body {
        Body::Log(log) => message(&item.origin, log, out),
        Body::Point(point) => metric(&item.origin, point, out),
        Body::Span(span) => spans::translate(&item.origin, span, out),
    }
}

fn message(origin: &Origin, log: &LogRecord, out: &mut Translation) {
    let mut envelope = Envelope::new("Message", reading::log_time(log), origin, out);
    let level = match log.severity_number {
        1..=8 => 0,
        13..=16 => 2,
        17..=20 => 3,
        21..=24 => 4,
        _ => 1,
    };
    envelope.pattern.field("severityLevel", Want::is(level));
    let message = envelope.message(Want::text(value::of(log.body.as_ref())));
    envelope.pattern.field("message", message);
    envelope.operation(&log.trace_id, &log.span_id);
    envelope.origin(origin);
    envelope.properties(&log.attributes);
    envelope.finish();
}

fn metric(origin: &Origin, MetricPoint { metric, point }: &MetricPoint, out: &mut Translation) {
    if point.is_stale() {
        return out.note(STALE);
    }
    let (value, aggregate) = match point {
        Point::Gauge(number) | Point::Sum(number) => {
            out.note_if(reading::is_rounded(number), WIDE_INTEGER);
            (reading::float(number), None)
        }
        Point::Histogram(data) => (data.sum(), Some((data.count, data.min, data.max))),
        Point::ExponentialHistogram(data) => (data.sum(), Some((data.count, data.min, data.max))),
        Point::Summary(data) => (data.sum, Some((data.count, None, None))),
    };
    let (count, min, max) = aggregate.unwrap_or((1, None, None));
    if ![Some(value), min, max].into_iter().flatten().all(f64::is_finite) {
        return out.note(NOT_FINITE);
    }
    out.note_if(aggregate.is_some(), BUCKETS);
    let mut envelope = Envelope::new("Metric", point.time_unix_nano(), origin, out);
    let optional = |number: Option<f64>| number.map_or(Want::is(0).or_nothing(), Want::number);
    envelope.pattern.fields.extend(wants([
        ("name", Want::is(metric.name.as_str())),
        ("kind", Want::is(u8::from(aggregate.is_some()))),
        ("value", Want::number(value)),
        ("count", Want::is(count)),
        ("min", optional(min)),
        ("max", optional(max)),
        ("stdDev", optional(None)),
    ]));
    envelope.origin(origin);
    envelope.properties(point.attributes());
    envelope.finish();
}
