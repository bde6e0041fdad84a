//! The server that a sidecar on a shared cluster reads platform metrics from, at `/federate`.

mod monitors;
mod pages;
mod selector;
mod store;
#[cfg(test)]
mod tests;
mod victoria_metrics;

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use byoo_contract::named_enum;
use byoo_wire::transport::describe;
use http::StatusCode;
pub use monitors::Monitors;
pub use pages::Pages;
use parking_lot::Mutex;
pub use store::Store;

use self::victoria_metrics::VictoriaMetrics;
use crate::cluster::SharedCluster;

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

/// A `/federate` endpoint that can be made to fail, and the store of series behind it.
pub struct Federation {
    store: OnceLock<Backing>,
    condition: Mutex<Condition>,
}

struct Backing {
    cluster: SharedCluster,
    monitors: Monitors,
    server: Server,
}

enum Server {
    /// Scraped when first asked for, and again after each change.
    Embedded(Mutex<Option<Store>>),
    Real(VictoriaMetrics),
}

impl Federation {
    /// A target with no series, until it is given a store.
    pub fn new(condition: Condition) -> Arc<Self> {
        Arc::new(Self { store: OnceLock::new(), condition: condition.into() })
    }

    /// Answers from a store in this process, unless it has a store already.
    pub fn embed(&self, cluster: SharedCluster, monitors: Monitors) {
        self.store.get_or_init(|| Backing {
            cluster,
            monitors,
            server: Server::Embedded(None.into()),
        });
    }

    /// Answers from the VictoriaMetrics at `url`, which was given [`Pages::scrape_config`], unless
    /// it has a store already.
    pub fn relay(&self, pages: &Pages, client: reqwest::Client, url: String) {
        let (cluster, monitors) = (pages.cluster.clone(), pages.monitors);
        self.store.get_or_init(|| Backing {
            cluster,
            monitors,
            server: Server::Real(VictoriaMetrics::new(client, url)),
        });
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

    /// The newest sample of each series that any selector matches, whatever the condition.
    pub async fn query(&self, selectors: &[impl AsRef<str>]) -> Result<String, QueryError> {
        let Some(Backing { cluster, monitors, server }) = self.store.get() else {
            return Ok(String::new());
        };
        let selectors: Vec<_> = selectors.iter().map(AsRef::as_ref).collect();
        match server {
            Server::Embedded(store) => {
                let (cluster, mut store) = (cluster.read(), store.lock());
                store.take_if(|store| store.revision() != cluster.revision());
                store.get_or_insert_with(|| Store::scrape(&cluster, *monitors)).federate(&selectors)
            }
            Server::Real(store) => store.federate(&selectors).await,
        }
    }

    /// Returns once the store shows the cluster as it is now. The caller sets the deadline.
    pub async fn caught_up(&self) {
        if let Some(Backing { cluster, monitors, server: Server::Real(store) }) = self.store.get() {
            let targets = monitors.scrapes(&cluster.read()).len();
            store.caught_up(targets).await;
        }
    }
}

async fn federate(
    State(federation): State<Arc<Federation>>,
    Query(query): Query<Vec<(String, String)>>,
) -> Response {
    match federation.condition() {
        Condition::Healthy => {}
        Condition::Unreachable => return StatusCode::SERVICE_UNAVAILABLE.into_response(),
        Condition::Garbage => return "half_a_page{pod=\"\n<html>\u{0}</html>".into_response(),
    }
    let selectors =
        query.iter().filter(|(name, _)| name == "match[]").map(|(_, selector)| selector.as_str());
    match federation.query(&selectors.collect::<Vec<_>>()).await {
        Ok(page) => page.into_response(),
        Err(error @ QueryError::Refused(_)) => {
            (StatusCode::BAD_REQUEST, error.to_string()).into_response()
        }
        Err(error) => (StatusCode::BAD_GATEWAY, error.to_string()).into_response(),
    }
}
