//! The queue that every exporter shares. It sends, retries, halves and counts.

mod delivery;
mod link;
mod retry;
mod settings;

use std::sync::Arc;
use std::time::SystemTime;

use byoo_contract::Signal;
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use link::Link;
pub use link::Remote;
use parking_lot::Mutex;
pub use settings::Shared;
use settings::Sizer;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::Batch;
use crate::config::ConfigError;
use crate::exporter::{Encoded, Encoder, Request};
use crate::pipeline::{Consumer, Held, Memory, Refusal};
use crate::telemetry::{Counter, Meter, Tracer, noun};

/// An exporter with its shared settings, ready to be given a queue.
pub struct Queued {
    pub encoder: Box<dyn Encoder>,
    pub remote: Remote,
    pub shared: Shared,
}

/// What all queues are given.
#[derive(Clone)]
pub struct Surroundings {
    pub memory: Memory,
    pub meter: Meter,
    pub tracer: Tracer,
    /// Cancelled when the collector begins to shut down.
    pub draining: CancellationToken,
}

/// One exporter's queue for one signal. Requests wait in it encoded and compressed.
pub struct Queue {
    encoder: Mutex<Box<dyn Encoder>>,
    sender: UnboundedSender<Waiting>,
    state: Arc<State>,
}

/// What a queue shares with the requests in it.
struct State {
    id: String,
    span_name: String,
    link: Mutex<Arc<Link>>,
    retry: retry::Policy,
    capacity: usize,
    sizer: Sizer,
    block: bool,
    around: Surroundings,
    size: Counter,
    in_flight: Counter,
    sent: Counter,
    failed: Counter,
}

impl Queue {
    /// Starts a queue. The task ends once the queue is closed and empty; aborting it counts
    /// whatever is left as failed.
    pub fn start(
        id: &str,
        signal: Signal,
        Queued { encoder, remote, shared }: Queued,
        around: &Surroundings,
    ) -> Result<(Arc<Self>, JoinHandle<()>), ConfigError> {
        let meter = around.meter.with("exporter", id);
        let gauge = |name, help| meter.with("data_type", signal.lowercase()).gauge(name, help);
        gauge("otelcol_exporter_queue_capacity", "What the queue can hold.").add(shared.capacity);
        let [sent, failed] = outcome_counters(&meter, signal);
        let state = Arc::new(State {
            id: id.into(),
            span_name: format!("exporter/{id}/{}", signal.lowercase()),
            link: Mutex::new(Arc::new(Link::new(remote, &shared)?)),
            retry: shared.retry,
            capacity: shared.capacity,
            sizer: shared.sizer,
            block: shared.block,
            around: around.clone(),
            size: gauge("otelcol_exporter_queue_size", "What is in the queue or being sent."),
            in_flight: gauge(
                "otelcol_exporter_in_flight_requests",
                "Requests being sent or retried.",
            ),
            sent,
            failed,
        });
        tokio::spawn(state.link.lock().clone().greet(state.id.clone()));
        let (sender, receiver) = unbounded();
        let task = tokio::spawn(receiver.for_each_concurrent(shared.consumers, delivery::deliver));
        Ok((Arc::new(Self { encoder: Mutex::new(encoder), sender, state }), task))
    }

    /// Uses fresh credentials from the next attempt on, for the requests that wait too.
    pub fn renew(&self, Queued { encoder, remote, shared }: Queued) -> Result<(), ConfigError> {
        *self.state.link.lock() = Arc::new(Link::new(remote, &shared)?);
        if !encoder.is_stateful() {
            *self.encoder.lock() = encoder;
        }
        Ok(())
    }

    /// Lets the task end when the queue is empty.
    pub fn close(&self) {
        self.sender.close_channel();
    }
}

/// An exporter's counts of items sent and failed. `meter` is labelled with its id.
pub fn outcome_counters(meter: &Meter, signal: Signal) -> [Counter; 2] {
    [("sent", "Items that the destination took."), ("send_failed", "Items given up on.")].map(
        |(word, help)| meter.counter(&format!("otelcol_exporter_{word}_{}", noun(signal)), help),
    )
}

impl Consumer for Queue {
    fn has_room(&self, _: &Batch) -> Result<(), Refusal> {
        let State { size, capacity, block, .. } = &*self.state;
        if size.get() < *capacity { Ok(()) } else { Err(Refusal::QueueFull { wait: *block }) }
    }

    fn consume(&self, batch: Batch) {
        let state = &self.state;
        let Encoded { requests, dropped } = self.encoder.lock().encode(&batch);
        let mut unaccounted = batch.items;
        for (items, reason) in dropped.into_iter().filter(|(items, _)| *items > 0) {
            state.fail(items, reason);
            unaccounted = unaccounted.saturating_sub(items);
        }
        for request in requests {
            unaccounted = unaccounted.saturating_sub(request.items);
            let size = match state.sizer {
                Sizer::Requests => 1,
                Sizer::Items => request.items,
                Sizer::Bytes => batch.bytes.len() * request.items / batch.items,
            };
            // If the queue has closed, the request is dropped here, which counts it.
            self.sender.unbounded_send(Waiting::new(state.clone(), request, size)).ok();
        }
        state.sent.add(unaccounted);
    }
}

impl State {
    fn fail(&self, items: usize, reason: &str) {
        self.failed.add(items);
        let exporter = self.id.as_str();
        tracing::error!(
            exporter,
            dropped_items = items,
            reason,
            "Exporting failed. Dropping data."
        );
    }
}

/// A request's place in the queue. However it ends, each item is counted as sent or failed.
struct Waiting {
    state: Arc<State>,
    /// What is left to send, last first. Halving makes more than one.
    parts: Vec<Request>,
    size: usize,
    queued: SystemTime,
    items: usize,
    sent: usize,
    failed: usize,
    _held: Held,
}

impl Waiting {
    fn new(state: Arc<State>, request: Request, size: usize) -> Self {
        state.size.add(size);
        Self {
            _held: state.around.memory.hold(request.body.len() + size_of_val(&*request.records)),
            items: request.items,
            parts: vec![request],
            queued: SystemTime::now(),
            state,
            size,
            sent: 0,
            failed: 0,
        }
    }

    fn succeed(&mut self, items: usize) {
        self.sent += items;
        self.state.sent.add(items);
    }

    fn fail(&mut self, items: usize, reason: &str) {
        self.failed += items;
        self.state.fail(items, reason);
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let left = self.items.saturating_sub(self.sent + self.failed);
        if left > 0 {
            self.fail(left, "the grace period for shutting down ended");
        }
        let State { size, around, span_name, .. } = &*self.state;
        size.subtract(self.size);
        around.tracer.export(span_name, self.queued, self.sent, self.failed);
    }
}
