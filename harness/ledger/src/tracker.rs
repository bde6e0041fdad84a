//! The interface for following records that the workload did not send with OTLP.

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::Record;

use crate::summary::LedgerSummary;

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

/// Follows records that carry no OTLP marker, such as scraped series.
pub trait SeriesTracker: Send + Sync {
    /// Enters a stored record, or returns false if it is not one of this tracker's.
    fn claim(&self, at: &Destination, record: &Record) -> bool;

    /// Whether all that the tracker waits for has arrived.
    fn is_settled(&self) -> bool;

    /// Adds what it found to the ledger's summary.
    fn close(&self, summary: &mut LedgerSummary);
}
