//! `healthcheckv2`: 200 while the pipelines run, and 503 once they are draining.

use axum::routing::get;
use axum::{Json, Router};
use byoo_contract::Period;
use http::{StatusCode, Uri};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Extension;
use crate::config::{ConfigError, Node};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Settings {
    use_v2: bool,
    endpoint: Option<String>,
    path: Option<String>,
    http: Http,
    /// As in the Collector, no component here reports an error status after starting.
    #[serde(rename = "component_health")]
    _component_health: Option<ComponentHealth>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Http {
    endpoint: Option<String>,
    status: Page,
    config: Page,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Page {
    enabled: Option<bool>,
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "the settings are checked, and there are no errors to apply them to")]
struct ComponentHealth {
    include_permanent_errors: Option<bool>,
    include_recoverable_errors: Option<bool>,
    recovery_duration: Option<Period>,
}

/// Where health is served.
pub struct Health {
    /// The address to listen on.
    pub endpoint: String,
    path: String,
}

pub fn build(settings: &Node) -> Result<Extension, ConfigError> {
    let Settings { use_v2, endpoint, path, http, .. } = settings.read()?;
    let problem = "serving the configuration is not implemented";
    ConfigError::unless(http.config.enabled != Some(true), "http::config::enabled", problem)?;
    let (endpoint, path, usual_path) = match (use_v2, http.status.enabled) {
        (true, Some(false)) => return Ok(Extension::Inert),
        (true, _) => (http.endpoint, http.status.path, "/status"),
        (false, _) => (endpoint, path, "/"),
    };
    Ok(Extension::Health(Health {
        endpoint: endpoint.unwrap_or_else(|| "localhost:13133".into()),
        path: path.unwrap_or_else(|| usual_path.into()),
    }))
}

impl Health {
    /// The endpoint's routes. It turns unhealthy on `stopping`.
    pub fn router(&self, stopping: CancellationToken) -> Router {
        let path = self.path.clone();
        // The path is compared as text, since a router would read `{` in it as syntax.
        Router::new().fallback_service(get(move |uri: Uri| async move {
            let (code, status) = match (path == "/" || uri.path() == path, stopping.is_cancelled())
            {
                (false, _) => return Err(StatusCode::NOT_FOUND),
                (true, false) => (StatusCode::OK, "StatusOK"),
                (true, true) => (StatusCode::SERVICE_UNAVAILABLE, "StatusStopping"),
            };
            Ok((code, Json(json!({"healthy": code.is_success(), "status": status}))))
        }))
    }
}
