//! The `cluster` step.

use byoo_contract::Signal;
use byoo_input::{Diagnostic, Span};
use byoo_ledger::SeriesTracker;
use byoo_mocks::cluster::{Cluster, Demand};
use byoo_mocks::federation::Condition;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::scenario::{Amounts, MOST_REQUESTS, Scenario};
use crate::stage::{Stage, Trouble, traffic};

/// Something that happens in the cluster, once all that it showed before has arrived.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The workload serves so many more requests, and sends their telemetry.
    Burst(u32),
    /// Its main container runs out of memory and is started again.
    RestartContainer,
    /// Its last replica is removed.
    ScaleDown,
    /// The federation target starts to answer in this way.
    Store(Condition),
}

impl Event {
    pub(super) fn mistake(self, scenario: &Scenario) -> Option<Diagnostic> {
        let Self::Burst(requests) = self else { return None };
        if requests > MOST_REQUESTS {
            return Some(Diagnostic::new(format!(
                "this is more than the limit of {MOST_REQUESTS}"
            )));
        }
        let serves_requests = scenario.workload.send.requests_served().is_some();
        (!serves_requests)
            .then(|| Diagnostic::new("a burst needs a workload that sends `requests`"))
    }

    pub(super) async fn take(self, stage: &mut Stage<'_>, span: Span) -> Result<(), Trouble> {
        stage.workload()?.finish().await;
        // What has not arrived by then is lost, and the ledger will say so.
        stage
            .wait_until(|stage| stage.platform.as_ref().is_none_or(|it| it.book.is_settled()))
            .await;
        stage.note(format!("cluster: {self:?}"));
        let platform = stage.platform.as_mut().ok_or(Trouble::NothingDeployed)?;
        match self {
            Self::Burst(requests) => {
                let seed = traffic::burst_seed(stage.seed, span);
                platform.change(|cluster| cluster.advance(&Demand::new(requests, 0, seed)));
                let items = traffic::burst(requests, seed)?;
                let count =
                    |signal| Some(items.iter().filter(|it| it.signal() == signal).count() as u32);
                let [logs, spans, points] =
                    [Signal::Logs, Signal::Traces, Signal::Metrics].map(count);
                stage.workload()?.send_more(Amounts { logs, spans, points, items: None }).await;
            }
            Self::RestartContainer => platform.change(Cluster::restart_container),
            Self::ScaleDown => platform.change(Cluster::scale_down)?,
            Self::Store(condition) => stage.store.set_condition(condition),
        }
        stage.platform.as_mut().ok_or(Trouble::NothingDeployed)?.publish().await
    }
}
