//! The API and the cluster agent of one case, talking over real sockets.

use std::time::Duration;

use byoo_agent::{Agent, Cluster, Launch};
use byoo_api::model::{
    DeploymentRequest, FunctionRequest, FunctionVersion, TaskRequest, TelemetryIds,
};
use byoo_api::{Client, ClientError, Server};
use byoo_contract::launch::WorkloadKind;
use byoo_mocks::gateway::Gateway;
use byoo_mocks::node::pull_failure;
use byoo_scenario::{Callee, Scenario, Variables};
use byoo_wire::transport::Transport;
use http::Method;
use tokio::sync::mpsc::UnboundedReceiver;
use uuid::Uuid;

use crate::endpoint::Endpoint;
use crate::error::CaseError;

const REJECTION_POLL: Duration = Duration::from_millis(100);

/// In place of five minutes, so that a scenario can see the next check.
const FEDERATION_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A running API and agent.
pub struct ControlPlane {
    agent: Agent,
    launches: UnboundedReceiver<Launch>,
    cluster: Cluster,
    client: Client,
    api: Server,
}

/// A workload that the agent has accepted.
pub struct Deployment {
    /// What the agent asks the kubelet to run.
    pub launch: Launch,
    /// What the tenant and operator know of it, without looking at its pod.
    pub identity: Identity,
}

/// What identifies a workload.
pub struct Identity {
    pub account: String,
    /// The function's id and version, if it is a function.
    pub function: Option<(String, String)>,
    /// The task's id, if it is a task.
    pub task: Option<String>,
    /// Where it runs.
    pub cluster: Cluster,
}

/// What the tenant asks the API about.
#[derive(Clone, Copy)]
enum Created {
    Function(FunctionVersion),
    Task(Uuid),
}

impl ControlPlane {
    /// Starts both, as `scenario` configures them. The agent's only way out is `gateway`.
    pub async fn start(scenario: &Scenario, gateway: &Gateway) -> Result<Self, CaseError> {
        let values = scenario.values.as_deref().cloned().unwrap_or_default();
        let api = Server::start(values.api_config()?).await?;
        let cluster = Cluster { backend: scenario.workload.backend, ..Cluster::default() };
        let config = byoo_agent::Config {
            federation_check_interval: FEDERATION_CHECK_INTERVAL,
            cluster: cluster.clone(),
            token: Some(api.token().into()),
            transport: Transport::through(&gateway.proxy_url(), gateway.authority().ca_pem()),
            ..byoo_agent::Config::new(values.settings()?)
        };
        let (agent, launches) = Agent::start(api.agent_client(), config).await?;
        Ok(Self { agent, launches, cluster, client: api.client(), api })
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn api(&self) -> &Server {
        &self.api
    }

    /// A request for `path`. The API gets `token`, or by default the one that holds every scope.
    pub fn request(
        &self,
        to: Callee,
        method: Method,
        path: &str,
        token: Option<&str>,
    ) -> reqwest::RequestBuilder {
        let (url, token) = match to {
            Callee::Api => (self.api.url(), token.unwrap_or(self.api.token())),
            Callee::Agent => (self.agent.url(), self.api.token()),
            Callee::Operator => (self.agent.operator_url(), self.api.token()),
        };
        let request = self.client.http().request(method, format!("{url}{path}"));
        if token.is_empty() { request } else { request.bearer_auth(token) }
    }

    /// Creates a function or task with `endpoints` attached, and waits until the agent has launched
    /// it and the node has its images. Its ids go into `variables` even if that fails.
    pub async fn deploy(
        &mut self,
        scenario: &Scenario,
        endpoints: &[Endpoint],
        variables: &mut Variables,
    ) -> Result<Deployment, CaseError> {
        let mut ids = TelemetryIds::default();
        for endpoint in endpoints {
            endpoint.attached.iter().for_each(|&signal| ids.attach(signal, endpoint.id));
        }
        let shape = scenario.workload.shape;
        let (created, account, function, task) = match scenario.workload.kind {
            WorkloadKind::Function => {
                let function = self
                    .client
                    .create_function(&FunctionRequest::new("inference", shape, ids))
                    .await?;
                self.client.deploy(function.version(), &DeploymentRequest::default()).await?;
                let ids = (function.id.to_string(), function.version_id.to_string());
                (Created::Function(function.version()), function.nca_id, Some(ids), None)
            }
            WorkloadKind::Task => {
                let task =
                    self.client.create_task(&TaskRequest::new("training", shape, ids)).await?;
                (Created::Task(task.id), task.nca_id, None, Some(task.id.to_string()))
            }
        };
        let identity = Identity { account, function, task, cluster: self.cluster.clone() };
        if let Some((function, version)) = &identity.function {
            variables.set("function", function.clone());
            variables.set("version", version.clone());
        } else if let Some(task) = &identity.task {
            variables.set("task", task.clone());
        }
        let launch = tokio::select! {
            launch = self.launches.recv() => launch.ok_or(CaseError::NoWorkload)?,
            reason = rejection(&self.client, created) => return Err(CaseError::NotDeployed(reason?)),
        };
        if let Some(reason) = scenario
            .registries
            .as_ref()
            .and_then(|registries| pull_failure(&launch.manifest, registries))
        {
            launch.failed(&reason).await?;
            return Err(CaseError::NotDeployed(reason));
        }
        variables.set("instance", launch.manifest.instance_id.clone());
        Ok(Deployment { launch, identity })
    }
}

/// Waits, perhaps for ever, for the API to say why a workload failed.
async fn rejection(client: &Client, created: Created) -> Result<String, ClientError> {
    loop {
        tokio::time::sleep(REJECTION_POLL).await;
        let health = match created {
            Created::Function(version) => client.deployment(version).await?.health_info.pop(),
            Created::Task(id) => client.task(id).await?.health_info,
        };
        if let Some(health) = health {
            return Ok(health.error);
        }
    }
}
