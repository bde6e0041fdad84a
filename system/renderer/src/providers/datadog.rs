//! Datadog: a site and an API key.

use byoo_contract::Signal;
use serde_json::json;

use super::{Exporter, Route};

pub(super) fn exporter(route: &Route) -> Exporter {
    let mut settings = json!({
        "api": { "site": route.endpoint(), "key": route.token(), "fail_on_invalid_key": false },
        "host_metadata": { "enabled": true, "hostname_source": "first_resource" },
    });
    if route.signal == Signal::Metrics {
        settings["timeout"] = "15s".into();
        settings["metrics"] = json!({ "sums": {
            "cumulative_monotonic_mode": "to_delta",
            "initial_cumulative_monotonic_value": "keep",
        } });
    }
    route.exporter("datadog", settings)
}
