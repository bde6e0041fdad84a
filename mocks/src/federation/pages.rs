//! Offers a cluster's pages to a real store.

use std::io;
use std::net::Ipv4Addr;

use axum::Router;
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::Monitors;
use crate::cluster::SharedCluster;

/// Short, so that a change in the cluster soon shows. It is also each scrape's timeout.
const SCRAPE_INTERVAL: &str = "1s";

/// Serves every page that the monitors select, on one free loopback port, until it is dropped.
pub struct Pages {
    pub(super) cluster: SharedCluster,
    pub(super) monitors: Monitors,
    scrape_config: String,
    _server: AbortOnDropHandle<io::Result<()>>,
}

impl Pages {
    /// Starts serving.
    pub async fn serve(cluster: SharedCluster, monitors: Monitors) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?.to_string();
        let (mut router, mut jobs) = (Router::new(), Vec::new());
        for (index, scrape) in monitors.scrapes(&cluster.read()).into_iter().enumerate() {
            let path = format!("/{index}/metrics");
            let labels: Map<_, _> =
                scrape.labels().map(|(name, value)| (name.into(), Value::from(value))).collect();
            jobs.push(json!({
                "job_name": index.to_string(),
                "metrics_path": path,
                "honor_labels": scrape.honor_labels,
                "static_configs": [{ "targets": [address], "labels": labels }],
            }));
            router = router.route(&path, scrape.target.serve(&cluster));
        }
        let config =
            json!({ "global": { "scrape_interval": SCRAPE_INTERVAL }, "scrape_configs": jobs });
        let server =
            AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, router).into_future()));
        Ok(Self { cluster, monitors, scrape_config: config.to_string(), _server: server })
    }

    /// A Prometheus configuration that scrapes these pages as the monitors would.
    pub fn scrape_config(&self) -> &str {
        &self.scrape_config
    }
}
