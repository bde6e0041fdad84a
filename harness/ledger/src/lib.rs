//! Follows every item from the workload to the vendor.

mod changes;
mod chunks;
mod container_logs;
mod exposed;
pub mod platform;
mod progress;
mod resources;
mod sampling;
mod signal;
mod stopwatch;
mod summary;
pub mod translation;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::{Record, Refusal, Sink};
use parking_lot::{Mutex, RwLock};

pub use self::changes::Changes;
use self::chunks::Chunks;
pub use self::container_logs::{ContainerLogs, Lines};
pub use self::exposed::ExposedTracker;
pub use self::progress::Progress;
pub use self::signal::SignalLedger;
pub use self::stopwatch::LatencyRecorder;
pub use self::summary::{Group, ItemOutcome, LedgerSummary, clip, ranges};

/// The most records that are kept for checks that read them.
const MOST_KEPT: usize = 200_000;
/// Past this many sorts of unexpected record, the rest are counted together.
const MOST_UNEXPECTED_SORTS: usize = 50;

/// A registered endpoint, as the ledger knows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Destination {
    /// Its name, which is unique in a case.
    pub name: String,
    /// Its provider.
    pub provider: Provider,
    /// The signals that it is attached for.
    pub signals: Vec<Signal>,
}

/// Accounts for records that the workload did not send with OTLP, such as scraped series.
pub trait SeriesTracker: Send + Sync {
    /// Enters a stored record, or returns false if it is not one of this book's.
    fn claim(&self, at: &Destination, record: &Record) -> bool;

    /// Whether all that the book waits for has arrived.
    fn is_settled(&self) -> bool;

    /// Adds what it found to the ledger's summary.
    fn close(&self, summary: &mut LedgerSummary);
}

/// The ledger of one case.
#[derive(Default)]
pub struct Ledger {
    accounts: [OnceLock<Arc<SignalLedger>>; 3],
    chunks: OnceLock<Chunks>,
    books: RwLock<Vec<Arc<dyn SeriesTracker>>>,
    unexpected: Mutex<BTreeMap<(String, String), Group>>,
    kept: Option<Mutex<StoredRecords>>,
    progress: Arc<Progress>,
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
        Arc::new(Self { kept: keep_records.then(Mutex::default), ..Self::default() })
    }

    /// Starts to follow a signal. A signal has one account, so a second is ignored.
    pub fn open(&self, account: SignalLedger) -> Arc<SignalLedger> {
        if account.signal() == Signal::Logs && account.changes().chunked {
            self.chunks.get_or_init(|| Chunks::new(&account.changes().attributes.insert));
        }
        self.accounts[account.signal() as usize].get_or_init(|| Arc::new(account)).clone()
    }

    /// Adds a book. Books see a record in the order in which they were added, after the accounts.
    pub fn add_tracker(&self, book: Arc<dyn SeriesTracker>) {
        self.books.write().push(book);
    }

    /// The running totals.
    pub fn progress(&self) -> &Arc<Progress> {
        &self.progress
    }

    /// Where the vendor behind `address` reports.
    pub fn sink(self: &Arc<Self>, address: Arc<Destination>) -> Arc<dyn Sink> {
        Arc::new(EndpointSink { ledger: self.clone(), address })
    }

    /// The open accounts.
    pub fn accounts(&self) -> impl Iterator<Item = &Arc<SignalLedger>> {
        self.accounts.iter().filter_map(OnceLock::get)
    }

    /// Whether every acknowledged item is accounted for.
    pub fn is_settled(&self) -> bool {
        self.accounts().all(|it| it.is_settled())
            && self.books.read().iter().all(|it| it.is_settled())
    }

    /// What became of everything. Whatever is still on its way counts as lost.
    pub fn close(&self) -> LedgerSummary {
        let mut summary = LedgerSummary::default();
        self.accounts().for_each(|account| account.close(&mut summary));
        self.chunks.get().inspect(|chunks| chunks.close(&mut summary));
        self.unexpected.lock().values().for_each(|group| summary.add(group.clone()));
        self.books.read().iter().for_each(|book| book.close(&mut summary));
        summary
    }

    /// Whether any record that was kept passes `test`.
    pub fn has_kept(&self, test: impl Fn(&Record) -> bool) -> bool {
        self.kept.as_ref().is_some_and(|kept| kept.lock().records.iter().any(|it| test(&it.1)))
    }

    /// Takes the stored records, if they were kept.
    pub fn take_records(&self) -> StoredRecords {
        self.kept.as_ref().map(|kept| std::mem::take(&mut *kept.lock())).unwrap_or_default()
    }

    /// The account and id of a record that carries a marker.
    fn identify(&self, record: &Record) -> Option<(&SignalLedger, u32)> {
        let account = self.accounts[record.signal() as usize].get()?;
        Some((account, account.identify(record)?))
    }

    /// Enters a record, and says whether that completed an item.
    fn enter(&self, at: &Destination, record: &Record) -> bool {
        let signal = record.signal();
        let identified = self.identify(record);
        if record.is_bookkeeping() {
            let account = self.accounts[signal as usize].get();
            account.inspect(|it| it.store_bookkeeping(record));
            return false;
        }
        if !at.signals.contains(&signal) {
            let why = format!("`{}` is not attached for {signal}", at.name);
            self.note_unexpected("wrong-endpoint", why, identified.map(|it| it.1), record);
        } else if let Some((account, id)) = identified {
            return account.store(id, record);
        } else if !self.books.read().iter().any(|book| book.claim(at, record)) {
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
        if groups.len() >= MOST_UNEXPECTED_SORTS && !groups.contains_key(&key) {
            key.1 = "more records of other sorts".into();
        }
        let group = groups.entry(key).or_insert_with_key(|(kind, why)| Group {
            last_hop: why.clone(),
            example: Some(summary::clip(&record.to_json().to_string())),
            ..Group::new(ItemOutcome::Unexpected, record.signal(), kind)
        });
        group.count += 1;
        group.ids.extend(id);
    }
}

/// One endpoint's way into the ledger.
struct EndpointSink {
    ledger: Arc<Ledger>,
    address: Arc<Destination>,
}

impl Sink for EndpointSink {
    fn stored(&self, records: Vec<Record>) {
        if let Some(stopwatch) = self.ledger.progress.stopwatch() {
            let now = std::time::Instant::now();
            // The items of a request share their times, so a sample says as much as all of them.
            let sample = records.iter().step_by(16).filter_map(|it| self.ledger.identify(it));
            sample.for_each(|(account, id)| stopwatch.arrived(account.signal(), id, now));
        }
        let enter = |record: &Record| self.ledger.enter(&self.address, record);
        let completed = match self.ledger.chunks.get() {
            Some(chunks) if self.address.signals.contains(&Signal::Logs) => {
                records.iter().filter_map(|it| chunks.rejoin(it)).filter(enter).count()
            }
            _ => records.iter().filter(|it| enter(it)).count(),
        };
        if let Some(mut kept) = self.ledger.kept.as_ref().map(Mutex::lock) {
            kept.overflowed |= kept.records.len() + records.len() > MOST_KEPT;
            if !kept.overflowed {
                kept.records.extend(records.into_iter().map(|it| (self.address.clone(), it)));
            }
        }
        self.ledger.progress.add(0, completed as u64);
    }

    fn refused(&self, records: Vec<Record>, refusal: &Refusal) {
        for record in &records {
            let identified = self.ledger.identify(record);
            if !self.address.signals.contains(&record.signal()) {
                // The vendor has seen it, whether or not it kept it.
                self.ledger.enter(&self.address, record);
            } else if let Some((account, id)) = identified {
                account.turn_away(id, refusal);
            }
        }
    }
}

#[cfg(test)]
mod tests;
