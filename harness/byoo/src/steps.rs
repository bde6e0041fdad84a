//! What a scenario does while its workload runs.
//!
//! Steps run in order. The workload starts to send at the first `wait` or `send`, or else after
//! the last step, so a fault that comes first is in place before any traffic.

mod call;
mod cluster;
mod install_fails;
mod lightstep;
mod print;
mod scrape;
mod sidecar;
mod stored_earlier;
mod wait;

use byoo_contract::named_enum;
use byoo_input::{Diagnostic, Span};
use byoo_mocks::vendors::Fault;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::call::{Callee, Variables, undefined_variables};
pub use self::cluster::Event;
pub use self::lightstep::Project;
use self::sidecar::SecretsAction;
use crate::scenario::{Amounts, Scenario};
use crate::stage::{Stage, Trouble};

/// One entry of a scenario's `steps`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Makes a vendor misbehave.
    Fault(Fault),
    /// Ends every fault.
    Repair,
    /// Waits for an event or a time.
    Wait(wait::Wait),
    /// Once the workload has sent what it had, sends more and waits for the replies.
    Send(Amounts),
    /// Acts on the subject as the kubelet would.
    Pod(PodAction),
    /// Rotates, revokes or audits the endpoints' secrets.
    Secrets(SecretsAction),
    /// Kills the collector under its supervisor, which must restart it.
    KillCollector,
    /// Reads a metrics page inside the pod.
    Scrape(scrape::Scrape),
    /// Changes the cluster around the workload.
    Cluster(Event),
    /// Has the workload's containers write to their standard output.
    Print(print::Print),
    /// Calls the API, the agent or the operator, and checks the reply.
    Call(Box<call::Call>),
    /// Puts an endpoint in the API's database as a release without today's rules did.
    StoredEarlier(stored_earlier::StoredEarlier),
    /// Opens the operator's tracing backend, or waits for a span of the agent's there.
    Lightstep(lightstep::Lightstep),
    /// Checks that Helm values are refused.
    InstallFails(install_fails::InstallFails),
}

named_enum! {
    /// What the kubelet can do to a container.
    pub enum PodAction {
        /// Sends SIGTERM, and goes on to the next step.
        Terminate = "terminate",
        /// Sends SIGKILL.
        Kill = "kill",
        /// Terminates it if it still runs, then starts it again.
        Restart = "restart",
    }
}

impl Step {
    /// What is wrong with this step in `scenario`, if anything.
    pub fn mistake(&self, scenario: &Scenario) -> Option<Diagnostic> {
        match self {
            Self::Call(call) => return call.mistake(),
            Self::StoredEarlier(_) | Self::Lightstep(_) | Self::InstallFails(_) => return None,
            Self::Print(print) if !scenario.telemetry.is_empty() => return print.mistake(scenario),
            _ => {}
        }
        if scenario.telemetry.is_empty() {
            return Some(Diagnostic::new("this step needs a workload, and so a `telemetry` entry"));
        }
        if matches!(self, Self::Secrets(SecretsAction::Rotate) | Self::KillCollector)
            && !scenario.supervised
        {
            return Some(Diagnostic::new("this step needs `supervised: true`"));
        }
        if let Self::Cluster(event) = self {
            return event.mistake(scenario);
        }
        let Self::Fault(fault) = self else { return None };
        let is_hit = scenario.telemetry.iter().any(|entry| {
            fault.provider.is_none_or(|provider| provider == entry.provider.value)
                && fault.signal.is_none_or(|signal| entry.signals().contains(&signal))
        });
        (!is_hit).then(|| {
            Diagnostic::new("no endpoint in `telemetry` has this fault's provider and signal")
        })
    }

    /// Whether the step is an assertion of its own.
    pub fn asserts(&self) -> bool {
        match self {
            Self::Secrets(action) => *action != SecretsAction::RevokeOld,
            Self::KillCollector | Self::Scrape(_) | Self::Call(_) | Self::InstallFails(_) => true,
            Self::Lightstep(step) => matches!(step, lightstep::Lightstep::Receives { .. }),
            Self::Fault(_)
            | Self::Repair
            | Self::Wait(_)
            | Self::Send(_)
            | Self::Cluster(_)
            | Self::Pod(_)
            | Self::Print(_)
            | Self::StoredEarlier(_) => false,
        }
    }

    /// Takes the step. `span` is its place in the scenario.
    pub async fn take(&self, stage: &mut Stage<'_>, span: Span) -> Result<(), Trouble> {
        match self {
            Self::Fault(fault) => stage.inject(fault, span),
            Self::Repair => stage.faults.iter().for_each(|fault| fault.handle.lift()),
            Self::Wait(wait) => wait.take(stage, span).await?,
            Self::Send(amounts) => stage.workload()?.send_more(*amounts).await,
            Self::Secrets(action) => action.take(stage, span).await?,
            Self::KillCollector => sidecar::kill_collector(stage, span).await?,
            Self::Scrape(scrape) => scrape.take(stage, span).await?,
            Self::Cluster(event) => event.take(stage, span).await?,
            Self::Print(print) => print.take(stage).await?,
            Self::Call(call) => call.take(stage, span).await?,
            Self::StoredEarlier(stored) => stored.take(stage).await?,
            Self::Lightstep(step) => step.take(stage, span).await?,
            Self::InstallFails(step) => {
                stage
                    .findings
                    .extend(step.judge().map(|it| it.at(stage.case.source.excerpt(span))));
            }
            Self::Pod(action) => {
                stage.note(format!("pod: {action}"));
                let pod = stage.pod.as_mut().ok_or(Trouble::NothingDeployed)?;
                match action {
                    PodAction::Terminate => pod.terminate(),
                    PodAction::Kill => pod.kill().await?,
                    PodAction::Restart => {
                        pod.stop(&mut stage.findings).await?;
                        pod.start(stage.runner).await?;
                    }
                }
            }
        }
        Ok(())
    }
}
