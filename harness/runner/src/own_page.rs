//! Reads the subject's own metrics page, and waits for its series at the vendor.

use std::time::Duration;

use byoo_checks::awaited::counter_disagreements;
use byoo_compat::policy::page_inventory;
use byoo_contract::{Provider, Signal};
use byoo_subject::Poller;

use crate::testbed::Testbed;
use crate::traffic::now_nanos;
use crate::wait;

/// How often the subject's page may change before its series count as missing.
const MOST_ROUNDS: usize = 8;
/// How often a scrape of that page may fail to arrive.
const MOST_MISSED: usize = 3;
const COUNTER_LAG: Duration = Duration::from_secs(3);

/// A collector makes a series when it first has something to count, and exporting those makes
/// more. This waits for a scrape that left the page's series as they were, and says whether
/// one arrived.
pub async fn await_series(testbed: &mut Testbed<'_>) -> bool {
    let provider = testbed.plan.case.cells().find(|(_, signal)| *signal == Signal::Metrics);
    let scrapes_itself = testbed.pod.as_ref().is_some_and(|pod| {
        let mut scrapers = pod.config().components("receivers", &["prometheus"]);
        let port = pod.own_metrics_port().map(|port| format!(":{port}"));
        scrapers.any(|scraper| port.as_ref().is_some_and(|port| scraper.to_string().contains(port)))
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
        let now = now_nanos();
        let scrapes = |testbed: &Testbed| testbed.own_series.scrapes_since(now);
        let has_arrived = wait::until(testbed, |testbed| scrapes(testbed) >= needed).await;
        last = series.filter(|_| has_arrived);
        missed += usize::from(!has_arrived);
    }
    false
}

/// Reads the subject's metrics page, if the plan needs it.
pub async fn read(testbed: &Testbed<'_>) -> Option<String> {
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

/// Shows the tracker of the subject's own series what is on the page now. It must be called before
/// the process that serves the page ends.
pub async fn sample(testbed: &Testbed<'_>) {
    let Some(pod) = testbed.pod.as_ref().filter(|_| testbed.own_series.are_possible()) else {
        return;
    };
    let began = now_nanos();
    if let Some(page) = pod.own_metrics().await {
        testbed.own_series.add_page(&page, began);
    }
}
