//! ServiceNow: OTLP/gRPC, with a header that depends on the token's prefix.

use byoo_contract::SecretValue;
use byoo_contract::screening::trim_token;
use serde_json::json;

use super::{Exporter, Route};

pub(super) fn exporter(route: &Route) -> Exporter {
    let token = route.secret.and_then(SecretValue::text).map_or("", trim_token);
    let header = if token.starts_with("otel_") { "otel-token" } else { "lightstep-access-token" };
    let settings = json!({ "endpoint": route.endpoint(), "headers": { header: route.token() } });
    route.exporter("otlp", settings)
}
