//! The probe against healthy mocks, and the promises that make it safe.

mod blame;
mod faulty;
mod readback;
mod support;

use std::time::Duration;

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::{Effect, Fault, Record, Variant};
use byoo_record::Verdict;
use wiremock::ResponseTemplate;

use self::support::{MockVendor, TOKEN, only, otlp_success, probe_of, report, serve, verdicts};
use crate::Probe;
use crate::record::{CheckRecord, Level, Outcome};

#[tokio::test]
async fn every_mock_passes_and_all_that_it_stores_is_marked() {
    let mut shortfalls = Vec::new();
    for (provider, signal) in Provider::cells() {
        let mock = MockVendor::open(provider, signal, Variant::Usual).await;
        let record = mock.probe().run().await.unwrap();
        let is_open = |check: &CheckRecord| check.outcome == Outcome::Inconclusive;
        assert!(!record.signals[0].checks.iter().any(is_open), "{}", report(&record));
        let failed = record.signals[0].checks.iter().filter(|check| check.outcome == Outcome::Fail);
        shortfalls.extend(failed.map(|check| format!("{provider} {signal} {}", check.id)));

        assert_eq!(mock.gateway.strays(), [""; 0]);
        let stored = mock.store.0.lock();
        let is_marked =
            |stored: &Record| stored.attribute("byoo_probe").as_deref() == Some(&record.marker);
        assert!(stored.len() > 10 && stored.iter().all(is_marked), "{provider} {signal}");
    }
    // Azure refuses an empty message. Loki answers 204, and refuses a line of more than 256 KiB.
    assert_eq!(
        shortfalls,
        [
            "AZURE_MONITOR LOGS traffic.kinds",
            "GRAFANA_CLOUD LOGS reply.status",
            "GRAFANA_CLOUD LOGS traffic.unchunked"
        ]
    );
}

#[tokio::test]
async fn a_tolerated_failure_counts_only_when_asked() {
    let mock = MockVendor::open(Provider::GrafanaCloud, Signal::Logs, Variant::Usual).await;
    let mut probe = only(&["reply.status"], mock.probe());
    probe.skip.push("tls".into());
    assert_eq!(
        verdicts(&probe.run().await.unwrap()),
        [Verdict::Pass, Verdict::Inconclusive, Verdict::Fail]
    );
    probe.fail_on = Level::Should;
    assert_eq!(probe.run().await.unwrap().verdict, Verdict::Fail);
}

#[tokio::test]
async fn an_endpoint_that_acknowledges_garbage_is_not_said_to_work() {
    let server = serve(otlp_success()).await;
    let mut probe = probe_of(Provider::OtelCollector, Signal::Logs, &server.uri());
    probe.skip = vec!["traffic.batch".into()];
    assert_eq!(probe.run().await.unwrap().signals[0].evidence, None);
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
    let short = serve(|request: &wiremock::Request| {
        ResponseTemplate::new(404).set_body_string(request.url.to_string())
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
    assert_eq!(mock.vendor.exchanges().iter().filter(|exchange| exchange.items > 0).count(), 1);
}
