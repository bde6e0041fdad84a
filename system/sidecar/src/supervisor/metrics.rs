//! The supervisor's own `byoo_*` metrics.

use std::collections::BTreeMap;
use std::future::ready;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::routing::get;
use byoo_contract::launch::Environment;
use byoo_contract::ports;
use byoo_wire::exposition::{Format, Kind, Writer, format_number};
use http::header::CONTENT_TYPE;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Error;

const BOUNDS_MS: [f64; 19] = [
    0.1,
    0.2,
    0.5,
    1.0,
    2.0,
    5.0,
    10.0,
    20.0,
    50.0,
    1e2,
    2e2,
    5e2,
    1e3,
    2e3,
    5e3,
    1e4,
    2e4,
    5e4,
    f64::INFINITY,
];

/// What the supervisor does, and reports on.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    ExtractSecrets,
    GenerateConfig,
    RunCollector,
    CheckSecrets,
}

impl Operation {
    /// The `operator` label, as NVIDIA's sidecar spells it.
    const fn label(self) -> &'static str {
        match self {
            Self::ExtractSecrets => "RunSecretsExtractor",
            Self::GenerateConfig => "GenerateConfig",
            Self::RunCollector => "RunOtelCollector",
            Self::CheckSecrets => "RunSecretsCheckLoop",
        }
    }
}

#[derive(Default)]
pub(super) struct Metrics(Mutex<State>);

#[derive(Default)]
struct State {
    up: bool,
    restarts: u32,
    latest: BTreeMap<&'static str, bool>,
    /// By operator and status.
    durations: BTreeMap<(&'static str, &'static str), Histogram>,
}

#[derive(Default)]
struct Histogram {
    at_most: [f64; BOUNDS_MS.len()],
    count: f64,
    sum_ms: f64,
}

impl Metrics {
    /// Serves `/metrics` on the pod's address until the process ends.
    pub fn serve(self: Arc<Self>, environment: &Environment) -> Result<(), Error> {
        let host = environment.get("OTEL_POD_IP").filter(|ip| !ip.is_empty());
        let (host, port) = (host.map_or("0.0.0.0", String::as_str), ports::SUPERVISOR_METRICS);
        let page =
            move || ready(([(CONTENT_TYPE, Format::Prometheus.content_type())], self.page()));
        let router = axum::Router::new().route("/metrics", get(page));
        let address =
            if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        tokio::spawn(crate::server::serve(&address, router, CancellationToken::new())?);
        Ok(())
    }

    pub fn set_up(&self, up: bool) {
        self.0.lock().up = up;
    }

    pub fn count_restart(&self) {
        self.0.lock().restarts += 1;
    }

    /// Runs `work`, and records how it went.
    pub fn record<T, E>(
        &self,
        operation: Operation,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let began = Instant::now();
        let outcome = work();
        self.record_outcome(operation, outcome.is_ok(), began.elapsed());
        outcome
    }

    pub fn record_outcome(&self, operation: Operation, succeeded: bool, took: Duration) {
        let mut state = self.0.lock();
        state.latest.insert(operation.label(), succeeded);
        let status = if succeeded { "success" } else { "error" };
        let histogram = state.durations.entry((operation.label(), status)).or_default();
        let took_ms = took.as_secs_f64() * 1e3;
        for (count, bound) in histogram.at_most.iter_mut().zip(BOUNDS_MS) {
            *count += f64::from(took_ms <= bound);
        }
        histogram.count += 1.0;
        histogram.sum_ms += took_ms;
    }

    fn page(&self) -> String {
        const NO_LABELS: [(&str, &str); 0] = [];
        let state = self.0.lock();
        let labelled = || {
            let labels = |&(operator, status): &_| [("operator", operator), ("status", status)];
            state.durations.iter().map(move |(key, histogram)| (labels(key), histogram))
        };
        let mut page = Writer::new(Format::Prometheus);
        page.family("byoo_service_up", Kind::Gauge, "Whether the collector is running.");
        page.sample("byoo_service_up", NO_LABELS, state.up.into());
        page.family("byoo_service_restart", Kind::Counter, "Restarts of the collector.");
        page.sample("byoo_service_restart", NO_LABELS, state.restarts.into());
        page.family("byoo_operation_status", Kind::Counter, "Operations, by outcome.");
        for (labels, histogram) in labelled() {
            page.sample("byoo_operation_status", labels, histogram.count);
        }
        page.family("byoo_operation_latest_status", Kind::Gauge, "1 if the latest one succeeded.");
        for (&operator, &succeeded) in &state.latest {
            page.sample("byoo_operation_latest_status", [("operator", operator)], succeeded.into());
        }
        page.family("byoo_operation_duration_ms", Kind::Histogram, "How long operations took.");
        for (labels @ [operator, status], histogram) in labelled() {
            for (count, bound) in histogram.at_most.into_iter().zip(BOUNDS_MS) {
                let labels = [operator, status, ("le", &format_number(bound).to_string())];
                page.sample("byoo_operation_duration_ms_bucket", labels, count);
            }
            page.sample("byoo_operation_duration_ms_sum", labels, histogram.sum_ms);
            page.sample("byoo_operation_duration_ms_count", labels, histogram.count);
        }
        page.finish()
    }
}
