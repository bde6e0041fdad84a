//! Endpoints for tests, and probes of them.

use std::sync::Arc;
use std::time::Duration;

use byoo_contract::{Provider, SecretValue, Signal};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Record, Refusal, Sink, Variant, Vendor, VendorOptions};
use byoo_record::Verdict;
use byoo_wire::compression::Coding;
use byoo_wire::transport::Proxies;
use parking_lot::Mutex;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate};

use crate::record::{CheckRecord, ProbeRecord};
use crate::{Probe, Readback, Target};

pub const TOKEN: &str = "a-token-for-tests";

#[derive(Default)]
pub struct Store(pub Mutex<Vec<Record>>);

impl Sink for Store {
    fn stored(&self, records: Vec<Record>) {
        self.0.lock().extend(records);
    }

    fn refused(&self, _: Vec<Record>, _: &Refusal) {}
}

/// One of the vendor mocks, behind a gateway.
pub struct MockVendor {
    pub gateway: Gateway,
    pub vendor: Vendor,
    signal: Signal,
    pub store: Arc<Store>,
}

impl MockVendor {
    pub async fn open(provider: Provider, signal: Signal, variant: Variant) -> Self {
        let gateway = Gateway::start(Arc::new(Authority::new().unwrap())).await.unwrap();
        let options =
            VendorOptions { provider, signals: vec![signal], variant, ..VendorOptions::default() };
        let store = Arc::<Store>::default();
        Self {
            vendor: Vendor::open(options, &gateway, store.clone()).unwrap(),
            gateway,
            signal,
            store,
        }
    }

    /// The gateway's authority is private, so the two rules against that are left out.
    pub fn probe(&self) -> Probe {
        let target = Target {
            signals: vec![self.signal],
            ca_pem: Some(self.gateway.authority().ca_pem()),
            ..Target::new(self.vendor.provider(), self.vendor.endpoint(), self.vendor.secret())
        };
        Probe {
            proxies: Proxies::all(&self.gateway.proxy_url()),
            skip: vec!["tls.public-ca".into(), "tls.ca-in-secret".into(), "traffic.batch".into()],
            ..unhurried(target)
        }
    }
}

/// A probe that does not pause, and that a loaded machine cannot make late.
pub fn unhurried(target: Target) -> Probe {
    Probe { pause: Duration::ZERO, timeout: Some(Duration::from_mins(1)), ..Probe::new(target) }
}

/// A probe of one signal at a plain server.
pub fn probe_of(provider: Provider, signal: Signal, url: &str) -> Probe {
    let secret = if provider == Provider::Prometheus {
        SecretValue::Fields([("caFile".into(), Authority::new().unwrap().ca_pem())].into())
    } else {
        SecretValue::Text(TOKEN.into())
    };
    let target = Target::new(provider, url, secret);
    unhurried(Target { signals: vec![signal], ..target })
}

/// Leaves out all but first contact and the checks that are named.
pub fn only(names: &[&str], mut probe: Probe) -> Probe {
    probe.skip.retain(|id| !names.contains(&id.as_str()));
    Probe { only: names.iter().map(|&name| name.into()).collect(), ..probe }
}

pub async fn serve(responder: impl Respond + 'static) -> MockServer {
    let server = MockServer::start().await;
    Mock::given(any()).respond_with(responder).mount(&server).await;
    server
}

pub fn otlp_success() -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_raw([], "application/x-protobuf")
}

#[track_caller]
pub fn check<'a>(record: &'a ProbeRecord, id: &str) -> &'a CheckRecord {
    let found = record.signals[0].checks.iter().find(|check| check.id == id);
    found.unwrap_or_else(|| panic!("{id} was not run:\n{}", report(record)))
}

pub fn report(record: &ProbeRecord) -> String {
    byoo_record::report::terminal::text(&crate::report::document(record)).to_string()
}

pub fn verdicts(record: &ProbeRecord) -> [Verdict; 3] {
    [record.verdict, record.signals[0].works, record.signals[0].conforms]
}

/// What a store gives back for a request, as OTLP/JSON.
pub type Keeping = fn(String) -> String;

/// A server that acknowledges all, and a command that prints what `store` made of each request.
pub async fn storing(signal: Signal, store: Keeping) -> (Probe, impl Sized) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_owned();
    let command = Some(format!("cat '{}'", path.display()));
    let server = serve(move |request: &Request| {
        let body = Coding::Gzip.decompress(&request.body, usize::MAX).unwrap();
        let json = byoo_wire::otlp::json::request_from_protobuf(signal, &body).unwrap();
        std::fs::write(&path, store(String::from_utf8(json).unwrap())).unwrap();
        otlp_success()
    })
    .await;
    let readback = Readback { command, ..Readback::default() };
    (Probe { readback, ..probe_of(Provider::OtelCollector, signal, &server.uri()) }, (server, file))
}
