//! The BYOO sidecar: its supervisor and an embedded telemetry pipeline.
//!
//! Telemetry has one form inside the pipeline: OTLP protobuf bytes, validated once on entry. JSON
//! and scrapes are converted on the way in. A processor copies items and appends to them, and
//! decodes only one that it must change. Exporters read the bytes in place, and requests wait in
//! the queue compressed. Everything runs on one thread, which suits a sidecar's half a core.

mod batch;
pub mod collector;
pub mod config;
pub mod exporter;
pub mod exporters;
mod extensions;
mod offline;
mod outputs;
mod pipeline;
pub mod processors;
mod queue;
mod receivers;
mod server;
pub mod splice;
pub mod supervisor;
pub mod telemetry;

pub use batch::Batch;
pub use offline::OfflineExporter;
pub use server::raise_descriptor_limit;
