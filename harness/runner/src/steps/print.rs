//! The `print` step: the workload's containers write to their standard output.

use std::sync::Arc;

use byoo_agent::forwarder::ForwardError;
use byoo_contract::Signal;
use byoo_ledger::ContainerLogs;
use byoo_mocks::node::NodeLogs;
use byoo_mocks::workloads::{Lines, Reply};
use byoo_scenario::step::Print;
use byoo_subject::reaper::scratch_folder;

use crate::enrichment::expected_changes;
use crate::error::CaseError;
use crate::testbed::Testbed;

/// The forwarder catches up after so many lines, which is enough for several rotations.
const LINES_PER_FLUSH: u32 = 150;

pub async fn execute(print: &Print, testbed: &mut Testbed<'_>) -> Result<(), CaseError> {
    let host = testbed.pod()?.ip();
    let deployment = testbed.deployment.as_ref().ok_or(CaseError::NoWorkload)?;
    let (mut node, lines) = (
        NodeLogs::new(&deployment.launch.manifest, host, scratch_folder()?)?,
        Lines::new(print.lines),
    );
    // With no tracker to claim them, lines that arrive count as unexpected.
    let tracker =
        testbed.plan.case.cells().find(|cell| print.forwarded && cell.1 == Signal::Logs).map(
            |(provider, signal)| {
                let changes = expected_changes(&testbed.plan.case.scenario, deployment, signal);
                Arc::new(ContainerLogs::new(provider, lines, changes))
            },
        );
    if let Some(tracker) = &tracker {
        testbed.ledger.add_tracker(tracker.clone());
    }
    for first in (0..print.lines).step_by(LINES_PER_FLUSH as usize) {
        let ids = first..print.lines.min(first + LINES_PER_FLUSH);
        if let Some(tracker) = &tracker {
            tracker.0.attempt(ids.clone());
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
        if let Some(tracker) = &tracker {
            tracker.0.answer(ids.clone(), &reply);
        }
        testbed.ledger.progress().add(ids.len() as u64, 0);
    }
    Ok(())
}
