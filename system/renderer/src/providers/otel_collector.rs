//! Any OTLP/HTTP receiver, with a bearer token.

use serde_json::json;

use super::{Exporter, Route};

pub(super) fn exporter(route: &Route) -> Exporter {
    let headers = json!({ "Authorization": format!("Bearer {}", route.token()) });
    route.exporter("otlp_http", json!({ "endpoint": route.endpoint(), "headers": headers }))
}
