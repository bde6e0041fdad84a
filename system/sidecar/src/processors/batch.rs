//! `batch`: gathers items until there are enough, or they have waited long enough.

use std::sync::{Arc, Weak};
use std::time::Duration;

use byoo_contract::{Period, Signal};
use bytes::Bytes;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;

use super::Stage;
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::pipeline::{Consumer, Held, Memory, Refusal};
use crate::splice::{self, Size};
use crate::telemetry::{Counter, Histogram, Meter};

/// A batch this large leaves at once, whatever its count, so that large items cannot pile up.
const PLENTY: usize = 4 << 20;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
struct Settings {
    timeout: Period,
    send_batch_size: usize,
    send_batch_max_size: usize,
    /// No receiver here passes client metadata on, so these always make one batch.
    #[serde(rename = "metadata_keys")]
    _metadata_keys: Vec<String>,
    #[serde(rename = "metadata_cardinality_limit")]
    _metadata_cardinality_limit: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout: Period(Duration::from_millis(200)),
            send_batch_size: 8192,
            send_batch_max_size: 0,
            _metadata_keys: Vec::new(),
            _metadata_cardinality_limit: 1000,
        }
    }
}

pub fn build(settings: &Node, _: Signal, _: &Meter) -> Result<Stage, ConfigError> {
    let Settings { timeout, send_batch_size, send_batch_max_size, .. } = settings.read()?;
    let most = if send_batch_max_size == 0 { usize::MAX } else { send_batch_max_size };
    let problem = "it cannot be less than `send_batch_size`";
    ConfigError::unless(most >= send_batch_size, "send_batch_max_size", problem)?;
    let enough = Size { items: send_batch_size, bytes: PLENTY };
    Ok(Stage::Batch(Policy { timeout: timeout.0, enough, most: Size::items(most) }))
}

/// The settings with their defaults, for `print-config`.
pub fn effective(settings: &Node) -> Result<serde_json::Value, ConfigError> {
    serde_json::to_value(settings.read::<Settings>()?).map_err(ConfigError::new)
}

/// When a batch leaves.
#[derive(Debug, Clone, Copy)]
pub struct Policy {
    /// How long its first item may wait.
    pub timeout: Duration,
    /// It leaves on reaching either of these.
    pub enough: Size,
    /// It is cut to stay within both of these.
    pub most: Size,
}

/// Gathers batches for the next consumer.
pub struct Batcher {
    this: Weak<Self>,
    signal: Signal,
    policy: Policy,
    next: Arc<dyn Consumer>,
    pending: Mutex<Pending>,
    sizes: Histogram,
    sent_for_size: Counter,
    sent_for_time: Counter,
}

struct Pending {
    /// Export requests end to end, which protobuf reads as one.
    bytes: Vec<u8>,
    items: usize,
    held: Held,
    timer: Option<JoinHandle<()>>,
}

impl Batcher {
    pub fn new(
        signal: Signal,
        policy: Policy,
        next: Arc<dyn Consumer>,
        memory: &Memory,
        meter: &Meter,
    ) -> Arc<Self> {
        const BOUNDS: &[u64] = &[10, 100, 500, 1000, 2000, 4000, 8000, 20_000, 100_000];
        let name = |suffix| format!("otelcol_processor_batch_{suffix}");
        let pending = Pending { bytes: Vec::new(), items: 0, held: memory.hold(0), timer: None };
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            signal,
            policy,
            next,
            pending: Mutex::new(pending),
            sizes: meter.histogram(&name("batch_send_size"), "Items in each batch.", BOUNDS),
            sent_for_size: meter.counter(&name("batch_size_trigger_send"), "Batches sent full."),
            sent_for_time: meter.counter(&name("timeout_trigger_send"), "Batches sent on time."),
        })
    }

    fn send(&self, pending: &mut Pending, trigger: &Counter) {
        if let Some(timer) = pending.timer.take() {
            timer.abort();
        }
        let (bytes, items) =
            (std::mem::take(&mut pending.bytes), std::mem::take(&mut pending.items));
        pending.held.set(0);
        let bytes = Bytes::from(bytes);
        if items > 0 {
            self.pass(Batch { signal: self.signal, bytes: bytes.clone(), items }, trigger);
        }
        // Exporters have usually finished with it. Growing a new one would copy the next batch
        // twice over, into pages that the kernel must first clear.
        if let Ok(mut spent) = bytes.try_into_mut()
            && spent.capacity() <= 2 * PLENTY
        {
            spent.clear();
            pending.bytes = spent.into();
        }
    }

    fn pass(&self, batch: Batch, trigger: &Counter) {
        splice::cut(batch, self.policy.most, |piece| {
            trigger.add(1);
            self.sizes.observe(piece.items);
            self.next.consume(piece);
        });
    }

    fn is_enough(&self, items: usize, bytes: usize) -> bool {
        let Policy { timeout, enough, .. } = self.policy;
        items >= enough.items || bytes >= enough.bytes || timeout.is_zero()
    }
}

impl Consumer for Batcher {
    fn has_room(&self, batch: &Batch) -> Result<(), Refusal> {
        self.next.has_room(batch)
    }

    fn consume(&self, batch: Batch) {
        let pending = &mut *self.pending.lock();
        // Sending what is pending first saves joining two batches only to cut them again.
        let Size { items, bytes } = self.policy.most;
        if pending.items + batch.items > items || pending.bytes.len() + batch.bytes.len() > bytes {
            self.send(pending, &self.sent_for_size);
        }
        if pending.items == 0 && self.is_enough(batch.items, batch.bytes.len()) {
            return self.pass(batch, &self.sent_for_size);
        }
        // Growing by halves would leave each smaller buffer resident. Pages cost nothing until used.
        if pending.bytes.len() + batch.bytes.len() > PLENTY / 16 {
            pending.bytes.reserve_exact((2 * PLENTY).saturating_sub(pending.bytes.len()));
        }
        pending.bytes.extend_from_slice(&batch.bytes);
        pending.items += batch.items;
        pending.held.set(pending.bytes.len());
        if self.is_enough(pending.items, pending.bytes.len()) {
            self.send(pending, &self.sent_for_size);
        } else if pending.timer.is_none() {
            let (this, wait) = (self.this.clone(), tokio::time::sleep(self.policy.timeout));
            pending.timer = Some(tokio::spawn(async move {
                wait.await;
                if let Some(this) = this.upgrade() {
                    this.send(&mut this.pending.lock(), &this.sent_for_time);
                }
            }));
        }
    }

    fn flush(&self) {
        self.send(&mut self.pending.lock(), &self.sent_for_time);
        self.next.flush();
    }
}
