//! Groups readings by resource, scope and metric, and writes them as one OTLP request.

use std::sync::Arc;

use byoo_contract::Signal;
use byoo_wire::exposition::{Format, Kind};
use byoo_wire::protobuf::Writer;
use indexmap::IndexMap;

use super::cache::Reading;
use super::points::put_points;
use super::relabel::Labels;
use super::series::{Metric, Part, put_attribute};
use crate::Batch;

const CUMULATIVE: u64 = 2;

/// OpenMetrics' words for units, and the codes that OTLP uses for them.
const UNITS: &str = "days=d hours=h minutes=min seconds=s milliseconds=ms microseconds=us \
    nanoseconds=ns bytes=By kibibytes=KiBy mebibytes=MiBy gibibytes=GiBy tibibytes=TiBy \
    kilobytes=KBy megabytes=MBy gigabytes=GBy terabytes=TBy meters=m volts=V amperes=A joules=J \
    watts=W grams=g celsius=Cel hertz=Hz ratio=1 percent=%";

#[derive(Default)]
struct Resource<'a> {
    /// Attributes from `target_info`.
    described: Labels,
    scopes: IndexMap<&'a [u8], Vec<&'a [Reading<'a>]>>,
}

pub(super) fn encode(mut readings: Vec<Reading>) -> Batch {
    // Stable, so that points stay in page order. Pages come grouped, which makes it cheap.
    readings.sort_by_key(|reading| Arc::as_ptr(&reading.series.metric));
    let mut resources: IndexMap<&Labels, Resource> = IndexMap::new();
    for run in readings.chunk_by(|a, b| Arc::ptr_eq(&a.series.metric, &b.series.metric)) {
        let metric = &*run[0].series.metric;
        let resource = resources.entry(&metric.resource).or_default();
        if matches!(run[0].series.part, Part::Resource(_)) {
            for reading in run {
                if let (Part::Resource(labels), Some(_)) = (&reading.series.part, reading.value) {
                    resource.described.extend(labels.clone());
                }
            }
        } else {
            resource.scopes.entry(&metric.scope).or_default().push(run);
        }
    }

    let mut out = Vec::with_capacity(readings.iter().map(size).sum::<usize>() * 9 / 8 + 4096);
    let mut items = 0;
    for (attributes, resource) in resources.iter().filter(|(_, it)| !it.scopes.is_empty()) {
        let sizes = |runs: &[&[Reading]]| runs.iter().copied().flatten().map(size).sum::<usize>();
        out.put_message_near(1, resource.scopes.values().map(|scope| sizes(scope)).sum(), |out| {
            out.put_message(1, |out| {
                let own =
                    attributes.iter().filter(|(key, _)| !resource.described.contains_key(*key));
                own.chain(&resource.described).for_each(|(k, v)| put_attribute(out, 1, k, v));
            });
            for (scope, runs) in &resource.scopes {
                out.put_message_near(2, sizes(runs), |out| {
                    out.extend_from_slice(scope);
                    items += runs.iter().map(|run| put_metric(out, run)).sum::<usize>();
                });
            }
        });
    }
    Batch { signal: Signal::Metrics, bytes: out.into(), items }
}

/// About how many bytes a reading's point takes.
pub(super) fn size(reading: &Reading) -> usize {
    reading.series.attributes.len() + 18
}

/// Appends the metric that `readings` share, unless they make no point, and counts its points.
fn put_metric(out: &mut Vec<u8>, readings: &[Reading]) -> usize {
    let Metric { name, kind, help, unit, .. } = &*readings[0].series.metric;
    let (start, guess) = (out.len(), readings.iter().map(size).sum());
    let count = out.put_message_near(2, guess, |out| {
        out.put_bytes(1, name);
        out.put_bytes(2, help);
        out.put_bytes(3, unit_code(unit));
        put_attribute(out, 12, "prometheus.type", kind.word(Format::OpenMetrics).unwrap_or(""));
        let field = match kind {
            Kind::Untyped | Kind::Gauge | Kind::GaugeHistogram => 5,
            Kind::Counter | Kind::Info | Kind::StateSet => 7,
            Kind::Histogram => 9,
            Kind::Summary => 11,
        };
        out.put_message_near(field, guess, |out| {
            if matches!(field, 7 | 9) {
                out.put_varint(2, CUMULATIVE);
            }
            if *kind == Kind::Counter {
                out.put_varint(3, 1);
            }
            put_points(out, *kind, readings)
        })
    });
    if count == 0 {
        out.truncate(start);
    }
    count
}

fn unit_code(word: &str) -> &str {
    let mut units = UNITS.split(' ').filter_map(|pair| pair.split_once('='));
    units.find(|(known, _)| *known == word).map_or(word, |(_, code)| code)
}
