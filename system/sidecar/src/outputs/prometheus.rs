//! `prometheus`: serves the latest value of each series for scraping.

mod store;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use byoo_contract::{Period, Signal};
use byoo_wire::exposition::Format;
use http::HeaderMap;
use http::header::{ACCEPT, CONTENT_TYPE};
use parking_lot::Mutex;
use serde::Deserialize;
use store::Store;

use super::Sink;
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::queue::Shared;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    endpoint: String,
    #[serde(default)]
    send_timestamps: bool,
    metric_expiration: Option<Period>,
    #[serde(default)]
    enable_open_metrics: bool,
}

struct Page {
    settings: Settings,
    store: Arc<Mutex<Store>>,
}

pub fn build(settings: &Node, signal: Signal) -> Result<Box<dyn Sink>, ConfigError> {
    if signal != Signal::Metrics {
        return Err(ConfigError::new("it takes only metrics"));
    }
    let mut settings = settings.clone();
    // Each batch is taken on the spot, so a queue in front would always be empty.
    Shared::check_queue(&mut settings)?;
    let settings: Settings = settings.read()?;
    let lifetime = settings.metric_expiration.map_or(Duration::from_mins(5), |period| period.0);
    Ok(Box::new(Page { settings, store: Arc::new(Mutex::new(Store::new(lifetime))) }))
}

impl Sink for Page {
    fn take(&self, batch: &Batch) -> usize {
        self.store.lock().take(&batch.bytes)
    }

    fn server(&self) -> Option<(String, Router)> {
        let Settings { send_timestamps, enable_open_metrics, .. } = self.settings;
        let store = self.store.clone();
        let page = move |headers: HeaderMap| {
            let accept =
                headers.get(ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
            let open = enable_open_metrics && accept.contains("application/openmetrics-text");
            let format = if open { Format::OpenMetrics } else { Format::Prometheus };
            let page = store.lock().page(format, send_timestamps);
            std::future::ready(([(CONTENT_TYPE, format.content_type())], page))
        };
        Some((self.settings.endpoint.clone(), Router::new().route("/metrics", get(page))))
    }
}
