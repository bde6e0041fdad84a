//! One workload, on its way from the agent to whatever plays the kubelet.

use byoo_api::ClientError;
use byoo_api::model::{Progress, Secrets, Workload};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::pod::Manifest;
use crate::reporter::Reporter;

/// Pods to run.
pub struct Launch {
    /// What the tenant asked for.
    pub workload: Workload,
    /// What to run for it.
    pub manifest: Manifest,
    /// What belongs at [`ACCOUNTS_SECRETS_PATH`](byoo_contract::launch::ACCOUNTS_SECRETS_PATH).
    pub secrets: AccountsSecrets,
    pub(crate) withdrawn: CancellationToken,
    pub(crate) reporter: Reporter,
}

impl Launch {
    /// Says that the pods are ready: the function is `ACTIVE`, or the task `RUNNING`.
    pub async fn started(&self) -> Result<(), ClientError> {
        self.reporter.report(&self.workload, Progress::Started).await
    }

    /// Says that a task ran to its end.
    pub async fn completed(&self) -> Result<(), ClientError> {
        self.reporter.report(&self.workload, Progress::Completed).await
    }

    /// Says that the pods cannot run. The tenant sees `reason` in `healthInfo`.
    pub async fn failed(&self, reason: &str) -> Result<(), ClientError> {
        self.reporter.fail(&self.workload, "LaunchFailed", reason).await
    }

    /// Waits until the pods should stop: the workload has ended or been deleted, or the agent has gone.
    pub async fn withdrawn(&self) {
        self.withdrawn.cancelled().await;
    }
}

/// The content of a pod's accounts-secrets file, which follows the tenant's updates.
#[derive(Clone)]
pub struct AccountsSecrets(pub(crate) watch::Receiver<Secrets>);

impl AccountsSecrets {
    /// The JSON as it is now.
    pub fn current(&self) -> String {
        serde_json::json!(*self.0.borrow()).to_string()
    }

    /// The JSON after the next update that this handle has not seen, or `None` once withdrawn.
    pub async fn changed(&mut self) -> Option<String> {
        self.0.changed().await.ok().map(|()| self.current())
    }
}
