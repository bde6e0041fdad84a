//! The BYOO sidecar: its supervisor and an embedded telemetry pipeline.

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
