//! Follows the lines that a workload prints.

use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::Lines;

use crate::changes::Changes;
use crate::signal::SignalLedger;
use crate::summary::LedgerSummary;
use crate::tracker::{Destination, SeriesTracker};

/// The ledger of lines that must be forwarded.
pub struct ContainerLogs(pub SignalLedger);

impl ContainerLogs {
    /// A tracker for `lines`, which should reach `provider` with only these `changes`.
    pub fn new(provider: Provider, lines: Lines, changes: Changes) -> Self {
        Self(SignalLedger::new(provider, Arc::new(lines), changes))
    }
}

impl SeriesTracker for ContainerLogs {
    fn claim(&self, _: &Destination, record: &Record) -> bool {
        if record.signal() != Signal::Logs {
            return false;
        }
        let id = Lines::id_in(&record.to_json().to_string());
        let Some(id) = id.filter(|&id| id < self.0.traffic().count()) else { return false };
        self.0.store(id, record);
        true
    }

    fn is_settled(&self) -> bool {
        self.0.is_settled()
    }

    fn close(&self, summary: &mut LedgerSummary) {
        self.0.close(None, summary);
    }
}
