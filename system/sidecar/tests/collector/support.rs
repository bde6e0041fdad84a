//! A collector process, and a vendor that keeps what it accepts.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_wire::compression::Coding;
use byoo_wire::exposition::{self, Format};
use byoo_wire::otlp::proto::LogRecord;
use byoo_wire::otlp::{self, Body, Item, decode_items, encode_items, json, value};
use byoo_wire::transport::Transport;
use parking_lot::Mutex;
use rustix::process::{Pid, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use wiremock::{Mock, MockServer, ResponseTemplate, matchers};

pub const EMBEDDED: &str = env!("CARGO_BIN_EXE_byoo-collector");

/// Waits for `condition`, for far longer than it can need.
pub async fn until(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_mins(2);
    while !condition().await {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

pub struct Collector {
    child: Child,
    pub folder: TempDir,
    /// A port for each of gRPC, HTTP, its own metrics, a Prometheus exporter and health.
    ports: [u16; 5],
    host: Ipv4Addr,
    pub client: reqwest::Client,
}

/// One pipeline from OTLP to OTLP/HTTP, with quick retries. `changes` are merged into it.
pub fn config(signal: Signal, vendor: &Vendor, changes: &Value) -> Value {
    let retry = json!({"initial_interval": "20ms", "max_interval": "50ms"});
    let reader =
        json!({"pull": {"exporter": {"prometheus": {"host": "${HOST}", "port": "${PORT2}"}}}});
    let processors = changes["processors"].as_object().into_iter().flat_map(|all| all.keys());
    let mut config = json!({
        "receivers": {"otlp": {"protocols": {
            "grpc": {"endpoint": "${HOST}:${PORT0}"}, "http": {"endpoint": "${HOST}:${PORT1}"},
        }}},
        "exporters": {"otlp_http": {"endpoint": vendor.server.uri(), "retry_on_failure": retry}},
        "extensions": {"healthcheckv2": {"use_v2": true, "http": {"endpoint": "${HOST}:${PORT4}"}}},
        "service": {
            "extensions": ["healthcheckv2"],
            "telemetry": {"metrics": {"readers": [reader]}},
            "pipelines": {signal.lowercase(): {
                "receivers": ["otlp"], "processors": processors.collect::<Vec<_>>(), "exporters": ["otlp_http"],
            }},
        },
    });
    merge(&mut config, changes);
    config
}

fn merge(base: &mut Value, changes: &Value) {
    match changes.as_object().filter(|_| base.is_object()) {
        Some(changes) => changes.iter().for_each(|(key, change)| merge(&mut base[key], change)),
        None => *base = changes.clone(),
    }
}

impl Collector {
    pub async fn for_logs(vendor: &Vendor, changes: &Value) -> Self {
        Self::start(EMBEDDED, &config(Signal::Logs, vendor, changes)).await
    }

    pub async fn start(program: &str, config: &Value) -> Self {
        // An address of its own, where there are many, keeps other tests off its ports.
        let [a, b, c] = rand::random::<[u8; 3]>();
        let own = Ipv4Addr::new(127, a | 1, b, c | 2);
        let host = if cfg!(target_os = "linux") { own } else { Ipv4Addr::LOCALHOST };
        let ports = [(); 5].map(|()| TcpListener::bind((host, 0)).unwrap());
        let ports = ports.map(|listener| listener.local_addr().unwrap().port());

        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("config.yaml"), config.to_string()).unwrap();
        std::fs::write(folder.path().join("secret"), "first").unwrap();
        let child = Command::new(program)
            .args(["--config", "config.yaml"])
            .current_dir(folder.path())
            .env_clear()
            .envs([("HOST", &*host.to_string()), ("BYOO_SHUTDOWN_GRACE", "2m")])
            .envs(
                ports
                    .iter()
                    .enumerate()
                    .map(|(index, port)| (format!("PORT{index}"), port.to_string())),
            )
            .stdout(Stdio::null())
            .stderr(std::fs::File::create(folder.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let client = Transport::default().http_client().unwrap();
        let mut collector = Self { child, folder, ports, host, client };
        until("the collector is healthy", async || {
            assert!(collector.child.try_wait().unwrap().is_none(), "{}", collector.log());
            collector.health().await == Some(200)
        })
        .await;
        collector
    }

    pub fn url(&self, port: usize, path: &str) -> String {
        format!("http://{}:{}{path}", self.host, self.ports[port])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap()
    }

    pub async fn health(&self) -> Option<u16> {
        Some(self.client.get(self.url(4, "/status")).send().await.ok()?.status().as_u16())
    }

    pub fn post(&self, signal: Signal, body: Vec<u8>) -> reqwest::RequestBuilder {
        let request = self.client.post(self.url(1, otlp::http_path(signal))).body(body);
        request.header("content-type", "application/x-protobuf")
    }

    /// Sends items, and gives the reply's status.
    pub async fn send(&self, items: &[Item]) -> u16 {
        let signal = items[0].signal();
        self.post(signal, encode_items(signal, items.to_vec()))
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    }

    pub async fn page(&self, port: usize) -> String {
        self.client.get(self.url(port, "/metrics")).send().await.unwrap().text().await.unwrap()
    }

    /// The sum of the samples of one of its own metrics.
    pub async fn metric(&self, name: &str) -> usize {
        let page = self.page(2).await;
        let families = exposition::parse(&page, Format::Prometheus).unwrap();
        let samples = families.iter().flat_map(|family| &family.samples);
        samples.filter(|sample| sample.name == name).map(|sample| sample.value as usize).sum()
    }

    /// Waits until this many log records are settled, and gives how many were sent and failed.
    pub async fn outcome_of(&self, records: usize) -> (usize, usize) {
        let counts = async || {
            let sent = self.metric("otelcol_exporter_sent_log_records").await;
            (sent, self.metric("otelcol_exporter_send_failed_log_records").await)
        };
        until(
            "every record is settled",
            async || matches!(counts().await, (a, b) if a + b >= records),
        )
        .await;
        counts().await
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub async fn exit(&mut self) {
        until("the collector exits", async || self.child.try_wait().unwrap().is_some()).await;
        assert!(self.child.wait().unwrap().success(), "{}", self.log());
    }

    pub async fn stop(&mut self) {
        self.signal(rustix::process::Signal::TERM);
        self.exit().await;
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

type Script = dyn Fn(&wiremock::Request, &[Item]) -> Option<ResponseTemplate> + Send + Sync;

/// An OTLP/HTTP server. It stores a request unless its script answers instead.
pub struct Vendor {
    pub server: MockServer,
    stored: Arc<Mutex<Vec<Item>>>,
    script: Arc<Mutex<Box<Script>>>,
}

impl Vendor {
    pub async fn start() -> Self {
        let server = MockServer::builder().start().await;
        let script: Arc<Mutex<Box<Script>>> = Arc::new(Mutex::new(Box::new(|_, _| None)));
        let vendor = Self { server, stored: Arc::default(), script };
        for &signal in Signal::ALL {
            let (stored, script) = (vendor.stored.clone(), vendor.script.clone());
            let respond = move |request: &wiremock::Request| {
                let mut body =
                    Coding::Gzip.decompress(&request.body, usize::MAX).unwrap().into_owned();
                if request.headers["content-type"] == "application/json" {
                    body = json::request_to_protobuf(signal, &body).unwrap();
                }
                let items = decode_items(signal, &body).unwrap();
                script.lock()(request, &items).unwrap_or_else(|| {
                    stored.lock().extend(items);
                    ResponseTemplate::new(200)
                })
            };
            Mock::given(matchers::path(otlp::http_path(signal)))
                .respond_with(respond)
                .mount(&vendor.server)
                .await;
        }
        vendor
    }

    pub fn script(
        &self,
        script: impl Fn(&wiremock::Request, &[Item]) -> Option<ResponseTemplate> + Send + Sync + 'static,
    ) {
        *self.script.lock() = Box::new(script);
    }

    /// Answers everything with `status`. 200 stores it.
    pub fn answer(&self, status: u16) {
        self.script(move |_, _| (status != 200).then(|| ResponseTemplate::new(status)));
    }

    pub async fn requests(&self) -> Vec<wiremock::Request> {
        self.server.received_requests().await.unwrap()
    }

    pub async fn has_seen(&self, requests: usize) {
        until("the vendor is called", async || self.requests().await.len() >= requests).await;
    }

    /// What it stored, by time, since requests may overtake each other.
    pub fn stored(&self) -> Vec<Item> {
        let mut items = self.stored.lock().clone();
        items.sort_by_key(Item::time_unix_nano);
        items
    }
}

pub fn log(time: u64, body: value::Value) -> Item {
    let record =
        LogRecord { time_unix_nano: time, body: Some(value::any(body)), ..LogRecord::default() };
    Item { origin: Arc::default(), body: Body::Log(record) }
}

pub fn logs(times: std::ops::Range<u64>) -> Vec<Item> {
    times.map(|time| log(time, value::text(format!("line {time}")))).collect()
}

/// The items of an OTLP/JSON request with one resource and scope.
pub fn items(signal: Signal, resource: &Value, leaves: &Value) -> Vec<Item> {
    let [resources, scopes, key] = match signal {
        Signal::Logs => ["resourceLogs", "scopeLogs", "logRecords"],
        Signal::Metrics => ["resourceMetrics", "scopeMetrics", "metrics"],
        Signal::Traces => ["resourceSpans", "scopeSpans", "spans"],
    };
    let group = json!({"resource": {"attributes": attributes(resource)}, scopes: [{key: leaves}]});
    let text = json!({resources: [group]}).to_string();
    decode_items(signal, &json::request_to_protobuf(signal, text.as_bytes()).unwrap()).unwrap()
}

/// A JSON object of strings and integers as OTLP/JSON attributes.
pub fn attributes(object: &Value) -> Value {
    let attribute = |(key, value): (&String, &Value)| json!({"key": key, "value": {if value.is_string() { "stringValue" } else { "intValue" }: value}});
    object.as_object().unwrap().iter().map(attribute).collect()
}
