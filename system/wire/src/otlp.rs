//! The OpenTelemetry protocol.

mod item;
pub mod value;

pub use item::{Body, Item, MetricKind, MetricPoint, Origin, Point, decode_items, encode_items};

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
