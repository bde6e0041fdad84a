//! The BYOO sidecar: its supervisor and an embedded telemetry pipeline.

mod batch;
pub mod config;
pub mod exporter;
pub mod exporters;

pub use batch::Batch;
