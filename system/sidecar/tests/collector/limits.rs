//! Input past a limit is refused, cheaply, and the collector goes on serving.

use byoo_contract::Signal::Logs;
use byoo_wire::compression::Coding;
use byoo_wire::grpc::{self, Code};
use byoo_wire::otlp::{self, Encoding, Status};
use byoo_wire::protobuf::Writer;
use byoo_wire::transport::Transport;
use serde_json::json;

use crate::support::{Collector, Vendor, logs};

/// 1 GiB of zeros in about 1 MiB, as gzip members end to end.
fn bomb() -> Vec<u8> {
    Coding::Gzip.compress(&vec![0; 1 << 20]).repeat(1024)
}

fn wrapped(content: Vec<u8>, numbers: impl IntoIterator<Item = u32>) -> Vec<u8> {
    numbers.into_iter().fold(content, |content, number| {
        let mut message = Vec::new();
        message.put_bytes(number, content);
        message
    })
}

/// A log with an attribute of 10,000 nested arrays.
fn deep() -> Vec<u8> {
    wrapped(Vec::new(), [1, 5].repeat(10_000).into_iter().chain([2, 6, 2, 2, 1]))
}

fn deep_json() -> Vec<u8> {
    let value = r#"{"arrayValue":{"values":["#.repeat(10_000) + &"]}}".repeat(10_000);
    format!(r#"{{"resourceLogs":[{{"scopeLogs":[{{"logRecords":[{{"body":{value}}}]}}]}}]}}"#)
        .into()
}

#[tokio::test]
async fn http_refuses_each_excess_with_its_reason() {
    use Encoding::{Json, Protobuf};
    let vendor = Vendor::start().await;
    let collector = Collector::for_logs(&vendor, &json!({})).await;
    let crowd = wrapped([0x12, 0].repeat(1_000_001), [2, 1]);
    for (body, encoding, coding, status, reason) in [
        (bomb(), Protobuf, "gzip", 413, "20971520 bytes once decompressed"),
        (vec![0; (20 << 20) + 1], Protobuf, "", 413, "20971520 bytes"),
        (crowd, Protobuf, "", 413, "1000000 items"),
        (deep(), Protobuf, "", 400, "nested more than 100 deep"),
        (deep_json(), Json, "", 400, "recursion limit"),
        (b"{".to_vec(), Json, "", 400, "not valid OTLP/JSON"),
        (b"\x0a\x05".to_vec(), Protobuf, "", 400, "not valid protobuf"),
        (b"plain".to_vec(), Protobuf, "gzip", 400, "does not match its content encoding"),
        (Vec::new(), Protobuf, "br", 415, "Content-Encoding must be"),
    ] {
        let request = collector.client.post(collector.url(1, "/v1/logs")).body(body);
        let request = request.header("content-type", encoding.content_type());
        let reply = request.header("content-encoding", coding).send().await.unwrap();
        assert_eq!(reply.status(), status, "{reason}");
        let message = Status::from_body(encoding, &reply.bytes().await.unwrap()).unwrap().message;
        assert!(message.contains(reason), "{message}");
    }
    assert!(collector.metric("otelcol_process_memory_rss").await < 200 << 20);
    assert_eq!(collector.send(&logs(0..1)).await, 200);
    assert_eq!(collector.outcome_of(1).await, (1, 0));
}

#[tokio::test]
async fn grpc_refuses_each_excess_for_good() {
    let vendor = Vendor::start().await;
    let collector = Collector::for_logs(&vendor, &json!({})).await;
    let channel = Transport::default().grpc_channel(&collector.url(0, "")).unwrap();
    let mut framed_bomb = grpc::frame(&bomb(), Coding::Identity).to_vec();
    framed_bomb[0] = 1;
    let plain = |message: &[u8]| grpc::frame(message, Coding::Identity);
    for (signal, body, code) in [
        (Logs, framed_bomb.into(), Code::ResourceExhausted),
        (Logs, plain(&vec![0; (4 << 20) + 1]), Code::ResourceExhausted),
        (Logs, plain(&deep()), Code::InvalidArgument),
        (byoo_contract::Signal::Traces, plain(&[]), Code::Unimplemented),
    ] {
        let call = grpc::call(
            &channel,
            otlp::grpc_path(signal),
            http::HeaderMap::new(),
            Coding::Gzip,
            body,
        );
        let status = call.await.unwrap_err();
        assert_eq!((status.code(), grpc::is_retryable(&status)), (code, false), "{status}");
    }
    assert_eq!(collector.send(&logs(0..1)).await, 200);
}
