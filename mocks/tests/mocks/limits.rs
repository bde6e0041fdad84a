//! The limits of the vendors that speak OTLP.

use byoo_contract::Provider::{GrafanaCloud, OtelCollector};
use byoo_contract::Signal::{self, Logs, Metrics, Traces};
use byoo_mocks::workloads::{Generated, Kinds, Traffic};
use byoo_wire::otlp::value::{any, text};
use byoo_wire::otlp::{self, Body, Encoding};

use crate::support::{Call, RECORDED, TestVendor, inputs};

#[tokio::test]
async fn loki_drops_a_long_line_and_keeps_its_neighbours() {
    let mock = TestVendor::recorded(GrafanaCloud).await;
    let mut items = inputs(GrafanaCloud);
    let Body::Log(log) = &mut items[0].body else { panic!("logs come first") };
    log.body = Some(any(text("x".repeat(256 * 1024 + 1))));
    let call = Call::typical(GrafanaCloud).at("/otlp/v1/logs");
    let reply = mock.send(&call.with_body(otlp::encode_items(Logs, items))).await.unwrap();
    let status = otlp::Status::from_body(Encoding::Protobuf, &reply.body).unwrap();
    assert_eq!(
        (reply.status, &*status.message, mock.stored()),
        (400, "max entry size exceeded", 9)
    );
}

/// The status for so many items of these kinds, and how many of them are stored.
async fn grafana_takes(signal: Signal, kinds: &[&str], count: u32) -> (u16, usize) {
    let kinds = Kinds::Named(kinds.iter().map(|&kind| kind.into()).collect());
    let traffic = Generated::new(signal, count, &kinds, 1, RECORDED.as_secs()).unwrap();
    let body = otlp::encode_items(signal, (0..count).map(|id| traffic.item(id)));
    let call = Call::typical(GrafanaCloud).at(&format!("/otlp{}", otlp::http_path(signal)));
    let mock = TestVendor::recorded(GrafanaCloud).await;
    (mock.status(&call.with_body(body)).await, mock.stored())
}

#[tokio::test]
async fn loki_drops_a_log_with_too_many_or_too_large_attributes() {
    // The first of each kind is past the limit, and the second is not.
    assert_eq!(grafana_takes(Logs, &["long-prompt"], 2).await, (400, 1));
    assert_eq!(grafana_takes(Logs, &["many-attributes"], 2).await, (400, 1));
}

#[tokio::test]
async fn mimir_drops_deltas_and_says_so_only_if_nothing_else_is_left() {
    assert_eq!(grafana_takes(Metrics, &["delta-sum", "delta-histogram"], 2).await, (400, 0));
    assert_eq!(grafana_takes(Metrics, &["delta-sum", "gauge"], 2).await, (200, 1));
    assert_eq!(grafana_takes(Metrics, &["many-labels", "gauge"], 2).await, (400, 1));
}

#[tokio::test]
async fn tempo_refuses_a_request_that_is_larger_than_its_burst() {
    assert_eq!(grafana_takes(Traces, &["long-prompt"], 12).await, (200, 12));
    assert_eq!(grafana_takes(Traces, &["long-prompt"], 16).await, (429, 0));
}

#[tokio::test]
async fn a_collector_takes_each_compression_that_its_exporter_offers() {
    let typical = Call::typical(OtelCollector);
    for coding in ["gzip", "deflate", "snappy", "zstd"] {
        let call = typical.clone().with_header("content-encoding", coding);
        let mock = TestVendor::recorded(OtelCollector).await;
        assert_eq!(mock.status(&call.with_body(typical.plain_body())).await, 200, "{coding}");
        assert!(mock.stored() > 0);
    }
}
