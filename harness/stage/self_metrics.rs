//! The subject's metrics about itself.

use std::time::Duration;

use byoo_contract::ports;
use byoo_mocks::vendors::Record;

use super::Stage;
use crate::checks::counter_disagreements;
use crate::ledger::{Address, Book, Statement};

/// They travel with the workload's metrics, so they are not unexpected.
pub struct SelfMetrics;

impl Book for SelfMetrics {
    fn claim(&self, _: &Address, record: &Record) -> bool {
        record.metric_name().is_some_and(|name| name == "up" || name.starts_with("otelcol_"))
    }

    fn is_settled(&self) -> bool {
        true
    }

    fn close(&self, _: &mut Statement) {}
}

impl Stage<'_> {
    /// Reads the subject's metrics page, if anything needs it.
    pub(super) async fn read_self_metrics(&self) -> Option<String> {
        let is_checked = self.case.scenario.expect.iter().any(|check| check.needs_self_metrics());
        let pod = self.pod.as_ref().filter(|_| is_checked || self.runner.observe_everything)?;
        let mut page = pod.get(ports::COLLECTOR_METRICS, "/metrics").await?;
        // A vendor stores an item before the subject hears so and counts it.
        for _ in 0..60 {
            if !is_checked || counter_disagreements(&page, &self.ledger.close()).is_empty() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
            page = pod.get(ports::COLLECTOR_METRICS, "/metrics").await?;
        }
        Some(page)
    }
}
