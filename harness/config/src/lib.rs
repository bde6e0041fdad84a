//! Reads a user's Collector config as plain data: where it takes telemetry, what may change that
//! on its way, and where and how it sends it.

mod backend;
mod config;
mod exporter;
mod pipelines;
mod references;
mod stand_ins;
#[cfg(test)]
mod tests;
mod tree;
mod waits;
mod wrapper;

pub use self::backend::{Backend, ExporterSettings, Format, Route};
pub use self::config::{CollectorConfig, Credentials};
pub use self::pipelines::{Flow, Inlet};
pub use self::stand_ins::StandIn;
pub use self::waits::longest_hold;
