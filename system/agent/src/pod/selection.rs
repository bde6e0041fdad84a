//! Which of a node's containers belong to a tenant's workload.

use serde::Serialize;

use super::{COLLECTOR, FORWARDER};

/// A rule over the names in `/var/log/containers`: `<pod>_<namespace>_<container>-<id>.log`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    namespace: String,
    pods: Names,
    containers: Names,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Names {
    Only(String),
    Except(&'static [&'static str]),
}

impl Names {
    fn include(&self, name: &str) -> bool {
        match self {
            Self::Only(only) => only == name,
            Self::Except(excluded) => !excluded.contains(&name),
        }
    }
}

impl Selection {
    /// The one tenant container of a container workload.
    pub fn container(pod: &str, namespace: &str, container: &str) -> Self {
        Self {
            namespace: namespace.into(),
            pods: Names::Only(pod.into()),
            containers: Names::Only(container.into()),
        }
    }

    /// Everything in a Helm release's namespace but the platform's own pods and containers.
    pub fn release(namespace: &str) -> Self {
        Self {
            namespace: namespace.into(),
            pods: Names::Except(&["utils", "nvcf-smb-server"]),
            containers: Names::Except(&[COLLECTOR, FORWARDER, "model-cache-init"]),
        }
    }

    /// Names are compared whole: a glob would also take the container `inference-proxy`.
    pub(crate) fn includes(&self, file_name: &str) -> bool {
        let without_id = file_name.strip_suffix(".log").and_then(|stem| stem.rsplit_once('-'));
        let parts: Vec<_> =
            without_id.into_iter().flat_map(|(names, _)| names.split('_')).collect();
        matches!(parts[..], [pod, namespace, container]
            if namespace == self.namespace && self.pods.include(pod) && self.containers.include(container))
    }
}
