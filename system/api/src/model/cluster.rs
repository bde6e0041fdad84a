//! What the API and a cluster's agent tell each other. No tenant credential opens these routes.

use std::collections::BTreeMap;

use byoo_contract::SecretValue;
use byoo_contract::launch::{Telemetries, WorkloadKind};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{FunctionVersion, GpuSpecification, Package, TelemetryIds};

/// A workload's secrets by endpoint name. As JSON, it is a pod's `accounts-secrets.json`.
pub type Secrets = BTreeMap<String, SecretValue>;

/// Everything that should be running.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Assignments {
    /// Changes whenever the rest may have.
    pub revision: u64,
    /// Each workload, with the current secrets of those of its endpoints that still exist.
    pub workloads: Vec<(Workload, Secrets)>,
}

/// One deployment or task to run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workload {
    /// The deployment's or task's id.
    pub id: Uuid,
    /// The owning account.
    pub nca_id: String,
    /// The function's or task's name.
    pub name: String,
    /// The function version, unless this is a task.
    pub function: Option<FunctionVersion>,
    /// What to run.
    pub package: Package,
    /// What to run it on.
    pub machine: GpuSpecification,
    /// The attached endpoints' ids.
    pub telemetry_ids: TelemetryIds,
    /// The attached endpoints.
    pub telemetries: Telemetries,
}

impl Workload {
    /// Whether this is a function or a task.
    pub fn kind(&self) -> WorkloadKind {
        if self.function.is_some() { WorkloadKind::Function } else { WorkloadKind::Task }
    }
}

/// What became of a workload on a cluster.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Progress {
    /// Its pods are ready.
    Started,
    /// A task ran to its end.
    Completed,
    /// It was rejected or could not run. It is not offered again.
    Failed {
        /// The cluster group that reports it.
        backend: String,
        /// The reason, which the tenant sees.
        error: String,
    },
}
