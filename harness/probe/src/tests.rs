//! The probe against healthy mocks, and the promises that make it safe.

mod faulty;

use std::sync::Arc;
use std::time::Duration;

use byoo_contract::{Provider, SecretValue, Signal};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{Effect, Fault, Record, Refusal, Sink, Variant, Vendor, VendorOptions};
use byoo_record::Verdict;
use byoo_wire::transport::Proxies;
use parking_lot::Mutex;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Respond, ResponseTemplate};

use crate::record::{CheckRecord, Level, Outcome, ProbeRecord};
use crate::{Probe, RULES, Target};

const TOKEN: &str = "a-token-for-tests";

#[derive(Default)]
struct Store(Mutex<Vec<Record>>);

impl Sink for Store {
    fn stored(&self, records: Vec<Record>) {
        self.0.lock().extend(records);
    }

    fn refused(&self, _: Vec<Record>, _: &Refusal) {}
}

/// One of the vendor mocks, behind a gateway.
struct MockVendor {
    gateway: Gateway,
    vendor: Vendor,
    signal: Signal,
    store: Arc<Store>,
}

impl MockVendor {
    async fn open(provider: Provider, signal: Signal, variant: Variant) -> Self {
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
    fn probe(&self) -> Probe {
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
fn unhurried(target: Target) -> Probe {
    Probe { pause: Duration::ZERO, timeout: Some(Duration::from_mins(1)), ..Probe::new(target) }
}

/// A probe of one signal at a plain server.
fn probe_of(provider: Provider, signal: Signal, url: &str) -> Probe {
    let secret = if provider == Provider::Prometheus {
        SecretValue::Fields([("caFile".into(), Authority::new().unwrap().ca_pem())].into())
    } else {
        SecretValue::Text(TOKEN.into())
    };
    let target = Target::new(provider, url, secret);
    unhurried(Target { signals: vec![signal], ..target })
}

/// Leaves out all but first contact and the checks that are named.
fn only(names: &[&str], probe: Probe) -> Probe {
    let others = RULES[1..]
        .iter()
        .copied()
        .flatten()
        .filter(|rule| !names.iter().any(|it| rule.is_named(it)));
    Probe { skip: others.map(|rule| rule.id.into()).collect(), ..probe }
}

async fn serve(responder: impl Respond + 'static) -> MockServer {
    let server = MockServer::start().await;
    Mock::given(any()).respond_with(responder).mount(&server).await;
    server
}

fn otlp_success() -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_raw([], "application/x-protobuf")
}

#[track_caller]
fn check<'a>(record: &'a ProbeRecord, id: &str) -> &'a CheckRecord {
    let found = record.signals[0].checks.iter().find(|check| check.id == id);
    found.unwrap_or_else(|| panic!("{id} was not run:\n{}", report(record)))
}

fn report(record: &ProbeRecord) -> String {
    byoo_record::report::terminal::text(&crate::report::document(record)).to_string()
}

fn verdicts(record: &ProbeRecord) -> [Verdict; 3] {
    [record.verdict, record.signals[0].works, record.signals[0].conforms]
}

#[tokio::test]
async fn every_mock_passes_and_all_that_it_stores_is_marked() {
    let mut shortfalls = Vec::new();
    for (provider, signal) in Provider::cells() {
        let mock = MockVendor::open(provider, signal, Variant::Usual).await;
        let record = mock.probe().run().await.unwrap();
        assert_eq!(record.verdict, Verdict::Pass, "{}", report(&record));
        let failed = record.signals[0].checks.iter().filter(|it| it.outcome == Outcome::Fail);
        shortfalls.extend(failed.map(|check| format!("{provider} {signal} {}", check.id)));

        assert_eq!(mock.gateway.strays(), [""; 0]);
        let stored = mock.store.0.lock();
        let is_marked = |it: &Record| it.attribute("byoo_probe").as_deref() == Some(&record.marker);
        assert!(stored.len() > 10 && stored.iter().all(is_marked), "{provider} {signal}");
    }
    // Loki answers 204, and its mock does too.
    assert_eq!(shortfalls, ["GRAFANA_CLOUD LOGS reply.status"]);
}

#[tokio::test]
async fn a_tolerated_failure_counts_only_when_asked() {
    let mock = MockVendor::open(Provider::GrafanaCloud, Signal::Logs, Variant::Usual).await;
    let mut probe = only(&["reply.status"], mock.probe());
    probe.skip.push("tls".into());
    assert_eq!(
        verdicts(&probe.run().await.unwrap()),
        [Verdict::Pass, Verdict::Pass, Verdict::Fail]
    );
    probe.fail_on = Level::Should;
    assert_eq!(probe.run().await.unwrap().verdict, Verdict::Fail);
}

#[tokio::test]
async fn an_endpoint_that_acknowledges_garbage_is_not_said_to_work() {
    let server = serve(otlp_success()).await;
    let probe = only(
        &["request.malformed"],
        probe_of(Provider::OtelCollector, Signal::Logs, &server.uri()),
    );
    assert_eq!(
        verdicts(&probe.run().await.unwrap()),
        [Verdict::Fail, Verdict::Inconclusive, Verdict::Fail]
    );
}

#[tokio::test]
async fn skipping_the_check_that_fails_does_not_make_a_pass() {
    let server = serve(ResponseTemplate::new(404)).await;
    let mut probe = probe_of(Provider::OtelCollector, Signal::Logs, &server.uri());
    probe.skip.push("url".into());
    assert_eq!(verdicts(&probe.run().await.unwrap()), [Verdict::Inconclusive; 3]);
}

#[tokio::test]
async fn a_dry_run_lists_the_requests_of_a_real_one_and_sends_none() {
    let mock =
        MockVendor::open(Provider::Prometheus, Signal::Metrics, Variant::CertificateAndCa).await;
    let plan = Probe { dry_run: true, ..mock.probe() }.run().await.unwrap();
    assert_eq!(mock.vendor.exchanges().len(), 0);
    let listed: usize = plan.signals[0].checks.iter().map(|check| check.exchanges.len()).sum();
    let real = mock.probe().run().await.unwrap();
    assert_eq!([plan.signals[0].requests, listed as u64], [real.signals[0].requests; 2]);
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = serve(otlp_success()).await;
    let server = serve(ResponseTemplate::new(307).insert_header("location", elsewhere.uri())).await;
    let record =
        probe_of(Provider::OtelCollector, Signal::Logs, &server.uri()).run().await.unwrap();
    assert_eq!(check(&record, "url.path").outcome, Outcome::Fail);
    assert_eq!(elsewhere.received_requests().await.unwrap().len(), 0);
}

#[tokio::test]
async fn a_credential_that_is_echoed_or_in_the_url_is_not_reported() {
    let echo = |request: &wiremock::Request| {
        let shown = request.headers["authorization"].to_str().unwrap();
        ResponseTemplate::new(403).set_body_string(format!(
            "{}{shown} at {}",
            "x".repeat(270),
            request.url
        ))
    };
    let server = serve(echo).await;
    let short = serve(|it: &wiremock::Request| {
        ResponseTemplate::new(404).set_body_string(it.url.to_string())
    })
    .await;
    for server in [server, short] {
        let url =
            format!("{}/?key=a-key-in-the-query", server.uri().replace("//", "//me:a-password@"));
        let record = probe_of(Provider::Splunk, Signal::Logs, &url).run().await.unwrap();
        let all = serde_json::to_string(&record).unwrap() + &report(&record);
        assert_eq!(record.verdict, Verdict::Fail);
        for secret in [&TOKEN[..7], "a-password", "a-key-in"] {
            assert!(!all.contains(secret), "{all}");
        }
    }
}

#[tokio::test]
async fn an_endpoint_that_asks_for_a_long_pause_gets_no_more_requests() {
    let mock = MockVendor::open(Provider::Splunk, Signal::Logs, Variant::Usual).await;
    let busy = Effect::Status { status: 429, retry_after: Some(Duration::from_mins(1)) };
    mock.vendor.inject(Fault::new(busy));
    let record = mock.probe().run().await.unwrap();
    assert_eq!(verdicts(&record), [Verdict::Inconclusive; 3]);
    assert_eq!(mock.vendor.exchanges().iter().filter(|it| it.items > 0).count(), 1);
}

#[test]
fn the_manual_lists_every_check() {
    let manual = include_str!("../../../docs/probing.md");
    for rule in RULES.into_iter().flatten() {
        assert!(
            manual.contains(&format!("| `{}` | {} | {} |", rule.id, rule.level, rule.text)),
            "{}",
            rule.id
        );
    }
}
