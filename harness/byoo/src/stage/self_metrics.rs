//! The subject's metrics about itself.

use std::collections::BTreeSet;
use std::time::Duration;

use byoo_compat::snapshot::OWN_PREFIX;
use byoo_ledger::{Destination, LedgerSummary, SeriesTracker};
use byoo_mocks::vendors::Record;
use parking_lot::Mutex;

use super::Stage;
use crate::checks::counter_disagreements;

/// They travel with the workload's metrics, so they are not unexpected.
#[derive(Default)]
pub struct SelfMetrics {
    /// The time of each scrape that has arrived, in nanoseconds.
    scrapes: Mutex<BTreeSet<u64>>,
}

impl SelfMetrics {
    /// How many of the scrapes that have arrived began after a time.
    pub fn scrapes_after(&self, unix_nanos: u64) -> usize {
        self.scrapes.lock().range(unix_nanos..).count()
    }
}

impl SeriesTracker for SelfMetrics {
    fn claim(&self, _: &Destination, record: &Record) -> bool {
        let name = record.metric_name().unwrap_or_default();
        if name.starts_with(OWN_PREFIX) && record.value().is_some() {
            self.scrapes.lock().insert(record.unix_nanos());
        }
        name == "up" || name.starts_with(OWN_PREFIX)
    }

    fn is_settled(&self) -> bool {
        true
    }

    fn close(&self, _: &mut LedgerSummary) {}
}

impl Stage<'_> {
    /// Reads the subject's metrics page, if anything needs it.
    pub(super) async fn read_self_metrics(&self) -> Option<String> {
        let is_checked = self.case.scenario.expect.iter().any(|check| check.needs_self_metrics());
        let pod = self.pod.as_ref().filter(|_| is_checked || self.runner.observes(self.case))?;
        let mut page = pod.own_metrics().await?;
        // A vendor stores an item before the subject hears so and counts it.
        for _ in 0..60 {
            if !is_checked || counter_disagreements(&page, &self.ledger.close()).is_empty() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
            page = pod.own_metrics().await?;
        }
        Some(page)
    }
}
