//! A point as Prometheus samples.

mod exemplars;
mod names;

use std::collections::BTreeMap;

use byoo_mocks::vendors::{Native, NativeKind};
use byoo_wire::otlp::proto::exponential_histogram_data_point::Buckets;
use byoo_wire::otlp::proto::{AggregationTemporality, ExponentialHistogramDataPoint, KeyValue};
use byoo_wire::otlp::{Body, Item, MetricPoint, Origin, Point, value};
use serde_json::Value;

use super::expected::Translation;
use super::limitations::remote_write::{
    COARSE_SCALE, COLLIDING_LABELS, DELTA, EMPTY_LABEL, EXTREMES, FINE_SCALE, NAMELESS, SHARED_KEY,
    WIDE_INTEGER,
};
use super::pattern::{Pattern, Want, wants};
use super::reading::{self, MILLISECOND, pairs, text};

const SCHEMAS: std::ops::RangeInclusive<i32> = -4..=8;

/// The resource attributes that `job` and `instance` stand for.
const IDENTIFYING: [&str; 3] = ["service.name", "service.namespace", "service.instance.id"];

pub fn translate(Item { origin, body }: &Item, out: &mut Translation) {
    let Body::Point(whole @ MetricPoint { metric, point }) = body else { return };
    let has_temporality = !matches!(point, Point::Gauge(_) | Point::Summary(_));
    if has_temporality && metric.temporality != AggregationTemporality::Cumulative {
        return out.note(DELTA);
    }
    if matches!(point, Point::ExponentialHistogram(data) if data.scale < *SCHEMAS.start()) {
        return out.note(COARSE_SCALE);
    }
    let keys =
        pairs(point.attributes()).filter(|(_, attribute)| !value::to_text(*attribute).is_empty());
    let name = names::metric(whole);
    let mut all_names = keys.map(|(key, _)| key).chain([name.as_str()]);
    if all_names.any(|name| !name.contains(|c: char| c.is_ascii_alphanumeric())) {
        return out.note(NAMELESS);
    }
    let mut series =
        Pattern::new(NativeKind::PrometheusSample, point.time_unix_nano(), MILLISECOND);
    add_labels(&mut series, point.attributes().iter(), out);
    add_job(&mut series, origin, out);
    add_scope(&mut series, origin);

    let number =
        |value| if point.is_stale() { Want::is(Native::STALE) } else { Want::number(value) };
    let sample = |out: &mut Translation, suffix, label: Option<(&'static str, f64)>, value| {
        let mut record = series.clone();
        record.field("name", Want::is(format!("{name}{suffix}")));
        record.field("value", number(value));
        record.field(
            "exemplars",
            exemplars::of_series(whole, suffix, label.map(|label| label.1), out),
        );
        if let Some((key, bound)) = label {
            let bound = if bound == f64::INFINITY { "+Inf".into() } else { bound.to_string() };
            out.note_if(record.set(key, Want::is(bound)), SHARED_KEY);
        }
        out.expect(record);
    };
    match point {
        Point::Gauge(number) | Point::Sum(number) => {
            out.note_if(reading::is_rounded(number), WIDE_INTEGER);
            sample(out, "", None, reading::float(number));
        }
        Point::Histogram(data) => {
            out.note_if(data.min.or(data.max).is_some(), EXTREMES);
            if let Some(sum) = data.sum {
                sample(out, "_sum", None, sum);
            }
            sample(out, "_count", None, data.count as f64);
            let mut below = 0_u64;
            for (&bound, &count) in data.explicit_bounds.iter().zip(&data.bucket_counts) {
                below = below.saturating_add(count);
                sample(out, "_bucket", Some(("le", bound)), below as f64);
            }
            sample(out, "_bucket", Some(("le", f64::INFINITY)), data.count as f64);
        }
        Point::Summary(data) => {
            sample(out, "_sum", None, data.sum);
            sample(out, "_count", None, data.count as f64);
            for quantile in &data.quantile_values {
                sample(out, "", Some(("quantile", quantile.quantile)), quantile.value);
            }
        }
        Point::ExponentialHistogram(data) => {
            out.note_if(data.min.or(data.max).is_some(), EXTREMES);
            out.note_if(data.scale > *SCHEMAS.end(), FINE_SCALE);
            series.field("name", Want::is(name.as_str()));
            series.field("exemplars", exemplars::of_series(whole, "", None, out));
            series.field("histogram", native_histogram(data, point.is_stale()));
            out.expect(series);
        }
    }
}

/// The `target_info` sample that holds the rest of a resource's attributes, if it needs one.
pub fn target_info(origin: &Origin) -> Option<Pattern> {
    let ignored = &mut Translation::default();
    let mut info = Pattern::new(NativeKind::PrometheusSample, 0, MILLISECOND);
    info.fields = wants([("name", Want::is("target_info")), ("value", Want::is(1))]);
    let rest = origin.resource.attributes.iter().filter(|pair| !IDENTIFYING.contains(&&*pair.key));
    add_labels(&mut info, rest, ignored);
    let described = !info.attributes.is_empty();
    add_job(&mut info, origin, ignored);
    let identified = ["job", "instance"].iter().any(|&key| info.attributes.contains_key(key));
    (described && identified).then_some(info)
}

fn add_labels<'a>(
    series: &mut Pattern,
    all: impl Iterator<Item = &'a KeyValue>,
    out: &mut Translation,
) {
    let mut attributes: Vec<_> =
        all.map(|pair| (&pair.key, value::of(pair.value.as_ref()))).collect();
    attributes.sort_by_key(|(key, _)| *key);
    for (key, attribute) in attributes {
        let (name, mut want) = (names::label(key), Want::text(attribute));
        if want == Want::is("") {
            out.note(EMPTY_LABEL);
            continue;
        }
        if let Some(earlier) = series.attributes.get(&*name).filter(|&earlier| *earlier != want) {
            out.note(COLLIDING_LABELS);
            want = match (earlier, want) {
                (Want::Is(Value::String(earlier)), Want::Is(Value::String(later))) => {
                    Want::is(format!("{earlier};{later}"))
                }
                // A float, array or map has many spellings, and once joined it no longer parses.
                _ => Want::Anything,
            };
        }
        series.set(name, want);
    }
}

fn add_job(series: &mut Pattern, origin: &Origin, out: &mut Translation) {
    let [name, namespace, instance] = IDENTIFYING.map(|key| text(&origin.resource.attributes, key));
    let job = name.map(|name| {
        namespace.map_or(name.clone(), |namespace| format!("{namespace}/{name}").into())
    });
    for (key, value) in [("job", job), ("instance", instance)] {
        out.note_if(value.is_some_and(|value| series.set(key, Want::is(value))), SHARED_KEY);
    }
}

fn add_scope(series: &mut Pattern, Origin { scope, .. }: &Origin) {
    let own = [("name", &scope.name), ("version", &scope.version)];
    let own = own.map(|(key, text)| (key, Want::is(text.as_str())));
    let attributes = pairs(&scope.attributes)
        .filter(|(key, _)| !["name", "version", "schema_url"].contains(key))
        .map(|(key, value)| (key, Want::text(value)));
    for (key, want) in attributes.chain(own).filter(|(_, want)| *want != Want::is("")) {
        series.set(names::label(&format!("otel_scope_{key}")), want);
    }
}

fn native_histogram(point: &ExponentialHistogramDataPoint, is_stale: bool) -> Want {
    let schema = point.scale.min(*SCHEMAS.end());
    let buckets = |side: &Option<Buckets>| {
        let mut counts = BTreeMap::<i64, u64>::new();
        if let Some(side) = side {
            for (index, &count) in (i64::from(side.offset)..).zip(&side.bucket_counts) {
                // OTLP numbers a bucket by its lower bound, and Prometheus by its upper.
                let merged =
                    counts.entry((index >> (point.scale - schema).min(63)) + 1).or_default();
                *merged = merged.saturating_add(count);
            }
        }
        let counts = counts.into_iter().filter(|&(_, count)| count > 0);
        Want::Is(counts.map(|(index, count)| (index.to_string(), count)).collect::<Value>())
    };
    let (count, sum) = match point.sum {
        _ if is_stale => (Want::Anything, Want::is(Native::STALE)),
        // A sum of zero would be a false summary.
        sum => (Want::is(point.count), Want::number(sum.unwrap_or(f64::NAN))),
    };
    Want::Object(wants([
        ("count", count),
        ("sum", sum),
        ("schema", Want::is(schema)),
        ("zero_threshold", Want::Within(point.zero_threshold..=point.zero_threshold.max(1e-128))),
        ("zero_count", Want::is(point.zero_count)),
        ("positive", buckets(&point.positive)),
        ("negative", buckets(&point.negative)),
        ("reset_hint", Want::is(0)),
    ]))
}
