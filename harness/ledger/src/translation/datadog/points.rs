//! A point as Datadog's gauges, counts and sketches. Whatever accumulates becomes the change since
//! the point before, and a series' first point counts in full, as BYOO configures it to.

use byoo_mocks::vendors::NativeKind;
use byoo_wire::otlp::proto::{AggregationTemporality, KeyValue, SummaryDataPoint};
use byoo_wire::otlp::{MetricPoint, Origin, Point};

use super::{HOST_KEYS, ResourceTags, host, sketch};
use crate::translation::Translation;
use crate::translation::limitations::datadog::{
    CUMULATIVE_EXPONENTIAL, EMPTY_TAG, NOT_FINITE, RESOURCE, STALE, WIDE_INTEGER,
};
use crate::translation::reading::{self, SECOND, pairs};
use crate::translation::shape::{Shape, Want, wants};

/// Stands for an empty tag value.
const NO_VALUE: &str = "n/a";

pub fn translate(
    origin: &Origin,
    whole: &MetricPoint,
    previous: Option<&Point>,
    out: &mut Translation,
) {
    let MetricPoint { metric, point } = whole;
    let is_delta = metric.temporality == AggregationTemporality::Delta;
    if point.is_stale() {
        return out.note(STALE);
    }
    let start = point.start_time_unix_nano();
    let previous = previous.filter(|previous| {
        let restarted = start == point.time_unix_nano() || start != previous.start_time_unix_nano();
        !is_delta && !previous.is_stale() && (start == 0 || !restarted)
    });
    let series = Series { origin, whole };
    match (point, previous) {
        (Point::Gauge(it) | Point::Sum(it), _) => {
            out.note_if(reading::is_rounded(it), WIDE_INTEGER);
            let value = reading::float(it);
            match previous {
                _ if !is_delta && !metric.monotonic => series.point("", "gauge", value, None, out),
                Some(Point::Sum(last)) if reading::float(last) <= value => {
                    series.point("", "count", value - reading::float(last), None, out);
                }
                _ => series.point("", "count", value, None, out),
            }
        }
        (Point::Summary(it), Some(Point::Summary(last))) if last.count <= it.count => {
            series.summary(it, last, out);
        }
        (Point::Summary(it), _) => series.summary(it, &SummaryDataPoint::default(), out),
        (Point::Histogram(it), previous) => {
            let last = if let Some(Point::Histogram(last)) = previous { Some(last) } else { None };
            series.sketch(&sketch::Interval::explicit(it, last, is_delta), out);
        }
        (Point::ExponentialHistogram(it), _) if is_delta => {
            series.sketch(&sketch::Interval::exponential(it), out);
        }
        (Point::ExponentialHistogram(_), _) => out.note(CUMULATIVE_EXPONENTIAL),
    }
}

struct Series<'a> {
    origin: &'a Origin,
    whole: &'a MetricPoint,
}

impl Series<'_> {
    fn summary(&self, it: &SummaryDataPoint, last: &SummaryDataPoint, out: &mut Translation) {
        self.point(".count", "count", (it.count - last.count) as f64, None, out);
        self.point(".sum", "count", it.sum - last.sum, None, out);
        for it in &it.quantile_values {
            self.point(".quantile", "gauge", it.value, Some(it.quantile), out);
        }
    }

    fn point(
        &self,
        suffix: &str,
        kind: &str,
        value: f64,
        quantile: Option<f64>,
        out: &mut Translation,
    ) {
        if !value.is_finite() {
            return out.note(NOT_FINITE);
        }
        let mut it = self.shape(NativeKind::DatadogPoint, suffix, out);
        it.fields.extend(wants([
            ("type", Want::is(kind)),
            ("value", Want::number(value)),
            ("resources", Want::Object(wants([("host", host(&self.origin.resource.attributes))]))),
            ("unit", self.unit()),
            ("interval", Want::Anything),
            ("source_type_name", Want::Anything),
        ]));
        if let Some(quantile) = quantile {
            it.set("quantile", Want::Json(quantile.into()));
        }
        out.expect(it);
    }

    fn sketch(&self, interval: &sketch::Interval, out: &mut Translation) {
        let Some(fields) = interval.fields(out) else { return };
        let mut it = self.shape(NativeKind::DatadogSketch, "", out);
        it.field("host", host(&self.origin.resource.attributes));
        it.fields.extend(fields);
        out.expect(it);
    }

    /// A unit is a hint for graphs that a sender may leave out, but not get wrong.
    fn unit(&self) -> Want {
        let name = match self.whole.metric.unit.as_str() {
            "" => "",
            "By" => "byte",
            "s" => "second",
            "ms" => "millisecond",
            "us" => "microsecond",
            "ns" => "nanosecond",
            _ => return Want::Anything,
        };
        Want::Either(vec![Want::is(name), Want::is("")])
    }

    fn shape(&self, kind: NativeKind, suffix: &str, out: &mut Translation) -> Shape {
        let MetricPoint { metric, point } = self.whole;
        let mut it = Shape::new(kind, point.time_unix_nano(), SECOND);
        it.fields = wants([
            ("name", Want::is(format!("{}{suffix}", metric.name))),
            ("origin", Want::Anything),
        ]);
        add_attributes(&mut it, point.attributes(), out);

        let ResourceTags { standard, other } = ResourceTags::of(&self.origin.resource.attributes);
        for (key, value) in standard {
            add_tag(&mut it, key, Want::is(value));
        }
        let scope = &self.origin.scope;
        add_attributes(&mut it, &scope.attributes, out);
        for (key, value) in [
            ("instrumentation_scope", &scope.name),
            ("instrumentation_scope_version", &scope.version),
        ] {
            let want =
                if value.is_empty() { Want::is(NO_VALUE).or_nothing() } else { Want::is(&**value) };
            it.offer(key, want);
        }
        for (key, value) in other {
            out.note_if(!HOST_KEYS.contains(&key), RESOURCE);
            it.offer(key.to_owned(), Want::is(value).or_nothing());
        }
        it
    }
}

fn add_attributes(shape: &mut Shape, attributes: &[KeyValue], out: &mut Translation) {
    for (key, attribute) in pairs(attributes) {
        let mut want = Want::text(attribute);
        if want == Want::is("") {
            out.note(EMPTY_TAG);
            want = Want::is(NO_VALUE);
        }
        add_tag(shape, key, want);
    }
}

/// One key can have two values, which the vendor holds as a list.
fn add_tag(shape: &mut Shape, key: &str, want: Want) {
    let both = shape.attributes.get(key).filter(|&other| *other != want).map(|other| {
        let (one, other) = (want.clone(), other.clone());
        Want::Either(vec![
            Want::List(vec![one.clone(), other.clone()]),
            Want::List(vec![other, one]),
        ])
    });
    shape.set(key.to_owned(), both.unwrap_or(want));
}
