//! A processor's place in a pipeline.

use std::sync::Arc;

use byoo_contract::Signal;

use super::batch::{self, Batcher};
use super::memory_limiter::{self, Limiter};
use crate::Batch;
use crate::pipeline::{Consumer, Memory, Refusal};
use crate::telemetry::{Counter, Meter};

/// A processor that works on one batch at a time.
pub trait Processor: Send + Sync {
    /// The batch as it goes on. It may be empty.
    fn process(&self, batch: Batch) -> Batch;
}

/// A place in a pipeline.
pub enum Stage {
    /// Changes or drops items.
    Edit(Box<dyn Processor>),
    /// Gathers items into larger batches.
    Batch(batch::Policy),
    /// Pushes back on senders while too much is held.
    Limit(memory_limiter::Limit),
}

impl Stage {
    /// Puts this in front of `next`. `meter` is labelled with the processor's id.
    pub(crate) fn link(
        self,
        signal: Signal,
        next: Arc<dyn Consumer>,
        memory: &Memory,
        meter: &Meter,
    ) -> Arc<dyn Consumer> {
        match self {
            Self::Batch(policy) => Batcher::new(signal, policy, next, memory, meter),
            Self::Limit(limit) => Arc::new(Limiter::new(signal, limit, next, memory, meter)),
            Self::Edit(processor) => {
                let meter = meter.with("otel_signal", signal.lowercase());
                let incoming =
                    meter.counter("otelcol_processor_incoming_items", "Items that came in.");
                let outgoing =
                    meter.counter("otelcol_processor_outgoing_items", "Items that went on.");
                Arc::new(Step { processor, next, incoming, outgoing })
            }
        }
    }
}

struct Step {
    processor: Box<dyn Processor>,
    next: Arc<dyn Consumer>,
    incoming: Counter,
    outgoing: Counter,
}

impl Consumer for Step {
    fn has_room(&self, batch: &Batch) -> Result<(), Refusal> {
        self.next.has_room(batch)
    }

    fn consume(&self, batch: Batch) {
        self.incoming.add(batch.items);
        let batch = self.processor.process(batch);
        self.outgoing.add(batch.items);
        if batch.items > 0 {
            self.next.consume(batch);
        }
    }

    fn flush(&self) {
        self.next.flush();
    }
}
