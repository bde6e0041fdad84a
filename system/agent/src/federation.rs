//! Checks that the collectors' federation target answers. A failure only warns.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use byoo_wire::exposition::{Kind, Writer};
use byoo_wire::transport::{TransportError, describe};

use crate::Gate;
use crate::shared::Shared;

const PART: &str = "byoo-platform-metrics-federation";
const STATE: &str = "nvca_byoo_platform_metrics_federation_state";
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
enum CheckError {
    #[error(transparent)]
    Client(#[from] TransportError),
    #[error(transparent)]
    NoAnswer(#[from] reqwest::Error),
    #[error("status {0}")]
    Status(StatusCode),
}

/// Only a target that the operator set is checked, and only while collectors can be deployed.
fn target(shared: &Shared) -> Option<&str> {
    shared
        .settings
        .federation_target()
        .filter(|_| shared.settings.gates.is_on(Gate::ByoObservability))
}

pub(crate) async fn keep_checking(shared: Arc<Shared>, interval: Duration) {
    let Some(target) = target(&shared) else { return };
    loop {
        let error = check(&shared, target).await.err();
        shared.agent.set_health(
            PART,
            error.map(|why| format!("federation target {target}: {}", describe(&why))),
        );
        tokio::time::sleep(interval).await;
    }
}

async fn check(shared: &Shared, target: &str) -> Result<(), CheckError> {
    let request =
        shared.transport.http_client()?.get(format!("http://{target}/federate")).timeout(TIMEOUT);
    let reply =
        request.query(&[("match[]", r#"{__name__="nvca_byoo_federation_probe"}"#)]).send().await?;
    if reply.status().is_success() { Ok(()) } else { Err(CheckError::Status(reply.status())) }
}

pub(crate) fn write_state(shared: &Shared, writer: &mut Writer) {
    let current = match (target(shared), shared.agent.is_healthy(PART)) {
        (Some(_), Some(true)) => "reachable",
        (Some(_), Some(false)) => "unreachable",
        _ => "unchecked",
    };
    writer.family(
        STATE,
        Kind::Gauge,
        "1 for the result of the latest check of the federation target.",
    );
    for state in ["reachable", "unreachable", "unchecked"] {
        // In the order of their names, as Go's client writes them.
        let labels: BTreeMap<_, _> = shared.agent.labels(("state", state)).collect();
        writer.sample(STATE, labels, f64::from(state == current));
    }
}
