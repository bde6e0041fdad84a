//! What each exporter does with replies, and with the items that the real Collector loses.

use byoo_contract::Signal::{self, Logs, Metrics, Traces};
use byoo_wire::compression::Coding;
use byoo_wire::datadog::{AgentPayload, MetricPayload};
use byoo_wire::otlp::json::request_to_protobuf;
use byoo_wire::remote_write::WriteRequest;
use http::StatusCode;
use prost::Message;
use serde_json::{Value, json};

use super::FACTORIES;
use crate::Batch;
use crate::config::Node;
use crate::exporter::{Encoded, Exporter, Request, Response, Verdict};

const AZURE: &str = "azuremonitor: {spaneventsenabled: true, connection_string: \
    'InstrumentationKey=first;IngestionEndpoint=https://azure.test/'}";
const DATADOG: &str = "datadog: {api: {site: datadog.test, key: a}, \
    metrics: {sums: {initial_cumulative_monotonic_value: keep}}}";
const REMOTE_WRITE: &str = "prometheus_remote_write: {endpoint: 'https://write.test/'}";
const SPLUNK: &str = "splunk_hec: {endpoint: 'https://hec.test', token: a}";

fn build(yaml: &str, signal: Signal) -> Exporter {
    let (name, settings) = yaml.split_once(": ").unwrap();
    let (_, factory) = FACTORIES.iter().find(|(names, _)| names.contains(&name)).unwrap();
    factory(&Node::from_yaml(settings).unwrap(), signal).unwrap()
}

fn attributes(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(key, text)| json!({"key": key, "value": {"stringValue": text}})).collect()
}

fn encode(exporter: &mut Exporter, signal: Signal, host: &str, items: &[Value]) -> Encoded {
    let [resources, scopes, list] = match signal {
        Logs => ["resourceLogs", "scopeLogs", "logRecords"],
        Metrics => ["resourceMetrics", "scopeMetrics", "metrics"],
        Traces => ["resourceSpans", "scopeSpans", "spans"],
    };
    let resource = json!({"attributes": attributes(&[("service.name", "s"), ("replica", host)])});
    let request = json!({resources: [{"resource": resource, scopes: [{list: items}]}]});
    let request = request_to_protobuf(signal, request.to_string().as_bytes()).unwrap();
    exporter.encoder.encode(&Batch::admit(signal, request).unwrap())
}

fn logs(bodies: &[&str]) -> Vec<Value> {
    bodies.iter().map(|body| json!({"body": {"stringValue": body}})).collect()
}

fn sum(temporality: u8, points: &[(u64, f64)]) -> Value {
    let point = |(second, value): &(u64, f64)| json!({"timeUnixNano": second * 1_000_000_000, "asDouble": value});
    let points: Value = points.iter().map(point).collect();
    json!({"name": "m", "sum": {"aggregationTemporality": temporality, "isMonotonic": true, "dataPoints": points}})
}

fn span(id: u64, more: &Value) -> Value {
    let mut span = json!({"traceId": "0".repeat(31) + "1", "spanId": format!("{id:016x}")});
    span.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    span
}

/// The value at `pointer` in each JSON document of a gzipped body.
fn pluck(body: &[u8], pointer: &str) -> Vec<Value> {
    let body = Coding::Gzip.decompress(body, usize::MAX).unwrap();
    let documents = serde_json::Deserializer::from_slice(&body).into_iter::<Value>();
    documents
        .map(|document| document.unwrap().pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

fn decode<M: Message + Default>(coding: Coding, request: &Request) -> M {
    M::decode(&*coding.decompress(&request.body, usize::MAX).unwrap()).unwrap()
}

fn reply(status: u16, body: &Value) -> Response {
    let status = StatusCode::from_u16(status).unwrap();
    Response { status, body: body.to_string().into(), ..Response::default() }
}

#[test]
fn each_protocol_has_its_own_retry_table() {
    for (yaml, signal, expected) in [
        (AZURE, Logs, &[408, 429, 439, 500, 502, 503, 504][..]),
        (DATADOG, Logs, &[408, 429, 500, 501, 502, 503, 504]),
        (REMOTE_WRITE, Metrics, &[429, 500, 501, 502, 503, 504]),
        (SPLUNK, Logs, &[408, 409, 429, 500, 501, 502, 503, 504]),
    ] {
        let mut exporter = build(yaml, signal);
        let items = if signal == Logs { logs(&["a"]) } else { vec![sum(2, &[(1, 1.0)])] };
        let request = &encode(&mut exporter, signal, "a", &items).requests[0];
        let verdict = |status| exporter.vendor.classify(request, &reply(status, &json!({})));
        let retried = (200..505).filter(|status| matches!(verdict(*status), Verdict::Retry { .. }));
        assert_eq!(retried.collect::<Vec<_>>(), expected, "{yaml}");
        assert_eq!(verdict(413), Verdict::TooLarge);
        let unauthorized = |status: &u16| matches!(verdict(*status), Verdict::Unauthorized { .. });
        assert_eq!((200..505).filter(unauthorized).collect::<Vec<_>>(), [401, 403], "{yaml}");
    }
}

#[test]
fn splunk_fails_a_blank_event_and_resends_those_after_a_refused_one() {
    let mut splunk = build(SPLUNK, Logs);
    let encoded = encode(&mut splunk, Logs, "a", &logs(&["a", "", "b", "c"]));
    assert_eq!(encoded.dropped, [(1, "HEC refuses an event with an empty body")]);

    // Only for a wrong index, which is code 7, does HEC count from 1.
    for (code, number) in [(6, 1), (7, 2)] {
        let stopped = reply(400, &json!({"code": code, "invalid-event-number": number}));
        let verdict = splunk.vendor.classify(&encoded.requests[0], &stopped);
        let Verdict::Partial { failed: 1, retry: Some(rest), .. } = verdict else {
            panic!("{verdict:?}")
        };
        assert_eq!(pluck(&rest.body, "/event"), ["c"]);
    }
}

#[test]
fn otlp_splits_a_request_that_is_refused_for_its_size_under_another_status() {
    let settings = Node::from_yaml("{endpoint: 'https://otlp.test'}").unwrap();
    let mut otlp = super::otlp::build_http(&settings, Logs).unwrap();
    let items = logs(&[&*"x".repeat(1000); 4]);
    let request = encode(&mut otlp, Logs, "a", &items).requests.remove(0);
    let is_too_large = |status, message: &str| {
        otlp.vendor.classify(&request, &reply(status, &json!({"message": message})))
            == Verdict::TooLarge
    };
    assert!(is_too_large(400, "http: request body too large"));
    assert!(!is_too_large(400, "structured metadata too large"));
    assert!(!is_too_large(429, "RATE_LIMITED: ingestion rate limit (burst: 9 bytes) exceeded"));
    assert!(is_too_large(429, "RATE_LIMITED: batch size (4100 bytes) exceeds (burst: 2500 bytes)"));
    // Later batches are cut to that size before they are sent.
    let later = encode(&mut otlp, Logs, "a", &items).requests;
    assert_eq!(later.iter().map(|request| request.items).collect::<Vec<_>>(), [2, 2]);
}

#[test]
fn azure_resends_only_transient_failures_and_with_the_current_key() {
    let mut azure = build(AZURE, Logs);
    let request = &encode(&mut azure, Logs, "a", &logs(&["a", "b", "c"])).requests[0];
    let errors = json!([{"index": 0, "statusCode": 400}, {"index": 2, "statusCode": 503}]);
    let verdict = azure.vendor.classify(request, &reply(206, &json!({"errors": errors})));
    let Verdict::Partial { failed: 1, retry: Some(rest), .. } = verdict else {
        panic!("{verdict:?}")
    };

    let call = build(&AZURE.replace("first", "second"), Logs).vendor.address(&rest);
    assert_eq!(call.url.as_str(), "https://azure.test/v2.1/track");
    assert_eq!(pluck(&call.body, "/data/baseData/message"), ["c"]);
    assert_eq!(pluck(&call.body, "/iKey"), ["second"]);
}

#[test]
fn azure_tells_a_wrong_key_from_a_malformed_envelope() {
    let mut azure = build(AZURE, Logs);
    let request = &encode(&mut azure, Logs, "a", &logs(&["a"])).requests[0];
    let verdict = |message: &str| {
        let errors = json!([{"index": 0, "statusCode": 400, "message": message}]);
        azure.vendor.classify(request, &reply(400, &json!({"errors": errors})))
    };
    assert!(matches!(verdict("Invalid instrumentation key"), Verdict::Unauthorized { .. }));
    assert!(matches!(verdict("A required field is missing"), Verdict::Refused { .. }));
}

#[test]
fn azure_delivers_a_function_span_and_attributes_its_events() {
    let marks = attributes(&[("faas.trigger", "http"), ("function_id", "f")]);
    let span = span(1, &json!({"attributes": marks, "events": [{"name": "retry"}]}));
    let request = &encode(&mut build(AZURE, Traces), Traces, "a", &[span]).requests[0];
    assert_eq!(request.items, 1);
    assert_eq!(pluck(&request.body, "/data/baseData/properties/function_id"), ["f", "f"]);
}

#[test]
fn remote_write_fails_deltas_and_keeps_every_series_in_time_order() {
    let mut exporter = build(REMOTE_WRITE, Metrics);
    let mut times = |metrics: &[Value]| {
        let encoded = encode(&mut exporter, Metrics, "a", metrics);
        let series = decode::<WriteRequest>(Coding::Snappy, &encoded.requests[0]).timeseries;
        let times =
            series.iter().map(|one| one.samples.iter().map(|sample| sample.timestamp).collect());
        (
            times.collect::<Vec<Vec<_>>>(),
            encoded.dropped.iter().map(|dropped| dropped.0).sum::<usize>(),
        )
    };
    let metrics = [sum(2, &[(9, 2.0), (8, 1.0)]), sum(1, &[(1, 1.0), (2, 1.0)])];
    assert_eq!(times(&metrics), (vec![vec![8000, 9000], vec![9000]], 2));
    assert_eq!(times(&[sum(2, &[(5, 1.0)])]), (vec![vec![5000]], 0), "target_info went back");
}

#[test]
fn datadog_keeps_apart_the_totals_of_replicas_that_have_the_same_tags() {
    let mut datadog = build(DATADOG, Metrics);
    let changes = [("a", 1, 10.0), ("b", 1, 500.0), ("a", 2, 13.0)].map(|(host, second, total)| {
        let encoded = encode(&mut datadog, Metrics, host, &[sum(2, &[(second, total)])]);
        decode::<MetricPayload>(Coding::Deflate, &encoded.requests[0]).series[0].points[0].value
    });
    assert_eq!(changes, [10.0, 500.0, 3.0]);
}

#[test]
fn datadog_keeps_both_a_body_and_a_message_attribute() {
    let log = json!({"body": {"stringValue": "b"}, "attributes": attributes(&[("message", "a")])});
    let request = &encode(&mut build(DATADOG, Logs), Logs, "a", &[log]).requests[0];
    let content = pluck(&request.body, "/0/message").remove(0);
    let content: Value = serde_json::from_str(content.as_str().unwrap()).unwrap();
    assert_eq!([&content["message"], &content["otel.message"]], ["b", "a"]);
}

#[test]
fn datadog_spreads_one_huge_trace_over_requests_within_the_limit() {
    let more = json!({"attributes": attributes(&[("prompt", &"x".repeat(20_000))])});
    let spans: Vec<_> = (1..=170).map(|id| span(id, &more)).collect();
    let encoded = encode(&mut build(DATADOG, Traces), Traces, "a", &spans);
    assert_eq!(encoded.requests.len(), 2);
    for request in &encoded.requests {
        let payload: AgentPayload = decode(Coding::Gzip, request);
        let chunks = payload.tracer_payloads.iter().flat_map(|tracer| &tracer.chunks);
        assert_eq!(chunks.map(|chunk| chunk.spans.len()).sum::<usize>(), request.items);
        assert!(payload.encoded_len() <= 3_200_000);
    }
    assert_eq!(encoded.requests.iter().map(|request| request.items).sum::<usize>(), 170);
}
