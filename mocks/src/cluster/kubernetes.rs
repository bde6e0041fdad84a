//! As much of the Kubernetes API as finding a node and scraping its cAdvisor takes.

use std::collections::HashMap;
use std::convert::Infallible;

use axum::body::Body;
use axum::extract::{Query, Request};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use futures::{StreamExt, stream};
use http::StatusCode;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use serde_json::{Value, json};

/// The API of a cluster with one node, for clients that show `token`.
pub fn router(name: &str, address: &str, cadvisor: MethodRouter, token: &str) -> Router {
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
        let is_known =
            request.headers().get(AUTHORIZATION).is_some_and(|given| *given == *authorization);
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
    if is_set("sendInitialEvents")
        || query.get("resourceVersion").is_none_or(|version| version == "0")
    {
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
