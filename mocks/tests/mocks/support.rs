//! A gateway with one vendor on it, and the requests that a real Collector made.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_contract::{Provider, SecretValue, Signal};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Record, Refusal, Sink, Vendor, VendorOptions};
use byoo_wire::compression::Coding;
use byoo_wire::grpc;
use byoo_wire::otlp::{self, Item, value};
use byoo_wire::transport::{Identity, Transport};
use http::{HeaderMap, HeaderName, Method};
use parking_lot::Mutex;
use serde::Deserialize;

/// Shortly after the captures were recorded.
pub const RECORDED: Duration = Duration::from_secs(1_798_887_059);
pub const AZURE_KEY: &str = "00000000-0000-0000-0000-000000000001";

#[derive(Default)]
pub struct RecordingSink {
    pub stored: Mutex<Vec<Record>>,
    pub refused: Mutex<Vec<(Record, Refusal)>>,
}

impl Sink for RecordingSink {
    fn stored(&self, records: Vec<Record>) {
        self.stored.lock().extend(records);
    }

    fn refused(&self, records: Vec<Record>, refusal: &Refusal) {
        self.refused.lock().extend(records.into_iter().map(|record| (record, refusal.clone())));
    }
}

pub struct TestVendor {
    pub gateway: Gateway,
    pub vendor: Vendor,
    pub sink: Arc<RecordingSink>,
}

/// The options under which `provider` answers at its capture's endpoint, on its day.
pub fn as_recorded(provider: Provider) -> VendorOptions {
    let text = |token: &str| Some(SecretValue::Text(token.into()));
    let (endpoint, secret) = match provider {
        Provider::AzureMonitor => {
            let fields =
                [("instrumentationKey", AZURE_KEY), ("applicationId", "a"), ("liveEndpoint", "l")];
            ("https://in.azure.test/", Some(SecretValue::from_fields(fields)))
        }
        Provider::Datadog => ("datadog.test", text(&"0".repeat(32))),
        Provider::GrafanaCloud => {
            let fields = [("instanceId", "123456"), ("apiKey", "test-key")];
            ("https://otlp.grafana.test/otlp", Some(SecretValue::from_fields(fields)))
        }
        Provider::Kratos => {
            let identity = Authority::new().unwrap().client("tenant").unwrap();
            let (certificate, key) = (identity.certificate_pem(), identity.key_pem());
            let fields =
                [("collectorId", "collector-1"), ("clientCert", &certificate), ("clientKey", &key)];
            ("https://logs.kratos.test:8443/v1/mtls/logs", Some(SecretValue::from_fields(fields)))
        }
        Provider::KratosThanos | Provider::Prometheus => {
            ("https://write.prometheus.test/api/v1/write", None)
        }
        Provider::OtelCollector => ("https://otel.test:4318", text("test-token")),
        Provider::ServiceNow => ("ingest.lightstep.test:443", text("test-token")),
        Provider::Splunk => ("https://hec.splunk.test:8088", text("test-token")),
    };
    VendorOptions {
        provider,
        signals: if provider == Provider::Kratos { vec![Signal::Logs] } else { Vec::new() },
        secret,
        endpoint: Some(endpoint.into()),
        clock: Some(UNIX_EPOCH + RECORDED),
        ..VendorOptions::default()
    }
}

#[derive(Debug, Clone)]
pub struct Call {
    pub method: String,
    pub host: String,
    pub path: String,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// A reply. A gRPC error has its code as the status.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

impl TestVendor {
    pub async fn open(options: VendorOptions) -> Self {
        let gateway = Gateway::start(Arc::new(Authority::new().unwrap())).await.unwrap();
        let sink = Arc::<RecordingSink>::default();
        let vendor = Vendor::open(options, &gateway, sink.clone()).unwrap();
        Self { gateway, vendor, sink }
    }

    pub async fn recorded(provider: Provider) -> Self {
        Self::open(as_recorded(provider)).await
    }

    pub fn transport(&self, secret: &SecretValue) -> Transport {
        let public = self.gateway.authority().ca_pem();
        let roots = secret.field("caFile").unwrap_or(&public);
        let mut transport = Transport::through(&self.gateway.proxy_url(), roots);
        let pair = secret.field("clientCert").zip(secret.field("clientKey"));
        transport.tls.identity = pair.map(|(certificate, key)| Identity {
            certificate_pem: certificate.into(),
            key_pem: key.into(),
        });
        transport
    }

    /// Sends `call` on a new connection, with the vendor's certificates if it has any.
    pub async fn send(&self, call: &Call) -> Option<Answer> {
        call.over(&self.transport(&self.vendor.secret())).await
    }

    pub async fn status(&self, call: &Call) -> u16 {
        self.send(call).await.unwrap().status
    }

    pub fn stored(&self) -> usize {
        self.sink.stored.lock().len()
    }
}

impl Call {
    /// The first recorded request that carries a tenant's telemetry, all of which is stored.
    pub fn typical(provider: Provider) -> Self {
        let mut calls = calls(provider);
        // Grafana Cloud would drop the deltas among the metrics.
        calls.retain(|call| provider != Provider::GrafanaCloud || call.path.ends_with("traces"));
        calls.swap_remove(if provider == Provider::Datadog { 9 } else { 0 })
    }

    pub fn with_header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().unwrap());
        self
    }

    pub fn at(self, path: &str) -> Self {
        Self { path: path.into(), ..self }
    }

    fn coding(&self) -> Coding {
        let name = self.headers.get("content-encoding").map_or("", |value| value.to_str().unwrap());
        Coding::from_header(name).unwrap()
    }

    pub fn plain_body(&self) -> Vec<u8> {
        self.coding().decompress(&self.body, usize::MAX).unwrap().into_owned()
    }

    pub fn with_body(self, plain: impl AsRef<[u8]>) -> Self {
        Self { body: self.coding().compress(plain.as_ref()), ..self }
    }

    /// The same request under another credential, but for its certificates.
    pub fn signed(self, provider: Provider, secret: &SecretValue) -> Self {
        let (token, field) = (secret.text().unwrap_or(""), |key| secret.field(key).unwrap());
        match provider {
            Provider::AzureMonitor => {
                let body = String::from_utf8(self.plain_body()).unwrap();
                self.with_body(body.replace(AZURE_KEY, field("instrumentationKey")))
            }
            Provider::Datadog => self.with_header("dd-api-key", token),
            Provider::GrafanaCloud => {
                let pair = format!("{}:{}", field("instanceId"), field("apiKey"));
                self.with_header(
                    "authorization",
                    &format!("Basic {}", BASE64_STANDARD.encode(pair)),
                )
            }
            Provider::Kratos => self.with_header("collector-id", field("collectorId")),
            Provider::KratosThanos | Provider::Prometheus => self,
            Provider::OtelCollector => {
                self.with_header("authorization", &format!("Bearer {token}"))
            }
            Provider::ServiceNow => self.with_header("lightstep-access-token", token),
            Provider::Splunk => self.with_header("authorization", &format!("Splunk {token}")),
        }
    }

    /// The reply, unless the connection failed.
    pub async fn over(&self, transport: &Transport) -> Option<Answer> {
        let origin = format!("https://{}", self.host);
        if self.method == "gRPC" {
            let channel = transport.grpc_channel(&origin).unwrap();
            let framed = grpc::frame(&self.body, Coding::Gzip);
            let call = grpc::call(&channel, &self.path, self.headers.clone(), Coding::Gzip, framed);
            let mut headers = HeaderMap::new();
            return match call.await {
                Ok(body) => Some(Answer { status: 200, headers, body: body.into() }),
                Err(status) if std::error::Error::source(&status).is_some() => None,
                Err(status) => {
                    let wait = grpc::retry_delay(&status).map(|delay| delay.as_secs().into());
                    headers.extend(wait.map(|wait| (http::header::RETRY_AFTER, wait)));
                    Some(Answer { status: status.code() as u16, headers, body: Vec::new() })
                }
            };
        }
        let method = Method::from_bytes(self.method.as_bytes()).unwrap();
        let request = transport.http_client().unwrap().request(method, origin + &self.path);
        let response =
            request.headers(self.headers.clone()).body(self.body.clone()).send().await.ok()?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Some(Answer { status, headers, body: response.bytes().await.ok()?.into() })
    }
}

fn folder(provider: Provider) -> PathBuf {
    let provider = if provider == Provider::KratosThanos { Provider::Prometheus } else { provider };
    [super::CAPTURES, &provider.as_str().to_lowercase()].iter().collect()
}

/// Every request that Collector 0.164 made to `provider`.
pub fn calls(provider: Provider) -> Vec<Call> {
    #[derive(Deserialize)]
    struct Line {
        host: String,
        method: String,
        path: String,
        headers: Vec<(String, String)>,
        body: Option<String>,
    }
    let read = |name: &str| std::fs::read(folder(provider).join(name)).unwrap();
    let lines = read("requests.jsonl");
    let call = |Line { host, method, path, headers, body }| {
        let headers = (headers.into_iter())
            .map(|(name, value)| (HeaderName::try_from(name).unwrap(), value.parse().unwrap()))
            .filter(|(name, _)| !["host", "content-length", "connection"].contains(&name.as_str()));
        let body = body.map(|name| read(&name)).unwrap_or_default();
        Call { method, host, path, headers: headers.collect(), body }
    };
    serde_json::Deserializer::from_slice(&lines)
        .into_iter()
        .map(|line| call(line.unwrap()))
        .collect()
}

/// What that Collector was sent, in order, as its processors left it.
pub fn inputs(provider: Provider) -> Vec<Item> {
    let files = (0..4).flat_map(|index| Signal::ALL.iter().map(move |&signal| (index, signal)));
    let items = files.filter_map(|(index, signal)| {
        let name = format!("in-{index}-{}.json", signal.lowercase());
        let json = std::fs::read(folder(provider).join(name)).ok()?;
        let request = otlp::json::request_to_protobuf(signal, &json).unwrap();
        Some(otlp::decode_items(signal, &request).unwrap())
    });
    items.flatten().map(process).collect()
}

fn process(mut item: Item) -> Item {
    for (key, text) in [
        ("nca_id", "nca-1"),
        ("cloud_provider", "ON-PREM"),
        ("instance_id", "0-sr-1"),
        ("host.id", "0-sr-1"),
        ("function_id", "fn-1"),
        ("function_version_id", "ver-1"),
        ("cloud_region", "zone-1"),
        ("origin", "nvcf-byoo"),
    ] {
        if value::find(item.attributes(), key).is_none() {
            item.attributes_mut().push(value::attribute(key, value::text(text)));
        }
    }
    if item.signal() == Signal::Metrics {
        let resource = &mut Arc::make_mut(&mut item.origin).resource;
        let deleted = resource.attributes.iter().position(|pair| pair.key == "service.instance.id");
        resource.attributes.swap_remove(deleted.unwrap());
    }
    item
}
