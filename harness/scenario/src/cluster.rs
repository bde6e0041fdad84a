//! The `cluster` block of a scenario.

use std::collections::BTreeMap;

use byoo_contract::platform_metrics::Source;
use byoo_input::Located;
use byoo_mocks::cluster::{GpuModel, Profile, Spec};
use byoo_mocks::federation::{Condition, Monitors};
use schemars::JsonSchema;
use serde::Deserialize;

/// The GPU cluster around the workload. With this block, every series about the workload must
/// reach its metrics endpoint.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cluster {
    /// How the workload behaves. The default is `inference`, or `training` for a task, or
    /// `release` for Helm.
    pub profile: Option<Profile>,
    /// The workload's kind of GPU. The default suits its profile.
    pub gpu: Option<GpuModel>,
    /// How many GPUs each tenant has, from 1 to 8.
    pub gpus: Option<usize>,
    /// Gives the workload two MIG slices of each GPU, and another pod the third.
    pub mig: bool,
    /// How many tenants there are. The default is 4: this one and three with names like its own.
    pub tenants: Option<usize>,
    /// The server that stores a shared cluster's series.
    pub store: Store,
    /// Pages saved from real exporters, to serve in place of the simulated ones.
    pub pages: BTreeMap<Source, SavedPage>,
}

/// The server that serves `/federate`. The agent's `values` decide whether a sidecar reads it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Store {
    /// Its `host:port`. The default is the observability stack's VictoriaMetrics.
    pub at: String,
    /// What it scrapes.
    pub monitors: Monitors,
    /// How it answers at first.
    pub condition: Condition,
}

/// A saved `/metrics` page.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SavedPage {
    /// Its file, relative to the scenario.
    pub file: Located<String>,
    /// The pod on it that stands for the workload. The default is the first with a container
    /// named `inference` or `task`, or else the first of all.
    pub pod: Option<String>,
}

impl Default for Store {
    fn default() -> Self {
        let at = "vmsingle.monitoring.svc.cluster.local:8428".into();
        Self { at, monitors: Monitors::default(), condition: Condition::default() }
    }
}

impl Cluster {
    /// The choices that the model is built from.
    pub fn spec(&self) -> Spec {
        let &Self { profile, gpu, gpus, mig, tenants, .. } = self;
        Spec { profile, gpu, gpus, mig, tenants }
    }
}
