//! The description of a pod.

use std::collections::BTreeSet;

use byoo_agent::Launch;
use byoo_contract::launch::Environment;
use byoo_input::Source;
use tokio::process::Command;

use crate::error::PodError;
use crate::network::Network;
use crate::overlay::Rules;
use crate::process::Process;
use crate::renderer::Renderer;
use crate::secrets::Secrets;
use crate::subject::Subject;

/// The token that a pod on a virtual machine shows to the Kubernetes API.
pub const SERVICE_ACCOUNT_TOKEN: &str = "simulated-service-account";
/// Where a pod has that token.
pub(crate) const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// What a pod runs, and what it is given.
#[derive(Default)]
pub struct PodSpec {
    /// The collector.
    pub subject: Subject,
    /// The types of component that the subject has listed, if it has.
    pub components: Option<BTreeSet<String>>,
    /// What writes the config and secret files.
    pub renderer: Renderer,
    /// A config to run in place of the rendered one.
    pub config: Option<Source>,
    /// How the config is adapted.
    pub overlay: Rules,
    /// Runs the subject under `byoo sidecar`, unless it is a sidecar itself.
    pub supervised: bool,
    /// The sidecar container's arguments.
    pub args: Vec<String>,
    /// Its variables.
    pub sidecar_env: Environment,
    /// The variables of the workload's container.
    pub workload_env: Environment,
    /// The JSON that the secrets agent mounts.
    pub accounts_secrets: String,
    /// The credentials that no process of the pod may print.
    pub secrets: Secrets,
}

impl PodSpec {
    /// The pod that the agent asks for, on the embedded collector and the built-in renderer.
    pub fn of(launch: &Launch) -> Result<Self, PodError> {
        let sidecar = launch.manifest.collector().ok_or(PodError::NoSidecar)?;
        Ok(Self {
            args: sidecar.args.clone(),
            sidecar_env: sidecar.env.clone(),
            workload_env: launch.manifest.workload().env.clone(),
            accounts_secrets: launch.secrets.current(),
            ..Self::default()
        })
    }

    /// Starts `command` in the pod, with the sidecar's variables.
    pub(crate) fn spawn(
        &self,
        mut command: Command,
        network: &Network,
    ) -> Result<Process, PodError> {
        command.envs(&self.sidecar_env);
        let subject = self.subject.to_string();
        let spawn = || Process::spawn_watched(command, &self.secrets);
        let spawned = match network.sandbox() {
            Some(sandbox) => sandbox.inside(spawn),
            None => spawn(),
        };
        spawned.map_err(|cause| PodError::Spawn { subject, cause })
    }
}
