//! For each check, an endpoint that fails it.

use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::Body;
use byoo_contract::Provider::{
    AzureMonitor, Datadog, OtelCollector, Prometheus, ServiceNow, Splunk,
};
use byoo_contract::Signal::{Logs, Metrics, Traces};
use byoo_mocks::vendors::BadCertificate;
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{Encoding, Reply};
use wiremock::Request;

use super::*;
use crate::Readback;

/// Asserts that `id` is the only MUST that fails, if it is one, and that its detail has `words`.
async fn fails(id: &str, words: &str, probe: Probe) {
    let mut probe = only(&[id], probe);
    probe.skip.extend(
        ["tls.public-ca", "tls.ca-in-secret"].into_iter().filter(|it| *it != id).map(String::from),
    );
    let record = probe.run().await.unwrap();
    let (found, shown) = (check(&record, id), report(&record));
    assert!(found.outcome == Outcome::Fail && found.detail.contains(words), "{id}:\n{shown}");
    assert_eq!(record.verdict == Verdict::Fail, found.level == Level::Must, "{id}:\n{shown}");
}

/// Accepts the first `count` requests, and gives the rest `status`.
fn after(count: usize, status: u16) -> impl Respond {
    let seen = AtomicUsize::new(0);
    move |_: &Request| {
        if seen.fetch_add(1, Ordering::Relaxed) < count {
            otlp_success()
        } else {
            ResponseTemplate::new(status)
        }
    }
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
    otlp_fails("auth.wrong", "502", after(1, 502)).await;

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
    otlp_fails("reply.error", "body", after(1, 400)).await;
    otlp_fails("reply.partial", "502", after(1, 502)).await;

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
    let server = serve(after(1, 413)).await;
    fails("traffic.batch", "413", probe_of(OtelCollector, Metrics, &server.uri())).await;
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
    otlp_fails("limit.size", "6 MiB got HTTP 400", after(1, 400)).await;
}

#[tokio::test]
async fn flawed_remote_write() {
    for (id, accepted, status, words) in [
        ("write.out-of-order", 2, 500, "500"),
        ("write.conflict", 2, 500, "500"),
        ("write.duplicate", 2, 400, "400"),
        ("write.stale-marker", 1, 400, "400"),
        ("write.version-2", 1, 204, "no word"),
    ] {
        let server = serve(after(accepted, status)).await;
        fails(id, words, probe_of(Prometheus, Metrics, &server.uri())).await;
    }
}

/// What a store gives back for a request, as OTLP/JSON.
type Keeping = fn(String) -> String;

/// A server that acknowledges all, and a command that prints what `store` made of each request.
async fn storing(signal: Signal, store: Keeping) -> (Probe, impl Sized) {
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
    (Probe { readback, ..probe_of(OtelCollector, signal, &server.uri()) }, (server, file))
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

#[tokio::test]
async fn sound_storage_passes_as_otlp_or_as_ids_and_a_broken_command_is_inconclusive() {
    let id = |json: String| {
        let after_key = json.split_once("byoo_id").unwrap().1;
        let id = after_key.split(|it: char| !it.is_ascii_digit()).find(|it| !it.is_empty());
        format!("\u{feff}{}\r\n\r\n17\r\n", id.unwrap())
    };
    let stores: [(_, Keeping, _); 4] = [
        (Metrics, |json| json, Outcome::Pass),
        (Traces, id, Outcome::Pass),
        (Traces, |_| "0 1 2".into(), Outcome::Fail),
        (Logs, |_| "permission denied".into(), Outcome::Inconclusive),
    ];
    for (signal, store, expected) in stores {
        let (probe, _kept) = storing(signal, store).await;
        let record = only(&["storage"], probe).run().await.unwrap();
        assert_eq!(check(&record, "storage.delivered").outcome, expected, "{}", report(&record));
        assert_eq!(record.signals[0].works, expected.verdict());
    }
}

#[test]
fn no_check_is_left_without_a_faulty_endpoint() {
    let source = include_str!("faulty.rs");
    let has_one = |id: &str| {
        source.contains(&format!("(\"{id}\", ")) || source.contains(&format!("\"{id}\",\n"))
    };
    assert_eq!(RULES.into_iter().flatten().map(|rule| rule.id).find(|id| !has_one(id)), None);
}
