//! Sends a case's items to its sidecar, and tells the ledger of each reply.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use byoo_contract::Signal;
use byoo_ledger::{LatencyRecorder, Progress, SignalLedger};
use byoo_mocks::workloads::{Reply, Sender};
use byoo_scenario::{Amounts, Sending};
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::pace::Pace;

/// How many items a measured workload may be ahead of the vendors: a few batches of each signal.
const MOST_AHEAD: u64 = 25_000;
/// With no arrival for this long, the subject is what holds the items up.
const STALL: Duration = Duration::from_secs(1);

/// A running workload. Each signal is sent in order, beside the others.
pub struct Workload {
    senders: Vec<SignalSender>,
    sending: JoinSet<()>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    may_drop: bool,
    is_stopped: AtomicBool,
    /// Each request, once something has asked for them.
    log: Mutex<Option<Vec<SentRequest>>>,
}

/// One export request, and what became of it.
#[derive(Debug, Clone)]
pub struct SentRequest {
    pub signal: Signal,
    pub ids: Range<u32>,
    pub due: std::time::Instant,
    /// From when it left until the reply.
    pub open: Range<std::time::Instant>,
    pub reply: Reply,
}

#[derive(Clone)]
struct SignalSender {
    ledger: Arc<SignalLedger>,
    /// The ledgers of the other endpoints that the signal goes to.
    others: Vec<Arc<SignalLedger>>,
    sender: Arc<Sender>,
    progress: Arc<Progress>,
    batch: u32,
    rate: Option<u32>,
    pace: Pace,
    shared: Arc<Shared>,
    /// The ids that the next start sends.
    due: Range<u32>,
}

impl Workload {
    /// A workload that starts by sending so many items of each signal.
    pub fn new(
        sender: Sender,
        send: &Sending,
        pace: &Pace,
        progress: &Arc<Progress>,
        signals: Vec<(Arc<SignalLedger>, u32)>,
    ) -> Self {
        let (sender, rate) = (Arc::new(sender), send.rate.map(u32::from));
        let rate = rate.map(|rate| rate.saturating_mul(pace.scale.factor()));
        let may_drop = signals.iter().any(|(ledger, _)| ledger.may_drop());
        let shared = Arc::new(Shared { may_drop, ..Shared::default() });
        let of_signal = |(ledger, initial)| SignalSender {
            ledger,
            others: Vec::new(),
            sender: sender.clone(),
            progress: progress.clone(),
            batch: send.items_per_request(),
            rate,
            pace: pace.clone(),
            shared: shared.clone(),
            due: 0..initial,
        };
        let mut senders = Vec::<SignalSender>::new();
        for (ledger, initial) in signals {
            match senders.iter_mut().find(|sender| sender.ledger.signal() == ledger.signal()) {
                Some(sender) => sender.others.push(ledger),
                None => senders.push(of_signal((ledger, initial))),
            }
        }
        Self { senders, sending: JoinSet::new(), shared }
    }

    /// Starts to send whatever is due, in the background.
    pub fn start(&mut self) {
        for sender in self.senders.iter_mut().filter(|sender| !sender.due.is_empty()) {
            self.sending.spawn(sender.clone().send());
            sender.due.start = sender.due.end;
        }
    }

    /// Sends whatever is due, and waits for the last reply.
    pub async fn finish(&mut self) {
        self.start();
        std::mem::take(&mut self.sending).join_all().await;
    }

    /// Has it send no further request.
    pub fn stop(&self) {
        self.shared.is_stopped.store(true, Relaxed);
    }

    /// Takes the log of requests, and starts a new one. Before the first call none is kept.
    pub fn take_log(&self) -> Vec<SentRequest> {
        self.shared.log.lock().replace(Vec::new()).unwrap_or_default()
    }

    /// Makes more items due.
    pub fn add(&mut self, amounts: Amounts) {
        for sender in &mut self.senders {
            let end = sender.due.end.saturating_add(amounts.of(sender.ledger.signal()));
            sender.due.end = end.min(sender.ledger.traffic().count());
        }
    }
}

impl SignalSender {
    async fn send(self) {
        let (began, signal) = (Instant::now(), self.ledger.signal());
        let due_at = |id: u32| match self.rate {
            Some(rate) => began + Duration::from_secs((id - self.due.start).into()) / rate,
            None => Instant::now(),
        };
        for first in self.due.clone().step_by(self.batch as usize) {
            let ids = first..first.saturating_add(self.batch).min(self.due.end);
            let due = due_at(first);
            if due > Instant::now() {
                tokio::time::sleep_until(due).await;
            }
            if self.shared.is_stopped.load(Relaxed) {
                return;
            }
            if let Some(latency) = self.progress.latency() {
                latency.due(signal, first, due.into_std());
                self.let_vendors_catch_up().await;
            }
            let request = self.ledger.request(ids.clone());
            // Each ledger notes for itself what it should get.
            self.others.iter().for_each(|other| drop(other.request(ids.clone())));
            let left = std::time::Instant::now();
            let reply = self.sender.send(signal, request).await;
            self.others.iter().for_each(|other| other.answer(ids.clone(), &reply));
            self.ledger.answer(ids.clone(), &reply);
            if self.rate.is_some() {
                self.pace.note_reply(due.elapsed(), due_at(ids.end) - due);
            }
            if reply == Reply::Acknowledged {
                self.progress.add(ids.len() as u64, 0);
            } else {
                self.progress.add_refused(ids.len() as u64);
            }
            if let Some(latency) = self.progress.latency() {
                latency.answered(due_at(ids.end).into_std());
            }
            if let Some(log) = &mut *self.shared.log.lock() {
                let (due, open) = (due.into_std(), left..std::time::Instant::now());
                log.push(SentRequest { signal, ids, due, open, reply });
            }
        }
    }

    /// Verifying costs more than sending. Left to run ahead, the workload would fill the subject's
    /// queue with the harness's own backlog, and that would be measured as the subject's memory.
    /// A subject that has stalled is not waited for, nor are items that may be dropped on purpose.
    async fn let_vendors_catch_up(&self) {
        if self.shared.may_drop {
            return;
        }
        let is_moving = |latency: &LatencyRecorder| latency.had_an_arrival_within(STALL);
        while let now = self.progress.now()
            && now.sent > now.stored + now.refused + MOST_AHEAD
            && self.progress.latency().is_some_and(is_moving)
        {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
}
