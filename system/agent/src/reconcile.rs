//! Keeps what runs on the cluster in step with what the API wants.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use byoo_api::ClientError;
use byoo_api::model::{Secrets, Workload};
use serde_json::json;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::{CancellationToken, DropGuard};
use uuid::Uuid;

use crate::pod::{Blueprint, Manifest};
use crate::reporter::Reporter;
use crate::shared::Shared;
use crate::{AccountsSecrets, Launch};

/// The pause before the API is asked again after an error.
const RETRY: Duration = Duration::from_millis(500);

/// A workload that has been handed over. Dropping this withdraws it.
struct Running {
    secrets: watch::Sender<Secrets>,
    _withdraw: DropGuard,
}

pub(crate) struct Reconciler {
    shared: Arc<Shared>,
    launches: mpsc::UnboundedSender<Launch>,
    running: HashMap<Uuid, Running>,
}

impl Reconciler {
    pub fn new(shared: Arc<Shared>, launches: mpsc::UnboundedSender<Launch>) -> Self {
        Self { shared, launches, running: HashMap::new() }
    }

    pub async fn run(mut self) {
        let mut revision = None;
        loop {
            let outcome = self.step(revision).await;
            let error = outcome.as_ref().err().map(ToString::to_string);
            self.shared.agent.set_health("control-plane", error);
            revision = outcome.ok();
            if revision.is_none() {
                tokio::time::sleep(RETRY).await;
            }
        }
    }

    async fn step(&mut self, after: Option<u64>) -> Result<u64, ClientError> {
        let assignments = self.shared.api.assignments(after).await?;
        let wanted: HashSet<_> = assignments.workloads.iter().map(|(it, _)| it.id).collect();
        for (id, _) in self.running.extract_if(|id, _| !wanted.contains(id)) {
            self.shared.manifests.lock().shift_remove(&id);
            self.shared.agent.event("WorkloadWithdrawn", &json!({ "workload_id": id }));
        }
        for (workload, secrets) in assignments.workloads {
            match self.running.get(&workload.id) {
                Some(running) => self.update_secrets(workload.id, running, secrets),
                None => self.admit(workload, secrets).await?,
            }
        }
        Ok(assignments.revision)
    }

    /// A secret whose endpoint has been deleted stays, so that a running task keeps exporting.
    fn update_secrets(&self, id: Uuid, running: &Running, secrets: Secrets) {
        let changed = running.secrets.send_if_modified(|held| {
            let changed = secrets.iter().any(|(name, value)| held.get(name) != Some(value));
            held.extend(secrets);
            changed
        });
        if changed {
            self.shared.agent.event("SecretsUpdated", &json!({ "workload_id": id }));
        }
    }

    async fn admit(&mut self, workload: Workload, secrets: Secrets) -> Result<(), ClientError> {
        let reporter = Reporter(Arc::clone(&self.shared));
        let manifest = match self.manifest(&workload, &secrets) {
            Ok(manifest) => manifest,
            Err(reason) => return reporter.fail(&workload, "WorkloadRejected", &reason).await,
        };
        self.shared.manifests.lock().insert(workload.id, manifest.redacted());
        reporter.record(&workload, "WorkloadLaunched", None);
        let (secrets, receiver) = watch::channel(secrets);
        let withdrawn = CancellationToken::new();
        self.running
            .insert(workload.id, Running { secrets, _withdraw: withdrawn.clone().drop_guard() });
        // With no kubelet, the workload stays pending.
        drop(self.launches.send(Launch {
            workload,
            manifest,
            secrets: AccountsSecrets(receiver),
            withdrawn,
            reporter,
        }));
        Ok(())
    }

    fn manifest(&self, workload: &Workload, secrets: &Secrets) -> Result<Manifest, String> {
        if let Some((_, gone)) =
            workload.telemetries.attached().find(|(_, it)| !secrets.contains_key(&it.name))
        {
            return Err(format!(
                "Telemetry '{}' was deleted before the workload started",
                gone.name
            ));
        }
        let Shared { settings, cluster, traces, .. } = &*self.shared;
        Blueprint { workload, settings, cluster, otel: &traces.lock().config }.build()
    }
}
