//! Accounts, their limits and their keys.

use axum::Json;
use axum::extract::State;

use super::Reply;
use crate::app::App;
use crate::auth::{Caller, generate_token, unknown_account};
use crate::extract::Body;
use crate::model::{Account, AccountReply, AccountUpdate, Key, KeyRequest};
use crate::problem::{Problem, Rules};
use crate::scope::ACCOUNT_SETUP;
use crate::store::{Grant, Transaction};

/// Creates an account.
#[utoipa::path(post, path = "/v2/nvcf/accounts", operation_id = "createAccount",
    security(("bearer" = ["account_setup"])),
    request_body = Account, responses((status = OK, body = AccountReply)))]
pub async fn create(State(app): State<App>, caller: Caller, body: Body) -> Reply<AccountReply> {
    caller.require(ACCOUNT_SETUP)?;
    let account: Account = body.parse()?;
    account.check()?;
    let create = app.store.transact(move |db| {
        let id = &account.nca_id;
        if db.count::<Account>(id)? > 0 {
            return Err(Problem::bad_request(format!("Account '{id}': Already exists")));
        }
        db.put(id, id, &account)?;
        Ok(Json(AccountReply { account }))
    });
    create.await
}

/// Changes an account's limits. Endpoints already over a lower limit stay.
#[utoipa::path(patch, path = "/v2/nvcf/accounts/{ncaId}", operation_id = "updateAccount",
    security(("bearer" = ["account_setup"])),
    request_body = AccountUpdate, responses((status = OK, body = AccountReply)))]
pub async fn update(State(app): State<App>, caller: Caller, body: Body) -> Reply<AccountReply> {
    let id = caller.require(ACCOUNT_SETUP)?;
    let update: AccountUpdate = body.parse()?;
    let update = app.store.transact(move |db| {
        let mut account = find(db, &id)?;
        account.max_telemetries_allowed =
            update.max_telemetries_allowed.unwrap_or(account.max_telemetries_allowed);
        account.check()?;
        db.put(&id, &id, &account)?;
        Ok(Json(AccountReply { account }))
    });
    update.await
}

/// Generates an API key with exactly the scopes asked for.
#[utoipa::path(post, path = "/v1/keys", operation_id = "generateKey",
    security(("bearer" = ["account_setup"])),
    request_body = KeyRequest, responses((status = OK, body = Key)))]
pub async fn generate_key(State(app): State<App>, caller: Caller, body: Body) -> Reply<Key> {
    let own = caller.require(ACCOUNT_SETUP)?;
    let request: KeyRequest = body.parse()?;
    let grant = Grant {
        account: request.nca_id.unwrap_or(own),
        scopes: request
            .authorizations
            .policies
            .into_iter()
            .flat_map(|policy| policy.scopes)
            .collect(),
        expires_at: request.expires_at,
    };
    Rules("keyRequest").require(!grant.scopes.is_empty(), "scopes", "[]", "must not be empty")?;
    let generate = app.store.transact(move |db| {
        find(db, &grant.account)?;
        let key = Key { value: generate_token(), expires_at: grant.expires_at };
        db.put(&grant.account, &key.value, &grant)?;
        Ok(Json(key))
    });
    generate.await
}

pub(super) fn find(db: &Transaction<'_>, id: &str) -> Result<Account, Problem> {
    db.get(id, &id)?.ok_or_else(|| unknown_account(id))
}
