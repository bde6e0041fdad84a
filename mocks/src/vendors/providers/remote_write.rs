//! A Prometheus or Thanos receiver of remote write 1.0, behind TLS.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use byoo_contract::{SecretValue, Signal};
use byoo_wire::compression::Coding;
use byoo_wire::remote_write::{
    BucketSpan, Exemplar, Histogram, Label, NAME_LABEL, STALE_NAN_BITS, TimeSeries, VERSION_HEADER,
    WriteRequest,
};
use parking_lot::Mutex;
use prost::Message;
use serde_json::{Map, Value, json};

use super::object;
use crate::vendors::intake::{
    Batch, Certificates, Intake, MIB, PROTOBUF, Rejected, Rejection, Request, Route,
};
use crate::vendors::reply::Reply;
use crate::vendors::{Native, NativeKind, Record, Variant};

/// Prometheus's limit on a decompressed request.
/// Limit: remote write, a request, decompressed. Past it: 413.
const LARGEST_REQUEST: usize = 32 * MIB;
/// The least that a Prometheus head block reaches back.
/// Limit: remote write, a sample's age. Past it: 400; nothing is stored.
const OLDEST: Duration = Duration::from_hours(1);
/// Limit: remote write, a sample's time ahead. Past it: 400; nothing is stored.
const FURTHEST_AHEAD: Duration = Duration::from_mins(10);

pub(super) struct RemoteWrite {
    host_and_path: &'static str,
    /// Thanos answers 409 where Prometheus answers 400.
    conflict_status: u16,
    variant: Variant,
    hasher: RandomState,
    /// The time and the hashed value of each series' newest sample, by hashed labels.
    newest: Mutex<HashMap<u64, (u64, u64)>>,
}

impl RemoteWrite {
    pub fn prometheus(variant: Variant) -> Self {
        Self {
            host_and_path: "prometheus.test/api/v1/write",
            conflict_status: 400,
            variant,
            hasher: RandomState::new(),
            newest: Mutex::default(),
        }
    }

    pub fn thanos(variant: Variant) -> Self {
        let host_and_path = "thanos.kratos.test/api/v1/receive";
        Self { host_and_path, conflict_status: 409, ..Self::prometheus(variant) }
    }
}

impl Intake for RemoteWrite {
    fn endpoint(&self, label: &str) -> String {
        format!("https://{label}.{}", self.host_and_path)
    }

    fn certificates(&self) -> Certificates {
        Certificates {
            client: self.variant != Variant::CaOnly,
            private_authority: matches!(self.variant, Variant::CaOnly | Variant::CertificateAndCa),
        }
    }

    fn issue(&self) -> SecretValue {
        SecretValue::from_fields([])
    }

    fn route(&self, request: &Request) -> Result<Route, Rejection> {
        if request.path() != Some("") {
            return Err(Rejection::new(404, "404 page not found"));
        }
        request.require_post()?;
        let is_v2 = request.header("content-type").is_some_and(|media| media.contains("write.v2"));
        if !request.is(PROTOBUF) || is_v2 {
            return Err(Rejection::new(415, "expected a remote write 1.0 protobuf message"));
        }
        if request.header(VERSION_HEADER).is_none() || request.header("user-agent").is_none() {
            return Err(Rejection::new(400, "the version and User-Agent headers are required"));
        }
        Ok(Route {
            signal: Some(Signal::Metrics),
            codings: &[Coding::Snappy],
            largest_sent: LARGEST_REQUEST,
            largest: LARGEST_REQUEST,
            decode,
        })
    }

    fn admits(&self, _: &Request, _: &Batch, _: &SecretValue) -> bool {
        true
    }

    fn unauthorized(&self, _: &Request) -> Rejection {
        Rejection::new(403, "the client certificate is not authorised")
    }

    /// One sample out of order rolls the whole request back.
    fn commit(&self, records: &mut dyn Iterator<Item = &Record>) -> Result<(), Rejection> {
        let mut newest = self.newest.lock();
        let mut appended = HashMap::new();
        let mut labels: Option<(&Arc<_>, u64)> = None;
        // `target_info` borrows the times of all a resource's series, so it has no order.
        for record in records.filter(|record| !record.is_bookkeeping()) {
            let Record::Native(sample) = record else { continue };
            let series = match labels {
                Some((last, hash)) if Arc::ptr_eq(last, &sample.attributes) => hash,
                _ => self.hasher.hash_one((record.metric_name(), &*sample.attributes)),
            };
            labels = Some((&sample.attributes, series));
            let value = (sample.fields.get("value"), sample.fields.get("histogram"));
            let (time, value) = (sample.unix_nanos, self.hasher.hash_one(value));
            let conflict = match appended.get(&series).or(newest.get(&series)) {
                Some(&(last, _)) if time < last => "out of order sample",
                Some(&(last, held)) if time == last && value != held => {
                    "duplicate sample for timestamp"
                }
                _ => {
                    appended.insert(series, (time, value));
                    continue;
                }
            };
            return Err(Rejection::new(self.conflict_status, conflict));
        }
        newest.extend(appended);
        Ok(())
    }

    fn accept(&self, _: &Request, _: usize, rejected: &[Rejected]) -> Reply {
        match rejected.first() {
            Some(first) => Reply::text(400, first.message),
            None => Reply { body: Vec::new(), ..Reply::text(204, "") },
        }
    }

    fn refuse(&self, _: &Request, rejection: &Rejection) -> Reply {
        Reply::text(rejection.status, &rejection.message)
    }

    fn is_retryable(&self, status: u16) -> bool {
        matches!(status, 429 | 500..)
    }
}

fn decode(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    let mut batch = Batch::default();
    for series in WriteRequest::decode(body).map_err(Rejection::malformed)?.timeseries {
        let violation = label_violation(&series.labels);
        let first = batch.records.len();
        append(series, &mut batch.records)?;
        let all = first..batch.records.len();
        batch.rejected.extend(all.filter_map(|index| Some(Rejected::new(index, 400, violation?))));
    }
    let window = request.window(OLDEST, FURTHEST_AHEAD);
    if batch.records.iter().any(|record| !window.contains(&record.unix_nanos())) {
        batch.violation = Some(Rejection::new(400, "out of bounds"));
    }
    Ok(batch)
}

fn label_violation(labels: &[Label]) -> Option<&'static str> {
    let is_name = |name: &str, extra: u8| {
        name.bytes().next().is_some_and(|first| !first.is_ascii_digit())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == extra)
    };
    if !labels.iter().any(|label| label.name == NAME_LABEL && is_name(&label.value, b':')) {
        Some("missing or invalid metric name")
    } else if !labels.iter().all(|label| is_name(&label.name, b'_') && !label.value.is_empty()) {
        Some("invalid label name or empty label value")
    } else if !labels.is_sorted_by(|a, b| a.name < b.name) {
        Some("labels are not sorted and unique")
    } else {
        None
    }
}

fn label_map(labels: Vec<Label>) -> Map<String, Value> {
    labels.into_iter().map(|label| (label.name, label.value.into())).collect()
}

/// Adds a record for each sample. An exemplar goes with the first sample that is not before it, or
/// else with the last.
fn append(series: TimeSeries, records: &mut Vec<Record>) -> Result<(), Rejection> {
    let mut labels = label_map(series.labels);
    let name = labels.shift_remove(NAME_LABEL).unwrap_or_default();
    let labels = Arc::new(labels);
    let first = records.len();
    let mut push = |millis: i64, key, value| {
        records.push(Record::Native(Native {
            kind: NativeKind::PrometheusSample,
            signal: Signal::Metrics,
            unix_nanos: (millis.max(0) as u64).saturating_mul(1_000_000),
            attributes: labels.clone(),
            fields: object([("name", name.clone()), (key, value)]),
        }));
    };
    for sample in &series.samples {
        push(sample.timestamp, "value", number(sample.value));
    }
    for histogram in &series.histograms {
        let value = native_histogram(histogram);
        push(
            histogram.timestamp,
            "histogram",
            value.ok_or(Rejection::new(400, "invalid histogram"))?,
        );
    }
    let samples = &mut records[first..];
    for Exemplar { labels, value, timestamp } in series.exemplars {
        let nanos = (timestamp.max(0) as u64).saturating_mul(1_000_000);
        let next = samples.partition_point(|sample| sample.unix_nanos() < nanos);
        if let Some(Record::Native(sample)) =
            samples.get_mut(next.min(samples.len().saturating_sub(1)))
            && let Value::Array(all) = sample.fields.entry("exemplars").or_insert(json!([]))
        {
            all.push(json!({"labels": label_map(labels), "value": number(value), "timestamp": timestamp}));
        }
    }
    Ok(())
}

fn number(value: f64) -> Value {
    if value.to_bits() == STALE_NAN_BITS { Native::STALE.into() } else { Native::number(value) }
}

fn native_histogram(histogram: &Histogram) -> Option<Value> {
    (-4..=8).contains(&histogram.schema).then_some(())?;
    Some(json!({
        "count": histogram.count.unwrap_or_default(),
        "sum": number(histogram.sum),
        "schema": histogram.schema,
        "zero_threshold": Native::number(histogram.zero_threshold),
        "zero_count": histogram.zero_count.unwrap_or_default(),
        "positive": buckets(&histogram.positive_spans, &histogram.positive_deltas)?,
        "negative": buckets(&histogram.negative_spans, &histogram.negative_deltas)?,
        "reset_hint": histogram.reset_hint,
    }))
}

/// The count of each bucket that has any, by index. None if spans and counts disagree.
fn buckets(spans: &[BucketSpan], deltas: &[i64]) -> Option<Map<String, Value>> {
    let (mut index, mut count, mut deltas) = (0_i64, 0_u64, deltas.iter());
    let mut buckets = Map::new();
    for span in spans {
        index += i64::from(span.offset);
        for _ in 0..span.length {
            count = count.checked_add_signed(*deltas.next()?)?;
            if count > 0 {
                buckets.insert(index.to_string(), count.into());
            }
            index += 1;
        }
    }
    deltas.next().is_none().then_some(buckets)
}
