//! The servers that a sidecar on a virtual machine scrapes for itself.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{Query, Request};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use byoo_contract::launch::WorkloadKind;
use byoo_contract::platform_metrics::Source;
use byoo_wire::exposition::Format;
use futures::{StreamExt, stream};
use http::StatusCode;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{OWN_TENANT, SharedCluster, Target};
use crate::gateway::Gateway;

/// The Kubernetes API's name inside the cluster. It listens on port 443.
pub const KUBERNETES_HOST: &str = "kubernetes.default.svc.cluster.local";

/// How old the timestamps on an unchanged page may grow, as between cAdvisor's own readings.
const REFRESH: Duration = Duration::from_secs(15);

/// Has `gateway` answer for the exporters' cluster names and for the Kubernetes API, which takes
/// `token` as the service account's.
pub fn serve_directly(cluster: &SharedCluster, gateway: &Gateway, token: &str) {
    let model = cluster.read();
    let placement = model.placement();
    let worker = if placement.kind == WorkloadKind::Task { "workload-0" } else { "worker-0" };
    let worker = format!("{worker}.{}", placement.pod_namespace());
    for target in model.targets().into_iter().filter(|target| target.index == OWN_TENANT) {
        let (service, port) = match target.source {
            Source::Worker => (&*worker, 8010),
            Source::KubeState => ("kube-state-metrics.monitoring", 8080),
            Source::Dcgm => ("nvidia-dcgm-exporter.gpu-operator-resources", 9400),
            Source::Nvca => continue,
            Source::Cadvisor => {
                let node = &model.nodes[0];
                let api = kubernetes(&node.name, &node.address, target.serve(cluster), token);
                gateway.route_as(KUBERNETES_HOST, &["kubernetes"], 443, api);
                continue;
            }
        };
        let router = Router::new().route("/metrics", target.serve(cluster));
        gateway.route(&format!("{service}.svc.cluster.local"), port, router);
    }
}

impl Target {
    /// A handler that answers with this page as it is at the time.
    pub fn serve(self, cluster: &SharedCluster) -> MethodRouter {
        let cluster = cluster.clone();
        let kept: Arc<Mutex<Option<(u64, Instant, Bytes)>>> = Arc::default();
        get(async move || {
            let (cluster, mut kept) = (cluster.read(), kept.lock());
            kept.take_if(|(revision, at, _)| {
                *revision != cluster.revision() || at.elapsed() > REFRESH
            });
            let write = || (cluster.revision(), Instant::now(), cluster.page(&self).into());
            (
                [(CONTENT_TYPE, Format::Prometheus.content_type())],
                kept.get_or_insert_with(write).2.clone(),
            )
        })
    }
}

fn kubernetes(name: &str, address: &str, cadvisor: MethodRouter, token: &str) -> Router {
    let node = json!({
        "kind": "Node",
        "apiVersion": "v1",
        "metadata": { "name": name, "resourceVersion": "1", "labels": { "kubernetes.io/hostname": name } },
        "status": {
            "addresses": [{ "type": "InternalIP", "address": address }],
            "daemonEndpoints": { "kubeletEndpoint": { "Port": 10250 } },
        },
    });
    let authorization = format!("Bearer {token}");
    let authenticate = move |request: Request, next: Next| {
        let is_known = request.headers().get(AUTHORIZATION).is_some_and(|it| *it == *authorization);
        async move { if is_known { next.run(request).await } else { unauthorized() } }
    };
    Router::new()
        .route("/api/v1/nodes", get(async move |Query(query)| nodes(&node, &query)))
        .route(&format!("/api/v1/nodes/{name}/proxy/metrics/cadvisor"), cadvisor)
        .layer(from_fn(authenticate))
}

/// Lists or watches the one node, which never changes.
fn nodes(node: &Value, query: &HashMap<String, String>) -> Response {
    let is_set = |name| query.get(name).is_some_and(|value| value == "true" || value == "1");
    if !is_set("watch") {
        let metadata = json!({ "resourceVersion": "1" });
        let list = json!({ "kind": "NodeList", "apiVersion": "v1", "metadata": metadata, "items": [node] });
        return Json(list).into_response();
    }
    let mut events = Vec::new();
    if is_set("sendInitialEvents") || query.get("resourceVersion").is_none_or(|it| it == "0") {
        events.push(json!({ "type": "ADDED", "object": node }));
    }
    if is_set("sendInitialEvents") {
        let annotations = json!({ "k8s.io/initial-events-end": "true" });
        let metadata = json!({ "resourceVersion": "1", "annotations": annotations });
        let object = json!({ "kind": "Node", "apiVersion": "v1", "metadata": metadata });
        events.push(json!({ "type": "BOOKMARK", "object": object }));
    }
    let lines = stream::iter(events).map(|event| Ok::<_, Infallible>(format!("{event}\n")));
    ([(CONTENT_TYPE, "application/json")], Body::from_stream(lines.chain(stream::pending())))
        .into_response()
}

fn unauthorized() -> Response {
    let status = json!({
        "kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Unauthorized", "code": 401,
    });
    (StatusCode::UNAUTHORIZED, Json(status)).into_response()
}
