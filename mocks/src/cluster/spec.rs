//! What a scenario may choose about its cluster.

use byoo_contract::launch::{Backend, Shape, WorkloadKind};
use byoo_contract::named_enum;

use super::GpuModel;
use super::gpu::GPUS_PER_NODE;

/// Limit: `cluster.tenants`. Past it: exit code 2.
const MOST_TENANTS: usize = 10_000;

named_enum! {
    /// How a workload behaves.
    pub enum Profile {
        /// A language model on 2 H100s. Its load follows `send.requests` and bursts.
        Inference = "inference",
        /// A training run that keeps 4 A100s busy.
        Training = "training",
        /// A function on one L40S that nobody calls.
        Idle = "idle",
        /// A container on one A100 that runs out of memory, backs off and starts again.
        CrashLoop = "crash-loop",
        /// A Helm release on 2 H100s, with two replicas, a StatefulSet, Jobs and CronJobs.
        Release = "release",
        /// An Omniverse application on one L40S. Its load follows `send.sessions`.
        Streaming = "streaming",
    }
}

impl Profile {
    /// The GPUs that a workload of this profile gets unless the scenario says otherwise.
    pub(super) const fn hardware(self) -> (GpuModel, usize) {
        match self {
            Self::Inference | Self::Release => (GpuModel::H100, 2),
            Self::Training => (GpuModel::A100, 4),
            Self::CrashLoop => (GpuModel::A100, 1),
            Self::Idle | Self::Streaming => (GpuModel::L40S, 1),
        }
    }
}

/// Where a workload runs, as its sidecar is told.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placement {
    /// A shared cluster or a virtual machine.
    pub backend: Backend,
    /// A container or a Helm release.
    pub shape: Shape,
    /// A function or a task.
    pub kind: WorkloadKind,
    /// `NVCF_INSTANCE_ID`, which names a container's pod on a shared cluster.
    pub instance_id: String,
    /// `NVCF_NAMESPACE`, which holds a Helm release on a shared cluster.
    pub namespace: String,
}

impl Default for Placement {
    fn default() -> Self {
        Self {
            backend: Backend::default(),
            shape: Shape::default(),
            kind: WorkloadKind::default(),
            instance_id: "1-sr-x".into(),
            namespace: "sr-x".into(),
        }
    }
}

impl Placement {
    /// The namespace that the workload's pods are in.
    pub fn pod_namespace(&self) -> &str {
        match (self.backend, self.shape) {
            (Backend::K8s, Shape::Container) => "nvcf-backend",
            (Backend::K8s, Shape::Helm) => &self.namespace,
            (Backend::Vm, Shape::Container) => "default",
            (Backend::Vm, Shape::Helm) => "mini-service",
        }
    }

    pub(super) const fn main_container(&self) -> &'static str {
        match (self.shape, self.kind) {
            (Shape::Helm, _) => "server",
            (_, WorkloadKind::Function) => "inference",
            (_, WorkloadKind::Task) => "task",
        }
    }
}

/// The choices. Each has a default that suits the workload.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Spec {
    /// How the tenant's workload behaves.
    pub profile: Option<Profile>,
    /// The tenant's kind of GPU.
    pub gpu: Option<GpuModel>,
    /// How many GPUs each tenant has.
    pub gpus: Option<usize>,
    /// Whether the tenant gets two MIG slices of each of its GPUs, and another pod the third.
    pub mig: bool,
    /// How many tenants there are, the one under test and its look-alikes included.
    pub tenants: Option<usize>,
}

/// Choices that make no cluster.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SpecError {
    /// A container cannot have a release's many pods.
    #[error("`profile: release` needs a workload with `shape: helm`")]
    ReleaseInContainer,
    /// The GPU has no MIG mode.
    #[error("an L40S cannot be split into MIG slices; choose `gpu: H100` or `gpu: A100`")]
    NoMig,
    /// A pod cannot span nodes.
    #[error("`gpus` must be from 1 to {GPUS_PER_NODE}")]
    Gpus,
    /// Too few to hold the look-alikes, or more than memory should be asked for.
    #[error("`tenants` must be from {} to {MOST_TENANTS}", Spec::FEWEST_TENANTS)]
    Tenants,
}

impl Spec {
    /// The tenant under test and its three look-alikes.
    pub(super) const FEWEST_TENANTS: usize = 4;

    /// Says whether these choices suit a workload of this shape.
    pub fn validate(&self, shape: Shape) -> Result<(), SpecError> {
        let gpu = self.gpu.or(self.profile.map(|profile| profile.hardware().0));
        if self.profile == Some(Profile::Release) && shape != Shape::Helm {
            Err(SpecError::ReleaseInContainer)
        } else if self.mig && gpu == Some(GpuModel::L40S) {
            Err(SpecError::NoMig)
        } else if self.gpus.is_some_and(|gpus| !(1..=GPUS_PER_NODE).contains(&gpus)) {
            Err(SpecError::Gpus)
        } else if self
            .tenants
            .is_some_and(|tenants| !(Self::FEWEST_TENANTS..=MOST_TENANTS).contains(&tenants))
        {
            Err(SpecError::Tenants)
        } else {
            Ok(())
        }
    }

    pub(super) fn profile_for(&self, placement: &Placement) -> Profile {
        self.profile.unwrap_or(match (placement.shape, placement.kind) {
            (Shape::Helm, _) => Profile::Release,
            (_, WorkloadKind::Task) => Profile::Training,
            (_, WorkloadKind::Function) => Profile::Inference,
        })
    }
}
