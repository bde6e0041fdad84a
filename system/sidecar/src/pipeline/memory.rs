//! An exact count of the telemetry that waits inside the collector.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::Notify;
use tokio::sync::futures::Notified;

/// A shared count of bytes.
#[derive(Debug, Clone, Default)]
pub struct Memory(Arc<(AtomicUsize, Notify)>);

impl Memory {
    /// The bytes held now.
    pub fn held(&self) -> usize {
        self.0.0.load(Relaxed)
    }

    /// Counts `bytes` until the result is dropped.
    pub fn hold(&self, bytes: usize) -> Held {
        let mut held = Held { memory: self.clone(), bytes: 0 };
        held.set(bytes);
        held
    }

    /// Completes when a hold next ends.
    pub fn released(&self) -> Notified<'_> {
        self.0.1.notified()
    }
}

/// A share of a [`Memory`].
#[derive(Debug)]
pub struct Held {
    memory: Memory,
    bytes: usize,
}

impl Held {
    /// Changes the share.
    pub fn set(&mut self, bytes: usize) {
        self.memory.0.0.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
        self.bytes = bytes;
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.set(0);
        self.memory.0.1.notify_waiters();
    }
}
