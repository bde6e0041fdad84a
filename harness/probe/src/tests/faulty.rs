//! For each check, an endpoint that fails it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use byoo_contract::Provider::{
    AzureMonitor, Datadog, OtelCollector, Prometheus, ServiceNow, Splunk,
};
use byoo_contract::Signal::{Logs, Metrics, Traces};
use byoo_contract::{Provider, Signal};
use byoo_mocks::pki::Authority;
use byoo_mocks::vendors::{BadCertificate, Effect, Fault, Variant};
use byoo_record::Verdict;
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{Encoding, Reply};
use byoo_wire::remote_write::{STALE_NAN_BITS, WriteRequest};
use parking_lot::Mutex;
use prost::Message;
use wiremock::{Request, Respond, ResponseTemplate};

use super::support::{
    Keeping, MockVendor, check, only, otlp_success, probe_of, report, serve, storing,
};
use crate::checks::rules;
use crate::record::{Level, Outcome};
use crate::{Load, Probe};

/// Asserts that `id` is the only MUST that fails, if it is one, and that its detail has `words`.
async fn fails(id: &str, words: &str, probe: Probe) {
    let record = only(&[id], probe).run().await.unwrap();
    let (found, shown) = (check(&record, id), report(&record));
    assert!(found.outcome == Outcome::Fail && found.detail.contains(words), "{id}:\n{shown}");
    assert_eq!(record.verdict == Verdict::Fail, found.level == Level::Must, "{id}:\n{shown}");
}

fn has(body: &[u8], text: &str) -> bool {
    body.windows(text.len()).any(|part| part == text.as_bytes())
}

/// Gives `status` to the requests that `dislikes` picks out, given their decompressed body.
fn disliking(status: u16, dislikes: fn(&Request, &[u8]) -> bool) -> impl Respond {
    move |request: &Request| {
        let body = Coding::Gzip.decompress(&request.body, usize::MAX).unwrap_or_default();
        if dislikes(request, &body) { ResponseTemplate::new(status) } else { otlp_success() }
    }
}

fn is_compressed(request: &Request) -> bool {
    request.headers.contains_key("content-encoding")
}

async fn otlp_fails(id: &str, words: &str, responder: impl Respond + 'static) {
    let server = serve(responder).await;
    fails(id, words, Probe { large: true, ..probe_of(OtelCollector, Logs, &server.uri()) }).await;
}

async fn with_fault(provider: Provider, signal: Signal, effect: Effect) -> MockVendor {
    let mock = MockVendor::open(provider, signal, Variant::Usual).await;
    mock.vendor.inject(Fault::new(effect));
    mock
}

fn at(endpoint: &str, mut probe: Probe) -> Probe {
    probe.target.endpoint = endpoint.into();
    probe
}

#[tokio::test]
async fn mistakes_in_the_url() {
    fails("url.form", "bare domain", probe_of(Datadog, Logs, "https://datadog.test")).await;
    fails("url.form", "host:port", probe_of(ServiceNow, Traces, "ingest.test")).await;
    fails("url.form", "https://", probe_of(Splunk, Logs, "hec.test:8088")).await;

    let mock = MockVendor::open(OtelCollector, Logs, Variant::Usual).await;
    let doubled = format!("{}/v1/logs", mock.vendor.endpoint());
    fails("url.path", "leave out `/v1/logs`", at(&doubled, mock.probe())).await;
    let page = ResponseTemplate::new(200).set_body_raw("<!DOCTYPE html><p>Welcome", "text/html");
    otlp_fails("url.path", "a web page", page).await;
    otlp_fails("url.port", "gRPC", ResponseTemplate::new(415).set_body_raw([], "application/grpc"))
        .await;

    let plain = serve(otlp_success()).await;
    fails("url.port", "TLS", probe_of(OtelCollector, Logs, &plain.uri().replace("http", "https")))
        .await;
    otlp_fails("url.encrypted", "http", otlp_success()).await;
}

#[tokio::test]
async fn servers_that_do_not_answer() {
    let refusing = with_fault(Splunk, Logs, Effect::RefuseConnections).await;
    fails("net.reachable", "connection", refusing.probe()).await;

    let hanging = serve(otlp_success().set_delay(Duration::from_hours(1))).await;
    let probe = probe_of(OtelCollector, Logs, &hanging.uri());
    fails("net.timely", "50ms", Probe { timeout: Some(Duration::from_millis(50)), ..probe }).await;

    let mock = MockVendor::open(OtelCollector, Logs, Variant::Usual).await;
    let endless =
        async || Body::from_stream(futures::stream::repeat(Ok::<_, String>(&[0_u8; 4096][..])));
    mock.gateway.route("endless.test", 443, Router::new().fallback(endless));
    fails("reply.body", "never ends", at("https://endless.test", mock.probe())).await;
}

#[tokio::test]
async fn flawed_tls() {
    for flaw in [BadCertificate::Expired, BadCertificate::Untrusted] {
        fails(
            "tls.chain",
            "",
            with_fault(ServiceNow, Traces, Effect::Certificate(flaw)).await.probe(),
        )
        .await;
    }
    let splunk = MockVendor::open(Splunk, Logs, Variant::Usual).await;
    fails("tls.public-ca", "", splunk.probe()).await;

    let prometheus = MockVendor::open(Prometheus, Metrics, Variant::Usual).await;
    fails("tls.ca-in-secret", "", prometheus.probe()).await;
    let mut stranger = prometheus.probe();
    stranger.target.secret = crate::credential::wrong_secret(&stranger.target.secret).unwrap();
    fails("tls.client", "", stranger).await;

    let (authority, address) =
        (Arc::new(Authority::new().unwrap()), "127.0.0.1:0".parse().unwrap());
    let identity = authority.server(&["other.test".into()]).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(identity.server_config(None).unwrap());
    let listener = tokio::net::TcpListener::bind::<std::net::SocketAddr>(address).await.unwrap();
    let mut misnamed =
        probe_of(Splunk, Logs, &format!("https://{}", listener.local_addr().unwrap()));
    misnamed.target.ca_pem = Some(authority.ca_pem());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            acceptor.accept(stream).await.ok();
        }
    });
    fails("tls.name", "", misnamed).await;
}

#[tokio::test]
async fn flawed_authentication() {
    for (provider, signal) in [(AzureMonitor, Logs), (ServiceNow, Traces), (Splunk, Logs)] {
        fails("auth.accepted", "", with_fault(provider, signal, Effect::RevokeKey).await.probe())
            .await;
    }
    otlp_fails("auth.missing", "acknowledged", otlp_success()).await;
    otlp_fails("auth.wrong", "acknowledged", otlp_success()).await;
    otlp_fails(
        "auth.wrong",
        "502",
        disliking(502, |request, _| request.headers["authorization"] != "Bearer a-token-for-tests"),
    )
    .await;

    let server = serve(ResponseTemplate::new(202).set_body_json(serde_json::json!({}))).await;
    let mut probe = probe_of(Datadog, Metrics, "datadog.test");
    probe.target.connect_to.push(format!("api.datadog.test={}", server.uri()).parse().unwrap());
    fails("auth.validation", "does not say", probe).await;
}

#[tokio::test]
async fn flawed_replies() {
    let reply =
        |body: &[u8], content_type| ResponseTemplate::new(200).set_body_raw(body, content_type);
    otlp_fails("reply.status", "202", ResponseTemplate::new(202)).await;
    otlp_fails("reply.content-type", "application/json", reply(b"{}", "application/json")).await;
    otlp_fails("reply.body", "export response", reply(b"OK", "application/x-protobuf")).await;
    otlp_fails("reply.error", "body", disliking(400, |_, body| body.starts_with(b"\x0a\x7f")))
        .await;
    otlp_fails(
        "reply.partial",
        "502",
        disliking(502, |_, body| has(body, "\x09\x01\0\0\0\0\0\0\0")),
    )
    .await;

    let seen = AtomicUsize::new(0);
    let overcounting = move |_: &Request| {
        let rejected = 7 * seen.fetch_add(1, Ordering::Relaxed) as i64;
        reply(
            &Reply { rejected, ..Reply::default() }.encode(Logs, Encoding::Protobuf),
            "application/x-protobuf",
        )
    };
    otlp_fails("reply.partial", "7 of 2", overcounting).await;
}

#[tokio::test]
async fn refused_traffic() {
    let one = std::num::NonZeroU32::MIN;
    fails(
        "traffic.basic",
        "1 rejected",
        with_fault(ServiceNow, Traces, Effect::PartialSuccess(one)).await.probe(),
    )
    .await;
    otlp_fails("request.compressed", "415", disliking(415, |request, _| is_compressed(request)))
        .await;
    otlp_fails("traffic.kinds", "not: long-body", disliking(400, |_, body| body.len() > 50_000))
        .await;
    otlp_fails("traffic.chunks", "413", disliking(413, |_, body| body.len() > 500_000)).await;
    otlp_fails("traffic.unchunked", "413", disliking(413, |_, body| body.len() > 500_000)).await;
    let server = serve(disliking(413, |_, body| body.len() > 500_000)).await;
    let words = "between 480.0 KiB and 496.0 KiB decompressed. BYOO's fullest request, of 8192 items, passes it once they average 60 bytes";
    fails("traffic.batch", words, probe_of(OtelCollector, Metrics, &server.uri())).await;
}

#[tokio::test]
async fn mishandled_requests() {
    otlp_fails("request.empty", "400", disliking(400, |_, body| body.is_empty())).await;
    otlp_fails(
        "request.unknown-fields",
        "400",
        disliking(400, |_, body| body.ends_with(b"later version")),
    )
    .await;
    otlp_fails("request.malformed", "500", disliking(500, |_, body| body.starts_with(b"\x0a\x7f")))
        .await;
    otlp_fails("request.corrupt", "500", disliking(500, |_, body| body.is_empty())).await;
    otlp_fails("request.uncompressed", "415", disliking(415, |request, _| !is_compressed(request)))
        .await;
    otlp_fails("request.json", "415", disliking(415, |_, body| body.starts_with(b"{"))).await;
    let words = "HTTP 400; the limit is between 288.0 KiB and 304.0 KiB as sent, and between 988.0 KiB and 1.0 MiB decompressed";
    let is_large =
        |request: &Request, body: &[u8]| request.body.len() > 300_000 || body.len() > 1 << 20;
    otlp_fails("limit.size", words, disliking(400, is_large)).await;
}

#[tokio::test]
async fn flawed_remote_write() {
    // A series that has been seen before gets the status, and so does a stale marker.
    for (id, status, words) in [
        ("write.out-of-order", 500, "500"),
        ("write.too-old", 500, "500"),
        ("write.conflict", 500, "500"),
        ("write.duplicate", 400, "400"),
        ("write.stale-marker", 400, "400"),
        ("write.version-2", 204, "no word"),
    ] {
        let seen = Mutex::new(std::collections::HashSet::new());
        let server = serve(move |request: &Request| {
            let body = Coding::Snappy.decompress(&request.body, usize::MAX).unwrap();
            let series = WriteRequest::decode(&body[..])
                .unwrap()
                .timeseries
                .into_iter()
                .next()
                .unwrap_or_default();
            let is_stale =
                series.samples.iter().any(|sample| sample.value.to_bits() == STALE_NAN_BITS);
            ResponseTemplate::new(if is_stale || !seen.lock().insert(series.labels) {
                status
            } else {
                204
            })
        })
        .await;
        fails(id, words, probe_of(Prometheus, Metrics, &server.uri())).await;
    }
}

#[tokio::test]
async fn flawed_pacing() {
    let mock = MockVendor::open(OtelCollector, Logs, Variant::Usual).await;
    let slots = Arc::new(tokio::sync::Semaphore::new(1));
    let one_at_a_time = move || async move {
        let Ok(_slot) = slots.try_acquire() else { return http::StatusCode::INTERNAL_SERVER_ERROR };
        tokio::time::sleep(Duration::from_millis(100)).await;
        http::StatusCode::OK
    };
    mock.gateway.route("narrow.test", 443, Router::new().fallback(one_at_a_time));
    fails("traffic.concurrent", "500", at("https://narrow.test", mock.probe())).await;

    let seen = AtomicUsize::new(0);
    let quota = serve(move |_: &Request| {
        if seen.fetch_add(1, Ordering::Relaxed) < 2 {
            otlp_success()
        } else {
            ResponseTemplate::new(400)
        }
    })
    .await;
    let load = Load::new(10, Duration::from_mins(1), 1).ok();
    let probe = Probe { load, ..probe_of(OtelCollector, Logs, &quota.uri()) };
    fails("traffic.load", "HTTP 400 after 4 of 600 items", probe).await;

    let seen = AtomicUsize::new(0);
    let once = move |_: &Request| {
        ResponseTemplate::new(if seen.fetch_add(1, Ordering::Relaxed) == 0 { 429 } else { 204 })
    };
    fails("traffic.steady", "HTTP 429", probe_of(Prometheus, Metrics, &serve(once).await.uri()))
        .await;

    // The second request is the idle one, and the next after ten controls.
    let (seen, last) = (AtomicUsize::new(0), Mutex::new(Instant::now()));
    let forgetful = move |_: &Request| {
        let idle = std::mem::replace(&mut *last.lock(), Instant::now()).elapsed();
        let is_due = [1, 12].contains(&seen.fetch_add(1, Ordering::Relaxed));
        if is_due && idle >= Duration::from_millis(100) {
            ResponseTemplate::new(408)
        } else {
            otlp_success()
        }
    };
    let server = serve(forgetful).await;
    let probe = probe_of(OtelCollector, Logs, &server.uri());
    fails("net.idle", "408", Probe { pause: Duration::from_millis(5), ..probe }).await;
}

#[tokio::test]
async fn flawed_storage() {
    let flaws: [(_, _, Keeping); 3] = [
        ("storage.delivered", "1 of 1 items were lost", |_| String::new()),
        ("storage.unchanged", "nvcf-other", |json| json.replace("nvcf-byoo", "nvcf-other")),
        ("storage.once", "duplicated", |json| json.repeat(2)),
    ];
    for (id, words, store) in flaws {
        let (probe, _kept) = storing(Logs, store).await;
        fails(id, words, probe).await;
    }
}

#[test]
fn no_check_is_left_without_a_faulty_endpoint() {
    let source = include_str!("faulty.rs");
    let has_one = |id: &str| {
        source.contains(&format!("(\"{id}\", ")) || source.contains(&format!("\"{id}\",\n"))
    };
    assert_eq!(rules().map(|rule| rule.id).find(|id| !has_one(id)), None);
}
