//! Tenants and their Kubernetes objects.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::activity::{Activity, Usage};
use super::{Demand, Placement, Profile};

/// One workload, with what the platform adds to run it.
#[derive(Debug)]
pub struct Tenant {
    pub placement: Placement,
    pub profile: Profile,
    /// The first holds the main container.
    pub pods: Vec<Pod>,
    pub objects: Vec<Object>,
    pub activity: Activity,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PodId {
    pub tenant: usize,
    pub position: usize,
}

#[derive(Debug, Default)]
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub node: usize,
    /// The kind and name of the object that made it.
    pub controller: Option<(&'static str, String)>,
    pub containers: Vec<Container>,
    /// The extended resource that its first container asks for, and how much of it.
    pub gpus: Option<(&'static str, usize)>,
    pub is_deleted: bool,
}

#[derive(Debug, Default)]
pub struct Container {
    pub name: &'static str,
    pub image: String,
    /// False for what the platform adds.
    pub is_tenants: bool,
    pub is_init: bool,
    pub restarts: u32,
    /// Whether it has died and is waiting to be started again.
    pub is_backing_off: bool,
    /// The workload's usage when this run began.
    pub started: Usage,
    /// What the previous run used. cAdvisor goes on reporting it for a while.
    pub predecessor: Option<Usage>,
}

/// Any other object that kube-state-metrics reports.
#[derive(Debug)]
pub struct Object {
    /// The label that carries its name, such as `deployment` or `job_name`.
    pub label: &'static str,
    pub name: String,
    pub is_tenants: bool,
}

impl Tenant {
    pub fn live_through(&mut self, demand: &Demand) {
        let is_looping = self.profile == Profile::CrashLoop;
        if is_looping && self.pods[0].containers[0].is_backing_off {
            self.restart();
        } else if is_looping {
            self.pods[0].containers[0].is_backing_off = true;
        }
        self.activity.live_through(self.profile, demand);
    }

    pub fn restart(&mut self) {
        let (now, container) = (self.activity.usage, &mut self.pods[0].containers[0]);
        container.predecessor = Some(now.since(container.started));
        container.started = now;
        container.restarts += 1;
        container.is_backing_off = false;
    }

    pub fn live_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().filter(|pod| !pod.is_deleted)
    }

    /// The pod whose `utils` container serves the worker's metrics.
    pub fn worker_pod(&self) -> Option<&Pod> {
        self.pods
            .iter()
            .find(|pod| pod.containers.iter().any(|container| container.name == "utils"))
    }
}

impl Pod {
    /// Whether the tenant runs anything in it.
    pub fn is_tenants(&self) -> bool {
        self.containers.iter().any(|container| container.is_tenants)
    }

    pub fn is_replica(&self) -> bool {
        self.gpus.is_some()
    }

    /// The runtime's id for one run of a container.
    pub fn container_id(&self, container: &str, run: u32) -> String {
        let part = |index: u8| digest((&self.uid, container, run, index));
        format!("{:016x}{:016x}{:016x}{:016x}", part(0), part(1), part(2), part(3))
    }
}

/// A number that depends on nothing but `key`.
pub fn digest(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// A UUID that depends on nothing but `key`.
pub fn uuid_of(key: impl Hash) -> String {
    let bits = u128::from(digest((&key, 0))) << 64 | u128::from(digest((&key, 1)));
    uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid().to_string()
}

/// A factor from 0.9 to 1. It gives similar objects different values, so that a mix-up shows.
pub fn jitter(key: impl Hash) -> f64 {
    0.9 + (digest(key) % 10_000) as f64 / 100_000.0
}
