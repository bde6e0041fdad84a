//! Makes a case's telemetry the same from run to run, and notes what its sources offered.

use std::time::{SystemTime, UNIX_EPOCH};

use byoo_compat::policy::{SourceInventory, page_inventory};
use byoo_compat::snapshot::identity;
use byoo_contract::{Provider, Signal, ports};
use byoo_mocks::vendors::Record;
use byoo_record::{Finding, Outcome};

use super::{Stage, Trouble, traffic};

/// How often the collector's page may change, or a scrape of it fail to arrive.
const MOST_ROUNDS: usize = 8;

impl Stage<'_> {
    /// A collector makes a series of its own when it first has something to count, and exporting
    /// those makes more. This waits until a scrape has arrived that left the page's series as
    /// they were.
    pub(super) async fn await_own_series(&mut self) {
        let provider = self.case.cells().find(|cell| cell.1 == Signal::Metrics).map(|cell| cell.0);
        let scrapes_itself = self.pod.as_ref().is_some_and(|pod| {
            let mut scrapers = pod.overlay().components("receivers", &["prometheus"]);
            scrapers.any(|it| it.to_string().contains(&format!(":{}", ports::COLLECTOR_METRICS)))
        });
        if provider.is_none() || !scrapes_itself || !self.runner.observes(self.case) {
            return;
        }
        // Datadog stores a counter's rise, which takes two scrapes.
        let needed = if provider == Some(Provider::Datadog) { 2 } else { 1 };
        let (mut last, mut silences) = (None, 0);
        for _ in 0..MOST_ROUNDS {
            let Some(pod) = &self.pod else { return };
            let series = pod.own_metrics().await.map(|page| page_inventory(&page));
            if series.is_some() && series == last {
                return;
            }
            let now =
                SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
            let has_arrived =
                self.wait_until(|stage| stage.own_metrics.scrapes_after(now) >= needed).await;
            last = series.filter(|_| has_arrived);
            silences += usize::from(!has_arrived);
            if silences == 3 {
                break;
            }
        }
        let message = "the subject's own metrics never arrived as its page has them";
        self.findings.push(Finding::new(Outcome::OwnMetricsUnsettled, message));
    }

    /// What the workload and the platform offered, if a check needs it.
    pub(super) fn offer(&self) -> Result<SourceInventory, Trouble> {
        if !self.case.scenario.checks_policy() {
            return Ok(SourceInventory::default());
        }
        let mut offer = SourceInventory {
            backend: self.case.scenario.workload.backend,
            shape: self.case.scenario.workload.shape,
            platform: self.platform.iter().flat_map(super::Platform::reachable_series).collect(),
            ..SourceInventory::default()
        };
        let scripts = traffic::scripts(self.case, self.seed)?;
        for script in scripts.iter().filter(|it| it.traffic.signal() == Signal::Metrics) {
            for id in 0..script.traffic.count() {
                let point = Record::Otlp(script.traffic.item(id));
                if let Some((name, series)) = identity(&point) {
                    offer.workload.add(name, series);
                }
            }
        }
        Ok(offer)
    }
}
