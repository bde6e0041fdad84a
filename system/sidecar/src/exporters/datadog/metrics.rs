//! Metric points as series and sketches.

use std::hash::BuildHasher;

use byoo_wire::datadog::{Dogsketch, MetricType};
use byoo_wire::otlp::proto::AggregationTemporality::{Cumulative, Delta};
use byoo_wire::protobuf::Writer;
use foldhash::quality::RandomState;
use prost::Message;
use serde::Deserialize;

use super::deltas::{Change, Deltas, Initial};
use super::{resource, sketch, units};
use crate::exporters::translate::{Attributes, Kind, Metric, Packer, Point, Scope, resources};

/// The field that holds a tag, in a series and in a sketch.
const SERIES_TAG: u32 = 3;
const SKETCH_TAG: u32 = 4;

/// The `metrics.sums` settings.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sums {
    cumulative_monotonic_mode: CounterMode,
    initial_cumulative_monotonic_value: Initial,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CounterMode {
    #[default]
    ToDelta,
    RawValue,
}

pub struct Translator {
    mode: CounterMode,
    deltas: Deltas,
    hasher: RandomState,
}

/// Where the two kinds of output go.
pub struct Packers {
    pub series: Packer,
    pub sketches: Packer,
}

impl Translator {
    pub fn new(sums: Sums) -> Self {
        let deltas = Deltas::new(sums.initial_cumulative_monotonic_value);
        Self { mode: sums.cumulative_monotonic_mode, deltas, hasher: RandomState::default() }
    }

    pub fn translate(&mut self, batch: &[u8], default_host: &str, packers: &mut Packers) {
        self.deltas.forget_silent_series();
        for resource in resources(batch) {
            let host = resource::host(&resource.attributes).unwrap_or(default_host.into());
            let tags = resource::tags(&resource.attributes);
            // The whole resource counts, so that replicas with equal tags keep their own totals.
            let resource_identity = self.identify(&resource.attributes);
            for scope in resource.scopes() {
                let origin = Origin::new(&host, &tags, &scope);
                let scope_identity = (scope.name, scope.version, self.identify(&scope.attributes));
                for metric in scope.items().map(Metric::read) {
                    let identity = (resource_identity, scope_identity, metric.name, metric.kind);
                    let identity = self.hasher.hash_one(identity);
                    let unit = units::name(metric.unit).unwrap_or_default();
                    let output = Output { origin: &origin, name: metric.name, unit: &unit };
                    for point in metric.points() {
                        let added = self.add(&metric, identity, point, &output, packers);
                        added.unwrap_or_else(|reason| packers.series.fail(reason));
                    }
                }
            }
        }
    }

    /// A hash that does not depend on the attributes' order.
    fn identify(&self, attributes: &Attributes<'_>) -> u64 {
        let hashes =
            attributes.iter().map(|(key, value)| self.hasher.hash_one((key, value.text())));
        hashes.fold(0, u64::wrapping_add)
    }

    fn add(
        &mut self,
        metric: &Metric<'_>,
        metric_identity: u64,
        mut point: Point<'_>,
        output: &Output<'_>,
        packers: &mut Packers,
    ) -> Result<(), &'static str> {
        if point.stale {
            return Err("Datadog has no stale marker");
        }
        if !(point.value.is_finite() && point.sum.is_none_or(f64::is_finite)) {
            return Err("Datadog takes only finite values");
        }
        let is_counter = metric.monotonic && self.mode == CounterMode::ToDelta;
        let (is_total, number_type) = match (metric.kind, metric.temporality) {
            (Kind::Gauge, _) => (false, MetricType::Gauge),
            (Kind::Sum, Cumulative) if !is_counter => (false, MetricType::Gauge),
            (Kind::Summary, _) | (Kind::Sum | Kind::Histogram, Cumulative) => {
                (true, MetricType::Count)
            }
            (_, Delta) => (false, MetricType::Count),
            (_, Cumulative) => return Err("Datadog takes only delta exponential histograms"),
            _ => return Err("the metric's temporality is not set"),
        };
        let limits = (point.min, point.max);
        let change = if is_total {
            let series = self.hasher.hash_one((metric_identity, self.identify(&point.attributes)));
            self.deltas.subtract(series, &mut point)
        } else {
            Change::Interval
        };
        let sketch = match (metric.kind, change) {
            (_, Change::Outdated) => return Err("the series already has a point this new"),
            (Kind::Summary, change) => {
                output.summary(&mut packers.series, &point, change == Change::Interval);
                return Ok(());
            }
            (_, Change::Baseline) => None,
            (Kind::Histogram, _) => sketch::from_explicit(&point, limits)?,
            (Kind::Exponential, _) => sketch::from_exponential(&point)?,
            (Kind::Gauge | Kind::Sum, _) => {
                packers
                    .series
                    .push(1, |out| output.series(out, &point, number_type, point.value, ""));
                return Ok(());
            }
        };
        if let Some(sketch) = sketch {
            packers.sketches.push(1, |out| output.sketch(out, &point, &sketch));
        }
        Ok(())
    }
}

/// The host, tags and metadata of one resource and scope, encoded for each kind of message.
struct Origin {
    series: Vec<u8>,
    sketch: Vec<u8>,
}

impl Origin {
    fn new(host: &str, tags: &[String], scope: &Scope<'_>) -> Self {
        let (mut series, mut sketch) = (Vec::new(), Vec::new());
        series.put_message(1, |out| {
            out.put_bytes(1, "host");
            out.put_bytes(2, host);
        });
        sketch.put_bytes(2, host);
        for (out, tag, metadata) in [(&mut series, SERIES_TAG, 9), (&mut sketch, SKETCH_TAG, 8)] {
            for text in tags {
                out.put_bytes(tag, text);
            }
            write_tag(out, tag, "instrumentation_scope", scope.name);
            write_tag(out, tag, "instrumentation_scope_version", scope.version);
            write_tags(out, tag, &scope.attributes);
            out.put_message(metadata, |out| out.put_message(1, |out| write_sender(out, scope)));
        }
        Self { series, sketch }
    }
}

/// Names the Collector's exporter, and its Prometheus receiver, in Datadog's numbering.
fn write_sender(out: &mut Vec<u8>, scope: &Scope<'_>) {
    out.put_varint(4, 19);
    if scope.name.ends_with("/receiver/prometheusreceiver") {
        out.put_varint(6, 238);
    }
}

fn write_tag(out: &mut Vec<u8>, field: u32, key: &str, value: &str) {
    let value = if value.is_empty() { "n/a" } else { value };
    out.put_message(field, |out| {
        for part in [key, ":", value] {
            out.extend_from_slice(part.as_bytes());
        }
    });
}

fn write_tags(out: &mut Vec<u8>, field: u32, attributes: &Attributes<'_>) {
    attributes.iter().for_each(|(key, value)| write_tag(out, field, key, &value.text()));
}

/// Writes the entries of one metric.
#[derive(Clone, Copy)]
struct Output<'a> {
    origin: &'a Origin,
    name: &'a str,
    unit: &'a str,
}

impl Output<'_> {
    /// Writes a series with one point. An empty `quantile` adds no tag.
    fn series(
        &self,
        out: &mut Vec<u8>,
        point: &Point<'_>,
        kind: MetricType,
        value: f64,
        quantile: &str,
    ) {
        out.put_message_near(1, 256, |out| {
            out.put_bytes(2, self.name);
            if !quantile.is_empty() {
                write_tag(out, SERIES_TAG, "quantile", quantile);
            }
            write_tags(out, SERIES_TAG, &point.attributes);
            out.extend_from_slice(&self.origin.series);
            out.put_varint(5, kind as u64);
            if !self.unit.is_empty() {
                out.put_bytes(6, self.unit);
            }
            out.put_message(4, |out| {
                out.put_double(1, value);
                out.put_varint(2, point.time / 1_000_000_000);
            });
        });
    }

    fn sketch(&self, out: &mut Vec<u8>, point: &Point<'_>, sketch: &Dogsketch) {
        out.put_message_near(1, 256, |out| {
            out.put_bytes(1, self.name);
            write_tags(out, SKETCH_TAG, &point.attributes);
            out.extend_from_slice(&self.origin.sketch);
            out.put_bytes(7, sketch.encode_to_vec());
        });
    }

    fn summary(&self, packer: &mut Packer, point: &Point<'_>, with_totals: bool) {
        let mut items = 1;
        let mut add = |suffix, unit, kind, value, quantile: &str| {
            let output = Output { name: &format!("{}.{suffix}", self.name), unit, ..*self };
            let items = std::mem::take(&mut items);
            packer.push(items, |out| output.series(out, point, kind, value, quantile));
        };
        if with_totals {
            add("count", "", MetricType::Count, point.count as f64, "");
            add("sum", self.unit, MetricType::Count, point.sum.unwrap_or_default(), "");
        }
        for it in point.quantiles.iter().filter(|quantile| quantile.value.is_finite()) {
            // Datadog's own spelling: `0`, `0.5`, `1.0`.
            let quantile =
                if it.quantile == 0.0 { "0".into() } else { format!("{:?}", it.quantile) };
            add("quantile", self.unit, MetricType::Gauge, it.value, &quantile);
        }
    }
}
