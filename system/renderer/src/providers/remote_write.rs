//! Prometheus and Thanos: remote write over TLS.

use serde_json::json;

use super::{Exporter, Route};

pub(super) fn exporter(route: &Route) -> Exporter {
    let settings = json!({ "endpoint": route.endpoint(), "tls": route.tls() });
    route.exporter("prometheus_remote_write", settings)
}
