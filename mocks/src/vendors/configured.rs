//! An intake that stands where a user's config sends, and takes what that config says it sends.

use std::collections::BTreeMap;

use byoo_contract::{Provider, SecretValue, Signal};
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{grpc_path, http_path};
use http::Uri;
use serde_json::Value;

use super::Record;
use super::intake::{Batch, Certificates, Decode, Intake, Rejected, Rejection, Request, Route};
use super::providers::otlp;
use super::reply::{GRPC, Reply};

/// The Collector's limit over HTTP. Backends that speak gRPC mostly raise theirs as far.
const LARGEST_CALL: usize = 20 << 20;

/// How a config's exporters call one endpoint that speaks OTLP, remote write or HEC.
#[derive(Clone, Default)]
pub struct Configured {
    /// Whether they speak gRPC.
    pub is_grpc: bool,
    /// The path of each signal over HTTP. With none, they are the provider's usual ones.
    pub paths: BTreeMap<Signal, String>,
    /// The value of each header that they send, and nothing for each that they must not. Without
    /// this, they show the provider's usual credential.
    pub headers: Option<BTreeMap<String, Option<String>>>,
    /// A name that they expect on the certificate in place of the host's.
    pub server_name: Option<String>,
    /// What remote write puts before each name.
    pub namespace: Option<String>,
    /// Whether HEC also gets metrics or spans, which are taken and not kept.
    pub has_other_signals: bool,
}

/// It leaves out the headers, which hold credentials.
impl std::fmt::Debug for Configured {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Configured").field("paths", &self.paths).finish_non_exhaustive()
    }
}

/// The provider's own intake, at other paths and behind another credential.
pub(super) struct ConfiguredIntake {
    pub provider: Provider,
    pub usual: Box<dyn Intake>,
    pub configured: Configured,
}

impl ConfiguredIntake {
    fn signal(&self, request: &Request) -> Option<Signal> {
        let Configured { is_grpc, paths, .. } = &self.configured;
        let asked = request.parts.uri.path();
        let mut signals = paths
            .iter()
            .filter(|(signal, path)| asked == if *is_grpc { grpc_path(**signal) } else { path });
        signals.next().map(|(signal, _)| *signal)
    }

    /// The request as it would be at the provider's usual path.
    fn usual_route(&self, request: &Request, signal: Signal) -> Result<Route, Rejection> {
        let (base, path) = match self.provider {
            Provider::Splunk => ("", "/services/collector"),
            Provider::OtelCollector => ("", http_path(signal)),
            _ => ("/", "/"),
        };
        let mut parts = request.parts.clone();
        parts.uri = Uri::from_static(path);
        self.usual.route(&Request { parts: &parts, base, ..*request })
    }
}

fn decoder(signal: Signal) -> Decode {
    match signal {
        Signal::Logs => |request, body| otlp::decode(request, Signal::Logs, body),
        Signal::Metrics => |request, body| otlp::decode(request, Signal::Metrics, body),
        Signal::Traces => |request, body| otlp::decode(request, Signal::Traces, body),
    }
}

/// HEC carries a metric as the event `metric`, and a span as an object.
fn is_log(record: &Record) -> bool {
    let Record::Native(native) = record else { return true };
    let event = native.fields.get("event").unwrap_or(&Value::Null);
    let is_span = ["span_id", "start_time"].iter().all(|key| event.get(key).is_some());
    !is_span && !native.attributes.keys().any(|key| key.starts_with("metric_name:"))
}

impl Intake for ConfiguredIntake {
    fn endpoint(&self, label: &str) -> String {
        self.usual.endpoint(label)
    }

    fn certificates(&self) -> Certificates {
        Certificates::default()
    }

    fn issue(&self) -> SecretValue {
        self.usual.issue()
    }

    fn route(&self, request: &Request) -> Result<Route, Rejection> {
        let Configured { is_grpc, has_other_signals, .. } = self.configured;
        if self.configured.paths.is_empty() && !has_other_signals {
            return self.usual.route(request);
        }
        let signal = self.signal(request).or(has_other_signals.then_some(Signal::Logs));
        let signal = signal.ok_or_else(|| Rejection::plain(404))?;
        if is_grpc != request.is_grpc() {
            return Err(Rejection::plain(415));
        }
        if is_grpc {
            let codings = &[Coding::Identity, Coding::Gzip, Coding::Zstd];
            let (largest_sent, largest, decode) = (LARGEST_CALL, LARGEST_CALL, decoder(signal));
            return Ok(Route { signal: Some(signal), codings, largest_sent, largest, decode });
        }
        let usual = self.usual_route(request, signal)?;
        let is_otlp = self.provider == Provider::OtelCollector;
        Ok(Route { decode: if is_otlp { decoder(signal) } else { usual.decode }, ..usual })
    }

    fn adjust(&self, batch: &mut Batch) {
        if self.configured.has_other_signals && !batch.records.iter().any(is_log) {
            *batch = Batch::default();
        }
        let Some(namespace) = &self.configured.namespace else { return };
        let target_info = format!("{namespace}_target_info");
        for record in &mut batch.records {
            if record.metric_name() == Some(&target_info)
                && let Record::Native(native) = record
            {
                native.fields.insert("name".into(), "target_info".into());
            }
        }
    }

    fn too_large(&self) -> Rejection {
        if self.configured.is_grpc { Rejection::plain(413) } else { self.usual.too_large() }
    }

    fn unknown_coding(&self) -> Rejection {
        self.usual.unknown_coding()
    }

    fn admits(&self, request: &Request, batch: &Batch, secret: &SecretValue) -> bool {
        let Some(headers) = &self.configured.headers else {
            return self.usual.admits(request, batch, secret);
        };
        headers.iter().all(|(name, value)| {
            let shown = request.parts.headers.get(name).map(|shown| shown.as_bytes().trim_ascii());
            shown == value.as_deref().map(str::as_bytes)
        })
    }

    fn unauthorized(&self, _: &Request) -> Rejection {
        Rejection::new(401, "the request lacks a header that the config gives it")
    }

    fn commit(&self, records: &mut dyn Iterator<Item = &Record>) -> Result<(), Rejection> {
        self.usual.commit(records)
    }

    fn accept(&self, request: &Request, received: usize, rejected: &[Rejected]) -> Reply {
        if self.provider != Provider::OtelCollector || self.configured.paths.is_empty() {
            return self.usual.accept(request, received, rejected);
        }
        let reply = otlp::accept(request, self.signal(request), rejected);
        if request.is_grpc() { Reply { content_type: GRPC, ..reply } } else { reply }
    }

    fn refuse(&self, request: &Request, rejection: &Rejection) -> Reply {
        if request.is_grpc() {
            return Reply::new(rejection.status, GRPC, &*rejection.message);
        }
        self.usual.refuse(request, rejection)
    }

    fn is_retryable(&self, status: u16) -> bool {
        self.usual.is_retryable(status)
    }
}
