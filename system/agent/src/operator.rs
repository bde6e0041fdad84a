//! The operator, which watches the cluster's `NVCFBackend` and rolls the agent when it changes.

use serde_json::{Value, json};

use crate::merge::merge_patch;
use crate::otel_config::{OtelConfig, TracingError};
use crate::shared::Shared;
use crate::traces::Traces;

const OTEL_CONFIG: &str = "/spec/overrides/featureGate/otelConfig";

/// The resource as Helm installs it.
pub(crate) fn initial_backend(name: &str, otel: &OtelConfig) -> Value {
    json!({ "metadata": { "name": name }, "spec": { "overrides": { "featureGate": { "otelConfig": otel } } } })
}

/// The resource, without its access token.
pub(crate) fn shown_backend(shared: &Shared) -> Value {
    let mut backend = shared.backend.lock().clone();
    let token = backend.pointer_mut(&format!("{OTEL_CONFIG}/accessToken"));
    if let Some(token) = token.filter(|value| value.as_str() != Some("")) {
        *token = "[redacted]".into();
    }
    backend
}

/// Kubernetes takes any patch. Only the log shows whether the operator could act on it.
pub(crate) fn patch_backend(shared: &Shared, patch: &Value) {
    let mut backend = shared.backend.lock();
    merge_patch(&mut backend, patch);
    match reconcile(shared, &backend) {
        Ok(rolled) => shared.operator.event("Reconciled", &json!({ "agent_replaced": rolled })),
        Err(error) => {
            shared.operator.event("ReconcileFailed", &json!({ "error": error.to_string() }));
        }
    }
}

/// Whether the agent had to be replaced. After an error it runs on as it was.
fn reconcile(shared: &Shared, backend: &Value) -> Result<bool, TracingError> {
    let given = backend.pointer(OTEL_CONFIG).cloned().unwrap_or_else(|| json!({}));
    // The parser's own message could quote the token.
    let config: OtelConfig = serde_json::from_value(given).map_err(|_| TracingError::Shape)?;
    let mut traces = shared.traces.lock();
    if traces.config == config {
        return Ok(false);
    }
    *traces = Traces::start(config, &shared.transport, &shared.agent)?;
    Ok(true)
}
