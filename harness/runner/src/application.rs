//! Runs a user's program in the pod, and records what it sends to its sidecar.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use byoo_checks::ProgramFailure;
use byoo_input::{Located, Source};
use byoo_ledger::clip;
use byoo_mocks::workloads::Capture;
use byoo_scenario::{Case, Plan};
use byoo_subject::Pod;
use tokio_util::task::AbortOnDropHandle;

use crate::backend;
use crate::error::CaseError;

/// What reports call the recording, in which each line is one of the program's requests.
const RECORDING: &str = "request";
const QUOTED_LINES: usize = 6;

/// Runs `command` to its end. A receiver of ours has the sidecar's ports meanwhile, and this gives
/// what it got as OTLP/JSON.
pub async fn record(plan: &Plan, pod: &Pod, command: &[String]) -> Result<String, CaseError> {
    let variables = &backend::workload_env(pod, plan);
    let named = variables.values().filter_map(|value| value.parse::<http::Uri>().ok()?.port_u16());
    let ports: BTreeSet<_> = named.chain(pod.otlp_ports()).collect();
    let (capture, mut servers) = (Capture::default(), Vec::new());
    for port in ports {
        let serving = axum::serve(pod.listen(port)?, capture.router());
        servers.push(AbortOnDropHandle::new(tokio::spawn(serving.into_future())));
    }
    let folder = Path::new(plan.case.source.name()).parent().filter(|folder| folder.is_dir());
    let mut process = pod.run_workload(command, variables, folder.unwrap_or(".".as_ref()))?;
    process.exited().await;
    let status = process.stop().await?.status;
    let (captured, program) = (capture.take(), command.first().cloned().unwrap_or_default());
    let mut last_lines: Vec<_> = process.log().lines().rev().take(QUOTED_LINES).map(clip).collect();
    last_lines.reverse();
    let output = last_lines.join("\n");
    let failure = match captured.refusal {
        Some(why) => ProgramFailure::Failed {
            why: format!("`{program}` sent a request that a collector would refuse: {why}"),
            output,
        },
        None if !status.success() => {
            ProgramFailure::Failed { why: format!("`{program}` ended with {status}"), output }
        }
        None if captured.recording.is_empty() => ProgramFailure::SentNothing { program, output },
        None if captured.overflowed => {
            return Err(std::io::Error::other(format!(
                "`{program}` sent more than a recording holds"
            ))
            .into());
        }
        None => return Ok(captured.recording),
    };
    Err(CaseError::Program(failure))
}

/// `case`, with a workload that replays what its program sent.
pub fn replaying(case: &Case, recording: &str) -> Case {
    let mut case = case.clone();
    let span =
        case.scenario.workload.command.as_ref().map(|command| command.span).unwrap_or_default();
    case.scenario.workload.send.file = Some(Located { value: RECORDING.into(), span });
    Arc::make_mut(&mut case.files).insert(RECORDING.into(), Source::new(RECORDING, recording));
    case
}
