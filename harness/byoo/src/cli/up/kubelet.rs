//! Runs each launch as a scenario's pod is run, with a workload that keeps serving requests.

use std::sync::Arc;
use std::time::Duration;

use byoo_agent::{Cluster, Launch};
use byoo_contract::launch::WorkloadKind;
use byoo_contract::ports;
use byoo_input::Source;
use byoo_mocks::gateway::Gateway;
use byoo_mocks::workloads::{Encoding, Reply, Sender, serve_requests};
use byoo_wire::otlp::encode_items;
use jiff::Timestamp;
use tokio::sync::Semaphore;

use super::announce;
use crate::runner::Runner;
use crate::scenario::{Case, Scenario};
use crate::stage::{Deployment, Facts, NodeLogs, Pod, Trouble};

/// Each is two processes.
const MOST_SIDECARS: usize = 32;
const ROUND: Duration = Duration::from_secs(2);
const REQUESTS_PER_ROUND: u32 = 5;
const ROUNDS_PER_TASK: u32 = 3;

pub struct Kubelet {
    gateway: Gateway,
    cluster: Cluster,
    runner: Runner,
    /// Pods take their settings from a case.
    case: Case,
    room: Semaphore,
}

impl Kubelet {
    pub fn new(gateway: Gateway, cluster: Cluster) -> Self {
        let case = Case {
            name: "up".into(),
            scenario: Scenario { supervised: true, ..Scenario::default() },
            source: Source::new("up", ""),
            is_built_in: true,
            files: Arc::default(),
        };
        Self {
            gateway,
            cluster,
            runner: Runner::default(),
            case,
            room: Semaphore::new(MOST_SIDECARS),
        }
    }

    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }

    /// Runs a workload until it ends, fails or is withdrawn.
    pub async fn run(self: Arc<Self>, launch: Launch) {
        let workload = &launch.workload;
        let label = format!("{} {}", workload.kind(), workload.name);
        let facts = Facts {
            account: workload.nca_id.clone(),
            function: workload
                .function
                .map(|it| (it.function_id.to_string(), it.version_id.to_string())),
            task: workload.function.is_none().then(|| workload.id.to_string()),
            cluster: self.cluster.clone(),
        };
        let (deployment, mut pod) = (Deployment { launch, facts }, None);
        let launch = &deployment.launch;
        let room = launch.manifest.collector().map(|_| self.room.try_acquire());
        let outcome = if let Some(Err(_)) = room {
            Some(Err(Trouble::NotDeployed(format!(
                "the node runs {MOST_SIDECARS} sidecars at most"
            ))))
        } else {
            tokio::select! {
                outcome = self.keep_running(&deployment, &mut pod, &label) => Some(outcome),
                () = launch.withdrawn() => None,
            }
        };
        // The sidecar drains first, so a task is only complete once its telemetry has left.
        if let Some(pod) = &mut pod {
            pod.stop(&mut Vec::new()).await.ok();
        }
        let reported = match outcome {
            None => Ok("stopped".into()),
            Some(Ok(())) => launch.completed().await.map(|()| "completed".into()),
            Some(Err(trouble)) => {
                let log = pod.as_ref().map(Pod::log).unwrap_or_default();
                let reason = log
                    .lines()
                    .last()
                    .map_or_else(|| trouble.to_string(), |last| format!("{trouble}: {last}"));
                launch.failed(&reason).await.map(|()| format!("failed: {reason}"))
            }
        };
        announce(label, reported.unwrap_or_else(|error| error.to_string()));
    }

    /// Returns `Ok` only for a task that has run to its end.
    async fn keep_running(
        &self,
        deployment: &Deployment,
        pod: &mut Option<Pod>,
        label: &str,
    ) -> Result<(), Trouble> {
        let launch = &deployment.launch;
        let is_task = launch.workload.kind() == WorkloadKind::Task;
        if launch.manifest.collector().is_none() {
            launch.started().await?;
            announce(label, "started, with no endpoint attached");
            return if is_task { Ok(()) } else { std::future::pending().await };
        }
        let pod =
            pod.insert(Pod::prepare(&self.runner, &self.case, deployment, &self.gateway).await?);
        pod.start(&self.runner).await?;
        let mut tenant = Tenant::new(launch, pod)?;
        launch.started().await?;
        announce(label, format_args!("started; its sidecar listens on {}", pod.ip()));

        let (mut secrets, mut rounds) = (launch.secrets.clone(), tokio::time::interval(ROUND));
        rounds.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        while !is_task || tenant.rounds < ROUNDS_PER_TASK {
            tokio::select! {
                _ = rounds.tick() => tenant.serve(launch, label).await?,
                Some(json) = secrets.changed() => {
                    pod.mount_secrets(&json)?;
                    announce(label, "its secrets were updated");
                }
            }
        }
        Ok(())
    }
}

/// The tenant's container.
struct Tenant {
    sender: Sender,
    node: NodeLogs,
    rounds: u32,
}

impl Tenant {
    fn new(launch: &Launch, pod: &Pod) -> Result<Self, Trouble> {
        // The tenant's variables win over the platform's, and could name any host.
        let sidecar =
            [ports::OTLP_GRPC, ports::OTLP_HTTP].map(|port| format!("http://{}:{port}/", pod.ip()));
        let leads_elsewhere = |(name, url): &(&String, &String)| {
            name.starts_with("OTEL_EXPORTER_OTLP_")
                && name.ends_with("ENDPOINT")
                && !sidecar.iter().any(|it| format!("{url}/").starts_with(it))
        };
        if let Some((name, _)) = pod.workload_env().iter().find(leads_elsewhere) {
            return Err(Trouble::NotDeployed(format!(
                "{name} is not its sidecar, and a simulated workload sends nowhere else"
            )));
        }
        let sender = Sender::from_env(pod.workload_env(), Encoding::default(), false)?;
        Ok(Self { sender, node: NodeLogs::new(&launch.manifest, pod.ip())?, rounds: 0 })
    }

    async fn serve(&mut self, launch: &Launch, label: &str) -> Result<(), Trouble> {
        self.rounds += 1;
        let items = serve_requests(REQUESTS_PER_ROUND, rand::random())?;
        for (signal, _) in launch.workload.telemetries.attached() {
            let request =
                encode_items(signal, items.iter().filter(|it| it.signal() == signal).cloned());
            if let Reply::Refused(why) | Reply::Indeterminate(why) =
                self.sender.send(signal, request).await
            {
                announce(
                    label,
                    format_args!("its sidecar did not take {}: {why}", signal.lowercase()),
                );
            }
        }
        if launch.manifest.container_logs.is_some() {
            self.node.print(
                self.rounds,
                Timestamp::now(),
                &format!("served {REQUESTS_PER_ROUND} requests"),
            )?;
            if let Err(error) = self.node.forward().await {
                announce(label, error);
            }
        }
        Ok(())
    }
}
