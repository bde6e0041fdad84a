//! Retries, push-back, rotation and shutdown.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use byoo_contract::Signal::Logs;
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{self, Encoding, Reply, encode_items, value};
use byoo_wire::transport::Transport;
use byoo_wire::{grpc, otlp::json::request_from_protobuf};
use parking_lot::Mutex;
use rustix::process::Signal;
use serde_json::json;
use wiremock::ResponseTemplate;

use crate::support::{Collector, Vendor, log, logs, until};

#[tokio::test]
async fn grpc_json_and_gzip_all_arrive_in_one_batch_at_shutdown() {
    let vendor = Vendor::start().await;
    let batch = json!({"processors": {"batch": {"timeout": "1h"}}});
    let mut collector = Collector::for_logs(&vendor, &batch).await;

    let channel = Transport::default().grpc_channel(&collector.url(0, "")).unwrap();
    let call = grpc::frame(&encode_items(Logs, logs(0..5)), Coding::Gzip);
    let metadata = http::HeaderMap::new();
    grpc::call(&channel, otlp::grpc_path(Logs), metadata, Coding::Gzip, call).await.unwrap();
    let text = request_from_protobuf(Logs, &encode_items(Logs, logs(5..9))).unwrap();
    let request =
        collector.client.post(collector.url(1, "/v1/logs")).body(Coding::Gzip.compress(&text));
    let request = request.header("content-type", "application/json; charset=utf-8");
    let reply = request.header("content-encoding", "gzip").send().await.unwrap();
    assert_eq!(reply.text().await.unwrap(), "{}");

    collector.stop().await;
    assert_eq!((vendor.stored(), vendor.requests().await.len()), (logs(0..9), 1));
}

#[tokio::test]
async fn only_the_protocols_retryable_statuses_are_retried() {
    let vendor = Vendor::start().await;
    let collector = Collector::for_logs(&vendor, &json!({})).await;
    let statuses = [429, 502, 503, 504, 400, 401, 404, 500, 307];
    let first_time = Mutex::new(statuses.map(Some));
    vendor.script(move |_, items| {
        first_time.lock()[items[0].time_unix_nano() as usize].take().map(ResponseTemplate::new)
    });
    for time in 0..9 {
        assert_eq!(collector.send(&logs(time..time + 1)).await, 200);
    }
    assert_eq!(collector.outcome_of(9).await, (4, 5));
    assert_eq!(vendor.stored(), logs(0..4));
}

#[tokio::test]
async fn retry_after_is_honoured_even_while_shutting_down() {
    let vendor = Vendor::start().await;
    let mut collector = Collector::for_logs(&vendor, &json!({})).await;
    let calls = Arc::new(Mutex::new(Vec::new()));
    let seen = calls.clone();
    vendor.script(move |_, _| {
        seen.lock().push(Instant::now());
        (seen.lock().len() == 1)
            .then(|| ResponseTemplate::new(429).insert_header("retry-after", "1"))
    });
    collector.send(&logs(0..3)).await;
    collector.stop().await;
    assert_eq!(vendor.stored(), logs(0..3));
    let calls = calls.lock();
    assert!(calls[1] - calls[0] >= Duration::from_secs(1));
}

#[tokio::test]
async fn one_oversized_record_does_not_take_its_neighbours() {
    for encoding in ["proto", "json"] {
        let vendor = Vendor::start().await;
        let exporter = json!({"exporters": {"otlp_http": {"encoding": encoding}}});
        let collector = Collector::for_logs(&vendor, &exporter).await;
        let large = log(37, value::text("large"));
        let sent = [logs(0..37), vec![large.clone()], logs(38..100)].concat();
        vendor.script(move |_, items| items.contains(&large).then(|| ResponseTemplate::new(413)));
        collector.send(&sent).await;
        assert_eq!(collector.outcome_of(100).await, (99, 1));
        assert_eq!(vendor.stored(), [logs(0..37), logs(38..100)].concat());
    }
}

#[tokio::test]
async fn a_partial_success_is_counted_and_not_sent_again() {
    let vendor = Vendor::start().await;
    let collector = Collector::for_logs(&vendor, &json!({})).await;
    let reply = Reply { rejected: 3, message: "old".into() }.encode(Logs, Encoding::Protobuf);
    let reply = ResponseTemplate::new(200).set_body_raw(reply, Encoding::Protobuf.content_type());
    vendor.script(move |_, _| Some(reply.clone()));
    collector.send(&logs(0..10)).await;
    assert_eq!(collector.outcome_of(10).await, (7, 3));
    assert_eq!(vendor.requests().await.len(), 1);
}

#[tokio::test]
async fn giving_up_is_counted() {
    let vendor = Vendor::start().await;
    let brief =
        json!({"exporters": {"otlp_http": {"retry_on_failure": {"max_elapsed_time": "100ms"}}}});
    let collector = Collector::for_logs(&vendor, &brief).await;
    vendor.answer(503);
    collector.send(&logs(0..10)).await;
    assert_eq!(collector.outcome_of(10).await, (0, 10));
}

#[tokio::test]
async fn a_full_queue_or_memory_pushes_back_and_loses_nothing() {
    let limiter = json!({"check_interval": "1s", "limit_mib": 1});
    for limit in [
        json!({"exporters": {"otlp_http": {"sending_queue": {"queue_size": 2}}}}),
        json!({"processors": {"memory_limiter": limiter}}),
    ] {
        let vendor = Vendor::start().await;
        let mut collector = Collector::for_logs(&vendor, &limit).await;
        vendor.answer(503);
        let noise = || value::Value::BytesValue(rand::random::<[u8; 1 << 15]>().into());
        let heavy =
            |first: u64| (first..first + 16).map(|time| log(time, noise())).collect::<Vec<_>>();
        let sent = [heavy(0), heavy(16), heavy(32)];
        assert_eq!([collector.send(&sent[0]).await, collector.send(&sent[1]).await], [200, 200]);

        let refusal =
            collector.post(Logs, encode_items(Logs, sent[2].clone())).send().await.unwrap();
        assert_eq!(refusal.status(), 503);
        assert_eq!(refusal.headers()["retry-after"], "1");
        assert_eq!(collector.metric("otelcol_receiver_refused_log_records").await, 16);

        vendor.answer(200);
        until("there is room", async || collector.send(&sent[2]).await == 200).await;
        collector.stop().await;
        assert!(vendor.stored() == sent.concat());
    }
}

#[tokio::test]
async fn block_on_overflow_makes_the_sender_wait() {
    let vendor = Vendor::start().await;
    let queue = json!({"queue_size": 1, "block_on_overflow": true});
    let changes = json!({"exporters": {"otlp_http": {"sending_queue": queue}}});
    let mut collector = Collector::for_logs(&vendor, &changes).await;
    vendor.answer(503);
    collector.send(&logs(0..1)).await;
    let second = logs(1..2);
    let recover = async {
        vendor.has_seen(5).await;
        assert_eq!(collector.metric("otelcol_receiver_accepted_log_records").await, 1);
        vendor.answer(200);
    };
    assert_eq!(tokio::join!(collector.send(&second), recover).0, 200);
    collector.stop().await;
    assert_eq!(vendor.stored(), logs(0..2));
}

#[tokio::test]
async fn sigterm_keeps_retrying_without_the_long_waits() {
    let vendor = Vendor::start().await;
    let slow = json!({"initial_interval": "1h", "max_interval": "1h", "max_elapsed_time": "0"});
    let changes = json!({"exporters": {"otlp_http": {"retry_on_failure": slow}}});
    let mut collector = Collector::for_logs(&vendor, &changes).await;
    vendor.answer(503);
    collector.send(&logs(0..5)).await;
    vendor.has_seen(1).await;
    collector.signal(Signal::TERM);
    vendor.has_seen(2).await;
    assert_eq!(collector.health().await, Some(503));
    vendor.answer(200);
    collector.exit().await;
    assert_eq!(vendor.stored(), logs(0..5));
}

#[tokio::test]
async fn what_is_left_when_patience_ends_is_logged_as_dropped() {
    let vendor = Vendor::start().await;
    let mut collector = Collector::for_logs(&vendor, &json!({})).await;
    vendor.answer(503);
    collector.send(&logs(0..5)).await;
    collector.signal(Signal::TERM);
    until("it drains", async || collector.health().await == Some(503)).await;
    collector.stop().await;
    assert!(collector.log().contains(r#""dropped_items":5"#), "{}", collector.log());
}

#[tokio::test]
async fn sighup_gives_waiting_retries_the_new_secret_and_survives_a_bad_one() {
    let vendor = Vendor::start().await;
    let changes = json!({
        "exporters": {"otlp_http": {"auth": {"authenticator": "bearertokenauth"}}},
        "extensions": {"bearertokenauth": {"token": "${file:secret}"}},
        "service": {"extensions": ["healthcheckv2", "bearertokenauth"]},
    });
    let mut collector = Collector::for_logs(&vendor, &changes).await;
    vendor.script(|request, _| {
        (request.headers["authorization"] != "Bearer 0123").then(|| ResponseTemplate::new(503))
    });
    collector.send(&logs(0..5)).await;
    vendor.has_seen(1).await;

    std::fs::write(collector.path("secret"), "hunter2\n\nx").unwrap();
    collector.signal(Signal::HUP);
    until("it objects", async || collector.log().contains("old credentials stay")).await;
    std::fs::write(collector.path("secret"), "0123").unwrap();
    collector.signal(Signal::HUP);
    assert_eq!(collector.outcome_of(5).await, (5, 0));
    collector.stop().await;
    assert!(!collector.log().contains("hunter2") && !collector.log().contains("first"));
}

#[tokio::test]
async fn a_request_refused_for_a_secret_that_was_just_replaced_is_sent_again() {
    let vendor = Vendor::start().await;
    let bearer = json!({"headers": {"authorization": "Bearer ${file:secret}"}});
    let collector =
        Collector::for_logs(&vendor, &json!({"exporters": {"otlp_http": bearer}})).await;
    let (arrive, arrived) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    vendor.script(move |request, _| {
        (request.headers["authorization"] == "Bearer first").then(|| {
            // The vendor has a thread of its own, so the reply can be held here.
            arrive.send(()).ok();
            released.lock().recv().ok();
            ResponseTemplate::new(401)
        })
    });
    collector.send(&logs(0..5)).await;
    until("the request is on its way", async || arrived.try_recv().is_ok()).await;

    std::fs::write(collector.path("secret"), "second").unwrap();
    collector.signal(Signal::HUP);
    until("it renews", async || collector.log().contains("Credentials were read again")).await;
    drop(release);
    assert_eq!(collector.outcome_of(5).await, (5, 0));
    assert_eq!(vendor.stored(), logs(0..5));
}

#[tokio::test]
async fn a_grpc_servers_size_limit_halves_the_batch() {
    let vendor = Vendor::start().await;
    let small =
        json!({"receivers": {"otlp": {"protocols": {"grpc": {"max_recv_msg_size_mib": 1}}}}});
    let mut server = Collector::for_logs(&vendor, &small).await;
    let changes = json!({
        "exporters": {"otlp_grpc": {"endpoint": server.url(0, ""), "tls": {"insecure": true}, "timeout": "2m"}},
        "service": {"pipelines": {"logs": {"exporters": ["otlp_grpc"]}}},
    });
    let collector = Collector::for_logs(&vendor, &changes).await;
    let sent: Vec<_> = (0..3).map(|time| log(time, value::text("x".repeat(600_000)))).collect();
    collector.send(&sent).await;
    assert_eq!(collector.outcome_of(3).await, (3, 0));
    server.stop().await;
    assert!(vendor.stored() == sent);
}

#[tokio::test]
async fn its_own_spans_go_where_the_configuration_says() {
    let vendor = Vendor::start().await;
    let config = crate::support::config(byoo_contract::Signal::Traces, &vendor, &json!({}));
    let tracing = Collector::start(crate::support::EMBEDDED, &config).await;
    let exporter = json!({"otlp": {"protocol": "grpc", "endpoint": tracing.url(0, "")}});
    let traces = json!({"processors": [{"batch": {"exporter": exporter}}]});
    let collector =
        Collector::for_logs(&vendor, &json!({"service": {"telemetry": {"traces": traces}}})).await;
    collector.send(&logs(0..1)).await;
    let is_ours = |item: &otlp::Item| matches!(&item.body, otlp::Body::Span(it) if it.name == "exporter/otlp_http/logs");
    until("a span arrives", async || vendor.stored().iter().any(is_ours)).await;
}
