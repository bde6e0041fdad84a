//! Kratos: OTLP/HTTP to a full URL, with a client certificate.

use byoo_contract::Signal;
use serde_json::json;

use super::{Exporter, Route};

pub(super) fn exporter(route: &Route) -> Exporter {
    let endpoint_key = format!("{}_endpoint", route.signal.lowercase());
    let mut settings = json!({ endpoint_key: route.endpoint(), "tls": route.tls() });
    if route.signal == Signal::Logs {
        settings["encoding"] = "json".into();
    }
    if route.signal == Signal::Logs || route.has("collectorId") {
        settings["headers"] = json!({ "collector-id": route.field("collectorId") });
    }
    route.exporter("otlp_http", settings)
}
