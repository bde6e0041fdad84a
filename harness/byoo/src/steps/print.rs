//! The `print` step: the workload's containers write to their standard output.

use std::sync::Arc;

use byoo_agent::forwarder::ForwardError;
use byoo_contract::Signal;
use byoo_input::Diagnostic;
use byoo_ledger::{ContainerLogs, Lines};
use byoo_mocks::workloads::Reply;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Step;
use crate::scenario::Scenario;
use crate::stage::{NodeLogs, Stage, Trouble};

/// The files are on disk until the case ends.
const MOST_LINES: u32 = 1_000_000;
/// The forwarder catches up after so many lines, which is enough for several rotations.
const LINES_PER_FLUSH: u32 = 150;

/// Lines for the container runtime to log. Other containers on the node print too.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Print {
    /// How many.
    lines: u32,
    /// Whether all must reach the logs endpoint, or none may.
    forwarded: bool,
}

impl Print {
    pub fn mistake(&self, scenario: &Scenario) -> Option<Diagnostic> {
        let message = if !(1..=MOST_LINES).contains(&self.lines) {
            format!("a workload prints from 1 to {MOST_LINES} lines")
        } else if scenario.steps.iter().filter(|it| matches!(it.value, Step::Print(_))).count() > 1
        {
            "a scenario has one `print` step at most".into()
        } else if self.forwarded
            && !scenario.telemetry.iter().any(|it| it.signals().contains(&Signal::Logs))
        {
            "no endpoint is attached for LOGS".into()
        } else {
            return None;
        };
        Some(Diagnostic::new(message))
    }

    pub async fn take(&self, stage: &mut Stage<'_>) -> Result<(), Trouble> {
        let host = stage.pod()?.ip();
        let deployment = stage.deployment.as_ref().ok_or(Trouble::NothingDeployed)?;
        let (mut node, lines) =
            (NodeLogs::new(&deployment.launch.manifest, host)?, Lines::new(self.lines));
        // With no book to claim them, lines that arrive count as unexpected.
        let book = stage.case.cells().find(|it| self.forwarded && it.1 == Signal::Logs).map(
            |(provider, signal)| {
                let changes =
                    crate::stage::expected_changes(&stage.case.scenario, deployment, signal);
                Arc::new(ContainerLogs::new(provider, lines, changes))
            },
        );
        if let Some(book) = &book {
            stage.ledger.add_tracker(book.clone());
        }
        for first in (0..self.lines).step_by(LINES_PER_FLUSH as usize) {
            let ids = first..self.lines.min(first + LINES_PER_FLUSH);
            if let Some(book) = &book {
                book.0.attempt(ids.clone());
            }
            for id in ids.clone() {
                let (at, line) = lines.line(id);
                node.print(id, at, &line)?;
            }
            node.print_elsewhere(lines.line(first).0)?;
            // The forwarder tries again at its next flush, so a refusal is not the end of a line.
            let reply = match node.forward().await {
                Ok(()) => Reply::Acknowledged,
                Err(error @ ForwardError::Read(_)) => return Err(error.into()),
                Err(error) => Reply::Indeterminate(error.to_string()),
            };
            if let Some(book) = &book {
                book.0.answer(ids.clone(), &reply);
            }
            stage.ledger.progress().add(ids.len() as u64, 0);
        }
        Ok(())
    }
}
