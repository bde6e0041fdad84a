//! The `wait` step.

use byoo_contract::{Period, named_enum};
use byoo_input::Span;
use byoo_record::{Finding, Outcome};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::stage::{Stage, Trouble};

/// What to wait for.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Wait {
    /// The workload has had replies for so many items.
    Sent(u64),
    /// The vendors have stored so many of its items.
    Stored(u64),
    /// The vendors have had so many requests with telemetry.
    Requests(usize),
    /// They have had so many more since this step began.
    MoreRequests(usize),
    /// Every fault so far has reached this phase.
    Fault(Phase),
    /// So much time has passed.
    For(Period),
}

named_enum! {
    /// A point in a fault's life.
    pub enum Phase {
        /// It has affected a request.
        Fired = "fired",
        /// It will affect no more.
        Ended = "ended",
    }
}

impl Wait {
    pub async fn take(&self, stage: &mut Stage<'_>, span: Span) -> Result<(), Trouble> {
        stage.workload()?.start();
        let earlier = requests(stage);
        if let Self::For(period) = self {
            tokio::time::sleep(period.0).await;
        } else if !stage.wait_until(|stage| self.has_happened(stage, earlier)).await {
            let finding =
                Finding::new(Outcome::NeverHappened, "what this step waits for never happened");
            stage.findings.push(finding.at(stage.case.source.excerpt(span)));
        }
        Ok(())
    }

    fn has_happened(&self, stage: &Stage, earlier_requests: usize) -> bool {
        match *self {
            Self::Sent(items) => stage.ledger.progress().now().sent >= items,
            Self::Stored(items) => stage.ledger.progress().now().stored >= items,
            Self::Requests(count) => requests(stage) >= count,
            Self::MoreRequests(count) => requests(stage) - earlier_requests >= count,
            Self::Fault(Phase::Fired) => stage.faults.iter().all(|it| it.handle.fired()),
            Self::Fault(Phase::Ended) => stage.faults.iter().all(|it| it.handle.finished()),
            Self::For(_) => true,
        }
    }
}

fn requests(stage: &Stage) -> usize {
    let exchanges = stage.endpoints.iter().flat_map(|it| it.vendor.exchanges());
    exchanges.filter(|exchange| exchange.items > 0).count()
}
