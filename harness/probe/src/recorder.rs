//! Gets the valid traffic from a real Collector.
//!
//! The Collector is given a stand-in endpoint and secret, and its requests are recorded at a
//! gateway. The probe then sends them itself, so that its limits hold and the secret stays here.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::response::{IntoResponse, Response};
use byoo_contract::{Provider, SecretValue, Signal, ports};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_renderer::Exporter;
use byoo_subject::overlay::{NO_CLOUD_DISCOVERY, Overlay};
use byoo_subject::{PodAddress, Process, Subject, reaper};
use byoo_wire::compression::Coding;
use byoo_wire::datadog::SERIES_PATH;
use byoo_wire::grpc;
use byoo_wire::otlp::{self, Item};
use byoo_wire::transport::Transport;
use bytes::Bytes;
use http::{HeaderMap, Uri};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::encoder::{self, Error};
use crate::payload::{PROTOBUF, Payload};
use crate::target::Target;

/// How long the Collector may take to start, and to export. Its slowest flush takes 5 s.
const EXPORT_DEADLINE: Duration = Duration::from_secs(20);
/// How long after its last expected item an export is taken to be over.
const QUIET: Duration = Duration::from_millis(250);

pub struct Recorder {
    signal: Signal,
    intake: String,
    client: reqwest::Client,
    recorded: UnboundedReceiver<Payload>,
    process: Process,
    _resources: (Gateway, PodAddress, TempDir),
}

impl Recorder {
    pub async fn start(
        subject: &Subject,
        target: &Target,
        signal: Signal,
        mut secret: SecretValue,
    ) -> Result<Self, Error> {
        let (folder, pod) = (reaper::scratch_folder()?, PodAddress::claim().await?);
        let gateway = Gateway::start(Arc::new(Authority::new()?)).await?;
        if let SecretValue::Fields(fields) = &mut secret {
            fields.entry("caFile".into()).and_modify(|pem| *pem = gateway.authority().ca_pem());
        }
        let (sender, recorded) = unbounded_channel();
        let router = Router::new().fallback(record).layer(DefaultBodyLimit::disable());
        let router = router.with_state((target.provider, sender));
        target.stand_in().hosts().iter().for_each(|host| gateway.route(host, 443, router.clone()));

        let mut overlay = Overlay::new(config(signal, encoder::render(target, signal, &secret)?));
        overlay.fit_to(pod.ip(), subject);
        let (config, roots) = (folder.path().join("config.yaml"), folder.path().join("roots.pem"));
        std::fs::write(&config, overlay.config.to_string())?;
        std::fs::write(&roots, gateway.authority().ca_pem())?;
        let mut command = subject.command(&config)?;
        command.envs(NO_CLOUD_DISCOVERY).env("SSL_CERT_FILE", roots);
        command.envs(["HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, gateway.proxy_url())));
        let mut started = Self {
            signal,
            intake: format!("http://{}:{}{}", pod.ip(), ports::OTLP_HTTP, otlp::http_path(signal)),
            client: Transport::default().http_client()?,
            recorded,
            process: Process::spawn(command)?,
            _resources: (gateway, pod, folder),
        };
        let deadline = Instant::now() + EXPORT_DEADLINE;
        while let Err(error) = started.post(Vec::new()).await {
            if !started.process.is_running() || Instant::now() > deadline {
                started.process.stop().await?;
                let log = started.process.log();
                let last_line = log.lines().last().map_or(error.to_string(), String::from);
                return Err(format!("it did not start: {last_line}").into());
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Ok(started)
    }

    async fn post(&self, request: Vec<u8>) -> reqwest::Result<()> {
        let post = self
            .client
            .post(&self.intake)
            .header("content-type", PROTOBUF)
            .timeout(EXPORT_DEADLINE);
        post.body(request).send().await?.error_for_status().map(drop)
    }

    /// The requests that the Collector makes for `items`, in which each of `marks` should show.
    pub async fn encode(
        &mut self,
        items: Vec<Item>,
        marks: HashSet<u32>,
    ) -> Result<Vec<Payload>, String> {
        let posted = self.post(otlp::encode_items(self.signal, items)).await;
        posted.map_err(|error| format!("the subject refused the items: {error}"))?;
        let mut awaited: HashSet<_> =
            marks.iter().map(|mark| mark.to_string().into_bytes()).collect();
        let width = awaited.iter().next().map_or(1, Vec::len);
        let mut payloads = Vec::new();
        loop {
            let wait = if awaited.is_empty() { QUIET } else { EXPORT_DEADLINE };
            let Ok(Some(payload)) = tokio::time::timeout(wait, self.recorded.recv()).await else {
                break;
            };
            let digits = payload.body.split(|byte| !byte.is_ascii_digit());
            for number in digits.flat_map(|run| run.windows(width)) {
                awaited.remove(number);
            }
            payloads.push(payload);
        }
        match awaited.len() {
            0 => Ok(payloads),
            count => Err(format!("the subject itself did not export {count} of the items")),
        }
    }
}

/// BYOO's exporter behind a bare receiver. Items come enriched and in batches already.
fn config(signal: Signal, Exporter { id, settings, authenticator }: Exporter) -> Value {
    let extensions: serde_json::Map<_, _> = authenticator.into_iter().collect();
    json!({
        "receivers": { "otlp": { "protocols": { "http": {} } } },
        "exporters": { &id: settings },
        "service": {
            "extensions": extensions.keys().collect::<Vec<_>>(),
            "pipelines": { signal.lowercase(): { "receivers": ["otlp"], "exporters": [id] } },
            "telemetry": { "metrics": { "level": "none" } },
        },
        "extensions": extensions,
    })
}

async fn record(
    State((provider, sender)): State<(Provider, UnboundedSender<Payload>)>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    if grpc::is_grpc(&headers) {
        if let Ok(message) = grpc::unframe(&headers, &body, usize::MAX) {
            sender.send(Payload::with_headers(&headers, Coding::Gzip, message.into())).ok();
        }
        return grpc::response(Ok(&[])).into_response();
    }
    // Datadog's exporter also checks its key, tests its connection and reports its own usage.
    let is_telemetry = |recorded: &Payload| {
        recorded.body.len() > 2 && !(uri.path() == SERIES_PATH && recorded.is_json())
    };
    if let Some(payload) = Payload::from_request(uri.path(), &headers, &body).filter(is_telemetry) {
        sender.send(payload).ok();
    }
    let is_datadog = provider == Provider::Datadog;
    if is_datadog {
        axum::Json(json!({ "valid": true })).into_response()
    } else {
        ().into_response()
    }
}
