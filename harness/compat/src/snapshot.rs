//! What tenants see: the inventory of each provider on each backend.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;

use byoo_contract::launch::Backend;
use byoo_contract::{Provider, Signal};
use byoo_ledger::StoredRecords;
use byoo_mocks::vendors::{Native, NativeKind, Record};
use byoo_wire::exposition::format_number;
use byoo_wire::otlp::proto::AggregationTemporality::Delta;
use byoo_wire::otlp::{Body, Item, MetricPoint, Point, value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inventory::{ANY, Inventory, Metric};

/// The name under which an inventory has the attributes of log records.
pub(crate) const LOGS: &str = "(logs)";
/// The name under which it has those of spans.
pub(crate) const SPANS: &str = "(spans)";
/// What the names of the collector's own metrics start with.
pub const OWN_PREFIX: &str = "otelcol_";

const SCRAPED_HOST: &str = "server.address";
const DISTRIBUTION: &str = "distribution";

/// Where a tenant looks. The backend counts because federation loses types.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct View {
    /// Where the telemetry is stored.
    pub provider: Provider,
    /// Where the workload runs.
    pub backend: Backend,
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.provider, self.backend)
    }
}

/// An inventory for each view.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Snapshot(pub BTreeMap<View, Inventory>);

impl Snapshot {
    /// Adds what the vendors of one case stored, whose pod had the address `pod`.
    pub fn add(&mut self, backend: Backend, pod: Option<IpAddr>, kept: &StoredRecords) {
        let pod = pod.map(|address| address.to_string());
        for (address, record) in &kept.records {
            let Some((name, mut series)) = identity(record) else { continue };
            if let Record::Otlp(item) = record {
                let resource = item.origin.resource.attributes.iter();
                let labels = resource
                    .map(|pair| (&pair.key, value::to_text(value::of(pair.value.as_ref()))));
                for (key, values) in Metric::series("", labels).labels {
                    series.labels.entry(key).or_insert(values);
                }
            }
            // A Collector names the host that it scraped unless that is on loopback, as a pod without
            // namespaces is. A fixture has to be the same on every machine.
            if series.labels.get(SCRAPED_HOST).is_some_and(|hosts| hosts.iter().eq(&pod)) {
                series.labels.remove(SCRAPED_HOST);
            }
            // Datadog gets a series of a histogram only if it moves between two scrapes, which for
            // the collector's own is a matter of timing.
            let depends_on_timing =
                name.starts_with(OWN_PREFIX) && series.types.contains(DISTRIBUTION);
            if record.signal() != Signal::Metrics || depends_on_timing {
                series.labels.values_mut().for_each(|values| *values = [ANY.into()].into());
            }
            self.0
                .entry(View { provider: address.provider, backend })
                .or_default()
                .add(name, series);
        }
    }

    /// The snapshot without the label values that differ from run to run.
    #[must_use]
    pub fn repeatable(mut self) -> Self {
        self.0.values_mut().for_each(Inventory::mask_run_specific_values);
        self
    }

    /// The same, and also without the values that name the collector's executable or build.
    #[must_use]
    pub fn without_the_executable(mut self) -> Self {
        for (name, metric) in self.0.values_mut().flat_map(|inventory| &mut inventory.0) {
            let is_about_the_exporter =
                name.starts_with("otel.datadog_exporter.") || name.starts_with("datadog.");
            for (key, values) in &mut metric.labels {
                // On a page, `target_info` is the collector's own resource.
                let is_its_name = name == "target_info"
                    && matches!(key.as_str(), "service.name" | "service_name");
                if is_its_name || is_about_the_exporter && key == "command" {
                    *values = [ANY.into()].into();
                }
            }
        }
        self.repeatable()
    }
}

/// A record's name and identity, without its resource. A stale marker has none, since only a
/// scrape that happens to fail brings one.
pub fn identity(record: &Record) -> Option<(&str, Metric)> {
    let series = |kind: &str| Metric::series(kind, record.attributes());
    let metric = match (record.signal(), record) {
        (Signal::Logs, _) => return Some((LOGS, series("logs"))),
        (Signal::Traces, _) => return Some((SPANS, series("spans"))),
        (_, Record::Otlp(Item { body: Body::Point(it), .. })) if !it.point.is_stale() => {
            let mut metric = series(&otlp_type(it)).in_unit(&it.metric.unit);
            if let Point::Histogram(point) = &it.point {
                let bounds = point.explicit_bounds.iter().chain(&[f64::INFINITY]);
                metric.buckets.extend(bounds.map(|&bound| bound_text(bound)));
            }
            metric
        }
        (_, Record::Native(native)) if text(native, "value") != Native::STALE => {
            series(native_type(native)).in_unit(text(native, "unit"))
        }
        _ => return None,
    };
    Some((record.metric_name()?, metric))
}

/// A bucket's bound as Prometheus writes it.
pub(crate) fn bound_text(bound: f64) -> String {
    format_number(bound).to_string()
}

fn text<'a>(native: &'a Native, field: &str) -> &'a str {
    native.fields.get(field).and_then(|value| value.as_str()).unwrap_or_default()
}

fn otlp_type(it: &MetricPoint) -> String {
    let kind = match it.point {
        Point::Gauge(_) => "gauge",
        Point::Sum(_) if it.metric.monotonic => "counter",
        Point::Sum(_) => "up-down counter",
        Point::Histogram(_) => "histogram",
        Point::ExponentialHistogram(_) => "exponential histogram",
        Point::Summary(_) => "summary",
    };
    if it.metric.temporality == Delta { format!("delta {kind}") } else { kind.into() }
}

fn native_type(native: &Native) -> &str {
    match native.kind {
        NativeKind::DatadogPoint => text(native, "type"),
        NativeKind::DatadogSketch => DISTRIBUTION,
        NativeKind::PrometheusSample if native.fields.contains_key("histogram") => {
            "native histogram"
        }
        NativeKind::AzureEnvelope if native.fields.get("kind").is_some_and(|value| value == 1) => {
            "aggregation"
        }
        NativeKind::AzureEnvelope => "measurement",
        NativeKind::PrometheusSample
        | NativeKind::DatadogLog
        | NativeKind::DatadogSpan
        | NativeKind::SplunkEvent => "untyped",
    }
}
