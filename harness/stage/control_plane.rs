//! The API and the cluster agent of one case, talking over real sockets.

use std::time::Duration;

use byoo_agent::values::Values;
use byoo_agent::{Agent, Cluster, Launch};
use byoo_api::model::{DeploymentRequest, FunctionRequest, TaskRequest, TelemetryIds};
use byoo_api::{Client, Server};
use byoo_contract::launch::WorkloadKind;
use tokio::sync::mpsc::UnboundedReceiver;

use super::{Endpoint, Trouble};
use crate::scenario::{Scenario, Workload};

const LAUNCH_LIMIT: Duration = Duration::from_secs(30);

/// A running API and agent.
pub struct ControlPlane {
    _agent: Agent,
    launches: UnboundedReceiver<Launch>,
    cluster: Cluster,
    client: Client,
    _api: Server,
}

/// A workload that the agent has accepted.
pub struct Deployment {
    /// What the agent asks the kubelet to run.
    pub launch: Launch,
    /// What the tenant and operator know of it, without looking at its pod.
    pub facts: Facts,
}

/// What identifies a workload.
pub struct Facts {
    /// The tenant's account.
    pub account: String,
    /// The function's id and version, if it is a function.
    pub function: Option<(String, String)>,
    /// The task's id, if it is a task.
    pub task: Option<String>,
    /// Where it runs.
    pub cluster: Cluster,
}

impl ControlPlane {
    /// Starts both, as `scenario` configures them.
    pub async fn start(scenario: &Scenario) -> Result<Self, Trouble> {
        let api = Server::start(byoo_api::Config::default()).await?;
        let cluster = Cluster { backend: scenario.workload.backend, ..Cluster::default() };
        let config = byoo_agent::Config {
            cluster: cluster.clone(),
            ..byoo_agent::Config::new(Values::default().settings()?)
        };
        let (agent, launches) = Agent::start(api.agent_client(), config).await?;
        Ok(Self { _agent: agent, launches, cluster, client: api.client(), _api: api })
    }

    /// The tenant's client.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Creates a function or task with `endpoints` attached, and waits for the agent to launch it.
    pub async fn deploy(
        &mut self,
        workload: &Workload,
        endpoints: &[Endpoint],
    ) -> Result<Deployment, Trouble> {
        let mut ids = TelemetryIds::default();
        for endpoint in endpoints {
            endpoint.address.signals.iter().for_each(|&signal| ids.attach(signal, endpoint.id));
        }
        let (account, function, task) = match workload.kind {
            WorkloadKind::Function => {
                let request = FunctionRequest::new("inference", workload.shape, ids);
                let function = self.client.create_function(&request).await?;
                self.client.deploy(function.version(), &DeploymentRequest::default()).await?;
                (
                    function.nca_id,
                    Some((function.id.to_string(), function.version_id.to_string())),
                    None,
                )
            }
            WorkloadKind::Task => {
                let task = self
                    .client
                    .create_task(&TaskRequest::new("training", workload.shape, ids))
                    .await?;
                (task.nca_id, None, Some(task.id.to_string()))
            }
        };
        let launch = tokio::time::timeout(LAUNCH_LIMIT, self.launches.recv()).await;
        let launch = launch.ok().flatten().ok_or(Trouble::NothingDeployed)?;
        Ok(Deployment {
            launch,
            facts: Facts { account, function, task, cluster: self.cluster.clone() },
        })
    }
}
