//! The receivers, which bring telemetry in.

mod otlp;
mod prometheus;

use std::io;

use futures::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::config::{ConfigError, Node};
pub use crate::pipeline::{Intake, Refusal};

/// A source of telemetry, ready to start.
pub trait Receiver: Send {
    /// Opens any ports, and returns the work to run. That work ends soon after `stop`.
    fn start(
        self: Box<Self>,
        intake: Intake,
        stop: CancellationToken,
    ) -> io::Result<BoxFuture<'static, ()>>;
}

/// Builds a receiver from its settings. It does no network I/O.
pub type Factory = fn(&Node) -> Result<Box<dyn Receiver>, ConfigError>;

/// Each receiver's type names, the current one first, and how to build it.
pub const FACTORIES: &[(&[&str], Factory)] =
    &[(&["otlp"], otlp::build), (&["prometheus"], prometheus::build)];
