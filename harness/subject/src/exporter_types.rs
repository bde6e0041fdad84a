//! The types of exporter whose retries the harness knows, with each of their spellings.

use crate::subject::Subject;

/// OTLP over gRPC.
pub const GRPC: [&str; 2] = ["otlp", "otlp_grpc"];
/// Prometheus remote write, whose first retry comes after 50 ms.
pub const REMOTE_WRITE: [&str; 2] = ["prometheus_remote_write", "prometheusremotewrite"];
/// OTLP over HTTP, and Splunk's HEC.
pub const OTHER_HTTP: [&str; 3] = ["otlphttp", "otlp_http", "splunk_hec"];

/// Those of `subject` that take `retry_on_failure`, and first wait for seconds.
pub fn slow_to_retry(subject: &Subject) -> Vec<&'static str> {
    let mut types = [&GRPC[..], &OTHER_HTTP, &["datadog"]].concat();
    // The real exporter has a fixed schedule, and refuses the setting.
    types.extend(subject.is_embedded().then_some("azuremonitor"));
    types
}
