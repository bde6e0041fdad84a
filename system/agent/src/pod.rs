//! What the agent asks Kubernetes to run for one workload.

mod build;
mod selection;
mod sidecars;

use std::collections::BTreeMap;

use byoo_contract::launch::Environment;
use serde::Serialize;

pub(crate) use self::build::Blueprint;
pub use self::selection::Selection;
pub use crate::resources::{Amounts, Resources};

/// The name of the collector's container and, for Helm, of its Service.
pub const COLLECTOR: &str = "byoo-otel-collector";
/// The name of the log forwarder's container.
pub const FORWARDER: &str = "fluentbit-logs";
/// The one variable whose value is a credential.
pub(crate) const TRACING_TOKEN: &str = "OTEL_TRACING_ACCESS_TOKEN";

/// The objects of one instance of a workload.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// What telemetry is enriched with. A container workload's pod has this name.
    pub instance_id: String,
    /// Shared by container workloads; a Helm release has its own.
    pub namespace: String,
    /// The node that all its pods run on.
    pub node: String,
    /// The pod of the tenant's software. Its first container is the tenant's.
    pub pod: Pod,
    /// For Helm, the pod that holds the platform's containers, sidecars included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub utils_pod: Option<Pod>,
    /// For Helm, how the tenant's pods reach the collector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<Service>,
    /// The log files that the forwarder tails, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_logs: Option<Selection>,
}

/// Containers that share an address.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Pod {
    /// Its name.
    pub name: String,
    /// Its labels.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<&'static str, &'static str>,
    /// Its containers.
    pub containers: Vec<Container>,
}

/// A DNS name for the pods that have certain labels.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Service {
    /// The name.
    pub name: &'static str,
    /// The labels.
    pub selector: BTreeMap<&'static str, &'static str>,
}

/// One process of a pod.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Container {
    /// Its name.
    pub name: &'static str,
    /// Its image, with registry and tag.
    pub image: String,
    /// The arguments of its entry point.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// Its whole environment.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: Environment,
    /// Its ports, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub ports: BTreeMap<&'static str, u16>,
    /// Its folders.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mounts: Vec<Mount>,
    /// Its share of the node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// How it shows that it is ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readiness_probe: Option<Probe>,
}

/// A volume, at a path inside a container.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mount {
    /// The volume.
    pub name: &'static str,
    /// The path.
    pub path: &'static str,
    /// Whether the container may only read it.
    pub read_only: bool,
}

/// An HTTP GET that succeeds once a container is ready.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    /// The port.
    pub port: u16,
    /// The path.
    pub path: &'static str,
    /// The time before the first try, and between tries.
    pub period_seconds: u32,
    /// How many failures in a row make it unready.
    pub failure_threshold: u32,
}

impl Manifest {
    /// Every container, with its pod.
    pub fn containers(&self) -> impl Iterator<Item = (&Pod, &Container)> {
        let pods = std::iter::once(&self.pod).chain(&self.utils_pod);
        pods.flat_map(|pod| pod.containers.iter().map(move |container| (pod, container)))
    }

    /// The tenant's container.
    pub fn workload(&self) -> &Container {
        &self.pod.containers[0]
    }

    /// The collector, unless no endpoint is attached.
    pub fn collector(&self) -> Option<&Container> {
        self.containers().map(|(_, it)| it).find(|container| container.name == COLLECTOR)
    }

    /// A copy that is safe to show.
    pub(crate) fn redacted(&self) -> Self {
        let mut copy = self.clone();
        let containers = std::iter::once(&mut copy.pod)
            .chain(&mut copy.utils_pod)
            .flat_map(|pod| &mut pod.containers);
        for token in containers.filter_map(|container| container.env.get_mut(TRACING_TOKEN)) {
            *token = "[redacted]".into();
        }
        copy
    }
}
