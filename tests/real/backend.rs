//! Real servers, each on a loopback address of its own.

use std::io::Write;
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use byoo_contract::{SecretValue, Signal};
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Record, Refusal, Sink, Vendor, VendorOptions};
use byoo_subject::overlay::NO_CLOUD_DISCOVERY;
use byoo_wire::otlp::{self, Item};
use byoo_wire::transport::Transport;
use parking_lot::Mutex;

use crate::support::{BYOO, Folder, eventually, provided};

/// Where the embedded pipeline listens.
pub const OTLP_HTTP: u16 = 4318;

pub const TOKEN: &str = "a-token-for-tests";

/// A running server. Dropping it kills it.
pub struct Backend {
    pub ip: Ipv4Addr,
    child: Child,
    folder: Folder,
}

pub fn loopback_address() -> Ipv4Addr {
    let [b, c, d] = [(); 3].map(|()| rand::random_range(1..255));
    Ipv4Addr::new(127, b, c, d)
}

impl Backend {
    /// Starts `command` in `folder`, and waits until it listens on `ports` of `ip`.
    pub fn start(mut command: Command, folder: Folder, ip: Ipv4Addr, ports: &[u16]) -> Self {
        let log = std::fs::File::create(folder.path().join("log")).unwrap();
        command.current_dir(folder.path()).stdin(Stdio::null());
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let mut backend = Self { ip, child, folder };
        eventually("the server listens", || {
            assert!(backend.child.try_wait().unwrap().is_none(), "it ended:\n{}", backend.log());
            ports.iter().all(|&port| TcpStream::connect((ip, port)).is_ok()).then_some(())
        });
        backend
    }

    /// Prometheus on port 9090, taking remote write.
    pub fn prometheus(flags: &[&str]) -> Self {
        let (folder, ip) = (Folder::new(), loopback_address());
        folder.write("prometheus.yml", "");
        let mut command = Command::new("prometheus");
        command.args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"]).args(flags);
        command.args([
            "--web.enable-remote-write-receiver",
            &format!("--web.listen-address={ip}:9090"),
        ]);
        let backend = Self::start(command, folder, ip, &[9090]);
        eventually("Prometheus is ready", || {
            backend.log().contains("ready to receive").then_some(())
        });
        backend
    }

    /// VictoriaMetrics, on the same port.
    pub fn victoria_metrics() -> Self {
        let ip = loopback_address();
        let mut command = Command::new("victoria-metrics");
        command.args(["-storageDataPath=data", &format!("-httpListenAddr={ip}:9090")]);
        Self::start(command, Folder::new(), ip, &[9090])
    }

    /// The real Collector, with `${env:IP}` as its address.
    pub fn collector(config: &str, ports: &[u16]) -> Self {
        Self::with_config(Command::new(provided("BYOO_TEST_COLLECTOR")), config, ports)
    }

    /// The embedded pipeline, taking OTLP/HTTP for `signal` and giving it to one exporter.
    pub fn embedded(signal: Signal, exporter: &str, settings: &str) -> Self {
        let config = format!(
            "receivers: {{ otlp: {{ protocols: {{ http: {{ endpoint: '${{env:IP}}:{OTLP_HTTP}' }} }} }} }}
exporters: {{ {exporter}: {settings} }}
service:
  telemetry: {{ metrics: {{ level: none }} }}
  pipelines: {{ {}: {{ receivers: [otlp], exporters: [{exporter}] }} }}",
            signal.lowercase()
        );
        let mut command = Command::new(BYOO);
        command.arg("collector");
        Self::with_config(command, &config, &[OTLP_HTTP])
    }

    fn with_config(mut command: Command, config: &str, ports: &[u16]) -> Self {
        command.env_clear();
        Self::configured(command, config, ports)
    }

    /// A collector of either kind, with `${env:IP}` as its address.
    pub fn configured(mut command: Command, config: &str, ports: &[u16]) -> Self {
        let (folder, ip) = (Folder::new(), loopback_address());
        folder.write("config.yaml", config);
        command.args(["--config", "config.yaml"]);
        command.env("IP", ip.to_string()).envs(NO_CLOUD_DISCOVERY);
        Self::start(command, folder, ip, ports)
    }

    pub fn url(&self, port: u16) -> String {
        format!("http://{}:{port}", self.ip)
    }

    pub fn log(&self) -> String {
        self.folder.read("log")
    }

    /// Sends SIGTERM, and waits for the end.
    pub fn stop(&mut self) {
        let pid = rustix::process::Pid::from_child(&self.child);
        rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
        self.child.wait().unwrap();
    }

    /// Sends it `items` as one OTLP/HTTP request.
    pub async fn export(&self, port: u16, signal: Signal, items: impl IntoIterator<Item = Item>) {
        let request = client().post(self.url(port) + otlp::http_path(signal));
        let request = request.header("content-type", "application/x-protobuf");
        let response = request.body(otlp::encode_items(signal, items)).send().await.unwrap();
        assert_eq!(response.status(), 200, "{}", self.log());
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// One of the real Collector's receivers. All that it takes is in `store` before it replies.
pub struct Relay {
    pub collector: Backend,
    pub store: Arc<Store>,
    /// Holds `stored.jsonl`, the same as OTLP/JSON.
    pub folder: Folder,
    _vendor: Vendor,
}

impl Relay {
    /// `settings` may name one of the authenticators below, each of which takes [`TOKEN`].
    pub async fn start(receiver: &str, settings: &str, signals: &[Signal], port: u16) -> Self {
        let folder = Folder::new();
        let store = Store::with_file(&folder.path().join("stored.jsonl"));
        let options = VendorOptions {
            secret: Some(SecretValue::Text(TOKEN.into())),
            ..VendorOptions::default()
        };
        let (address, authority) =
            ((Ipv4Addr::LOCALHOST, 0).into(), Arc::new(Authority::new().unwrap()));
        let vendor = Vendor::listen(options, address, authority, store.clone()).await.unwrap();
        let pipeline = |it: &Signal| {
            format!("{}: {{ receivers: [{receiver}], exporters: [otlp_http] }}", it.lowercase())
        };
        let config = format!(
            "receivers: {{ {receiver}: {settings} }}
exporters:
  otlp_http:
    endpoint: {}
    headers: {{ Authorization: Bearer {TOKEN} }}
    sending_queue: {{ enabled: false }}
    timeout: 5m
extensions:
  bearertokenauth: {{ token: {TOKEN} }}
  bearertokenauth/splunk: {{ token: {TOKEN}, scheme: Splunk }}
  bearertokenauth/datadog: {{ token: {TOKEN}, scheme: '', header: DD-API-KEY }}
  bearertokenauth/servicenow: {{ token: {TOKEN}, scheme: '', header: lightstep-access-token }}
service:
  extensions: [bearertokenauth, bearertokenauth/splunk, bearertokenauth/datadog, bearertokenauth/servicenow]
  telemetry: {{ metrics: {{ level: none }} }}
  pipelines: {{ {} }}",
            vendor.endpoint(),
            signals.iter().map(pipeline).collect::<Vec<_>>().join(", "),
        );
        Self { collector: Backend::collector(&config, &[port]), store, folder, _vendor: vendor }
    }
}

pub fn client() -> reqwest::Client {
    Transport::default().http_client().unwrap()
}

/// Keeps what a vendor mock stores, and also writes it to a file as OTLP/JSON if there is one.
#[derive(Default)]
pub struct Store {
    records: Mutex<Vec<Record>>,
    refusals: Mutex<Vec<String>>,
    file: Option<Mutex<std::fs::File>>,
}

impl Store {
    pub fn with_file(path: &std::path::Path) -> Arc<Self> {
        Arc::new(Self {
            file: Some(std::fs::File::create(path).unwrap().into()),
            ..Self::default()
        })
    }

    pub fn records(&self) -> Vec<Record> {
        self.records.lock().clone()
    }

    pub fn count(&self) -> usize {
        self.records.lock().len()
    }

    pub fn refusals(&self) -> Vec<String> {
        self.refusals.lock().clone()
    }
}

impl Sink for Store {
    fn stored(&self, records: Vec<Record>) {
        if let Some(file) = &self.file {
            let signal = records[0].signal();
            let items = records.iter().filter_map(|record| {
                if let Record::Otlp(item) = record { Some(item.clone()) } else { None }
            });
            let json =
                otlp::json::request_from_admitted(signal, &otlp::encode_items(signal, items));
            file.lock().write_all(&json).unwrap();
        }
        self.records.lock().extend(records);
    }

    fn refused(&self, _: Vec<Record>, refusal: &Refusal) {
        self.refusals.lock().push(refusal.reason.clone());
    }
}
