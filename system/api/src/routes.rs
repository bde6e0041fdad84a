//! The table of routes.

pub(crate) mod accounts;
mod attachment;
mod cluster;
pub(crate) mod deployments;
pub(crate) mod functions;
mod paging;
pub(crate) mod tasks;
pub(crate) mod telemetries;

use axum::routing::{get, patch, post, put};
use axum::{Json, Router};
use http::StatusCode;

use crate::app::App;
use crate::store::{Document, Transaction};
use crate::{Problem, openapi};

/// Limit: function versions, and tasks, in an account. Past it: 400.
const MOST_DEFINITIONS: u32 = 1000;

type Reply<T> = Result<Json<T>, Problem>;

pub(crate) fn router(app: App) -> Router {
    const VERSION: &str = "functions/{functionId}/versions/{versionId}";
    let telemetries = Router::new()
        .route("/telemetries", post(telemetries::create).get(telemetries::list))
        .route("/telemetries/{telemetryId}", get(telemetries::get).delete(telemetries::delete))
        .route("/secrets/telemetries/{telemetryId}", put(telemetries::update_secret));
    Router::new()
        .nest("/v2/nvcf", telemetries.clone())
        .nest("/v2/nvcf/accounts/{ncaId}", telemetries.route("/", patch(accounts::update)))
        .route("/v2/nvcf/accounts", post(accounts::create))
        .route("/v2/nvcf/functions", post(functions::create).get(functions::list))
        .route(
            "/v2/nvcf/functions/{functionId}/versions",
            post(functions::create_version).get(functions::list_versions),
        )
        .route(&format!("/v2/nvcf/{VERSION}"), get(functions::get).delete(functions::delete))
        .route(
            &format!("/v2/nvcf/deployments/{VERSION}"),
            post(deployments::create).get(deployments::get).delete(deployments::delete),
        )
        .route("/v1/nvct/tasks", post(tasks::create).get(tasks::list))
        .route("/v1/nvct/tasks/{taskId}/cancel", post(tasks::cancel))
        .route("/v1/nvct/tasks/{taskId}/events", get(tasks::events))
        .route("/v1/nvct/tasks/{taskId}", get(tasks::get).delete(tasks::delete))
        .route("/v1/keys", post(accounts::generate_key))
        .route("/v1/cluster/workloads", get(cluster::assignments))
        .route("/v1/cluster/workloads/{workloadId}/progress", put(cluster::report))
        .route("/v3/openapi", get(async || Json(openapi::document())))
        .fallback(async || Problem::not_found("No such route"))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "The route does not take this method")
        })
        .with_state(app)
}

/// Refuses one more function version or task in an account that is full of them.
fn require_room<D: Document>(db: &Transaction<'_>, account: &str) -> Result<(), Problem> {
    if db.count::<D>(account)? < MOST_DEFINITIONS {
        return Ok(());
    }
    let detail =
        format!("Account '{account}': maximum allowed {} ({MOST_DEFINITIONS}) exceeded", D::TABLE);
    Err(Problem::bad_request(detail))
}
