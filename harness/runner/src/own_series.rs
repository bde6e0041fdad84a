//! The subject's metrics about itself.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use byoo_checks::awaited::counter_disagreements;
use byoo_compat::policy::page_inventory;
use byoo_compat::snapshot::OWN_PREFIX;
use byoo_contract::{Provider, Signal, ports};
use byoo_ledger::{Destination, LedgerSummary, SeriesTracker};
use byoo_mocks::vendors::Record;
use byoo_subject::Poller;
use parking_lot::Mutex;

use crate::testbed::Testbed;
use crate::wait;

/// How often the subject's page may change before its series count as missing.
const MOST_ROUNDS: usize = 8;
/// How often a scrape of that page may fail to arrive.
const MOST_MISSED: usize = 3;
const COUNTER_LAG: Duration = Duration::from_secs(3);

/// They travel with the workload's metrics, so they are not unexpected.
#[derive(Default)]
pub struct OwnSeries {
    /// The time of each scrape that has arrived, in nanoseconds.
    scrapes: Mutex<BTreeSet<u64>>,
}

impl OwnSeries {
    /// A collector makes a series when it first has something to count, and exporting those makes
    /// more. This waits for a scrape that left the page's series as they were, and says whether
    /// one arrived.
    pub async fn settle(&self, testbed: &mut Testbed<'_>) -> bool {
        let provider = testbed.plan.case.cells().find(|(_, signal)| *signal == Signal::Metrics);
        let scrapes_itself = testbed.pod.as_ref().is_some_and(|pod| {
            let mut scrapers = pod.config().components("receivers", &["prometheus"]);
            let port = format!(":{}", ports::COLLECTOR_METRICS);
            scrapers.any(|scraper| scraper.to_string().contains(&port))
        });
        let Some((provider, _)) = provider.filter(|_| scrapes_itself) else { return true };
        // Datadog stores a counter's rise, which takes two scrapes.
        let needed = if provider == Provider::Datadog { 2 } else { 1 };
        let (mut last, mut missed) = (None, 0);
        for _ in 0..MOST_ROUNDS {
            let Some(pod) = testbed.pod.as_ref().filter(|_| missed < MOST_MISSED) else { break };
            let series = pod.own_metrics().await.map(|page| page_inventory(&page));
            if series.is_some() && series == last {
                return true;
            }
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            let scrapes = || self.scrapes.lock().range(now.as_nanos() as u64..).count();
            let has_arrived = wait::until(testbed, |_| scrapes() >= needed).await;
            last = series.filter(|_| has_arrived);
            missed += usize::from(!has_arrived);
        }
        false
    }
}

impl SeriesTracker for OwnSeries {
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

/// Reads the subject's metrics page, if the plan needs it.
pub async fn read_page(testbed: &Testbed<'_>) -> Option<String> {
    let needs = testbed.plan.needs;
    let pod = testbed.pod.as_ref().filter(|_| needs.counters || needs.own_series)?;
    let mut poller = Poller::every(Duration::from_millis(50));
    loop {
        let page = pod.own_metrics().await?;
        // A vendor stores an item before the subject hears so and counts it.
        let lags =
            needs.counters && !counter_disagreements(&page, &testbed.ledger.close()).is_empty();
        if !lags || !poller.wait_within(COUNTER_LAG).await {
            return Some(page);
        }
    }
}
