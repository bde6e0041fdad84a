//! Grafana Cloud: OTLP/HTTP with basic authentication.

use serde_json::json;

use super::{Exporter, Route};

pub(super) fn exporter(route: &Route) -> Exporter {
    let id = route.id("basicauth");
    let settings = json!({ "endpoint": route.endpoint(), "auth": { "authenticator": id } });
    let login = json!({ "username": route.field("instanceId"), "password": route.field("apiKey") });
    Exporter {
        authenticator: Some((id, json!({ "client_auth": login }))),
        ..route.exporter("otlp_http", settings)
    }
}
