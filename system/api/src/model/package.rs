//! What a function or task runs, and on what.

use byoo_contract::launch::Shape;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::problem::{Problem, Rules};

/// A variable that the tenant sets in its own container.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Variable {
    /// The variable's name.
    pub key: String,
    /// Its value.
    pub value: String,
}

/// The tenant's software.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Package {
    /// How it is packaged.
    pub shape: Shape,
    /// The image or chart.
    pub reference: String,
    /// The tenant's variables.
    pub environment: Vec<Variable>,
}

impl Package {
    pub(crate) fn new(
        rules: Rules,
        image: Option<&str>,
        chart: Option<&str>,
        environment: Option<&[Variable]>,
    ) -> Result<Self, Problem> {
        let (shape, field, reference) = match (image, chart) {
            (Some(image), None) => (Shape::Container, "containerImage", image),
            (None, Some(chart)) => (Shape::Helm, "helmChart", chart),
            _ => {
                let message = "exactly one of containerImage and helmChart must be set";
                return Err(rules.refuse("containerImage", image.unwrap_or("null"), message));
            }
        };
        rules.not_blank(field, reference)?;
        Ok(Self {
            shape,
            reference: reference.into(),
            environment: environment.unwrap_or_default().into(),
        })
    }
}

/// An image and a chart, of which `shape` has one, for workloads that are only simulated.
pub(crate) fn placeholder_package(name: &str, shape: Shape) -> (Option<String>, Option<String>) {
    match shape {
        Shape::Container => (Some(format!("registry.test/tenant/{name}:1.0.0")), None),
        Shape::Helm => (None, Some(format!("https://charts.test/tenant/{name}-1.0.0.tgz"))),
    }
}

/// The machine that a workload asks for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct GpuSpecification {
    /// The GPU model.
    #[schema(min_length = 1)]
    pub gpu: String,
    /// The size of instance.
    #[schema(min_length = 1)]
    pub instance_type: String,
    /// The cluster group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<String>,
}

impl Default for GpuSpecification {
    fn default() -> Self {
        Self { gpu: "H100".into(), instance_type: "NCP.GPU.H100_1x".into(), backend: None }
    }
}

impl GpuSpecification {
    pub(crate) fn check(&self, rules: Rules) -> Result<(), Problem> {
        rules.not_blank("gpu", &self.gpu)?;
        rules.not_blank("instanceType", &self.instance_type)
    }
}

/// Why a workload failed on a cluster.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct HealthInfo {
    /// The instance request that failed. Tasks have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub icms_request_id: Option<uuid::Uuid>,
    /// The GPU model asked for.
    pub gpu: String,
    /// The cluster group that reported the failure.
    pub backend: String,
    /// The size of instance asked for.
    pub instance_type: String,
    /// The cluster's reason.
    pub error: String,
}
