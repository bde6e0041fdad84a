//! The records at a config's endpoints that are none of the workload's items: what its connectors
//! and processors derive from those, and what its other receivers bring.

use std::collections::BTreeMap;

use byoo_config::Flow;
use byoo_contract::Signal;
use byoo_ledger::comparison::{
    Cause, ChangeKind, Effects, Example, StreamEffects, checksum, derived_fields,
};
use byoo_ledger::{Destination, LedgerSummary, SeriesTracker};
use byoo_mocks::vendors::{NativeKind, Record};
use byoo_wire::otlp::proto::AggregationTemporality::Delta;
use byoo_wire::otlp::{Body, Point};
use parking_lot::Mutex;

/// Limit: series that a config derives in one case. Past it: the rest are unexpected.
const MOST_SERIES: usize = 100_000;
/// The parts of a path that hold a series' values and times, and do not say which series it is.
const VALUES: [&str; 15] = [
    "UnixNano",
    "unix_nanos",
    "asInt",
    "asDouble",
    "count",
    "sum",
    "min",
    "max",
    "bucketCounts",
    "zeroCount",
    "scale",
    "offset",
    "value",
    "time",
    "histogram",
];

type Stream = (String, Signal);

/// Takes the unmarked records that a route explains.
pub struct Unmarked {
    flows: BTreeMap<Stream, Flow>,
    /// By stream, metric and identity.
    series: Mutex<BTreeMap<(Stream, String), BTreeMap<String, Total>>>,
}

/// A series' count and sum, and the time of its newest point.
#[derive(Default)]
struct Total {
    numbers: [f64; 2],
    unix_nanos: u64,
}

impl Unmarked {
    /// For the endpoints and signals that these `flows` reach.
    pub fn new(flows: BTreeMap<Stream, Flow>) -> Self {
        Self { flows, series: Mutex::default() }
    }

    /// Adds the derived series to `effects`.
    pub fn add_to(&self, effects: &mut Effects) {
        let derived_only = || StreamEffects { is_complete: true, ..StreamEffects::default() };
        for (stream, _) in self.flows.iter().filter(|(_, flow)| flow.has_derived()) {
            effects.entry(stream.clone()).or_insert_with(derived_only);
        }
        for ((stream, name), series) in &*self.series.lock() {
            let cause =
                Cause { signal: stream.1, kind: ChangeKind::Derived, field: Some(name.clone()) };
            let affected = effects
                .entry(stream.clone())
                .or_insert_with(derived_only)
                .causes
                .entry(cause)
                .or_default();
            for (identity, Total { numbers: [count, sum], .. }) in series {
                // The order of additions shows in a sum's last digits.
                let [count, sum] =
                    [count, sum].map(|number| format!("{number:.9e}").parse().unwrap_or(*number));
                let sum = if sum == 0.0 { String::new() } else { format!(", sum {sum}") };
                let after = Some(format!("{count}{sum} for {identity}"));
                affected.add(checksum(identity) as u32, false, Example { before: None, after });
            }
        }
    }
}

/// Whether a scraper or another receiver made `record`, as far as it shows.
fn is_received(record: &Record) -> bool {
    let name = record.metric_name().unwrap_or_default();
    match record {
        Record::Otlp(item) => !item.origin.scope.name.contains("connector"),
        Record::Native(_) => record.attribute("otel_scope_name").map_or_else(
            || name.ends_with("up") || name.contains("otelcol") || name.contains("scrape_"),
            |scope| !scope.contains("connector"),
        ),
    }
}

/// The record's count and sum, and whether they add to those before.
fn numbers(record: &Record) -> ([f64; 2], bool) {
    let value = [record.value().unwrap_or(1.0), 0.0];
    match record {
        Record::Otlp(item) => {
            let Body::Point(point) = &item.body else { return (value, true) };
            let numbers = match &point.point {
                Point::Gauge(_) | Point::Sum(_) => value,
                Point::Histogram(data) => [data.count as f64, data.sum()],
                Point::ExponentialHistogram(data) => [data.count as f64, data.sum()],
                Point::Summary(data) => [data.count as f64, data.sum],
            };
            (numbers, point.metric.temporality == Delta)
        }
        Record::Native(native) => (value, native.kind != NativeKind::PrometheusSample),
    }
}

impl SeriesTracker for Unmarked {
    fn claim(&self, at: &Destination, record: &Record) -> bool {
        let stream = (at.name.clone(), record.signal());
        let Some(flow) = self.flows.get(&stream) else { return false };
        if !flow.other_receivers.is_empty() && (!flow.has_derived() || is_received(record)) {
            return true;
        }
        let mut fields = derived_fields(record);
        fields.retain(|path, _| {
            let last = path.rsplit('.').next().unwrap_or(path);
            let is_value = last.ends_with(VALUES[0]) || VALUES.contains(&last);
            !path.contains("exemplars") && (path.contains("attributes.") || !is_value)
        });
        // What tells one series from the next comes first.
        let (own, shared): (Vec<_>, Vec<_>) = fields
            .iter()
            .partition(|(path, _)| path.contains("attributes.") && !path.starts_with("resource."));
        let identity = own.into_iter().chain(shared).map(|(path, value)| {
            format!("{}={value}", path.rsplit("attributes.").next().unwrap_or(path))
        });
        let identity = identity.collect::<Vec<_>>().join(" ");
        let all = &mut *self.series.lock();
        if !(flow.has_derived() || flow.may_drop())
            || all.values().map(BTreeMap::len).sum::<usize>() >= MOST_SERIES
        {
            return false;
        }
        let name = record.metric_name().unwrap_or("records").to_owned();
        let total = all.entry((stream, name)).or_default().entry(identity).or_default();
        match numbers(record) {
            ([count, sum], true) => {
                total.numbers = [total.numbers[0] + count, total.numbers[1] + sum];
            }
            (numbers, false) if record.unix_nanos() >= total.unix_nanos => {
                *total = Total { numbers, unix_nanos: record.unix_nanos() };
            }
            (_, false) => {}
        }
        true
    }

    /// Nothing says when a connector has had its last word, so a case waits for silence.
    fn is_settled(&self) -> bool {
        !self.flows.values().any(Flow::has_derived)
    }

    fn close(&self, _: &mut LedgerSummary) {}
}
