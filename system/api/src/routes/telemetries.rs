//! Telemetry endpoints and their secrets.

use axum::Json;
use axum::extract::State;
use http::StatusCode;
use uuid::Uuid;

use super::{Reply, accounts};
use crate::app::App;
use crate::auth::Caller;
use crate::extract::{Body, Ids};
use crate::model::{
    Function, SecretUpdate, TelemetriesReply, Telemetry, TelemetryReply, TelemetryRequest,
};
use crate::problem::{Problem, listed};
use crate::scope::{MANAGE_TELEMETRIES, UPDATE_SECRETS};
use crate::store::{StoredSecret, Transaction};

/// Registers an endpoint.
#[utoipa::path(post, path = "/v2/nvcf/telemetries", operation_id = "createTelemetry",
    security(("bearer" = ["manage_telemetries"])),
    request_body = TelemetryRequest, responses((status = OK, body = TelemetryReply)))]
pub async fn create(State(app): State<App>, caller: Caller, body: Body) -> Reply<TelemetryReply> {
    let account = caller.account(MANAGE_TELEMETRIES)?;
    require_enabled(app.function_telemetry)?;
    let request: TelemetryRequest = body.parse()?;
    let secret = StoredSecret(request.check()?);
    let telemetry = Telemetry::new(&request);
    let create = app.store.transact(move |db| {
        let existing = db.list::<Telemetry>(&account)?;
        let (count, limit) = (existing.len(), accounts::find(db, &account)?.max_telemetries_allowed);
        if count >= limit as usize {
            return Err(Problem::bad_request(format!(
                "Account '{account}': Cannot create telemetry - maximum allowed telemetries \
                 ({limit}) exceeded. Current count: {count}"
            )));
        }
        let name = &telemetry.name;
        if existing.iter().any(|other| other.name == *name) {
            return Err(Problem::bad_request(format!(
                "Account '{account}': Telemetry and corresponding secret with name '{name}' already \
                 exists in the account - Telemetries must have unique names within an account"
            )));
        }
        db.put(&account, &telemetry.telemetry_id, &secret)?;
        db.put(&account, &telemetry.telemetry_id, &telemetry)?;
        Ok(Json(TelemetryReply { telemetry }))
    });
    create.await
}

/// Lists the account's endpoints.
#[utoipa::path(get, path = "/v2/nvcf/telemetries", operation_id = "listTelemetries",
    security(("bearer" = ["manage_telemetries"])), responses((status = OK, body = TelemetriesReply)))]
pub async fn list(State(app): State<App>, caller: Caller) -> Reply<TelemetriesReply> {
    let account = caller.account(MANAGE_TELEMETRIES)?;
    let telemetries = app.store.transact(move |db| db.list(&account)).await?;
    Ok(Json(TelemetriesReply { telemetries }))
}

/// Returns one endpoint.
#[utoipa::path(get, path = "/v2/nvcf/telemetries/{telemetryId}", operation_id = "getTelemetry",
    security(("bearer" = ["manage_telemetries"])), responses((status = OK, body = TelemetryReply)))]
pub async fn get(State(app): State<App>, caller: Caller, ids: Ids) -> Reply<TelemetryReply> {
    let (account, id) = (caller.account(MANAGE_TELEMETRIES)?, ids.uuid("telemetryId")?);
    let telemetry = app.store.transact(move |db| find(db, &account, id)).await?;
    Ok(Json(TelemetryReply { telemetry }))
}

/// Deletes an endpoint and its secret, unless a function refers to it.
#[utoipa::path(delete, path = "/v2/nvcf/telemetries/{telemetryId}", operation_id = "deleteTelemetry",
    security(("bearer" = ["manage_telemetries"])), responses((status = NO_CONTENT)))]
pub async fn delete(
    State(app): State<App>,
    caller: Caller,
    ids: Ids,
) -> Result<StatusCode, Problem> {
    let (account, id) = (caller.account(MANAGE_TELEMETRIES)?, ids.uuid("telemetryId")?);
    let delete = app.store.transact(move |db| {
        find(db, &account, id)?;
        let mut users = db.list::<Function>(&account)?;
        users.retain(|function| function.definition.telemetries.unwrap_or_default().attached().any(|(_, used)| used == id));
        if !users.is_empty() {
            return Err(Problem::bad_request(listed(users.iter().map(|user| {
                format!(
                    "Telemetry '{id}': Cannot be deleted as it is in use by Function id '{}', version \
                     '{}' - Delete the function first to be able to delete the telemetry.",
                    user.id, user.version_id,
                )
            }))));
        }
        db.delete::<StoredSecret>(&account, &id)?;
        db.delete::<Telemetry>(&account, &id)?;
        Ok(StatusCode::NO_CONTENT)
    });
    delete.await
}

/// Replaces an endpoint's secret, also in running pods.
#[utoipa::path(put, path = "/v2/nvcf/secrets/telemetries/{telemetryId}", operation_id = "updateTelemetrySecret",
    security(("bearer" = ["update_secrets"])),
    request_body = SecretUpdate, responses((status = NO_CONTENT)))]
pub async fn update_secret(
    State(app): State<App>,
    caller: Caller,
    ids: Ids,
    body: Body,
) -> Result<StatusCode, Problem> {
    let (account, id) = (caller.account(UPDATE_SECRETS)?, ids.uuid("telemetryId")?);
    let SecretUpdate { secret } = body.parse()?;
    let update = app.store.transact(move |db| {
        let value = find(db, &account, id)?.check_update(&secret)?;
        db.put(&account, &id, &StoredSecret(value))?;
        Ok(StatusCode::NO_CONTENT)
    });
    update.await
}

fn find(db: &Transaction<'_>, account: &str, id: Uuid) -> Result<Telemetry, Problem> {
    db.get(account, &id)?.ok_or_else(|| not_found(account, id))
}

pub(super) fn not_found(account: &str, id: Uuid) -> Problem {
    Problem::not_found(format!("Account '{account}' Telemetry '{id}': Not found"))
}

pub(super) fn require_enabled(enabled: bool) -> Result<(), Problem> {
    let refusal = || Problem::bad_request("telemetry is not supported on this deployment");
    enabled.then_some(()).ok_or_else(refusal)
}
