//! The ledger of one case, which hands each stored record to whatever follows it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use byoo_contract::Signal;
use byoo_mocks::vendors::{OtlpRequest, Record, Refusal, Sink};
use parking_lot::{Mutex, RwLock};

use crate::chunks::Chunks;
use crate::comparison::{Effects, ItemLog};
use crate::progress::Progress;
use crate::signal::{FirstLoss, SignalLedger};
use crate::summary::{Group, ItemOutcome, LedgerSummary, clip};
use crate::tracker::{Destination, SeriesTracker};

/// Limit: stored records that `preserved`, `byoo golden` or the gate reads.
/// Past it: the case is inconclusive.
const MOST_KEPT: usize = 200_000;
/// Past this many groups of unexpected records, the rest are counted together.
const MOST_GROUPS: usize = 50;
/// The items of a request share their times, so one in this many says as much as all of them.
const LATENCY_SAMPLE: usize = 16;

/// The ledger of one case.
#[derive(Default)]
pub struct Ledger {
    signals: [OnceLock<Arc<SignalLedger>>; 3],
    chunks: OnceLock<Chunks>,
    trackers: Arc<RwLock<Vec<Arc<dyn SeriesTracker>>>>,
    unexpected: Mutex<BTreeMap<(String, String), Group>>,
    kept: Option<Arc<Mutex<StoredRecords>>>,
    items: OnceLock<Arc<ItemLog>>,
    progress: Arc<Progress>,
    /// The endpoint that this is the ledger of, if each has its own.
    endpoint: Option<String>,
    /// The ledgers of such endpoints.
    branches: RwLock<Vec<Arc<Self>>>,
}

/// The records that vendors stored.
#[derive(Debug, Default)]
pub struct StoredRecords {
    /// Each record, with where it was stored.
    pub records: Vec<(Arc<Destination>, Record)>,
    /// Whether there were too many to keep.
    pub overflowed: bool,
}

impl Ledger {
    /// A ledger that keeps ids alone, or the stored records too.
    pub fn new(keep_records: bool) -> Arc<Self> {
        Arc::new(Self { kept: keep_records.then(Arc::default), ..Self::default() })
    }

    /// The ledger of one `endpoint`, so that a signal can be followed to several. Its outcomes count
    /// in this one's.
    pub fn branch(&self, endpoint: &str) -> Arc<Self> {
        let branch = Arc::new(Self {
            trackers: self.trackers.clone(),
            kept: self.kept.clone(),
            items: self.items.clone(),
            progress: self.progress.clone(),
            endpoint: Some(endpoint.into()),
            ..Self::default()
        });
        self.branches.write().push(branch.clone());
        branch
    }

    /// What a user's config may have done to the items at each endpoint, once this is closed.
    pub fn effects(&self) -> Effects {
        let of_branch = |branch: &Arc<Self>| -> Vec<_> {
            let stream = |ledger: &Arc<SignalLedger>| {
                Some(((branch.endpoint.clone()?, ledger.signal()), ledger.effects()?))
            };
            branch.signals().filter_map(stream).collect()
        };
        self.branches.read().iter().flat_map(of_branch).collect()
    }

    /// Starts to follow a signal. Each has one ledger, so a second is ignored.
    pub fn open(&self, ledger: SignalLedger) -> Arc<SignalLedger> {
        if ledger.signal() == Signal::Logs && ledger.changes.chunked {
            self.chunks.get_or_init(|| Chunks::new(&ledger.changes.attributes.insert));
        }
        self.signals[ledger.signal() as usize].get_or_init(|| Arc::new(ledger)).clone()
    }

    /// The log of every item that is stored from the first call on, for comparing two runs.
    pub fn log_items(&self) -> Arc<ItemLog> {
        self.items.get_or_init(Arc::default).clone()
    }

    /// Adds a tracker. Records with no marker are offered to the trackers in this order.
    pub fn add_tracker(&self, tracker: Arc<dyn SeriesTracker>) {
        self.trackers.write().push(tracker);
    }

    /// The running totals.
    pub fn progress(&self) -> &Arc<Progress> {
        &self.progress
    }

    /// Where the vendor behind `destination` reports.
    pub fn sink(self: &Arc<Self>, destination: Arc<Destination>) -> Arc<dyn Sink> {
        Arc::new(EndpointSink { ledger: self.clone(), destination })
    }

    /// The ledger of each signal that is followed.
    fn signals(&self) -> impl Iterator<Item = &Arc<SignalLedger>> {
        self.signals.iter().filter_map(OnceLock::get)
    }

    /// Whether every acknowledged item is accounted for.
    pub fn is_settled(&self) -> bool {
        self.signals().all(|ledger| ledger.is_settled())
            && self.branches.read().iter().all(|branch| branch.is_settled())
            && self.trackers.read().iter().all(|tracker| tracker.is_settled())
    }

    /// What became of everything. Whatever is still on its way counts as lost.
    pub fn close(&self) -> LedgerSummary {
        let mut summary = LedgerSummary::default();
        self.close_into(&mut summary);
        self.trackers.read().iter().for_each(|tracker| tracker.close(&mut summary));
        summary
    }

    /// The first items of each signal that have been lost so far.
    pub fn first_losses(&self) -> Vec<FirstLoss> {
        self.close();
        let branches = self.branches.read();
        let signals = self.signals().chain(branches.iter().flat_map(|branch| branch.signals()));
        signals.filter_map(|ledger| ledger.first_loss()).collect()
    }

    fn close_into(&self, summary: &mut LedgerSummary) {
        self.signals().for_each(|ledger| ledger.close(self.endpoint.as_deref(), summary));
        self.chunks.get().inspect(|chunks| chunks.close(summary));
        self.unexpected.lock().values().for_each(|group| summary.add(group.clone()));
        self.branches.read().iter().for_each(|branch| branch.close_into(summary));
    }

    /// Whether any record that was kept passes `test`.
    pub fn has_kept(&self, test: impl Fn(&Record) -> bool) -> bool {
        let kept = self.kept.as_deref().map(Mutex::lock);
        kept.is_some_and(|kept| kept.records.iter().any(|entry| test(&entry.1)))
    }

    /// Takes the stored records, if they were kept.
    pub fn take_records(&self) -> StoredRecords {
        self.kept.as_ref().map(|kept| std::mem::take(&mut *kept.lock())).unwrap_or_default()
    }

    /// The ledger and id of a record that carries a marker.
    fn identify(&self, record: &Record) -> Option<(&SignalLedger, u32)> {
        let ledger = self.of(record.signal())?;
        Some((ledger, ledger.identify(record)?))
    }

    /// Azure Monitor cannot tell a span's event from a debug log. The record belongs to the signal
    /// whose item it is more like.
    fn settle_signal(&self, record: &mut Record) {
        if !matches!(record, Record::Native(native) if native.is_log_or_span_event()) {
            return;
        }
        let distances = [Signal::Logs, Signal::Traces]
            .map(|signal| Some((self.of(signal)?.distance(record)?, signal)));
        if let (Some((_, signal)), Record::Native(native)) =
            (distances.into_iter().flatten().min(), record)
        {
            native.signal = signal;
        }
    }

    fn of(&self, signal: Signal) -> Option<&SignalLedger> {
        self.signals[signal as usize].get().map(Arc::as_ref)
    }

    /// Enters a record, and says whether that completed an item.
    fn enter(&self, at: &Destination, record: &Record) -> bool {
        let signal = record.signal();
        let identified = self.identify(record);
        if record.is_bookkeeping() {
            self.of(signal).inspect(|ledger| ledger.store_bookkeeping(record));
            return false;
        }
        if let Some((log, (ledger, id))) = self.items.get().zip(identified) {
            log.add(&at.name, ledger.traffic(), id, record);
        }
        if !at.signals.contains(&signal) {
            let why = format!("`{}` is not attached for {signal}", at.name);
            self.note_unexpected("wrong-endpoint", why, identified.map(|found| found.1), record);
        } else if let Some((ledger, id)) = identified {
            return ledger.store(id, record);
        } else if !self.trackers.read().iter().any(|tracker| tracker.claim(at, record)) {
            let why = match record.metric_name() {
                Some(name) => format!("`{}` got points of {name} that nothing sent", at.name),
                None => format!("`{}` got {} that nothing sent", at.name, signal.lowercase()),
            };
            self.note_unexpected("never-sent", why, None, record);
        }
        false
    }

    fn note_unexpected(&self, kind: &str, why: String, id: Option<u32>, record: &Record) {
        let mut groups = self.unexpected.lock();
        let mut key = (kind.to_owned(), why);
        if groups.len() >= MOST_GROUPS && !groups.contains_key(&key) {
            key.1 = "more records of other sorts".into();
        }
        let group = groups.entry(key).or_insert_with_key(|(kind, why)| Group {
            last_hop: why.clone(),
            example: Some(clip(&record.to_json().to_string())),
            ..Group::new(ItemOutcome::Unexpected, record.signal(), kind)
        });
        group.count += 1;
        group.ids.extend(id);
    }
}

/// Passes one endpoint's records to the ledger.
struct EndpointSink {
    ledger: Arc<Ledger>,
    destination: Arc<Destination>,
}

impl Sink for EndpointSink {
    fn settle_signals(&self, records: &mut [Record]) {
        for record in records {
            self.ledger.settle_signal(record);
        }
    }

    fn stored(&self, records: Vec<Record>) {
        if let Some(latency) = self.ledger.progress.latency() {
            let now = std::time::Instant::now();
            let sample = records
                .iter()
                .step_by(LATENCY_SAMPLE)
                .filter_map(|record| self.ledger.identify(record));
            sample.for_each(|(ledger, id)| latency.arrived(ledger.signal(), id, now));
        }
        let enter = |record: &Record| self.ledger.enter(&self.destination, record);
        let completed = match self.ledger.chunks.get() {
            Some(chunks) if self.destination.signals.contains(&Signal::Logs) => {
                records.iter().filter_map(|record| chunks.rejoin(record)).filter(enter).count()
            }
            _ => records.iter().filter(|record| enter(record)).count(),
        };
        if let Some(mut kept) = self.ledger.kept.as_deref().map(Mutex::lock) {
            kept.overflowed |= kept.records.len() + records.len() > MOST_KEPT;
            if !kept.overflowed {
                kept.records
                    .extend(records.into_iter().map(|record| (self.destination.clone(), record)));
            }
        }
        self.ledger.progress.add(0, completed as u64);
    }

    fn stored_otlp(&self, request: &OtlpRequest) {
        let Self { ledger, destination } = self;
        let reads_records = ledger.kept.is_some() || ledger.items.get().is_some();
        let signal = request.signal;
        let items =
            ledger.of(signal).filter(|_| !reads_records && destination.signals.contains(&signal));
        let Some((items, ids)) =
            items.and_then(|items| Some((items, items.recognise(&request.body)?)))
        else {
            return self.stored(request.records());
        };
        if let Some(latency) = ledger.progress.latency() {
            let now = std::time::Instant::now();
            ids.iter().step_by(LATENCY_SAMPLE).for_each(|&id| latency.arrived(signal, id, now));
        }
        ledger.progress.add(0, items.store_unchanged(&ids));
    }

    fn refused(&self, records: Vec<Record>, refusal: &Refusal) {
        for record in &records {
            let identified = self.ledger.identify(record);
            if !self.destination.signals.contains(&record.signal()) {
                // The vendor has seen it, whether or not it kept it.
                self.ledger.enter(&self.destination, record);
            } else if let Some((ledger, id)) = identified {
                ledger.refused_by_vendor(id, refusal);
            }
        }
    }
}
