//! What a scenario does while its workload runs.
//!
//! Steps run in order. The workload starts to send at the first `wait` or `send`, or else after
//! the last step, so a fault that comes first is in place before any traffic.

use byoo_agent::values::Values;
use byoo_contract::{Period, Signal, named_enum};
use byoo_mocks::federation::Condition;
use byoo_mocks::vendors::Fault;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::Call;
use crate::workload::Amounts;

/// One entry of a scenario's `steps`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Makes a vendor misbehave.
    Fault(Fault),
    /// Ends every fault.
    Repair,
    /// Waits for an event or a time.
    Wait(Wait),
    /// Once the workload has sent what it had, sends more and waits for the replies.
    Send(Amounts),
    /// Acts on the subject as the kubelet would.
    Pod(PodAction),
    /// Rotates, revokes or audits the endpoints' secrets.
    Secrets(SecretsAction),
    /// Kills the collector under its supervisor, which must restart it.
    KillCollector,
    /// Reads a metrics page inside the pod.
    Scrape(Scrape),
    /// Changes the cluster around the workload.
    Cluster(ClusterEvent),
    /// Has the workload's containers write to their standard output.
    Print(Print),
    /// Calls the API, the agent or the operator, and checks the reply.
    Call(Box<Call>),
    /// Puts an endpoint in the API's database as a release without today's rules did.
    StoredEarlier(StoredEarlier),
    /// Opens the operator's tracing backend, or waits for a span of the agent's there.
    Lightstep(Lightstep),
    /// Checks that Helm values are refused.
    InstallFails(InstallFails),
    /// Measures how long an outage the subject rides out. Only `byoo bench --outage` has it.
    #[serde(skip)]
    Outage(Outage),
}

/// An outage of every vendor, under a steady load.
#[derive(Debug, Clone)]
pub struct Outage {
    /// How the vendors fail, and for how long at most.
    pub fault: Fault,
    /// Whether it ends once the subject has reached its limit.
    pub ends_at_limit: bool,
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
    /// The fault that it injects, if it is such a step.
    pub(crate) fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Fault(fault) | Self::Outage(Outage { fault, .. }) => Some(fault),
            _ => None,
        }
    }

    /// Whether the step is an assertion of its own.
    pub(crate) fn asserts(&self) -> bool {
        match self {
            Self::Secrets(action) => *action != SecretsAction::RevokeOld,
            Self::KillCollector | Self::Scrape(_) | Self::Call(_) | Self::InstallFails(_) => true,
            Self::Lightstep(step) => matches!(step, Lightstep::Receives { .. }),
            Self::Fault(_)
            | Self::Outage(_)
            | Self::Repair
            | Self::Wait(_)
            | Self::Send(_)
            | Self::Cluster(_)
            | Self::Pod(_)
            | Self::Print(_)
            | Self::StoredEarlier(_) => false,
        }
    }
}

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

named_enum! {
    /// What can be done about the endpoints' secrets.
    pub enum SecretsAction {
        /// Has each vendor issue a new one, updates it through the API, and waits for the sidecar
        /// to take it. That must close no connection. The old ones still work.
        Rotate = "rotate",
        /// Has each vendor refuse all but its newest.
        RevokeOld = "revoke-old",
        /// Checks that the renderer put them nowhere but in their folder, for their owner alone.
        Audit = "audit",
    }
}

/// What `/metrics` on one of the pod's ports must come to show.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scrape {
    /// The port.
    pub port: u16,
    /// Series names, each with the total of its samples.
    pub has: IndexMap<String, f64>,
    /// Series names that are absent once those are there.
    #[serde(default)]
    pub lacks: Vec<String>,
}

/// Something that happens in the cluster, once all that it showed before has arrived.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClusterEvent {
    /// The workload serves so many more requests, and sends their telemetry.
    Burst(u32),
    /// Its main container runs out of memory and is started again.
    RestartContainer,
    /// Its last replica is removed.
    ScaleDown,
    /// The federation target starts to answer in this way.
    Store(Condition),
}

/// Lines for the container runtime to log. Other containers on the node print too.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Print {
    /// How many.
    pub lines: u32,
    /// Whether all must reach the logs endpoint, or none may.
    pub forwarded: bool,
}

/// An endpoint to put in the API's database unchecked.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StoredEarlier {
    /// Its name. In later calls, `{{name}}` is its id.
    pub name: String,
    /// Its provider, supported or not.
    pub provider: String,
    /// Its signals, whether or not the provider takes them.
    pub types: Vec<Signal>,
}

/// What to do with a Lightstep project.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Lightstep {
    /// Opens a project.
    Open {
        /// `host:port`.
        endpoint: String,
        /// The access token that it takes.
        token: String,
    },
    /// Waits for a span in the project that was opened last.
    Receives {
        /// The span's name.
        span: String,
        /// Its `service.name`.
        service: String,
    },
}

/// Values of another cluster, and why they cannot be installed.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InstallFails {
    /// As a scenario's `values`.
    pub values: Values,
    /// Text that the error must hold.
    pub error: String,
}
