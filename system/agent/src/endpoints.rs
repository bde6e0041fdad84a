//! The HTTP endpoints of the agent and the operator. `/logs`, `/pods` and `/nvcfbackend` stand in
//! for `kubectl`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use byoo_wire::exposition::{Format, Kind, Writer};
use serde_json::{Value, json};

use crate::monitor::Monitor;
use crate::shared::Shared;
use crate::{Quantity, federation, operator};

/// The simulated node, in cores and bytes.
const NODE_CAPACITY: [(&str, f64); 2] = [("cpu", 64.0), ("memory", 512.0 * 1_073_741_824.0)];

type Context = State<Arc<Shared>>;

pub(crate) fn agent(shared: &Arc<Shared>) -> Router {
    let pods = async |State(it): Context| {
        Json(json!({ "instances": it.manifests.lock().values().collect::<Vec<_>>() }))
    };
    let metrics = async |State(it): Context| {
        exposition(&it.agent, |writer| {
            federation::write_state(&it, writer);
            write_allocatable(&it, writer);
        })
    };
    let own = Router::new().route("/metrics", get(metrics)).route("/pods", get(pods));
    own.with_state(Arc::clone(shared)).merge(monitoring(&shared.agent))
}

pub(crate) fn operator(shared: &Arc<Shared>) -> Router {
    let show = async |State(it): Context| Json(operator::shown_backend(&it));
    let patch = async |State(it): Context, Json(patch): Json<Value>| {
        operator::patch_backend(&it, &patch);
        Json(operator::shown_backend(&it))
    };
    let metrics = async |State(it): Context| exposition(&it.operator, |_| ());
    let own =
        Router::new().route("/metrics", get(metrics)).route("/nvcfbackend", get(show).patch(patch));
    own.with_state(Arc::clone(shared)).merge(monitoring(&shared.operator))
}

fn monitoring(monitor: &Arc<Monitor>) -> Router {
    Router::new()
        .route("/healthz", get(async |State(it): State<Arc<Monitor>>| Json(it.health())))
        .route("/logs", get(async |State(it): State<Arc<Monitor>>| it.log()))
        .with_state(Arc::clone(monitor))
}

fn exposition(monitor: &Monitor, more: impl FnOnce(&mut Writer)) -> axum::response::Response {
    let mut writer = Writer::new(Format::Prometheus);
    monitor.write_events(&mut writer);
    more(&mut writer);
    ([(CONTENT_TYPE, Format::Prometheus.content_type())], writer.finish()).into_response()
}

fn write_allocatable(shared: &Shared, writer: &mut Writer) {
    const NAME: &str = "nvca_node_allocatable";
    writer.family(
        NAME,
        Kind::Gauge,
        "Cores or bytes that the node advertises, less the BYOO overhead.",
    );
    for (resource, capacity) in NODE_CAPACITY {
        let overhead = shared
            .settings
            .options
            .additional_resource_overhead
            .get(resource)
            .map_or(0.0, Quantity::value);
        writer.sample(
            NAME,
            shared.agent.labels(("resource", resource)),
            (capacity - overhead).max(0.0),
        );
    }
}
