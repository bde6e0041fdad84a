//! The latest state of each series, and its text.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use byoo_wire::exposition::{self, Format, Sample, Writer, format_number};
use byoo_wire::otlp::proto::AggregationTemporality::{Cumulative, Delta};
use byoo_wire::protobuf::find;

use crate::exporters::remote_write::labels::{IDENTIFYING, Inherited, Labeller};
use crate::exporters::remote_write::names::metric_name;
use crate::exporters::translate::{Kind, Metric, Point, resources};

/// Limit: series in the `prometheus` exporter. Past it: points of new series count as failed.
const MAX_SERIES: usize = 200_000;

type Labels = Vec<(String, String)>;
type Exemplar = exposition::Exemplar<'static>;

pub struct Store {
    lifetime: Duration,
    swept: Instant,
    families: BTreeMap<String, Family>,
    series: usize,
}

struct Family {
    kind: exposition::Kind,
    help: String,
    series: BTreeMap<Labels, Series>,
}

struct Series {
    updated: Instant,
    time: u64,
    /// The value, or the sum of observations.
    value: f64,
    count: u64,
    /// Each bucket's bound and cumulative count, or each quantile and its value.
    steps: Vec<(f64, f64)>,
    exemplars: Vec<Exemplar>,
}

impl Store {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, swept: Instant::now(), families: BTreeMap::new(), series: 0 }
    }

    /// Takes a batch, and says how many points it could not use.
    pub fn take(&mut self, batch: &[u8]) -> usize {
        if self.swept.elapsed() > Duration::from_secs(10) {
            self.sweep();
        }
        let (mut labeller, mut failed) = (Labeller::default(), 0);
        for resource in resources(batch) {
            let identity = Inherited::from_resource(&resource.attributes);
            let is_target =
                IDENTIFYING[1..].iter().all(|key| resource.attributes.get(key).is_some());
            let others = resource.attributes.iter().filter(|(key, _)| !IDENTIFYING.contains(key));
            if let Some(labels) = labeller.labels(&identity, others).filter(|_| is_target) {
                let mut one = Point::default();
                one.value = 1.0;
                let about = ("target_info", exposition::Kind::Gauge, "Target metadata");
                self.put(about, labels.to_pairs(), &one, false);
            }
            for scope in resource.scopes() {
                let inherited = identity.with_scope(&scope);
                for message in scope.items() {
                    let mut metric = Metric::read(message);
                    // Deltas are added up here, so they take a cumulative metric's name.
                    let is_delta = std::mem::replace(&mut metric.temporality, Cumulative) == Delta;
                    let (name, help) =
                        (metric_name(&metric), find(message, 2).map_or("", |field| field.text()));
                    for point in metric.points() {
                        let labels = labeller.labels(&inherited, point.attributes.iter());
                        let stored = name.as_ref().zip(labels).is_some_and(|(name, labels)| {
                            self.put(
                                (name, kind_of(&metric), help),
                                labels.to_pairs(),
                                &point,
                                is_delta,
                            )
                        });
                        failed += usize::from(!stored);
                    }
                }
            }
        }
        failed
    }

    fn put(
        &mut self,
        (name, kind, help): (&str, exposition::Kind, &str),
        labels: Labels,
        point: &Point<'_>,
        is_delta: bool,
    ) -> bool {
        let known =
            self.families.get(name).is_some_and(|family| family.series.contains_key(&labels));
        let reserved = |(label, _): &(String, String)| Some(label.as_str()) == step_label(kind);
        if !known && self.series >= MAX_SERIES || labels.iter().any(reserved) {
            return false;
        }
        let new = || Family { kind, help: help.into(), series: BTreeMap::new() };
        let family = self.families.entry(name.into()).or_insert_with(new);
        if family.kind != kind {
            return false;
        }
        let earlier = family.series.remove(&labels);
        self.series -= usize::from(earlier.is_some());
        if !point.stale {
            let mut series = Series::of(point);
            match earlier {
                Some(earlier) if is_delta => series.add(&earlier),
                Some(earlier) if earlier.time > series.time => series = earlier,
                _ => {}
            }
            family.series.insert(labels, series);
            self.series += 1;
        }
        true
    }

    fn sweep(&mut self) {
        self.families.retain(|_, family| {
            family.series.retain(|_, series| series.updated.elapsed() < self.lifetime);
            !family.series.is_empty()
        });
        self.series = self.families.values().map(|family| family.series.len()).sum();
        self.swept = Instant::now();
    }

    pub fn page(&mut self, format: Format, timestamps: bool) -> String {
        self.sweep();
        let mut page = Writer::new(format);
        for (name, Family { kind, help, series }) in &self.families {
            let mut samples = Vec::new();
            for (labels, series) in series {
                series.write(name, *kind, labels, timestamps, &mut samples);
            }
            let name = match (kind, format) {
                (exposition::Kind::Counter, Format::OpenMetrics) => name.strip_suffix("_total"),
                _ => None,
            }
            .unwrap_or(name);
            let (name, help) = (name.into(), help.into());
            page.whole_family(&exposition::Family {
                name,
                kind: *kind,
                help,
                unit: "".into(),
                samples,
            });
        }
        page.finish()
    }
}

fn kind_of(metric: &Metric<'_>) -> exposition::Kind {
    match metric.kind {
        Kind::Sum if metric.monotonic => exposition::Kind::Counter,
        Kind::Gauge | Kind::Sum => exposition::Kind::Gauge,
        Kind::Histogram | Kind::Exponential => exposition::Kind::Histogram,
        Kind::Summary => exposition::Kind::Summary,
    }
}

fn step_label(kind: exposition::Kind) -> Option<&'static str> {
    match kind {
        exposition::Kind::Histogram => Some("le"),
        exposition::Kind::Summary => Some("quantile"),
        _ => None,
    }
}

impl Series {
    fn of(point: &Point<'_>) -> Self {
        let mut below = 0.0;
        let buckets = point.bounds.iter().zip(&point.counts).map(|(bound, count)| {
            below += *count as f64;
            (*bound, below)
        });
        let quantiles = point.quantiles.iter().map(|quantile| (quantile.quantile, quantile.value));
        let exemplars = point.exemplars().map(|exemplar| Exemplar {
            labels: [("trace_id", exemplar.trace_id), ("span_id", exemplar.span_id)]
                .into_iter()
                .filter(|(_, id)| !id.is_empty())
                .map(|(name, id)| (name.into(), hex::encode(id).into()))
                .collect(),
            value: exemplar.value,
            timestamp_ms: Some((exemplar.time / 1_000_000) as i64),
        });
        Self {
            updated: Instant::now(),
            time: point.time,
            value: point.sum.unwrap_or(point.value),
            count: point.count,
            steps: buckets.chain(quantiles).filter(|(step, _)| step.is_finite()).collect(),
            exemplars: exemplars.collect(),
        }
    }

    /// Adds what came before to a delta. New bucket bounds start a histogram afresh.
    fn add(&mut self, earlier: &Self) {
        if self.steps.iter().map(|step| step.0).eq(earlier.steps.iter().map(|step| step.0)) {
            self.time = self.time.max(earlier.time);
            self.value += earlier.value;
            self.count = self.count.saturating_add(earlier.count);
            self.steps
                .iter_mut()
                .zip(&earlier.steps)
                .for_each(|(step, earlier)| step.1 += earlier.1);
        }
    }

    fn write<'a>(
        &self,
        name: &str,
        kind: exposition::Kind,
        labels: &'a Labels,
        timestamps: bool,
        out: &mut Vec<Sample<'a>>,
    ) {
        let timestamp_ms = (timestamps && self.time > 0).then_some((self.time / 1_000_000) as i64);
        let mut put = |suffix: &str, step: Option<f64>, value, exemplar: Option<&Exemplar>| {
            let step = step_label(kind)
                .zip(step)
                .map(|pair| (pair.0.into(), format_number(pair.1).to_string().into()));
            out.push(Sample {
                name: format!("{name}{suffix}").into(),
                labels: labels
                    .iter()
                    .map(|(name, text)| (name.into(), text.into()))
                    .chain(step)
                    .collect(),
                value,
                timestamp_ms,
                exemplar: exemplar.cloned().map(Box::new),
            });
        };
        match kind {
            exposition::Kind::Histogram => {
                let mut above = f64::NEG_INFINITY;
                for (bound, count) in
                    self.steps.iter().copied().chain([(f64::INFINITY, self.count as f64)])
                {
                    let exemplar = self
                        .exemplars
                        .iter()
                        .rfind(|exemplar| above < exemplar.value && exemplar.value <= bound);
                    put("_bucket", Some(bound), count, exemplar);
                    above = bound;
                }
            }
            exposition::Kind::Summary => {
                self.steps.iter().for_each(|step| put("", Some(step.0), step.1, None));
            }
            exposition::Kind::Counter => return put("", None, self.value, self.exemplars.last()),
            _ => return put("", None, self.value, None),
        }
        put("_sum", None, self.value, None);
        put("_count", None, self.count as f64, None);
    }
}
