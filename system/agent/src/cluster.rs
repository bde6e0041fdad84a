//! The cluster that an agent runs on.

use byoo_contract::launch::Backend;

/// Which cluster this is.
#[derive(Debug, Clone)]
pub struct Cluster {
    /// A shared cluster or a virtual machine.
    pub backend: Backend,
    /// The account that registered it.
    pub nca_id: String,
    /// Its name.
    pub name: String,
    /// The group that deployments choose it by.
    pub group: String,
    /// Who runs the machines.
    pub cloud_provider: String,
    /// Its region or, for a virtual machine, its zone.
    pub region: String,
    /// Its one node.
    pub node: String,
}

impl Default for Cluster {
    fn default() -> Self {
        Self {
            backend: Backend::K8s,
            nca_id: "nvcf-operator".into(),
            name: "gpu-cluster".into(),
            group: "self-managed".into(),
            cloud_provider: "ON-PREM".into(),
            region: "us-west-1".into(),
            node: "gpu-node-1".into(),
        }
    }
}
