//! Azure Monitor: one connection string, from the endpoint and three secret fields.

use byoo_contract::Signal;
use serde_json::json;

use super::{Exporter, Route};

pub(super) fn exporter(route: &Route) -> Exporter {
    let connection = format!(
        "InstrumentationKey={};IngestionEndpoint={};LiveEndpoint={};ApplicationId={}",
        route.field("instrumentationKey"),
        route.endpoint(),
        route.field("liveEndpoint"),
        route.field("applicationId"),
    );
    let mut settings = json!({ "connection_string": connection });
    if route.signal == Signal::Traces {
        settings["spaneventsenabled"] = true.into();
    }
    route.exporter("azuremonitor", settings)
}
