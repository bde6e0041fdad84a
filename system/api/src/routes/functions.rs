//! Functions and their versions.

use axum::Json;
use axum::extract::State;
use byoo_contract::launch::WorkloadKind;
use http::StatusCode;
use jiff::Timestamp;
use uuid::Uuid;

use super::{Reply, attachment, deployments, require_room};
use crate::Problem;
use crate::app::App;
use crate::auth::Caller;
use crate::extract::{Body, Ids};
use crate::model::{
    Function, FunctionReply, FunctionRequest, FunctionStatus, FunctionVersion, FunctionsReply,
};
use crate::scope::{DELETE_FUNCTION, LIST_FUNCTIONS, LIST_FUNCTIONS_DETAILS, REGISTER_FUNCTION};
use crate::store::Transaction;

/// Creates a function with its first version.
#[utoipa::path(post, path = "/v2/nvcf/functions", operation_id = "createFunction",
    security(("bearer" = ["register_function"])),
    request_body = FunctionRequest, responses((status = OK, body = FunctionReply)))]
pub async fn create(State(app): State<App>, caller: Caller, body: Body) -> Reply<FunctionReply> {
    register(app, caller.account(REGISTER_FUNCTION)?, None, body.parse()?).await
}

/// Adds a version to a function.
#[utoipa::path(post, path = "/v2/nvcf/functions/{functionId}/versions", operation_id = "createFunctionVersion",
    security(("bearer" = ["register_function"])),
    request_body = FunctionRequest, responses((status = OK, body = FunctionReply)))]
pub async fn create_version(
    State(app): State<App>,
    caller: Caller,
    ids: Ids,
    body: Body,
) -> Reply<FunctionReply> {
    let account = caller.account(REGISTER_FUNCTION)?;
    register(app, account, Some(ids.uuid("functionId")?), body.parse()?).await
}

async fn register(
    app: App,
    account: String,
    existing: Option<Uuid>,
    definition: FunctionRequest,
) -> Reply<FunctionReply> {
    definition.check()?;
    let register = app.store.transact(move |db| {
        if let Some(id) = existing {
            versions(db, &account, id)?;
        }
        require_room::<Function>(db, &account)?;
        attachment::resolve(
            db,
            &account,
            WorkloadKind::Function,
            app.function_telemetry,
            definition.telemetries,
        )?;
        let function = Function {
            id: existing.unwrap_or_else(Uuid::new_v4),
            version_id: Uuid::new_v4(),
            nca_id: account,
            status: FunctionStatus::Inactive,
            function_type: "DEFAULT".into(),
            health_uri: "/v2/health/ready".into(),
            created_at: Timestamp::now(),
            definition,
        };
        db.put(&function.nca_id, &function.version_id, &function)?;
        Ok(Json(FunctionReply { function }))
    });
    register.await
}

/// Lists every version of the account's functions.
#[utoipa::path(get, path = "/v2/nvcf/functions", operation_id = "listFunctions",
    security(("bearer" = ["list_functions"]), ("bearer" = ["list_functions_details"])),
    responses((status = OK, body = FunctionsReply)))]
pub async fn list(State(app): State<App>, caller: Caller) -> Reply<FunctionsReply> {
    let account = reader(&caller)?;
    let functions = app.store.transact(move |db| db.list(&account)).await?;
    Ok(Json(FunctionsReply { functions }))
}

/// Lists one function's versions.
#[utoipa::path(get, path = "/v2/nvcf/functions/{functionId}/versions", operation_id = "listFunctionVersions",
    security(("bearer" = ["list_functions"]), ("bearer" = ["list_functions_details"])),
    responses((status = OK, body = FunctionsReply)))]
pub async fn list_versions(
    State(app): State<App>,
    caller: Caller,
    ids: Ids,
) -> Reply<FunctionsReply> {
    let (account, id) = (reader(&caller)?, ids.uuid("functionId")?);
    let functions = app.store.transact(move |db| versions(db, &account, id)).await?;
    Ok(Json(FunctionsReply { functions }))
}

/// Returns one version.
#[utoipa::path(get, path = "/v2/nvcf/functions/{functionId}/versions/{versionId}", operation_id = "getFunction",
    security(("bearer" = ["list_functions"]), ("bearer" = ["list_functions_details"])),
    responses((status = OK, body = FunctionReply)))]
pub async fn get(State(app): State<App>, caller: Caller, ids: Ids) -> Reply<FunctionReply> {
    let (account, version) = (reader(&caller)?, ids.function_version()?);
    let function = app.store.transact(move |db| find(db, &account, version)).await?;
    Ok(Json(FunctionReply { function }))
}

/// Deletes one version, and stops it if it is deployed.
#[utoipa::path(delete, path = "/v2/nvcf/functions/{functionId}/versions/{versionId}", operation_id = "deleteFunction",
    security(("bearer" = ["delete_function"])), responses((status = NO_CONTENT)))]
pub async fn delete(
    State(app): State<App>,
    caller: Caller,
    ids: Ids,
) -> Result<StatusCode, Problem> {
    let (account, version) = (caller.account(DELETE_FUNCTION)?, ids.function_version()?);
    let delete = app.store.transact(move |db| {
        deployments::withdraw(db, &find(db, &account, version)?)?;
        db.delete::<Function>(&account, &version.version_id)?;
        Ok(StatusCode::NO_CONTENT)
    });
    delete.await
}

fn reader(caller: &Caller) -> Result<String, Problem> {
    caller.account(LIST_FUNCTIONS_DETAILS).or_else(|_| caller.account(LIST_FUNCTIONS))
}

fn versions(db: &Transaction<'_>, account: &str, id: Uuid) -> Result<Vec<Function>, Problem> {
    let mut functions = db.list::<Function>(account)?;
    functions.retain(|function| function.id == id);
    if functions.is_empty() {
        return Err(Problem::not_found(format!(
            "Account '{account}' Function id '{id}': Not found"
        )));
    }
    Ok(functions)
}

pub(super) fn find(
    db: &Transaction<'_>,
    account: &str,
    version: FunctionVersion,
) -> Result<Function, Problem> {
    let FunctionVersion { function_id, version_id } = version;
    db.get::<Function>(account, &version_id)?
        .filter(|function| function.id == function_id)
        .ok_or_else(|| {
            Problem::not_found(format!(
                "Account '{account}' Function id '{function_id}', version '{version_id}': Not found"
            ))
        })
}
