//! Logs and points as Application Insights envelopes, and what all envelopes share.

mod spans;

use byoo_mocks::vendors::NativeKind;
use byoo_wire::otlp::proto::{KeyValue, LogRecord};
use byoo_wire::otlp::{Body, Item, MetricPoint, Origin, Point, value};

use super::Translation;
use super::limitations::azure::{BUCKETS, LONG_TEXT, NOT_FINITE, SHARED_KEY, STALE, WIDE_INTEGER};
use super::reading::{self, text};
use super::shape::{Shape, Want, Wants, wants};

const LONGEST_MESSAGE: usize = 32_768;
const LONGEST_PROPERTY: usize = 8192;
const LONGEST_NAME: usize = 1024;
const LONGEST_KEY: usize = 150;
const LONGEST_ROLE: usize = 256;

pub fn translate(item: &Item, out: &mut Translation) {
    match &item.body {
        Body::Log(log) => message(&item.origin, log, out),
        Body::Point(point) => metric(&item.origin, point, out),
        Body::Span(span) => spans::translate(&item.origin, span, out),
    }
}

/// An envelope that is being described.
struct Envelope<'a> {
    shape: Shape,
    tags: Wants,
    out: &'a mut Translation,
}

impl<'a> Envelope<'a> {
    fn new(kind: &str, unix_nanos: u64, origin: &Origin, out: &'a mut Translation) -> Self {
        let mut shape = Shape::new(NativeKind::AzureEnvelope, unix_nanos, 1);
        let envelope = wants([
            ("ver", Want::is(1).or_nothing()),
            ("name", Want::is(format!("Microsoft.ApplicationInsights.{kind}"))),
            ("time", Want::Anything),
            // Queries multiply counts by its inverse.
            ("sampleRate", Want::is(100).or_nothing()),
            ("seq", Want::Anything),
        ]);
        shape.fields = wants([
            ("envelope", Want::Object(envelope)),
            ("baseType", Want::is(format!("{kind}Data"))),
            ("ver", Want::is(2)),
        ]);
        Self { shape, tags: resource_tags(&origin.resource.attributes), out }
    }

    fn properties<'k>(&mut self, attributes: impl IntoIterator<Item = &'k KeyValue>) {
        for attribute in attributes {
            self.property(&attribute.key, Want::text(value::of(attribute.value.as_ref())));
        }
    }

    fn property(&mut self, key: &str, want: Want) {
        self.out.note_if(key.len() > LONGEST_KEY, LONG_TEXT);
        let key = key[..key.floor_char_boundary(LONGEST_KEY)].to_owned();
        self.out.note_if(self.shape.set(key, want.cut(LONGEST_PROPERTY)), SHARED_KEY);
    }

    fn origin(&mut self, origin: &Origin) {
        self.properties(&origin.resource.attributes);
        for (key, value) in [
            ("instrumentationlibrary.name", &origin.scope.name),
            ("instrumentationlibrary.version", &origin.scope.version),
        ] {
            if !value.is_empty() {
                self.property(key, Want::is(value.as_str()));
            }
        }
    }

    /// Places it in a trace, below a span.
    fn operation(&mut self, trace_id: &[u8], parent_id: &[u8]) {
        let id = |bytes| reading::id(bytes).map_or(blank(), Want::is);
        self.tags.extend(wants([
            ("ai.operation.id", id(trace_id)),
            ("ai.operation.parentId", id(parent_id)),
        ]));
    }

    fn finish(mut self) {
        self.shape.field("tags", Want::Object(self.tags));
        self.out.note_if(self.shape.is_cut(), LONG_TEXT);
        self.out.expect(self.shape);
    }
}

/// A string field with nothing to say.
fn blank() -> Want {
    Want::is("").or_nothing()
}

fn resource_tags(resource: &[KeyValue]) -> Wants {
    let joined = |keys: [&str; 2], needed, separator| {
        let parts: Vec<_> = keys.iter().filter_map(|key| text(resource, key)).collect();
        text(resource, needed).map(|_| parts.join(separator).into())
    };
    let tags = [
        ("ai.cloud.role", joined(["service.namespace", "service.name"], "service.name", ".")),
        ("ai.cloud.roleInstance", text(resource, "service.instance.id")),
        ("ai.application.ver", text(resource, "service.version")),
        ("ai.device.osVersion", joined(["os.name", "os.version"], "os.name", " ")),
        ("ai.device.model", text(resource, "device.manufacturer")),
        ("ai.device.type", text(resource, "device.model.identifier")),
    ];
    let mut tags =
        wants(tags.map(|(key, it)| (key, it.map_or(blank(), |it| Want::is(it).cut(LONGEST_ROLE)))));
    tags.insert("ai.internal.sdkVersion".into(), Want::Anything);
    tags
}

fn message(origin: &Origin, log: &LogRecord, out: &mut Translation) {
    let mut it = Envelope::new("Message", reading::log_time(log), origin, out);
    let level = match log.severity_number {
        1..=8 => 0,
        13..=16 => 2,
        17..=20 => 3,
        21..=24 => 4,
        _ => 1,
    };
    it.shape.field("severityLevel", Want::is(level));
    it.shape.field("message", Want::text(value::of(log.body.as_ref())).cut(LONGEST_MESSAGE));
    it.operation(&log.trace_id, &log.span_id);
    it.origin(origin);
    it.properties(&log.attributes);
    it.finish();
}

fn metric(origin: &Origin, MetricPoint { metric, point }: &MetricPoint, out: &mut Translation) {
    if point.is_stale() {
        return out.note(STALE);
    }
    let (value, aggregate) = match point {
        Point::Gauge(it) | Point::Sum(it) => {
            out.note_if(reading::is_rounded(it), WIDE_INTEGER);
            (reading::float(it), None)
        }
        Point::Histogram(it) => (it.sum(), Some((it.count, it.min, it.max))),
        Point::ExponentialHistogram(it) => (it.sum(), Some((it.count, it.min, it.max))),
        Point::Summary(it) => (it.sum, Some((it.count, None, None))),
    };
    let (count, min, max) = aggregate.unwrap_or((1, None, None));
    if ![Some(value), min, max].into_iter().flatten().all(f64::is_finite) {
        return out.note(NOT_FINITE);
    }
    out.note_if(aggregate.is_some(), BUCKETS);
    let mut it = Envelope::new("Metric", point.time_unix_nano(), origin, out);
    let optional = |number: Option<f64>| number.map_or(Want::is(0).or_nothing(), Want::number);
    it.shape.fields.extend(wants([
        ("name", Want::is(metric.name.as_str())),
        ("kind", Want::is(u8::from(aggregate.is_some()))),
        ("value", Want::number(value)),
        ("count", Want::is(count)),
        ("min", optional(min)),
        ("max", optional(max)),
        ("stdDev", optional(None)),
    ]));
    it.origin(origin);
    it.properties(point.attributes());
    it.finish();
}
