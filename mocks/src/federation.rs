//! The server that a sidecar on a shared cluster reads platform metrics from, at `/federate`.

mod monitors;
mod pages;
mod selector;
mod store;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use byoo_contract::named_enum;
use byoo_wire::exposition::{Format, parse};
use byoo_wire::transport::describe;
use http::StatusCode;
use parking_lot::Mutex;

pub use monitors::Monitors;
pub use pages::Pages;
pub use store::Store;

use crate::cluster::SharedCluster;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

named_enum! {
    /// How a federation target answers.
    #[derive(Default)]
    pub enum Condition {
        /// With its series.
        #[default]
        Healthy = "healthy",
        /// With 503, as a Service without a pod behind it does.
        Unreachable = "unreachable",
        /// With 200 and a page that breaks off into HTML.
        Garbage = "garbage",
    }
}

/// Why a query got no series.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// The store refused it.
    #[error("{0}")]
    Refused(String),
    /// A real store could not be reached.
    #[error("the federation target did not answer: {}", describe(.0))]
    NoAnswer(#[from] reqwest::Error),
}

/// A store of a cluster's series, embedded or real, behind a front that can be made to fail.
pub struct Federation {
    cluster: SharedCluster,
    monitors: Monitors,
    backing: Backing,
    condition: Mutex<Condition>,
    requests: AtomicUsize,
}

enum Backing {
    /// Scraped when first asked for, and again after each change.
    Embedded(Mutex<Option<Store>>),
    VictoriaMetrics {
        client: reqwest::Client,
        url: String,
    },
}

impl Federation {
    /// A store in this process.
    pub fn embedded(cluster: SharedCluster, monitors: Monitors) -> Arc<Self> {
        Self::new(cluster, monitors, Backing::Embedded(Mutex::default()))
    }

    /// The VictoriaMetrics at `url`, which must have been given [`Pages::scrape_config`].
    pub fn victoria_metrics(pages: &Pages, client: reqwest::Client, url: String) -> Arc<Self> {
        Self::new(pages.cluster.clone(), pages.monitors, Backing::VictoriaMetrics { client, url })
    }

    fn new(cluster: SharedCluster, monitors: Monitors, backing: Backing) -> Arc<Self> {
        let (condition, requests) = Default::default();
        Arc::new(Self { cluster, monitors, backing, condition, requests })
    }

    /// What the gateway should answer with at the target's address.
    pub fn router(self: &Arc<Self>) -> Router {
        Router::new().route("/federate", get(federate)).with_state(self.clone())
    }

    /// Changes how the router answers from now on.
    pub fn set_condition(&self, condition: Condition) {
        *self.condition.lock() = condition;
    }

    /// How the router answers.
    pub fn condition(&self) -> Condition {
        *self.condition.lock()
    }

    /// How many requests the router has had.
    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }

    /// The newest sample of each series that any selector matches, whatever the condition.
    pub async fn query(&self, selectors: &[&str]) -> Result<String, QueryError> {
        match &self.backing {
            Backing::Embedded(store) => {
                let (cluster, mut store) = (self.cluster.read(), store.lock());
                store.take_if(|store| store.revision() != cluster.revision());
                store
                    .get_or_insert_with(|| Store::scrape(&cluster, self.monitors))
                    .federate(selectors)
            }
            Backing::VictoriaMetrics { client, url } => {
                let query: Vec<_> =
                    selectors.iter().map(|selector| ("match[]", selector)).collect();
                let reply = client.get(format!("{url}/federate")).query(&query).send().await?;
                let (status, text) = (reply.status(), reply.text().await?);
                if status.is_success() { Ok(text) } else { Err(QueryError::Refused(text)) }
            }
        }
    }

    /// Returns once the store shows the cluster as it is now. The caller sets the deadline.
    pub async fn caught_up(&self) {
        let Backing::VictoriaMetrics { client, url } = &self.backing else { return };
        let now = Some(jiff::Timestamp::now().as_millisecond());
        let wanted = self.monitors.scrapes(&self.cluster.read()).len();
        let flush = || client.get(format!("{url}/internal/force_flush")).send();
        let mut polls = tokio::time::interval(POLL_INTERVAL);
        // New series become searchable only at a flush, and `up` is the last of each scrape. Errors
        // mean that the server is still starting.
        loop {
            polls.tick().await;
            let (Ok(_), Ok(page)) = (flush().await, self.query(&["up"]).await) else { continue };
            let families = parse(&page, Format::Prometheus).unwrap_or_default();
            let scrapes = families.iter().flat_map(|family| &family.samples);
            let fresh = scrapes.filter(|up| up.value == 1.0 && up.timestamp_ms > now).count();
            if fresh == wanted && flush().await.is_ok() {
                return;
            }
        }
    }
}

async fn federate(
    State(federation): State<Arc<Federation>>,
    Query(query): Query<Vec<(String, String)>>,
) -> Response {
    federation.requests.fetch_add(1, Ordering::Relaxed);
    match federation.condition() {
        Condition::Healthy => {}
        Condition::Unreachable => return StatusCode::SERVICE_UNAVAILABLE.into_response(),
        Condition::Garbage => return "half_a_page{pod=\"\n<html>\u{0}</html>".into_response(),
    }
    let selectors = query.iter().filter(|(name, _)| name == "match[]").map(|(_, it)| it.as_str());
    match federation.query(&selectors.collect::<Vec<_>>()).await {
        Ok(page) => page.into_response(),
        Err(error @ QueryError::Refused(_)) => {
            (StatusCode::BAD_REQUEST, error.to_string()).into_response()
        }
        Err(error) => (StatusCode::BAD_GATEWAY, error.to_string()).into_response(),
    }
}
