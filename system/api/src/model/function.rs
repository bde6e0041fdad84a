//! Functions and their versions.

use byoo_contract::launch::Shape;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Package, TelemetryIds, Variable, placeholder_package};
use crate::problem::{Problem, Rules};

/// What a function made of models alone runs in.
const MODEL_SERVER: &str = "registry.test/nvcf/model-server:1.0.0";

/// A function version to create.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionRequest {
    /// The function's name.
    #[schema(max_length = 128, pattern = "^[a-zA-Z0-9][a-zA-Z0-9_-]*$")]
    pub name: String,
    /// The path that takes inference requests.
    #[schema(min_length = 1)]
    pub inference_url: String,
    /// The image of a container function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_image: Option<String>,
    /// The tenant's variables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_environment: Option<Vec<Variable>>,
    /// Models to serve.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<Model>>,
    /// The chart of a Helm function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_chart: Option<String>,
    /// The chart's Service that takes requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_chart_service_name: Option<String>,
    /// The attached endpoints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub telemetries: Option<TelemetryIds>,
}

/// A model that a function serves.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Model {
    /// The model's name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// Where it is fetched from.
    pub uri: String,
}

impl FunctionRequest {
    /// A function with a made-up image or chart.
    pub fn new(name: &str, shape: Shape, telemetries: TelemetryIds) -> Self {
        let (container_image, helm_chart) = placeholder_package(name, shape);
        Self {
            name: name.into(),
            inference_url: "/v1/chat/completions".into(),
            container_image,
            container_environment: None,
            models: None,
            helm_chart_service_name: helm_chart.as_ref().map(|_| "entrypoint".into()),
            helm_chart,
            telemetries: telemetries.unless_empty(),
        }
    }

    /// Applies the field rules, and returns what the function runs.
    pub(crate) fn check(&self) -> Result<Package, Problem> {
        let rules = Rules("functionRequest");
        rules.name("name", &self.name, 128, "_-")?;
        rules.not_blank("inferenceUrl", &self.inference_url)?;
        let chart = self.helm_chart.as_deref();
        if chart.is_some() {
            rules.not_blank(
                "helmChartServiceName",
                self.helm_chart_service_name.as_deref().unwrap_or_default(),
            )?;
        }
        let models_alone =
            chart.is_none() && self.models.as_ref().is_some_and(|models| !models.is_empty());
        let image = self.container_image.as_deref().or(models_alone.then_some(MODEL_SERVER));
        Package::new(rules, image, chart, self.container_environment.as_deref())
    }
}

/// Where a function version is in its life.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum FunctionStatus {
    /// Not deployed.
    Inactive,
    /// Waiting for a cluster to start it.
    Deploying,
    /// Running.
    Active,
    /// Losing instances.
    Degrading,
    /// Without a healthy instance.
    Degraded,
    /// Rejected or failed. The deployment's `healthInfo` says why.
    Error,
    /// Deleted.
    Deleted,
}

/// One version of a function.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Function {
    /// Shared by all versions.
    pub id: Uuid,
    /// This version's id.
    pub version_id: Uuid,
    /// The owning account.
    pub nca_id: String,
    /// Where it is in its life.
    pub status: FunctionStatus,
    /// How it is invoked.
    pub function_type: String,
    /// The path of its health check.
    pub health_uri: String,
    /// When it was created.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// What the tenant asked for.
    #[serde(flatten)]
    pub definition: FunctionRequest,
}

impl Function {
    /// The pair of ids that addresses this version.
    pub fn version(&self) -> FunctionVersion {
        FunctionVersion { function_id: self.id, version_id: self.version_id }
    }
}

/// The address of one function version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionVersion {
    /// The function.
    pub function_id: Uuid,
    /// The version.
    pub version_id: Uuid,
}
