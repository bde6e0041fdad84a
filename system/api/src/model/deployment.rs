//! Requests to run a function version.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{FunctionStatus, GpuSpecification, HealthInfo};
use crate::problem::{Problem, Rules};

/// Where to run a function version.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentRequest {
    /// The machines to run on.
    #[schema(min_items = 1)]
    pub deployment_specifications: Vec<DeploymentSpecification>,
}

/// A kind of machine, and how many of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentSpecification {
    /// The kind of machine.
    #[serde(flatten)]
    pub machine: GpuSpecification,
    /// The fewest instances.
    pub min_instances: u32,
    /// The most instances.
    #[schema(minimum = 1)]
    pub max_instances: u32,
}

impl Default for DeploymentRequest {
    /// One instance with one GPU.
    fn default() -> Self {
        let machine = GpuSpecification::default();
        Self {
            deployment_specifications: vec![DeploymentSpecification {
                machine,
                min_instances: 1,
                max_instances: 1,
            }],
        }
    }
}

impl DeploymentRequest {
    /// Applies the field rules, and returns the machine that the one simulated instance gets.
    pub(crate) fn check(&self) -> Result<GpuSpecification, Problem> {
        let rules = Rules("deploymentRequest");
        for specification in &self.deployment_specifications {
            specification.machine.check(rules)?;
            let (fewest, most) = (specification.min_instances, specification.max_instances);
            rules.require(most >= 1, "maxInstances", most, "must be at least 1")?;
            rules.require(
                fewest <= most,
                "minInstances",
                fewest,
                "must not exceed maxInstances",
            )?;
        }
        let first = self
            .deployment_specifications
            .first()
            .map(|specification| specification.machine.clone());
        first.ok_or_else(|| rules.refuse("deploymentSpecifications", "[]", "must not be empty"))
    }
}

/// A function version's deployment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    /// The function.
    pub function_id: Uuid,
    /// The version.
    pub function_version_id: Uuid,
    /// New each time that the version is deployed.
    pub deployment_id: Uuid,
    /// The function's name.
    pub function_name: String,
    /// The owning account.
    pub nca_id: String,
    /// The version's status.
    pub function_status: FunctionStatus,
    /// The machines asked for.
    pub deployment_specifications: Vec<DeploymentSpecification>,
    /// When it was requested.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// When its status last changed.
    #[schema(value_type = String, format = DateTime)]
    pub last_updated_at: Timestamp,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub health_info: Vec<HealthInfo>,
}
