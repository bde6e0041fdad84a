//! Splunk: the HTTP Event Collector and its token.

use serde_json::json;

use super::{Exporter, Route};

pub(super) fn exporter(route: &Route) -> Exporter {
    route.exporter("splunk_hec", json!({ "endpoint": route.endpoint(), "token": route.token() }))
}
