//! The door between a receiver and its pipelines.

use std::collections::BTreeMap;
use std::sync::Arc;

use byoo_contract::Signal;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Consumer, Fanout, Memory, Refusal};
use crate::Batch;
use crate::splice::{self, Size};
use crate::telemetry::{Counter, Meter, noun};

/// A request goes through in slices, since enrichment can make tiny items a hundred times larger.
const SLICE: Size = Size::items(16_384);

/// Where a receiver puts telemetry.
#[derive(Clone)]
pub struct Intake(Arc<Door>);

struct Door {
    pipelines: BTreeMap<Signal, Fanout>,
    memory: Memory,
    meter: Meter,
    stop: CancellationToken,
    /// Accepted and refused items, by transport.
    counters: Mutex<BTreeMap<(&'static str, Signal), [Counter; 2]>>,
}

impl Intake {
    /// A door to these pipelines, which closes on `stop`. `meter` has the receiver's id.
    pub fn new(
        pipelines: BTreeMap<Signal, Fanout>,
        memory: Memory,
        meter: Meter,
        stop: CancellationToken,
    ) -> Self {
        Self(Arc::new(Door { pipelines, memory, meter, stop, counters: Mutex::default() }))
    }

    /// Whether any pipeline takes `signal`.
    pub fn takes(&self, signal: Signal) -> bool {
        self.0.pipelines.contains_key(&signal)
    }

    /// Hands over a batch that arrived by `transport`. Every pipeline takes all of it, or none
    /// takes any.
    pub async fn push(&self, transport: &'static str, batch: Batch) -> Result<(), Refusal> {
        let Batch { signal, items, .. } = batch;
        let pipelines = self.0.pipelines.get(&signal).ok_or(Refusal::NoPipeline)?;
        if items == 0 {
            return Ok(());
        }
        let outcome = self.wait_for_room(pipelines, &batch).await;
        if outcome.is_ok() {
            splice::cut(batch, SLICE, |slice| pipelines.consume(slice));
        }
        let mut counters = self.0.counters.lock();
        let [accepted, refused] = counters.entry((transport, signal)).or_insert_with(|| {
            let meter = self.0.meter.with("transport", transport);
            [("accepted", "Items taken into a pipeline."), ("refused", "Items turned away.")].map(
                |(word, help)| {
                    meter.counter(&format!("otelcol_receiver_{word}_{}", noun(signal)), help)
                },
            )
        });
        if outcome.is_ok() { accepted } else { refused }.add(items);
        outcome
    }

    async fn wait_for_room(&self, pipelines: &Fanout, batch: &Batch) -> Result<(), Refusal> {
        while !self.0.stop.is_cancelled() {
            let released = self.0.memory.released();
            match pipelines.has_room(batch) {
                Err(Refusal::QueueFull { wait: true }) => {
                    self.0.stop.run_until_cancelled(released).await;
                }
                outcome => return outcome,
            }
        }
        Err(Refusal::Stopping)
    }
}
