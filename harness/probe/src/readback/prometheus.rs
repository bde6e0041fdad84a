//! Reads points back from a Prometheus-compatible query API, and compares them series by series.

use std::collections::BTreeMap;

use byoo_contract::{Provider, SecretValue, Signal};
use byoo_ledger::translation::Difference;
use byoo_mocks::workloads::{SERIES_KEY, Traffic};
use byoo_wire::remote_write::{BucketSpan, Histogram, NAME_LABEL, WriteRequest};
use prost::Message;
use serde::Deserialize;

use super::query::Session;
use super::reading::{Reading, difference};
use crate::encoder;
use crate::items::{MARKER_KEY, TestItems};
use crate::protocol::Protocol;
use crate::target::Target;

/// The labels that tell a point's series apart, besides the name.
const BOUNDS: [&str; 2] = ["le", "quantile"];
const SUFFIXES: [&str; 3] = ["_bucket", "_count", "_sum"];

type Labels = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Reply {
    data: Matrix,
}

#[derive(Deserialize)]
struct Matrix {
    result: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    metric: Labels,
    #[serde(default)]
    values: Vec<(f64, String)>,
    #[serde(default)]
    histograms: Vec<(f64, StoredHistogram)>,
}

#[derive(Deserialize)]
struct StoredHistogram {
    count: String,
    sum: String,
    /// Each has its kind of boundaries, its lower and upper bound, and its count.
    #[serde(default)]
    buckets: Vec<[serde_json::Value; 4]>,
}

/// One series at one point's time.
struct Sample<'a> {
    labels: &'a Labels,
    /// A float, or a native histogram's count and sum and then each bucket's bound and count.
    numbers: Vec<f64>,
    is_histogram: bool,
}

type Points<'a> = BTreeMap<u32, Vec<Sample<'a>>>;

pub async fn read(api: &Session<'_>, target: &Target, sent: &TestItems) -> Result<Reading, String> {
    // A range selector gives the stored samples themselves, with their own timestamps.
    let selector = format!(r#"{{{MARKER_KEY}="{}"}}[1h]"#, sent.marker());
    let mut result = api.parse::<Reply>(&api.get(&[("query", selector)]).await?)?.data.result;
    // Otherwise the store has translated the points itself, and names are its own choice.
    let is_exact = target.protocol() == Protocol::RemoteWrite;
    for series in result.iter_mut().filter(|_| !is_exact) {
        series.metric = series
            .metric
            .iter()
            .map(|(key, value)| (key.replace('.', "_"), value.clone()))
            .collect();
    }
    let stored = stored_points(&result, sent);
    let written = as_remote_write(sent, stored.keys().copied())?;
    let mut expected = Points::new();
    for (labels, series) in &written {
        let floats =
            series.samples.iter().map(|sample| (sample.timestamp, vec![sample.value], false));
        let histograms = series
            .histograms
            .iter()
            .map(|histogram| (histogram.timestamp, numbers_of(histogram), true));
        for (millis, numbers, is_histogram) in floats.chain(histograms) {
            add(&mut expected, sent, millis as f64 / 1e3, Sample { labels, numbers, is_histogram });
        }
    }
    let mut reading = Reading::default();
    for (id, stored) in &stored {
        // Such a store also chooses how to keep a delta, or an exponential histogram.
        let is_comparable =
            |sample: &&Sample<'_>| is_exact || !sample.is_histogram || stored[0].is_histogram;
        let mut samples = expected.get(id).into_iter().flatten().filter(is_comparable).peekable();
        if samples.peek().is_none() {
            reading.not_compared =
                Some("how deltas or exponential histograms were translated".into());
        }
        let name = sent.metric_name(*id).replace('.', "_");
        let prefix = (!is_exact).then_some(name.as_str());
        reading.found.push((*id, samples.find_map(|sample| compare(sample, stored, prefix))));
    }
    Ok(reading)
}

fn add<'a>(points: &mut Points<'a>, sent: &TestItems, seconds: f64, sample: Sample<'a>) {
    let series = sample.labels.get(SERIES_KEY).and_then(|number| number.parse().ok());
    if let Some(id) = series.and_then(|series| sent.point_at(series, seconds as u64)) {
        points.entry(id).or_default().push(sample);
    }
}

fn stored_points<'a>(result: &'a [Series], sent: &TestItems) -> Points<'a> {
    let number = |text: &str| text.parse().unwrap_or(f64::NAN);
    let mut points = Points::new();
    for Series { metric: labels, values, histograms } in result {
        for (time, value) in values {
            add(
                &mut points,
                sent,
                *time,
                Sample { labels, numbers: vec![number(value)], is_histogram: false },
            );
        }
        for (time, StoredHistogram { count, sum, buckets }) in histograms {
            let buckets = buckets.iter().map(|bucket| {
                let [lower, upper, count] =
                    [1, 2, 3].map(|index| number(bucket[index].as_str().unwrap_or_default()));
                (
                    if lower > 0.0 {
                        upper
                    } else if upper < 0.0 {
                        lower
                    } else {
                        0.0
                    },
                    count,
                )
            });
            let numbers = flatten(number(count), number(sum), buckets.collect());
            add(&mut points, sent, *time, Sample { labels, numbers, is_histogram: true });
        }
    }
    points
}

/// The series that remote write makes of these points.
fn as_remote_write(
    sent: &TestItems,
    ids: impl Iterator<Item = u32>,
) -> Result<Vec<(Labels, byoo_wire::remote_write::TimeSeries)>, String> {
    let secret = SecretValue::Fields([("caFile".into(), "unused".into())].into());
    let target = Target::new(Provider::Prometheus, "", secret);
    let exporter = encoder::build(&target, Signal::Metrics, &target.secret);
    let mut exporter = exporter.map_err(|error| error.to_string())?;
    let payloads = encoder::encode(&mut exporter, Signal::Metrics, ids.map(|id| sent.item(id)));
    let requests =
        payloads.iter().filter_map(|payload| WriteRequest::decode(&payload.body[..]).ok());
    let labelled = requests.flat_map(|request| request.timeseries).map(|mut series| {
        (series.labels.drain(..).map(|label| (label.name, label.value)).collect(), series)
    });
    Ok(labelled.collect())
}

fn numbers_of(histogram: &Histogram) -> Vec<f64> {
    let mut buckets = vec![(0.0, histogram.zero_count.unwrap_or_default() as f64)];
    let mut side = |sign: f64, spans: &[BucketSpan], deltas: &[i64]| {
        let (mut index, mut count, mut deltas) = (0, 0, deltas.iter());
        for span in spans {
            index += span.offset;
            for delta in deltas.by_ref().take(span.length as usize) {
                count += delta;
                buckets.push((
                    sign * (f64::from(index) / f64::from(histogram.schema).exp2()).exp2(),
                    count as f64,
                ));
                index += 1;
            }
        }
    };
    side(1.0, &histogram.positive_spans, &histogram.positive_deltas);
    side(-1.0, &histogram.negative_spans, &histogram.negative_deltas);
    flatten(histogram.count.unwrap_or_default() as f64, histogram.sum, buckets)
}

/// Each of the `buckets` is its bound that is farther from zero, and its count.
fn flatten(count: f64, sum: f64, mut buckets: Vec<(f64, f64)>) -> Vec<f64> {
    buckets.retain(|bucket| bucket.1 != 0.0);
    buckets.sort_by(|left, right| left.0.total_cmp(&right.0));
    [count, sum].into_iter().chain(buckets.into_iter().flat_map(<[f64; 2]>::from)).collect()
}

/// How the `stored` series differ from one that was sent. Labels that the store adds are no
/// difference. With a `prefix`, the name need only start with that, and keep its suffix.
fn compare(sent: &Sample<'_>, stored: &[Sample<'_>], prefix: Option<&str>) -> Option<Difference> {
    let name = sent.name();
    let bound =
        |sample: &Sample<'_>, key| sample.labels.get(key).and_then(|text| text.parse::<f64>().ok());
    let suffix = |name: &str| {
        SUFFIXES.into_iter().find(|suffix| name.ends_with(suffix) && prefix != Some(name))
    };
    let is_named = |other: &&Sample<'_>| match prefix {
        Some(prefix) => {
            other.name().replace('.', "_").starts_with(prefix)
                && suffix(other.name()) == suffix(name)
        }
        None => other.name() == name,
    };
    let mut named = stored.iter().filter(is_named);
    let Some(found) =
        named.find(|other| BOUNDS.iter().all(|key| bound(other, *key) == bound(sent, *key)))
    else {
        let other = stored.iter().find(|other| !other.name().starts_with(MARKER_KEY));
        return Some(difference("a series", sent.describe(), other.map(Sample::describe)));
    };
    // Labels for the resource and scope, and for keys that collide, are the translator's choice.
    let is_choice = |key: &str, value: &str| {
        key == "job" || key.starts_with("otel_scope_") || value.contains(';')
    };
    let mut labels = sent.labels.iter().filter(|(key, value)| {
        *key != NAME_LABEL
            && !BOUNDS.contains(&key.as_str())
            && !(prefix.is_some() && is_choice(key, value))
    });
    if let Some((key, value)) = labels.find(|(key, value)| found.labels.get(*key) != Some(value)) {
        return Some(difference(format!("the label {key}"), value, found.labels.get(key)));
    }
    // A bucket's bound is worked out on both sides, and VictoriaMetrics keeps 12 digits.
    let is_close = |(sent, found): (&f64, &f64)| {
        sent == found
            || (sent - found).abs() <= sent.abs() * 1e-11
            || (sent.is_nan() && found.is_nan())
    };
    let is_same = sent.numbers.len() == found.numbers.len()
        && sent.numbers.iter().zip(&found.numbers).all(is_close);
    let shown = |sample: &Sample<'_>| format!("{:?}", sample.numbers);
    (!is_same).then(|| difference(sent.describe(), shown(sent), Some(shown(found))))
}

impl Sample<'_> {
    fn name(&self) -> &str {
        self.labels.get(NAME_LABEL).map_or("", String::as_str)
    }

    fn describe(&self) -> String {
        let bound =
            BOUNDS.iter().find_map(|key| Some(format!("{{{key}={:?}}}", self.labels.get(*key)?)));
        format!("{}{}", self.name(), bound.unwrap_or_default())
    }
}
