//! The OpenTelemetry protocol.

mod item;
pub mod json;
mod reply;
mod schema;
#[cfg(test)]
mod tests;
mod validate;
pub mod value;

use byoo_contract::Signal;
pub use item::{Body, Item, MetricKind, MetricPoint, Origin, Point, decode_items, encode_items};
pub use reply::{Encoding, Reply, Status, is_retryable};
pub use schema::field_paths;
pub use validate::{Invalid, MAX_DEPTH, admit, validate};

/// The generated message types, in one namespace.
pub mod proto {
    pub use opentelemetry_proto::tonic::collector::logs::v1::*;
    pub use opentelemetry_proto::tonic::collector::metrics::v1::*;
    pub use opentelemetry_proto::tonic::collector::trace::v1::*;
    pub use opentelemetry_proto::tonic::common::v1::*;
    pub use opentelemetry_proto::tonic::logs::v1::*;
    pub use opentelemetry_proto::tonic::metrics::v1::*;
    pub use opentelemetry_proto::tonic::resource::v1::*;
    pub use opentelemetry_proto::tonic::trace::v1::*;
}

/// The path that OTLP/HTTP adds to a base URL.
pub const fn http_path(signal: Signal) -> &'static str {
    match signal {
        Signal::Logs => "/v1/logs",
        Signal::Metrics => "/v1/metrics",
        Signal::Traces => "/v1/traces",
    }
}

/// The path of the gRPC method that exports `signal`.
pub const fn grpc_path(signal: Signal) -> &'static str {
    match signal {
        Signal::Logs => "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
        Signal::Metrics => "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
        Signal::Traces => "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
    }
}
