//! One seeded model of a GPU cluster, from which every platform signal is derived.
//!
//! Time moves in windows of 30 s, and only when asked. Between two changes every page stays the
//! same, so whatever a backend stores can be held to the value that was served.
//!
//! ```
//! use byoo_mocks::cluster::{Cluster, Demand, Placement, Spec};
//!
//! let mut cluster = Cluster::new(Placement::default(), &Spec::default(), 7, &Demand::default())?;
//! cluster.advance(&Demand::new(40, 0, 7));
//! let offered = cluster.own_series();
//! let served = offered.iter().find(|series| series.name == "nvcf_worker_service_request_total");
//! assert_eq!(served.map(|series| series.value), Some(40.0));
//! # Ok::<(), byoo_mocks::cluster::SpecError>(())
//! ```

mod activity;
mod demand;
mod exporters;
mod gpu;
mod kubernetes;
mod layout;
mod objects;
mod page;
mod saved;
mod scope;
mod servers;
mod spec;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use byoo_contract::platform_metrics::Source;
pub use demand::{Demand, Request, Session};
pub use exporters::Target;
pub use gpu::GpuModel;
use parking_lot::RwLock;
pub use saved::SavedPageError;
pub use scope::OwnSeries;
pub use servers::{KUBERNETES_HOST, serve_directly};
pub use spec::{Placement, Profile, Spec, SpecError};

use self::gpu::Node;
use self::objects::{Pod, PodId, Tenant};

/// A cluster that servers read while a scenario changes it.
pub type SharedCluster = Arc<RwLock<Cluster>>;

/// The index of the tenant whose sidecar is under test.
pub const OWN_TENANT: usize = 0;

/// A tenant's workload, its neighbours and the platform that they run on.
#[derive(Debug)]
pub struct Cluster {
    seed: u64,
    /// The last entry holds the platform's own pods.
    tenants: Vec<Tenant>,
    nodes: Vec<Node>,
    by_namespace: HashMap<String, HashMap<String, PodId>>,
    saved: HashMap<Source, String>,
    revision: u64,
}

/// A change that this workload cannot undergo.
#[derive(Debug, thiserror::Error)]
#[error("the workload has only one pod with GPUs left; `profile: release` starts with two")]
pub struct LastPod;

impl Cluster {
    /// Builds the cluster, and runs its first window with `opening` as the tenant's demand.
    pub fn new(
        placement: Placement,
        spec: &Spec,
        seed: u64,
        opening: &Demand,
    ) -> Result<Self, SpecError> {
        spec.validate(placement.shape)?;
        let (tenants, nodes) = layout::lay_out(placement, spec, seed);
        let mut by_namespace: HashMap<_, HashMap<_, _>> = HashMap::new();
        for (index, tenant) in tenants.iter().enumerate() {
            for (position, pod) in tenant.pods.iter().enumerate() {
                let id = PodId { tenant: index, position };
                by_namespace.entry(pod.namespace.clone()).or_default().insert(pod.name.clone(), id);
            }
        }
        let saved = HashMap::new();
        let mut cluster = Self { seed, tenants, nodes, by_namespace, saved, revision: 0 };
        cluster.advance(opening);
        Ok(cluster)
    }

    /// Runs one more window, in which the tenant meets `demand` and its neighbours their own.
    pub fn advance(&mut self, demand: &Demand) {
        self.revision += 1;
        for (index, tenant) in self.tenants.iter_mut().enumerate() {
            if index == OWN_TENANT {
                tenant.live_through(demand);
            } else {
                let seed = self.seed ^ (self.revision << 32) ^ index as u64;
                tenant.live_through(&Demand::usual_for(tenant.profile, seed));
            }
        }
    }

    /// Kills the tenant's main container for lack of memory, and starts it again.
    pub fn restart_container(&mut self) {
        self.tenants[OWN_TENANT].restart();
        self.advance(&Demand::default());
    }

    /// Removes the last of the tenant's replicas, which ends its series and frees its GPUs.
    pub fn scale_down(&mut self) -> Result<(), LastPod> {
        let pods = &mut self.tenants[OWN_TENANT].pods;
        let mut replicas = pods.iter_mut().filter(|pod| pod.is_replica() && !pod.is_deleted);
        replicas.next();
        replicas.last().ok_or(LastPod)?.is_deleted = true;
        self.advance(&Demand::default());
        Ok(())
    }

    /// Rises with every change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Where the tenant under test runs.
    pub fn placement(&self) -> &Placement {
        &self.tenants[OWN_TENANT].placement
    }

    /// Where each tenant runs, in order of index.
    pub fn placements(&self) -> impl ExactSizeIterator<Item = &Placement> {
        self.tenants[..self.tenants.len() - 1].iter().map(|tenant| &tenant.placement)
    }

    /// How many GPUs are given to pods, whole or in slices.
    pub fn allocated_gpus(&self) -> usize {
        self.nodes.iter().map(|node| node.gpus.len()).sum()
    }

    fn pod(&self, id: PodId) -> (&Tenant, &Pod) {
        let tenant = &self.tenants[id.tenant];
        (tenant, &tenant.pods[id.position])
    }
}
