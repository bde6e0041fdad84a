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
use byoo_contract::launch::{Destination, Environment, Telemetries};
use byoo_contract::{Provider, SecretValue, Signal, ports};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_renderer::{Secrets, Settings};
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

use super::credential;
use super::parcel::{PROTOBUF, Parcel};
use super::stock::NAME;
use super::target::Target;

type Failure = Box<dyn std::error::Error + Send + Sync>;

const HOST: &str = "stand-in.test";
/// How long the Collector may take to start, and to export. Its slowest flush takes 5 s.
const PATIENCE: Duration = Duration::from_secs(20);
/// How long after its last expected item an export is taken to be over.
const QUIET: Duration = Duration::from_millis(250);

pub struct Recorder {
    signal: Signal,
    intake: String,
    client: reqwest::Client,
    recorded: UnboundedReceiver<Parcel>,
    process: Process,
    _surroundings: (Gateway, PodAddress, TempDir),
}

impl Recorder {
    pub async fn start(
        subject: &Subject,
        target: &Target,
        signal: Signal,
    ) -> Result<Self, Failure> {
        let (folder, pod) = (reaper::scratch_folder()?, PodAddress::claim().await?);
        let gateway = Gateway::start(Arc::new(Authority::new()?)).await?;
        let mut secret = credential::impostor(&target.secret)?;
        if let SecretValue::Fields(fields) = &mut secret {
            fields.entry("caFile".into()).and_modify(|pem| *pem = gateway.authority().ca_pem());
        }
        let endpoint = match target.provider {
            Provider::Datadog => HOST.into(),
            Provider::ServiceNow => format!("{HOST}:443"),
            _ => format!("https://{HOST}/"),
        };
        let stand_in = Target::new(target.provider, &endpoint, secret);
        let (sender, recorded) = unbounded_channel();
        let router = Router::new().fallback(record).layer(DefaultBodyLimit::disable());
        let router = router.with_state((target.provider, sender));
        stand_in.hosts().iter().for_each(|host| gateway.route(host, 443, router.clone()));

        let mut overlay = Overlay::new(config(stand_in, signal, &folder)?);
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
            _surroundings: (gateway, pod, folder),
        };
        let deadline = Instant::now() + PATIENCE;
        while let Err(error) = started.post(Vec::new()).await {
            if !started.process.is_running() || Instant::now() > deadline {
                started.process.stop().await?;
                let log = started.process.log();
                let last_words = log.lines().last().map_or(error.to_string(), String::from);
                return Err(format!("it did not start: {last_words}").into());
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Ok(started)
    }

    async fn post(&self, request: Vec<u8>) -> reqwest::Result<()> {
        let post =
            self.client.post(&self.intake).header("content-type", PROTOBUF).timeout(PATIENCE);
        post.body(request).send().await?.error_for_status().map(drop)
    }

    /// The requests that the Collector makes for `items`, in which each of `marks` should show.
    pub async fn encode(
        &mut self,
        items: Vec<Item>,
        marks: HashSet<u32>,
    ) -> Result<Vec<Parcel>, String> {
        let posted = self.post(otlp::encode_items(self.signal, items)).await;
        posted.map_err(|error| format!("the subject refused the items: {error}"))?;
        let mut awaited: HashSet<_> =
            marks.iter().map(|mark| mark.to_string().into_bytes()).collect();
        let width = awaited.iter().next().map_or(1, Vec::len);
        let mut parcels = Vec::new();
        loop {
            let wait = if awaited.is_empty() { QUIET } else { PATIENCE };
            let Ok(Some(parcel)) = tokio::time::timeout(wait, self.recorded.recv()).await else {
                break;
            };
            let digits = parcel.body.split(|byte| !byte.is_ascii_digit());
            for number in digits.flat_map(|run| run.windows(width)) {
                awaited.remove(number);
            }
            parcels.push(parcel);
        }
        match awaited.len() {
            0 => Ok(parcels),
            count => Err(format!("the subject itself did not export {count} of the items")),
        }
    }
}

/// BYOO's exporter behind a bare receiver. Items come enriched and in batches already.
fn config(stand_in: Target, signal: Signal, folder: &TempDir) -> Result<Value, Failure> {
    let Target { provider, endpoint, secret, .. } = stand_in;
    let protocol = byoo_contract::Protocol::Http;
    let destination = Some(Destination { protocol, provider, endpoint, name: NAME.into() });
    let telemetries = match signal {
        Signal::Logs => Telemetries { logs: destination, ..Telemetries::default() },
        Signal::Metrics => Telemetries { metrics: destination, ..Telemetries::default() },
        Signal::Traces => Telemetries { traces: destination, ..Telemetries::default() },
    };
    let environment: Environment = [
        ("NVCF_BACKEND_TYPE", "non-gfn"),
        ("NVCF_WORKLOAD_TYPE", "container"),
        ("NVCF_INSTANCE_ID", NAME),
        ("NVCF_NAMESPACE", NAME),
        ("NVCT_TASK_ID", NAME),
        ("ESS_SECRETS_PATH", &folder.path().to_string_lossy()),
    ]
    .map(|(name, value)| (name.into(), value.into()))
    .into();
    let secrets: Secrets = [(NAME.into(), secret)].into_iter().collect();
    secrets.write(folder.path())?;
    let rendered =
        byoo_renderer::render(&telemetries, &Settings::from_env(&environment)?, &secrets)?;
    let mut rendered = serde_json::to_value(rendered)?;
    let mut extensions = rendered["extensions"].as_object().cloned().unwrap_or_default();
    extensions.retain(|id, _| id.starts_with("basicauth"));
    let exporters = rendered["service"]["pipelines"][signal.lowercase()]["exporters"].take();
    Ok(json!({
        "receivers": { "otlp": { "protocols": { "http": {} } } },
        "exporters": rendered["exporters"],
        "service": {
            "extensions": extensions.keys().collect::<Vec<_>>(),
            "pipelines": { signal.lowercase(): { "receivers": ["otlp"], "exporters": exporters } },
            "telemetry": { "metrics": { "level": "none" } },
        },
        "extensions": extensions,
    }))
}

async fn record(
    State((provider, sender)): State<(Provider, UnboundedSender<Parcel>)>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    if grpc::is_grpc(&headers) {
        if let Ok(message) = grpc::unframe(&headers, &body, usize::MAX) {
            sender.send(Parcel::with_headers(headers, Coding::Gzip, message.into())).ok();
        }
        return grpc::response(Ok(&[])).into_response();
    }
    let path = (provider == Provider::Datadog).then(|| uri.path().to_owned());
    // Datadog's exporter also checks its key, tests its connection and reports its own usage.
    let is_telemetry =
        |it: &Parcel| it.body.len() > 2 && !(uri.path() == SERIES_PATH && it.is_json());
    if let Some(parcel) = Parcel::unwrap(&headers, &body).filter(is_telemetry) {
        sender.send(Parcel { path, ..parcel }).ok();
    }
    match provider {
        Provider::Datadog => axum::Json(json!({ "valid": true })).into_response(),
        _ => ().into_response(),
    }
}
