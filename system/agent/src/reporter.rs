//! Makes known what became of a workload.

use std::sync::Arc;

use byoo_api::ClientError;
use byoo_api::model::{Progress, Workload};
use serde_json::json;

use crate::shared::Shared;

/// Tells the API, the log, the metrics and the traces what became of a workload.
pub(crate) struct Reporter(pub Arc<Shared>);

impl Reporter {
    pub async fn report(&self, workload: &Workload, progress: Progress) -> Result<(), ClientError> {
        let event =
            if progress == Progress::Started { "WorkloadStarted" } else { "WorkloadCompleted" };
        self.record(workload, event, None);
        self.0.api.report(workload.id, &progress).await
    }

    pub async fn fail(
        &self,
        workload: &Workload,
        event: &'static str,
        reason: &str,
    ) -> Result<(), ClientError> {
        self.record(workload, event, Some(reason));
        let backend =
            workload.machine.backend.clone().unwrap_or_else(|| self.0.cluster.group.clone());
        self.0.api.report(workload.id, &Progress::Failed { backend, error: reason.into() }).await
    }

    pub fn record(&self, workload: &Workload, event: &'static str, error: Option<&str>) {
        let mut fields = json!({ "workload_id": workload.id, "kind": workload.kind(), "nca_id": workload.nca_id });
        if let Some(error) = error {
            fields["error"] = error.into();
        }
        self.0.agent.event(event, &fields);
        self.0.traces.lock().span(event, workload, error);
    }
}
