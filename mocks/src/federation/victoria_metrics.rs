//! A real store, asked over HTTP.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use byoo_wire::exposition::{Format, parse};

use super::QueryError;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

pub struct VictoriaMetrics {
    client: reqwest::Client,
    url: String,
    queries: AtomicUsize,
}

impl VictoriaMetrics {
    pub fn new(client: reqwest::Client, url: String) -> Self {
        Self { client, url, queries: AtomicUsize::default() }
    }

    /// The `/federate` page for these selectors.
    pub async fn federate(&self, selectors: &[&str]) -> Result<String, QueryError> {
        // It remembers which series a query found, and may miss new ones for 10 s. A condition
        // that always holds makes each query a new one.
        let novelty = format!("{{query!=\"{}\"}}", self.queries.fetch_add(1, Ordering::Relaxed));
        let matches = selectors.iter().map(|selector| ("match[]", *selector));
        let query: Vec<_> = matches.chain([("extra_filters[]", &*novelty)]).collect();
        let reply = self.client.get(format!("{}/federate", self.url)).query(&query).send().await?;
        let (status, text) = (reply.status(), reply.text().await?);
        if status.is_success() { Ok(text) } else { Err(QueryError::Refused(text)) }
    }

    /// Returns once it has stored a scrape, begun after this call, of each of its `targets`.
    pub async fn caught_up(&self, targets: usize) {
        let flush = || self.client.get(format!("{}/internal/force_flush", self.url)).send();
        let mut polls = tokio::time::interval(POLL_INTERVAL);
        // The second scrape shows that all of the first is stored, its stale markers included.
        for _ in 0..2 {
            let now = Some(jiff::Timestamp::now().as_millisecond());
            loop {
                polls.tick().await;
                // Samples become searchable at a flush. An error means that it is still starting.
                let (Ok(_), Ok(page)) = (flush().await, self.federate(&["up"]).await) else {
                    continue;
                };
                let families = parse(&page, Format::Prometheus).unwrap_or_default();
                let scrapes = families.iter().flat_map(|family| &family.samples);
                if scrapes.filter(|up| up.value == 1.0 && up.timestamp_ms > now).count() == targets
                {
                    break;
                }
            }
        }
    }
}
