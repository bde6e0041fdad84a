//! The NVCT API.

use axum::Json;
use axum::extract::State;
use byoo_contract::launch::WorkloadKind;
use http::StatusCode;
use jiff::Timestamp;
use uuid::Uuid;

use super::paging::Paging;
use super::{Reply, attachment, require_room};
use crate::Problem;
use crate::app::App;
use crate::auth::Caller;
use crate::extract::{Body, Ids};
use crate::model::{
    EventsReply, Task, TaskEvent, TaskReply, TaskRequest, TaskStatus, TasksReply, Workload,
};
use crate::problem::Rules;
use crate::scope::{CANCEL_TASK, DELETE_TASK, LAUNCH_TASK, LIST_EVENTS, LIST_TASKS, TASK_DETAILS};
use crate::store::{TaskEvents, Transaction};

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

/// Lists the account's tasks.
#[utoipa::path(get, path = "/v1/nvct/tasks", operation_id = "listTasks",
    security(("bearer" = ["list_tasks"])), responses((status = OK, body = TasksReply)),
    params(("limit" = Option<u32>, Query, minimum = 1), ("cursor" = Option<Uuid>, Query),
        ("status" = Option<TaskStatus>, Query)))]
pub async fn list(State(app): State<App>, caller: Caller, query: Paging) -> Reply<TasksReply> {
    let account = caller.account(LIST_TASKS)?;
    let parse = |text: &str| {
        let status = serde_json::from_value::<TaskStatus>(text.to_uppercase().into());
        status.map_err(|_| Rules("query").refuse("status", text, "must be a task's status"))
    };
    let status = query.parameter("status").map(parse).transpose()?;
    let all = app.store.transact(move |db| db.list::<Task>(&account)).await?;
    let has_status = |task: &Task| status.is_none_or(|status| task.status == status);
    let (tasks, next) = query.page(all, |task| task.id, has_status)?;
    Ok(Json(TasksReply { tasks, next }))
}

/// Lists the changes of a task's status.
#[utoipa::path(get, path = "/v1/nvct/tasks/{taskId}/events", operation_id = "getTaskEvents",
    security(("bearer" = ["list_events"])), responses((status = OK, body = EventsReply)),
    params(("limit" = Option<u32>, Query, minimum = 1), ("cursor" = Option<Uuid>, Query)))]
pub async fn events(
    State(app): State<App>,
    caller: Caller,
    ids: Ids,
    query: Paging,
) -> Reply<EventsReply> {
    let (account, id) = (caller.account(LIST_EVENTS)?, ids.uuid("taskId")?);
    let read = app.store.transact(move |db| {
        find(db, &account, id)?;
        db.get::<TaskEvents>(&account, &id)
    });
    let TaskEvents(all) = read.await?.unwrap_or_default();
    let (events, next) = query.page(all, |event| event.event_id, |_| true)?;
    Ok(Json(EventsReply { events, next }))
}

/// Stops a task that has not ended, and keeps its record.
#[utoipa::path(post, path = "/v1/nvct/tasks/{taskId}/cancel", operation_id = "cancelTask",
    security(("bearer" = ["cancel_task"])), responses((status = OK, body = TaskReply)))]
pub async fn cancel(State(app): State<App>, caller: Caller, ids: Ids) -> Reply<TaskReply> {
    let (account, id) = (caller.account(CANCEL_TASK)?, ids.uuid("taskId")?);
    let cancel = app.store.transact(move |db| {
        let task = find(db, &account, id)?;
        if task.status.is_terminal() {
            return Err(Problem::bad_request(format!(
                "Invalid request: Cannot cancel a Task with '{}' terminal status",
                task.status
            )));
        }
        db.delete::<Workload>(&account, &id)?;
        Ok(Json(TaskReply { task: change_status(db, task, TaskStatus::Canceled)? }))
    });
    cancel.await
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
        db.delete::<TaskEvents>(&account, &id)?;
        db.delete::<Task>(&account, &id)?;
        Ok(StatusCode::NO_CONTENT)
    });
    delete.await
}

pub(super) fn find(db: &Transaction<'_>, account: &str, id: Uuid) -> Result<Task, Problem> {
    let task = db.get(account, &id)?;
    task.ok_or_else(|| Problem::not_found(format!("Account '{account}' Task '{id}': Not found")))
}

/// Stores `task` with `status`, and with an event if that is new.
pub(super) fn change_status(
    db: &Transaction<'_>,
    task: Task,
    status: TaskStatus,
) -> Result<Task, Problem> {
    if task.status != status {
        let error = task.health_info.as_ref().map(|info| format!(" with error '{}'", info.error));
        let mut events: TaskEvents = db.get(&task.nca_id, &task.id)?.unwrap_or_default();
        events.0.push(TaskEvent {
            event_id: Uuid::new_v4(),
            task_id: task.id,
            nca_id: task.nca_id.clone(),
            message: format!(
                "Changing status from '{}' to '{status}'{}",
                task.status,
                error.unwrap_or_default()
            ),
            created_at: Timestamp::now(),
        });
        db.put(&task.nca_id, &task.id, &events)?;
    }
    let task = Task { status, ..task };
    db.put(&task.nca_id, &task.id, &task).map(|()| task)
}
