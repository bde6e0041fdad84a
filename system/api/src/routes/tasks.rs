//! The NVCT API.

use axum::Json;
use axum::extract::State;
use byoo_contract::launch::WorkloadKind;
use http::StatusCode;
use jiff::Timestamp;
use uuid::Uuid;

use super::{Reply, attachment, require_room};
use crate::Problem;
use crate::app::App;
use crate::auth::Caller;
use crate::extract::{Body, Ids};
use crate::model::{Task, TaskReply, TaskRequest, TaskStatus, Workload};
use crate::scope::{DELETE_TASK, LAUNCH_TASK, TASK_DETAILS};
use crate::store::Transaction;

/// Creates a task and queues it.
#[utoipa::path(post, path = "/v1/nvct/tasks", operation_id = "createTask",
    security(("bearer" = ["launch_task"])),
    request_body = TaskRequest, responses((status = OK, body = TaskReply)))]
pub async fn create(State(app): State<App>, caller: Caller, body: Body) -> Reply<TaskReply> {
    let account = caller.account(LAUNCH_TASK)?;
    let request: TaskRequest = body.parse()?;
    let (package, definition) = (request.check()?, request.definition);
    let create = app.store.transact(move |db| {
        require_room::<Task>(db, &account)?;
        let ids = definition.telemetries;
        let workload = Workload {
            id: Uuid::new_v4(),
            nca_id: account.clone(),
            name: definition.name.clone(),
            function: None,
            package,
            machine: definition.gpu_specification.clone(),
            telemetry_ids: ids.unwrap_or_default(),
            telemetries: attachment::resolve(
                db,
                &account,
                WorkloadKind::Task,
                app.task_telemetry,
                ids,
            )?,
        };
        let task = Task {
            id: workload.id,
            nca_id: account.clone(),
            status: TaskStatus::Queued,
            created_at: Timestamp::now(),
            health_info: None,
            definition,
        };
        db.put(&account, &task.id, &workload)?;
        db.put(&account, &task.id, &task)?;
        Ok(Json(TaskReply { task }))
    });
    create.await
}

/// Returns one task.
#[utoipa::path(get, path = "/v1/nvct/tasks/{taskId}", operation_id = "getTask",
    security(("bearer" = ["task_details"])), responses((status = OK, body = TaskReply)))]
pub async fn get(State(app): State<App>, caller: Caller, ids: Ids) -> Reply<TaskReply> {
    let (account, id) = (caller.account(TASK_DETAILS)?, ids.uuid("taskId")?);
    let task = app.store.transact(move |db| find(db, &account, id)).await?;
    Ok(Json(TaskReply { task }))
}

/// Deletes a task, and stops it if it is running.
#[utoipa::path(delete, path = "/v1/nvct/tasks/{taskId}", operation_id = "deleteTask",
    security(("bearer" = ["delete_task"])), responses((status = NO_CONTENT)))]
pub async fn delete(
    State(app): State<App>,
    caller: Caller,
    ids: Ids,
) -> Result<StatusCode, Problem> {
    let (account, id) = (caller.account(DELETE_TASK)?, ids.uuid("taskId")?);
    let delete = app.store.transact(move |db| {
        find(db, &account, id)?;
        db.delete::<Workload>(&account, &id)?;
        db.delete::<Task>(&account, &id)?;
        Ok(StatusCode::NO_CONTENT)
    });
    delete.await
}

pub(super) fn find(db: &Transaction<'_>, account: &str, id: Uuid) -> Result<Task, Problem> {
    let task = db.get(account, &id)?;
    task.ok_or_else(|| Problem::not_found(format!("Account '{account}' Task '{id}': Not found")))
}
