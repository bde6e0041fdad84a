//! Metric points as samples.

use std::collections::HashMap;

use byoo_wire::otlp::proto::AggregationTemporality::Cumulative;
use byoo_wire::protobuf::Writer;
use byoo_wire::remote_write::{self, Label, STALE_NAN_BITS};
use prost::Message;

use super::labels::{IDENTIFYING, Inherited, Labeller, Labels};
use super::series::{SeriesId, SeriesSet};
use super::{FORMAT, names, native};
use crate::exporters::translate::{Attributes, Exemplar, Kind, Metric, Packer, Point, resources};

/// How many resources' last `target_info` is remembered.
const MOST_TARGETS: usize = 10_000;

/// The most characters that Prometheus keeps in an exemplar's labels.
const EXEMPLAR_CHARACTERS: usize = 128;

#[derive(Default)]
pub struct Translator {
    /// The time of each `target_info` series' newest sample, by its encoded labels.
    targets: HashMap<Vec<u8>, i64>,
}

impl Translator {
    pub fn translate(&mut self, batch: &[u8], packer: &mut Packer) {
        let (mut set, mut labeller) = (SeriesSet::default(), Labeller::default());
        for resource in resources(batch) {
            let identity = Inherited::from_resource(&resource.attributes);
            let mut newest = 0;
            for scope in resource.scopes() {
                let inherited = identity.with_scope(&scope);
                for metric in scope.items().map(Metric::read) {
                    let name = names::metric_name(&metric);
                    for point in metric.points() {
                        newest = newest.max(point.time);
                        let labels = labeller.labels(&inherited, point.attributes.iter());
                        if let Err(reason) = add(&mut set, &metric, name.as_deref(), labels, &point)
                        {
                            packer.fail(reason);
                        }
                        if set.size() >= FORMAT.most_bytes {
                            set.flush(packer);
                        }
                    }
                }
            }
            if let Some(labels) = target_labels(&mut labeller, &identity, &resource.attributes) {
                self.add_target_info(&mut set, labels, milliseconds(newest));
            }
        }
        set.flush(packer);
    }

    /// A resource's series need not advance together, but `target_info` must never go back in
    /// time: the receiver would refuse the whole request.
    fn add_target_info(&mut self, set: &mut SeriesSet, labels: Vec<u8>, time: i64) {
        if time <= self.targets.get(&labels).copied().unwrap_or_default() {
            return;
        }
        let series = set.series(|out| out.extend_from_slice(&labels));
        set.add(series, time, 0, |out| write_sample(out, 1.0, time));
        if self.targets.len() >= MOST_TARGETS {
            self.targets.clear();
        }
        self.targets.insert(labels, time);
    }
}

/// The labels of `target_info`, if the resource has both an identity and something more to say.
fn target_labels<'a>(
    labeller: &mut Labeller<'a>,
    identity: &Inherited,
    resource: &Attributes<'a>,
) -> Option<Vec<u8>> {
    let mut others = resource.iter().filter(|(key, _)| !IDENTIFYING.contains(key)).peekable();
    others.peek().filter(|_| !identity.is_empty())?;
    let mut encoded = Vec::new();
    labeller.labels(identity, others)?.write(&mut encoded, "target_info", None);
    Some(encoded)
}

fn add(
    set: &mut SeriesSet,
    metric: &Metric<'_>,
    name: Option<&str>,
    labels: Option<Labels<'_>>,
    point: &Point<'_>,
) -> Result<(), &'static str> {
    if !matches!(metric.kind, Kind::Gauge | Kind::Summary) && metric.temporality != Cumulative {
        return Err("remote write carries only cumulative sums and histograms");
    }
    let name = name.ok_or("the metric's name has no character that Prometheus allows")?;
    let labels = labels.ok_or("an attribute's key has no character that Prometheus allows")?;
    let mut samples = Samples { set, labels, point, time: milliseconds(point.time), items: 1 };
    match metric.kind {
        Kind::Gauge | Kind::Sum => {
            let series = samples.add(name, None, point.value);
            if metric.monotonic {
                samples.add_exemplars(|_| Some(series));
            }
        }
        Kind::Histogram => samples.add_histogram(name),
        Kind::Exponential => samples.add_native_histogram(name)?,
        Kind::Summary => {
            samples.add_totals(name, point.sum.or(Some(0.0)));
            for it in &point.quantiles {
                samples.add(name, Some(("quantile", &it.quantile.to_string())), it.value);
            }
        }
    }
    Ok(())
}

/// The samples of one point.
struct Samples<'a> {
    set: &'a mut SeriesSet,
    labels: Labels<'a>,
    point: &'a Point<'a>,
    time: i64,
    /// 1 until the point has been counted.
    items: usize,
}

impl Samples<'_> {
    fn add(&mut self, name: &str, extra: Option<(&str, &str)>, value: f64) -> SeriesId {
        let value = if self.point.stale { f64::from_bits(STALE_NAN_BITS) } else { value };
        let series = self.set.series(|out| self.labels.write(out, name, extra));
        let items = std::mem::take(&mut self.items);
        self.set.add(series, self.time, items, |out| write_sample(out, value, self.time));
        series
    }

    fn add_totals(&mut self, name: &str, sum: Option<f64>) {
        if let Some(sum) = sum {
            self.add(&format!("{name}_sum"), None, sum);
        }
        self.add(&format!("{name}_count"), None, self.point.count as f64);
    }

    fn add_histogram(&mut self, name: &str) {
        let point = self.point;
        self.add_totals(name, point.sum);
        let name = format!("{name}_bucket");
        let (mut below, mut buckets) = (0_u64, Vec::new());
        for (&bound, &count) in point.bounds.iter().zip(&point.counts) {
            below = below.saturating_add(count);
            if bound != f64::INFINITY {
                buckets
                    .push((bound, self.add(&name, Some(("le", &bound.to_string())), below as f64)));
            }
        }
        buckets.push((f64::INFINITY, self.add(&name, Some(("le", "+Inf")), point.count as f64)));
        self.add_exemplars(|value| {
            buckets.get(buckets.partition_point(|(bound, _)| *bound < value)).map(|entry| entry.1)
        });
    }

    fn add_native_histogram(&mut self, name: &str) -> Result<(), &'static str> {
        let histogram = native::histogram(self.point, self.time)
            .ok_or("a native histogram's scale cannot be below -4")?;
        let series = self.set.series(|out| self.labels.write(out, name, None));
        self.set.add(series, self.time, 1, |out| out.put_bytes(4, histogram.encode_to_vec()));
        self.add_exemplars(|_| Some(series));
        Ok(())
    }

    fn add_exemplars(&mut self, series_for: impl Fn(f64) -> Option<SeriesId>) {
        for exemplar in self.point.exemplars() {
            if let Some(series) = series_for(exemplar.value) {
                let encoded = convert_exemplar(&exemplar).encode_to_vec();
                self.set.add(series, self.time, 0, |out| out.put_bytes(3, encoded));
            }
        }
    }
}

fn convert_exemplar(exemplar: &Exemplar<'_>) -> remote_write::Exemplar {
    let ids = [("trace_id", exemplar.trace_id), ("span_id", exemplar.span_id)];
    let label = |name: &str, value| Label { name: name.into(), value };
    let ids = ids.into_iter().filter(|(_, id)| !id.is_empty());
    let mut labels: Vec<_> = ids.map(|(name, id)| label(name, hex::encode(id))).collect();
    let id_count = labels.len();
    labels.extend(exemplar.attributes.iter().map(|(key, it)| label(key, it.text().into_owned())));
    let characters =
        labels.iter().flat_map(|label| label.name.chars().chain(label.value.chars())).count();
    if characters > EXEMPLAR_CHARACTERS {
        labels.truncate(id_count);
    }
    remote_write::Exemplar { labels, value: exemplar.value, timestamp: milliseconds(exemplar.time) }
}

fn write_sample(out: &mut Vec<u8>, value: f64, time: i64) {
    out.put_message(2, |out| {
        out.put_double(1, value);
        out.put_varint(2, time as u64);
    });
}

fn milliseconds(nanos: u64) -> i64 {
    (nanos / 1_000_000) as i64
}
