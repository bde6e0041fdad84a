//! Turns the ids on a function or task into the endpoints that its sidecar is given.

use byoo_contract::Signal;
use byoo_contract::launch::{Destination, Telemetries, WorkloadKind};
use uuid::Uuid;

use super::telemetries::{not_found, require_enabled};
use crate::model::{Telemetry, TelemetryIds, supported_provider};
use crate::problem::{Problem, Rules, listed};
use crate::store::Transaction;

/// The two APIs apply the same rules, in different words.
pub(super) fn resolve(
    db: &Transaction<'_>,
    account: &str,
    kind: WorkloadKind,
    enabled: bool,
    ids: Option<TelemetryIds>,
) -> Result<Telemetries, Problem> {
    let Some(ids) = ids else { return Ok(Telemetries::default()) };
    require_enabled(enabled)?;
    let message = "must name at least one telemetry";
    Rules("request").require(ids.unless_empty().is_some(), "telemetries", "{}", message)?;
    let slot = |signal, id: Option<Uuid>| {
        id.map(|id| destination(db, account, kind, signal, id)).transpose()
    };
    Ok(Telemetries {
        logs: slot(Signal::Logs, ids.logs)?,
        metrics: slot(Signal::Metrics, ids.metrics)?,
        traces: slot(Signal::Traces, ids.traces)?,
    })
}

fn destination(
    db: &Transaction<'_>,
    account: &str,
    kind: WorkloadKind,
    signal: Signal,
    id: Uuid,
) -> Result<Destination, Problem> {
    let telemetry: Telemetry = db.get(account, &id)?.ok_or_else(|| match kind {
        WorkloadKind::Function => not_found(account, id),
        WorkloadKind::Task => Problem::bad_request(format!(
            "Invalid request: Telemetry '{id}' not found in account '{account}'"
        )),
    })?;
    if !telemetry.types.contains(&signal) {
        return Err(Problem::bad_request(match kind {
            WorkloadKind::Function => "Invalid telemetry type".into(),
            WorkloadKind::Task => {
                format!("Invalid request: Telemetry '{id}' - Invalid type '{signal}'")
            }
        }));
    }
    let provider = supported_provider(&telemetry.provider)?;
    if !provider.supports(signal) {
        return Err(Problem::bad_request(format!(
            "Telemetry '{id}': provider '{provider}' does not support {signal}. Supported types: {}",
            listed(provider.signals()),
        )));
    }
    let Telemetry { protocol, endpoint, name, .. } = telemetry;
    Ok(Destination { protocol, provider, endpoint, name })
}
