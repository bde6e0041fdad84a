//! Runs each launch as a scenario's pod is run, with a workload that keeps serving requests.

use std::sync::Arc;
use std::time::Duration;

use byoo_agent::Launch;
use byoo_contract::launch::WorkloadKind;
use byoo_contract::ports;
use byoo_mocks::gateway::Gateway;
use byoo_mocks::node::NodeLogs;
use byoo_mocks::workloads::{Encoding, Reply, Sender, serve_requests};
use byoo_runner::CaseError;
use byoo_subject::reaper::scratch_folder;
use byoo_subject::{Pod, PodSpec};
use byoo_wire::otlp::encode_items;
use jiff::Timestamp;
use tokio::sync::Semaphore;

use crate::cli::output::announce;

/// Each is three processes.
/// Limit: sidecars under `byoo up`. Past it: the workload fails, and says why.
const MOST_SIDECARS: usize = 32;
const ROUND: Duration = Duration::from_secs(2);
const REQUESTS_PER_ROUND: u32 = 5;
const ROUNDS_PER_TASK: u32 = 3;

pub struct Kubelet {
    gateway: Gateway,
    room: Semaphore,
}

impl Kubelet {
    pub fn new(gateway: Gateway) -> Self {
        Self { gateway, room: Semaphore::new(MOST_SIDECARS) }
    }

    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }

    /// Runs a workload until it ends, fails or is withdrawn.
    pub async fn run(self: Arc<Self>, launch: Launch) {
        let workload = &launch.workload;
        let label = format!("{} {}", workload.kind(), workload.name);
        let mut pod = None;
        let room = launch.manifest.collector().map(|_| self.room.try_acquire());
        let outcome = if let Some(Err(_)) = room {
            Some(Err(CaseError::NotDeployed(format!(
                "the node runs {MOST_SIDECARS} sidecars at most"
            ))))
        } else {
            tokio::select! {
                outcome = self.keep_running(&launch, &mut pod, &label) => Some(outcome),
                () = launch.withdrawn() => None,
            }
        };
        // The sidecar drains first, so a task is only complete once its telemetry has left.
        if let Some(pod) = &mut pod {
            pod.stop().await.ok();
        }
        let reported = match outcome {
            None => Ok("stopped".into()),
            Some(Ok(())) => launch.completed().await.map(|()| "completed".into()),
            Some(Err(error)) => {
                let log = pod.as_ref().map(Pod::log).unwrap_or_default();
                let reason = log
                    .lines()
                    .last()
                    .map_or_else(|| error.to_string(), |last| format!("{error}: {last}"));
                launch.failed(&reason).await.map(|()| format!("failed: {reason}"))
            }
        };
        announce(label, reported.unwrap_or_else(|error| error.to_string()));
    }

    /// Returns `Ok` only for a task that has run to its end.
    async fn keep_running(
        &self,
        launch: &Launch,
        pod: &mut Option<Pod>,
        label: &str,
    ) -> Result<(), CaseError> {
        let is_task = launch.workload.kind() == WorkloadKind::Task;
        if launch.manifest.collector().is_none() {
            launch.started().await?;
            announce(label, "started, with no endpoint attached");
            return if is_task { Ok(()) } else { std::future::pending().await };
        }
        let spec = PodSpec { supervised: true, ..PodSpec::of(launch)? };
        let pod = pod.insert(Pod::prepare(spec, &self.gateway).await?);
        pod.start().await?;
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
    fn new(launch: &Launch, pod: &Pod) -> Result<Self, CaseError> {
        // The tenant's variables win over the platform's, and could name any host.
        let sidecar =
            [ports::OTLP_GRPC, ports::OTLP_HTTP].map(|port| format!("http://{}:{port}/", pod.ip()));
        let leads_elsewhere = |(name, url): &(&String, &String)| {
            name.starts_with("OTEL_EXPORTER_OTLP_")
                && name.ends_with("ENDPOINT")
                && !sidecar.iter().any(|endpoint| format!("{url}/").starts_with(endpoint))
        };
        if let Some((name, _)) = pod.workload_env().iter().find(leads_elsewhere) {
            return Err(CaseError::NotDeployed(format!(
                "{name} is not its sidecar, and a simulated workload sends nowhere else"
            )));
        }
        let sender = Sender::from_env(pod.workload_env(), Encoding::default(), false)?;
        Ok(Self {
            sender,
            node: NodeLogs::new(&launch.manifest, pod.ip(), scratch_folder()?)?,
            rounds: 0,
        })
    }

    async fn serve(&mut self, launch: &Launch, label: &str) -> Result<(), CaseError> {
        self.rounds += 1;
        let items = serve_requests(REQUESTS_PER_ROUND, rand::random())?;
        for (signal, _) in launch.workload.telemetries.attached() {
            let request =
                encode_items(signal, items.iter().filter(|item| item.signal() == signal).cloned());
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
