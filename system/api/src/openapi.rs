//! The OpenAPI document of the tenant's and administrator's routes.

use byoo_contract::launch::Shape;
use byoo_contract::{Provider, SecretValue, Signal};
use serde_json::json;
use utoipa::openapi::path::{Operation, ParameterBuilder, ParameterIn, PathItem};
use utoipa::openapi::schema::{KnownFormat, SchemaFormat};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, RefOr, Required, ResponseBuilder};

use crate::model::{
    DeploymentRequest, FunctionRequest, KeyRequest, Secret, TaskRequest, TelemetryIds,
    TelemetryRequest,
};
use crate::routes::{accounts, deployments, functions, tasks, telemetries};
use crate::schemas::text;
use crate::{DEFAULT_ACCOUNT, Problem, problem, scope};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "NVCF and NVCT: Bring Your Own Observability"),
    components(schemas(Problem)),
    paths(
        telemetries::create,
        telemetries::list,
        telemetries::get,
        telemetries::delete,
        telemetries::update_secret,
        functions::create,
        functions::create_version,
        functions::list,
        functions::list_versions,
        functions::get,
        functions::delete,
        deployments::create,
        deployments::get,
        deployments::delete,
        tasks::create,
        tasks::list,
        tasks::get,
        tasks::events,
        tasks::cancel,
        tasks::delete,
        accounts::create,
        accounts::update,
        accounts::generate_key,
    )
)]
struct Routes;

const REFUSALS: &[(&str, &str)] = &[
    ("400", "The request breaks a rule"),
    ("401", "The token is missing, unknown or expired"),
    ("403", "The token lacks the scope"),
    ("404", "The account has nothing with that id"),
    ("413", "The body is too large"),
    ("415", "The body is not JSON"),
];

/// The handlers' own descriptions, with what they all share added once.
pub(crate) fn document() -> OpenApi {
    let mut document = <Routes as utoipa::OpenApi>::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("bearer", bearer);
    let paths = &mut document.paths.paths;
    let telemetry_routes = paths.iter().filter(|(path, _)| path.contains("/telemetries"));
    let twins: Vec<_> =
        telemetry_routes.map(|(path, item)| admin_twin(path, item.clone())).collect();
    paths.extend(twins);
    for (path, item) in paths {
        for operation in operations(item) {
            describe_parameters(path, operation);
            describe_responses(operation);
            give_example(path, operation);
        }
    }
    document
}

fn operations(item: &mut PathItem) -> impl Iterator<Item = &mut Operation> {
    [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete]
        .into_iter()
        .flatten()
}

fn admin_twin(path: &str, mut item: PathItem) -> (String, PathItem) {
    let scope =
        if path.contains("/secrets/") { scope::UPDATE_SECRETS } else { scope::MANAGE_TELEMETRIES };
    for operation in operations(&mut item) {
        operation.operation_id.get_or_insert_default().push_str("ForAccount");
        operation.security =
            Some(vec![SecurityRequirement::new("bearer", [format!("admin:{scope}")])]);
    }
    (path.replace("/v2/nvcf", "/v2/nvcf/accounts/{ncaId}"), item)
}

fn describe_parameters(path: &str, operation: &mut Operation) {
    let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
    let parameters = names.map(|name| {
        let schema = match name {
            "ncaId" => text().examples([DEFAULT_ACCOUNT]),
            _ => text().format(Some(SchemaFormat::KnownFormat(KnownFormat::Uuid))),
        };
        let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path);
        parameter.required(Required::True).schema(Some(schema)).build().into()
    });
    let in_query = operation.parameters.take().into_iter().flatten().filter(|declared| {
        matches!(declared, RefOr::T(parameter) if parameter.parameter_in == ParameterIn::Query)
    });
    operation.parameters = Some(parameters.chain(in_query).collect());
}

fn describe_responses(operation: &mut Operation) {
    let responses = &mut operation.responses.responses;
    for response in responses.values_mut() {
        if let RefOr::T(success) = response {
            success.description = "Success".into();
        }
    }
    for &(status, description) in REFUSALS {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        let response =
            ResponseBuilder::new().description(description).content(problem::MEDIA_TYPE, content);
        responses.insert(status.into(), response.into());
    }
}

/// A body that the API accepts, for the routes whose rules span several fields.
fn give_example(path: &str, operation: &mut Operation) {
    let (token, none) = (SecretValue::Text("hec-token".into()), TelemetryIds::default());
    let example = if path.ends_with("/telemetries") {
        json!(TelemetryRequest::new(
            "hec",
            Provider::Splunk,
            "https://hec.splunk.test",
            &[Signal::Logs],
            &token
        ))
    } else if path.contains("/secrets/") {
        json!({ "secret": Secret::new("hec", &token) })
    } else if path.contains("/deployments/") {
        json!(DeploymentRequest::default())
    } else if path.contains("/functions") {
        json!(FunctionRequest::new("chat", Shape::Container, none))
    } else if path.contains("/tasks") {
        json!(TaskRequest::new("tune", Shape::Container, none))
    } else if path.contains("/keys") {
        json!(KeyRequest::new(scope::FUNCTION_KEY_DEFAULTS))
    } else {
        return;
    };
    if let Some(RefOr::T(body)) = &mut operation.request_body
        && let Some(RefOr::T(content)) = body.content.get_mut("application/json")
    {
        content.example = Some(example);
    }
}
