//! Deploys and undeploys function versions.

use axum::Json;
use axum::extract::State;
use byoo_contract::launch::WorkloadKind;
use jiff::Timestamp;
use uuid::Uuid;

use super::{Reply, attachment, functions};
use crate::Problem;
use crate::app::App;
use crate::auth::Caller;
use crate::extract::{Body, Ids};
use crate::model::{
    Deployment, DeploymentReply, DeploymentRequest, Function, FunctionReply, FunctionStatus,
    Workload,
};
use crate::scope::DEPLOY_FUNCTION;
use crate::store::Transaction;

/// Deploys a version that is inactive or has failed.
#[utoipa::path(post, path = "/v2/nvcf/deployments/functions/{functionId}/versions/{versionId}",
    operation_id = "createDeployment", security(("bearer" = ["deploy_function"])),
    request_body = DeploymentRequest, responses((status = OK, body = DeploymentReply)))]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    ids: Ids,
    body: Body,
) -> Reply<DeploymentReply> {
    let (account, version) = (caller.account(DEPLOY_FUNCTION)?, ids.function_version()?);
    let request: DeploymentRequest = body.parse()?;
    let machine = request.check()?;
    let deploy = app.store.transact(move |db| {
        let mut function = functions::find(db, &account, version)?;
        if !matches!(function.status, FunctionStatus::Inactive | FunctionStatus::Error) {
            return Err(Problem::bad_request(format!("{}: Already deployed", describe(&function))));
        }
        let definition = &function.definition;
        let workload = Workload {
            id: Uuid::new_v4(),
            nca_id: account.clone(),
            name: definition.name.clone(),
            function: Some(version),
            package: definition.check()?,
            machine,
            telemetry_ids: definition.telemetries.unwrap_or_default(),
            // The off switch stops attaching, not deploying what was attached before.
            telemetries: attachment::resolve(
                db,
                &account,
                WorkloadKind::Function,
                true,
                definition.telemetries,
            )?,
        };
        function.status = FunctionStatus::Deploying;
        let now = Timestamp::now();
        let deployment = Deployment {
            function_id: version.function_id,
            function_version_id: version.version_id,
            deployment_id: workload.id,
            function_name: workload.name.clone(),
            nca_id: account.clone(),
            function_status: function.status,
            deployment_specifications: request.deployment_specifications,
            created_at: now,
            last_updated_at: now,
            health_info: Vec::new(),
        };
        db.put(&account, &workload.id, &workload)?;
        db.put(&account, &version.version_id, &function)?;
        db.put(&account, &version.version_id, &deployment)?;
        Ok(Json(DeploymentReply { deployment }))
    });
    deploy.await
}

/// Returns a version's deployment.
#[utoipa::path(get, path = "/v2/nvcf/deployments/functions/{functionId}/versions/{versionId}",
    operation_id = "getDeployment", security(("bearer" = ["deploy_function"])),
    responses((status = OK, body = DeploymentReply)))]
pub async fn get(State(app): State<App>, caller: Caller, ids: Ids) -> Reply<DeploymentReply> {
    let (account, version) = (caller.account(DEPLOY_FUNCTION)?, ids.function_version()?);
    let deployment =
        app.store.transact(move |db| find(db, &functions::find(db, &account, version)?)).await?;
    Ok(Json(DeploymentReply { deployment }))
}

/// Undeploys a version.
#[utoipa::path(delete, path = "/v2/nvcf/deployments/functions/{functionId}/versions/{versionId}",
    operation_id = "deleteDeployment", security(("bearer" = ["deploy_function"])),
    responses((status = OK, body = FunctionReply)))]
pub async fn delete(State(app): State<App>, caller: Caller, ids: Ids) -> Reply<FunctionReply> {
    let (account, version) = (caller.account(DEPLOY_FUNCTION)?, ids.function_version()?);
    let undeploy = app.store.transact(move |db| {
        let mut function = functions::find(db, &account, version)?;
        find(db, &function)?;
        withdraw(db, &function)?;
        function.status = FunctionStatus::Inactive;
        db.put(&account, &version.version_id, &function)?;
        Ok(Json(FunctionReply { function }))
    });
    undeploy.await
}

pub(super) fn find(db: &Transaction<'_>, function: &Function) -> Result<Deployment, Problem> {
    let deployment = db.get(&function.nca_id, &function.version_id)?;
    deployment.ok_or_else(|| Problem::not_found(format!("{}: Not deployed", describe(function))))
}

/// Removes a version's deployment, if it has one, so that the cluster stops it.
pub(super) fn withdraw(db: &Transaction<'_>, function: &Function) -> Result<(), Problem> {
    let account = &function.nca_id;
    if let Some(deployment) = db.get::<Deployment>(account, &function.version_id)? {
        db.delete::<Workload>(account, &deployment.deployment_id)?;
    }
    db.delete::<Deployment>(account, &function.version_id)
}

fn describe(function: &Function) -> String {
    format!("Function id '{}', version '{}'", function.id, function.version_id)
}
