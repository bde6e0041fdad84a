//! A pipeline is a chain of consumers.
//!
//! Telemetry is refused at the door or not at all: a receiver first asks the whole chain whether
//! it has room, and after a yes no link may turn the batch down. So an acknowledged item is never
//! dropped for want of space, and a refused one has reached no exporter.

mod intake;
mod memory;

use std::sync::Arc;

pub use intake::Intake;
pub use memory::{Held, Memory};

use crate::Batch;

/// Why a batch was not taken. All but the last are worth retrying.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// An exporter's queue is full.
    #[error("sending queue is full")]
    QueueFull {
        /// Whether the sender should be kept waiting rather than refused.
        wait: bool,
    },
    /// The memory limit is reached.
    #[error("data refused due to high memory usage")]
    Memory,
    /// The collector is shutting down.
    #[error("the collector is shutting down")]
    Stopping,
    /// No pipeline takes this signal from this receiver.
    #[error("no pipeline takes this signal")]
    NoPipeline,
}

/// A link in a pipeline.
pub trait Consumer: Send + Sync {
    /// Whether this link and those after it can take the batch now.
    fn has_room(&self, _batch: &Batch) -> Result<(), Refusal> {
        Ok(())
    }

    /// Takes a batch, which is not empty.
    fn consume(&self, batch: Batch);

    /// Passes on whatever is being gathered.
    fn flush(&self) {}
}

/// Gives each batch to several consumers.
#[derive(Clone, Default)]
pub struct Fanout(pub Vec<Arc<dyn Consumer>>);

impl Consumer for Fanout {
    fn has_room(&self, batch: &Batch) -> Result<(), Refusal> {
        self.0.iter().try_for_each(|next| next.has_room(batch))
    }

    fn consume(&self, batch: Batch) {
        self.0.iter().for_each(|next| next.consume(batch.clone()));
    }

    fn flush(&self) {
        self.0.iter().for_each(|next| next.flush());
    }
}
