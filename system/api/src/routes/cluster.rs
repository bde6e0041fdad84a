//! The routes that a cluster's agent uses.
//!
//! The agent is told everything that should be running, not what changed, so either side can
//! restart without a message being missed.

use std::time::Duration;

use axum::Json;
use axum::extract::{Query, State};
use http::StatusCode;
use jiff::Timestamp;
use serde::Deserialize;

use super::{Reply, deployments, functions, tasks};
use crate::Problem;
use crate::app::App;
use crate::auth::ClusterAgent;
use crate::extract::{Body, Ids};
use crate::model::{
    Assignments, FunctionStatus, HealthInfo, Progress, Secrets, Task, TaskStatus, Workload,
};
use crate::store::{StoredSecret, Transaction};

/// How long a poll waits for a change. It is well within the client's timeout.
const LONGEST_POLL: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
pub struct Poll {
    /// The revision that the agent already has.
    after: Option<u64>,
}

pub async fn assignments(
    State(app): State<App>,
    _: ClusterAgent,
    Query(poll): Query<Poll>,
) -> Reply<Assignments> {
    let mut revision = app.store.revision();
    let changed = async { drop(revision.wait_for(|&current| Some(current) != poll.after).await) };
    app.stopping.run_until_cancelled(tokio::time::timeout(LONGEST_POLL, changed)).await;
    let read = app.store.transact(move |db| {
        let with_secrets = |workload| secrets(db, &workload).map(|secrets| (workload, secrets));
        let workloads =
            db.list_all_accounts()?.into_iter().map(with_secrets).collect::<Result<_, _>>()?;
        Ok(Json(Assignments { revision: *revision.borrow(), workloads }))
    });
    read.await
}

fn secrets(db: &Transaction<'_>, workload: &Workload) -> Result<Secrets, Problem> {
    let mut secrets = Secrets::new();
    for ((_, id), (_, destination)) in
        workload.telemetry_ids.attached().zip(workload.telemetries.attached())
    {
        // A task does not keep its endpoint from being deleted.
        if let Some(StoredSecret(value)) = db.get(&workload.nca_id, &id)? {
            secrets.insert(destination.name.clone(), value);
        }
    }
    Ok(secrets)
}

pub async fn report(
    State(app): State<App>,
    _: ClusterAgent,
    ids: Ids,
    body: Body,
) -> Result<StatusCode, Problem> {
    let (id, ProgressReport { progress }) = (ids.uuid("workloadId")?, body.parse()?);
    let record = app.store.transact(move |db| match db.get_in_any_account(&id)? {
        Some(workload) => record(db, &workload, progress),
        // The tenant withdrew it while the report was on its way.
        None => Ok(()),
    });
    record.await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
struct ProgressReport {
    progress: Progress,
}

fn record(db: &Transaction<'_>, workload: &Workload, progress: Progress) -> Result<(), Problem> {
    let account = &workload.nca_id;
    if progress != Progress::Started {
        db.delete::<Workload>(account, &workload.id)?;
    }
    let (function_status, task_status, health_info) = match progress {
        Progress::Started => (FunctionStatus::Active, TaskStatus::Running, None),
        Progress::Completed => (FunctionStatus::Inactive, TaskStatus::Completed, None),
        Progress::Failed { backend, error } => {
            let health_info = HealthInfo {
                icms_request_id: workload.function.map(|_| workload.id),
                gpu: workload.machine.gpu.clone(),
                backend,
                instance_type: workload.machine.instance_type.clone(),
                error,
            };
            (FunctionStatus::Error, TaskStatus::Errored, Some(health_info))
        }
    };
    let Some(version) = workload.function else {
        let task = Task { health_info, ..tasks::find(db, account, workload.id)? };
        return tasks::change_status(db, task, task_status).map(drop);
    };
    let mut function = functions::find(db, account, version)?;
    let mut deployment = deployments::find(db, &function)?;
    (function.status, deployment.function_status) = (function_status, function_status);
    deployment.health_info.extend(health_info);
    deployment.last_updated_at = Timestamp::now();
    db.put(account, &version.version_id, &function)?;
    db.put(account, &version.version_id, &deployment)
}
