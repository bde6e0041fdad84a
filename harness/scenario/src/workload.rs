//! The `workload` block of a scenario.

use std::num::NonZeroU32;
use std::time::Duration;

use byoo_contract::launch::{Backend, Shape, WorkloadKind};
use byoo_contract::{Period, Protocol, Signal};
use byoo_input::Located;
use byoo_mocks::workloads::{Encoding, Kinds};
use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::Deserialize;

const DEFAULT_REQUESTS: u32 = 20;
const DEFAULT_BATCH: u32 = 500;
/// A paced workload sends at least this many requests a second.
const PACED_REQUESTS: u32 = 20;
/// The SDK's telemetry is kept in memory, so this is far below the limit on generated items.
/// Limit: `send.requests`. Past it: exit code 2.
pub(crate) const MOST_REQUESTS: u32 = 100_000;

/// What is deployed, and what it sends.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Workload {
    /// A function or a task.
    pub kind: WorkloadKind,
    /// A container or a Helm release.
    pub shape: Shape,
    /// A shared cluster or a virtual machine.
    pub backend: Backend,
    /// How it sends OTLP to its sidecar.
    pub protocol: Protocol,
    /// Its telemetry. The default is that of 20 inference requests.
    pub send: Sending,
    /// A program and its arguments, to run in the pod in place of `send`, from this file's folder.
    /// It gets the `OTEL_*` variables that BYOO sets, and must exit. What it sent is then followed.
    pub command: Option<Located<Vec<String>>>,
    /// Series that it serves at `workload.test:9090`, for the scenario's own `config` to scrape.
    pub exposes: Option<Located<Exposes>>,
    /// The cluster must reject it or fail to start it. `call` steps can then read why.
    pub fails_to_start: bool,
}

/// A workload's telemetry: generated items, `requests`, `sessions` or a `file`. A `file` may also
/// follow generated items.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sending {
    /// How many log records to generate.
    pub logs: Option<Located<u32>>,
    /// How many spans to generate.
    pub spans: Option<Located<u32>>,
    /// How many metric points to generate.
    pub points: Option<Located<u32>>,
    /// How many items to generate for each attached signal.
    pub items: Option<Located<u32>>,
    /// How long to generate items for, at `rate`. This makes the case a soak.
    #[serde(rename = "for")]
    pub lasts: Option<Located<Period>>,
    /// The kinds of item to generate in turn, or `[every]`. The default is everyday items.
    pub kinds: Vec<Located<String>>,
    /// The length of each generated text body.
    #[schemars(with = "Option<String>")]
    pub body_size: Option<Located<ByteSize>>,
    /// How many inference requests to serve, instrumented with the OpenTelemetry SDK.
    pub requests: Option<Located<u32>>,
    /// How many streaming sessions to report, as the Omniverse Portal does.
    pub sessions: Option<Located<u32>>,
    /// OTLP/JSON export requests to replay, relative to the scenario.
    pub file: Option<Located<String>>,
    /// The most items in one export request. The default is 500.
    pub batch: Option<NonZeroU32>,
    /// Items per second for each signal. The default is as fast as the sidecar replies.
    pub rate: Option<NonZeroU32>,
    /// The body's encoding over HTTP.
    pub encoding: Encoding,
    /// Compresses each request.
    pub gzip: bool,
}

/// A workload's Prometheus page.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exposes {
    /// How many gauges are on it.
    pub series: NonZeroU32,
    /// How many scrapes find them, each with new values. Later scrapes find an empty page.
    pub pages: NonZeroU32,
}

/// How many more items to generate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Amounts {
    /// Log records.
    pub logs: Option<u32>,
    /// Spans.
    pub spans: Option<u32>,
    /// Metric points.
    pub points: Option<u32>,
    /// Items of each attached signal.
    pub items: Option<u32>,
}

impl Amounts {
    /// The amount that is named for `signal` alone.
    pub fn named_for(self, signal: Signal) -> Option<u32> {
        match signal {
            Signal::Logs => self.logs,
            Signal::Metrics => self.points,
            Signal::Traces => self.spans,
        }
    }

    /// The amount of an attached `signal`.
    pub fn of(self, signal: Signal) -> u32 {
        self.named_for(signal).or(self.items).unwrap_or(0)
    }
}

impl Sending {
    /// The keys that ask for generated items, each with its count.
    pub fn counts(&self) -> impl Iterator<Item = Located<u32>> {
        let given = [&self.logs, &self.spans, &self.points, &self.items];
        given.into_iter().flatten().cloned().chain(self.soak_count())
    }

    /// How many items of each signal `for` and `rate` come to.
    fn soak_count(&self) -> Option<Located<u32>> {
        let Located { value: Period(length), span } = *self.lasts.as_ref()?;
        let rate = self.rate.map_or(1, u32::from);
        Some(Located { value: (length.as_secs_f64() * f64::from(rate)).ceil() as u32, span })
    }

    /// How long it sends for, if it is a soak.
    pub fn soak(&self) -> Option<Duration> {
        self.lasts.as_ref().map(|lasts| lasts.value.0)
    }

    /// How many inference requests the workload opens with, if it is one that serves them.
    pub fn requests_served(&self) -> Option<u32> {
        let sends_other =
            self.counts().next().is_some() || self.sessions.is_some() || self.file.is_some();
        (!sends_other).then(|| self.requests.as_deref().copied().unwrap_or(DEFAULT_REQUESTS))
    }

    /// The most items in one export request.
    pub fn items_per_request(&self) -> u32 {
        let paced = self.rate.map(|rate| (rate.get() / PACED_REQUESTS).clamp(1, DEFAULT_BATCH));
        self.batch.map(u32::from).or(paced).unwrap_or(DEFAULT_BATCH)
    }

    /// How many items to generate.
    pub fn amounts(&self) -> Amounts {
        let value = |count: &Option<Located<u32>>| count.as_deref().copied();
        Amounts {
            logs: value(&self.logs),
            spans: value(&self.spans),
            points: value(&self.points),
            items: value(&self.items).or(value(&self.soak_count())),
        }
    }

    /// The kinds of item to generate.
    pub fn kinds(&self) -> Kinds {
        match &self.kinds[..] {
            [] => Kinds::Typical,
            [only] if only.eq_ignore_ascii_case("every") => Kinds::Every,
            names => Kinds::Named(names.iter().map(|name| name.value.clone()).collect()),
        }
    }
}
