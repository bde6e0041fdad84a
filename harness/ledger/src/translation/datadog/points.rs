//! A point as Datadog's gauges, counts and sketches. Whatever accumulates becomes the change since
//! the point before, and a series' first point counts in full, as BYOO configures it to.

use byoo_mocks::vendors::NativeKind;
use byoo_wire::otlp::proto::{AggregationTemporality, KeyValue, SummaryDataPoint};
use byoo_wire::otlp::{MetricPoint, Origin, Point};

use super::common::{HOST_KEYS, ResourceTags, host};
use super::sketch;
use crate::translation::expected::Translation;
use crate::translation::limitations::datadog::{
    CUMULATIVE_EXPONENTIAL, EMPTY_TAG, NOT_FINITE, RESOURCE, STALE, WIDE_INTEGER,
};
use crate::translation::pattern::{Pattern, Want, wants};
use crate::translation::reading::{self, SECOND, pairs};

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
        (Point::Gauge(number) | Point::Sum(number), _) => {
            out.note_if(reading::is_rounded(number), WIDE_INTEGER);
            let value = reading::float(number);
            match previous {
                _ if !is_delta && !metric.monotonic => series.point("", "gauge", value, None, out),
                Some(Point::Sum(last)) if reading::float(last) <= value => {
                    series.point("", "count", value - reading::float(last), None, out);
                }
                _ => series.point("", "count", value, None, out),
            }
        }
        (Point::Summary(data), Some(Point::Summary(last))) if last.count <= data.count => {
            series.summary(data, last, out);
        }
        (Point::Summary(data), _) => series.summary(data, &SummaryDataPoint::default(), out),
        (Point::Histogram(data), previous) => {
            let last = if let Some(Point::Histogram(last)) = previous { Some(last) } else { None };
            series.sketch(&sketch::Interval::explicit(data, last, is_delta), out);
        }
        (Point::ExponentialHistogram(data), _) if is_delta => {
            series.sketch(&sketch::Interval::exponential(data), out);
        }
        (Point::ExponentialHistogram(_), _) => out.note(CUMULATIVE_EXPONENTIAL),
    }
}

struct Series<'a> {
    origin: &'a Origin,
    whole: &'a MetricPoint,
}

impl Series<'_> {
    fn summary(&self, data: &SummaryDataPoint, last: &SummaryDataPoint, out: &mut Translation) {
        self.point(".count", "count", (data.count - last.count) as f64, None, out);
        self.point(".sum", "count", data.sum - last.sum, None, out);
        for quantile in &data.quantile_values {
            self.point(".quantile", "gauge", quantile.value, Some(quantile.quantile), out);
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
        let mut record = self.pattern(NativeKind::DatadogPoint, suffix, out);
        record.fields.extend(wants([
            ("type", Want::is(kind)),
            ("value", Want::number(value)),
            ("resources", Want::Object(wants([("host", host(&self.origin.resource.attributes))]))),
            ("unit", if suffix == ".count" { Want::is("") } else { self.unit() }),
            ("interval", Want::Anything),
            ("source_type_name", Want::Anything),
        ]));
        if let Some(quantile) = quantile {
            record.set("quantile", Want::Json(quantile.into()));
        }
        out.expect(record);
    }

    fn sketch(&self, interval: &sketch::Interval, out: &mut Translation) {
        let Some(fields) = interval.fields(out) else { return };
        let mut record = self.pattern(NativeKind::DatadogSketch, "", out);
        record.field("host", host(&self.origin.resource.attributes));
        record.fields.extend(fields);
        out.expect(record);
    }

    /// Datadog has names of its own for units. Only those of bytes and time are compared.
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
        Want::is(name)
    }

    fn pattern(&self, kind: NativeKind, suffix: &str, out: &mut Translation) -> Pattern {
        let MetricPoint { metric, point } = self.whole;
        let mut record = Pattern::new(kind, point.time_unix_nano(), SECOND);
        record.field("name", Want::is(format!("{}{suffix}", metric.name)));
        record.field("origin", Want::Anything);
        add_attributes(&mut record, point.attributes(), out);

        let ResourceTags { standard, other } = ResourceTags::of(&self.origin.resource.attributes);
        for (key, value) in standard {
            add_tag(&mut record, key, Want::is(value));
        }
        let scope = &self.origin.scope;
        add_attributes(&mut record, &scope.attributes, out);
        for (key, value) in [
            ("instrumentation_scope", &scope.name),
            ("instrumentation_scope_version", &scope.version),
        ] {
            let want =
                if value.is_empty() { Want::is(NO_VALUE).or_nothing() } else { Want::is(&**value) };
            record.set_default(key, want);
        }
        for (key, value) in other {
            out.note_if(!HOST_KEYS.contains(&key), RESOURCE);
            record.set_default(key.to_owned(), Want::is(value).or_nothing());
        }
        record
    }
}

fn add_attributes(pattern: &mut Pattern, attributes: &[KeyValue], out: &mut Translation) {
    for (key, attribute) in pairs(attributes) {
        let mut want = Want::text(attribute);
        if want == Want::is("") {
            out.note(EMPTY_TAG);
            want = Want::is(NO_VALUE);
        }
        add_tag(pattern, key, want);
    }
}

/// One key can have two values, which the vendor holds as a list.
fn add_tag(pattern: &mut Pattern, key: &str, want: Want) {
    let both = pattern.attributes.get(key).filter(|&other| *other != want).map(|other| {
        let (one, other) = (want.clone(), other.clone());
        Want::Either(vec![
            Want::List(vec![one.clone(), other.clone()]),
            Want::List(vec![other, one]),
        ])
    });
    pattern.set(key.to_owned(), both.unwrap_or(want));
}
