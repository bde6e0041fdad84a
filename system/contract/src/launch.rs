//! What the agent tells a sidecar about its workload.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Protocol, Provider, Signal, named_enum};

/// Where a sidecar's container has the secrets of its endpoints.
pub const ACCOUNTS_SECRETS_PATH: &str = "/var/secrets/accounts-secrets.json";
/// Where a sidecar's container keeps the secret files.
pub const SECRETS_FOLDER: &str = "/etc/byoo-otel-collector/secrets";

/// A process's environment variables.
pub type Environment = BTreeMap<String, String>;

named_enum! {
    /// What a tenant runs.
    #[derive(Default)]
    pub enum WorkloadKind {
        /// Serves requests until it is undeployed.
        #[default]
        Function = "function",
        /// Runs to completion.
        Task = "task",
    }
}

named_enum! {
    /// How a workload is packaged.
    #[derive(Default)]
    pub enum Shape {
        /// One container, in a namespace that tenants share.
        #[default]
        Container = "container",
        /// A Helm release, in a namespace of its own.
        Helm = "helm",
    }
}

named_enum! {
    /// Where a workload runs, which decides how platform metrics are collected.
    #[derive(Default)]
    pub enum Backend {
        /// A shared cluster. Platform metrics are federated.
        #[default]
        K8s = "k8s",
        /// A virtual machine of its own. Platform metrics are scraped directly.
        Vm = "vm",
    }
}

/// One registered endpoint, as a sidecar sees it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Destination {
    /// How the workload sends to the sidecar.
    pub protocol: Protocol,
    /// The kind of backend.
    pub provider: Provider,
    /// A URL or site, as the provider defines it.
    pub endpoint: String,
    /// The name of the endpoint and of its secret.
    pub name: String,
}

/// The endpoint attached for each signal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Telemetries {
    /// Where logs go.
    #[serde(rename = "logsTelemetry", skip_serializing_if = "Option::is_none")]
    pub logs: Option<Destination>,
    /// Where metrics go.
    #[serde(rename = "metricsTelemetry", skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Destination>,
    /// Where traces go.
    #[serde(rename = "tracesTelemetry", skip_serializing_if = "Option::is_none")]
    pub traces: Option<Destination>,
}

impl Telemetries {
    /// The attached signals with their endpoints: logs, then metrics, then traces.
    pub fn attached(&self) -> impl Iterator<Item = (Signal, &Destination)> {
        let slots = [&self.logs, &self.metrics, &self.traces];
        Signal::ALL.iter().zip(slots).filter_map(|(&signal, slot)| Some((signal, slot.as_ref()?)))
    }
}

/// The JSON document that a sidecar's `--telemetries` flag carries in base64.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RenderInput {
    /// The attached endpoints.
    pub telemetries: Telemetries,
}
