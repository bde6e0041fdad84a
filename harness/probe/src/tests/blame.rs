//! A failure is laid only to what caused it, and only a known one is excused.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use byoo_contract::Provider::{OtelCollector, Prometheus};
use byoo_contract::Signal::{Logs, Metrics};
use byoo_record::Verdict;
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{Encoding, Reply};
use wiremock::{Request, Respond, ResponseTemplate};

use super::support::{check, only, otlp_success, probe_of, report, serve};
use crate::record::{Outcome, ProbeRecord, VerdictScope};
use crate::{Known, Probe};

fn failed(record: &ProbeRecord) -> Vec<&str> {
    record
        .checks()
        .filter(|(_, check)| check.outcome == Outcome::Fail)
        .map(|(_, check)| &*check.id)
        .collect()
}

/// Gives `status` to the requests whose number, from 0, `is_hit`.
fn now_and_then(status: u16, is_hit: fn(usize) -> bool) -> impl Respond {
    let seen = AtomicUsize::new(0);
    move |_: &Request| {
        if is_hit(seen.fetch_add(1, Ordering::Relaxed)) {
            ResponseTemplate::new(status)
        } else {
            otlp_success()
        }
    }
}

#[tokio::test]
async fn a_chance_failure_counts_only_if_the_collector_would_drop_the_request() {
    let checks = ["traffic.kinds", "traffic.concurrent", "traffic.steady", "request.empty", "net"];
    let patterns: [fn(usize) -> bool; 3] =
        [|number| number == 0, |number| number == 1, |number| number % 2 == 1];
    for (provider, signal, dropped, retried) in
        [(OtelCollector, Logs, 500, 502), (Prometheus, Metrics, 429, 500)]
    {
        for is_hit in patterns {
            for (status, expected) in [(dropped, &["traffic.steady"][..]), (retried, &[])] {
                let server = serve(now_and_then(status, is_hit)).await;
                let record =
                    only(&checks, probe_of(provider, signal, &server.uri())).run().await.unwrap();
                assert_eq!(failed(&record), expected, "{}", report(&record));
            }
        }
    }
}

#[tokio::test]
async fn a_timeout_is_not_laid_to_a_size_limit() {
    let stalling = |request: &Request| {
        otlp_success().set_delay(Duration::from_hours((request.body.len() > 100_000).into()))
    };
    let server = serve(stalling).await;
    let probe = only(&["traffic.unchunked"], probe_of(OtelCollector, Logs, &server.uri()));
    let record = Probe { timeout: Some(Duration::from_millis(500)), ..probe }.run().await.unwrap();
    let found = check(&record, "traffic.unchunked");
    assert!(
        found.outcome == Outcome::Fail && found.fix.starts_with("Reply as soon"),
        "{}",
        report(&record)
    );
}

#[tokio::test]
async fn a_redirect_is_followed_only_with_its_body_and_to_a_named_origin() {
    let elsewhere = serve(otlp_success()).await;
    let probe = async |status, location: String, allowed: bool| {
        let server = serve(move |request: &Request| match request.url.path() {
            "/moved" => otlp_success(),
            _ => ResponseTemplate::new(status).insert_header("location", &location),
        })
        .await;
        let mut probe = only(&["url.path"], probe_of(OtelCollector, Logs, &server.uri()));
        probe.target.allow_redirect.extend(allowed.then(|| elsewhere.uri().parse().unwrap()));
        check(&probe.run().await.unwrap(), "url.path").outcome
    };
    for (status, outcome) in [
        (307, Outcome::Pass),
        (308, Outcome::Pass),
        (301, Outcome::Fail),
        (302, Outcome::Fail),
        (303, Outcome::Fail),
    ] {
        assert_eq!(probe(status, "/moved".into(), false).await, outcome, "{status}");
    }
    assert_eq!(probe(307, "/again".into(), false).await, Outcome::Fail);
    assert_eq!(probe(307, elsewhere.uri(), false).await, Outcome::Inconclusive);
    assert_eq!(elsewhere.received_requests().await.unwrap().len(), 0);
    assert_eq!(probe(307, elsewhere.uri(), true).await, Outcome::Pass);
    assert!(elsewhere.received_requests().await.unwrap()[0].headers.contains_key("authorization"));
}

#[tokio::test]
async fn declined_kinds_conform_and_are_excused_only_one_by_one() {
    let declining = |request: &Request| {
        let body = Coding::Gzip.decompress(&request.body, usize::MAX).unwrap();
        let reply = Reply { rejected: (body.len() > 10_000).into(), ..Reply::default() };
        ResponseTemplate::new(200)
            .set_body_raw(reply.encode(Logs, Encoding::Protobuf), "application/x-protobuf")
    };
    let server = serve(declining).await;
    let record =
        only(&["traffic.kinds"], probe_of(OtelCollector, Logs, &server.uri())).run().await.unwrap();
    assert_eq!(check(&record, "traffic.kinds").bears_on, VerdictScope::Works);
    let judged = |entries: &[&str]| {
        let text: Vec<_> = entries
            .iter()
            .map(|entry| format!("- {{ check: traffic.kinds, cause: a limit, {entry} }}"))
            .collect();
        let known: Known =
            byoo_input::parse(&byoo_input::Source::new("known.yaml", &text.join("\n"))).unwrap();
        let mut record = record.clone();
        known.apply(&mut record);
        assert_eq!(record.signals[0].works, Verdict::Fail);
        (record.verdict, record.gone.len())
    };
    assert_eq!(judged(&["kind: long-body", "kind: Long-Prompt"]), (Verdict::Pass, 0));
    assert_eq!(judged(&["kind: long-body", "kind: no-body"]), (Verdict::Fail, 1));
    assert_eq!(judged(&["kind: long-body", "kind: long-prompt, at_most: 0"]), (Verdict::Fail, 0));
    assert_eq!(
        judged(&["kind: long-body", "kind: long-prompt, signal: traces"]),
        (Verdict::Fail, 0)
    );
    assert_eq!(judged(&["signal: logs"]), (Verdict::Fail, 1));
}

#[tokio::test]
async fn a_check_that_was_asked_for_and_could_not_run_is_no_pass() {
    let server = serve(otlp_success()).await;
    for name in ["storage", "limit.size", "write.conflict"] {
        let record =
            only(&[name], probe_of(OtelCollector, Logs, &server.uri())).run().await.unwrap();
        assert_eq!(record.verdict, Verdict::Inconclusive, "{name}");
    }
}
