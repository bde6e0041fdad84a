//! Decides who the neighbours are, and gives every pod its node and GPUs.

mod pods;

use std::collections::HashMap;

use byoo_contract::launch::{Backend, Shape, WorkloadKind};

use super::gpu::{GPUS_PER_NODE, Node, SLICES, Share};
use super::objects::{PodId, Tenant, uuid_of};
use super::{GpuModel, OWN_TENANT, Placement, Profile, Spec};

pub fn lay_out(own: Placement, spec: &Spec, seed: u64) -> (Vec<Tenant>, Vec<Node>) {
    let is_one_machine = own.backend == Backend::Vm;
    let count = spec.tenants.unwrap_or(Spec::FEWEST_TENANTS);
    let mut tenants = vec![pods::tenant(own.clone(), spec.profile_for(&own))];
    tenants.extend(look_alikes(&own));
    tenants.extend((tenants.len()..count).map(|index| stranger(index, seed)));
    tenants.push(pods::platform(own));

    let own_model = spec.gpu.unwrap_or(tenants[OWN_TENANT].profile.hardware().0);
    let mut scheduler = Scheduler {
        nodes: Vec::new(),
        open: HashMap::new(),
        only_model: is_one_machine.then_some(own_model),
        bystander: PodId { tenant: count, position: 0 },
    };
    for (index, tenant) in tenants.iter_mut().enumerate() {
        let (model, gpus) = tenant.profile.hardware();
        let is_own = index == OWN_TENANT;
        let model = if is_own || index == count { own_model } else { model };
        let gpus = spec.gpus.unwrap_or(if is_own { gpus } else { 1 });
        scheduler.place(index, tenant, model, gpus, is_own && spec.mig);
        for pod in &mut tenant.pods {
            pod.uid = uuid_of((seed, &pod.namespace, &pod.name));
        }
    }
    (tenants, scheduler.nodes)
}

/// Tenants that a loose selector would match along with `own`: its name with something before it, with
/// something after it, and the same pod name in another namespace.
fn look_alikes(own: &Placement) -> [Tenant; 3] {
    let own_pod = pods::tenant(own.clone(), Profile::Idle).pods.swap_remove(0).name;
    let own_namespace = own.pod_namespace();
    let alike = |before: &str, after: &str, profile| {
        let instance_id = format!("{before}{}{after}", own.instance_id);
        let namespace = format!("{before}{own_namespace}{after}");
        let placement = Placement { backend: Backend::K8s, instance_id, namespace, ..own.clone() };
        let mut tenant = pods::tenant(placement, profile);
        if (own.backend, own.shape) == (Backend::Vm, Shape::Container) {
            tenant.pods[0].namespace = own_namespace.into();
            tenant.pods[0].name = format!("{before}{own_pod}{after}");
        }
        tenant
    };
    let placement = Placement {
        backend: Backend::K8s,
        shape: Shape::Helm,
        kind: own.kind,
        instance_id: "sr-namesake.miniservice".into(),
        namespace: "sr-namesake".into(),
    };
    let mut namesake = pods::tenant(placement, Profile::Idle);
    namesake.pods[0].name.clone_from(&own_pod);
    namesake.pods[0].containers[0].name = own.main_container();
    [alike("1", "", Profile::Inference), alike("", "-x", Profile::CrashLoop), namesake]
}

fn stranger(index: usize, seed: u64) -> Tenant {
    let profile = Profile::ALL[index % Profile::ALL.len()];
    let namespace = format!("sr-{}", uuid_of((seed, index)));
    let placement = Placement {
        backend: Backend::K8s,
        shape: if profile == Profile::Release { Shape::Helm } else { Shape::Container },
        kind: if profile == Profile::Training {
            WorkloadKind::Task
        } else {
            WorkloadKind::Function
        },
        instance_id: format!("0-{namespace}"),
        namespace,
    };
    pods::tenant(placement, profile)
}

struct Scheduler {
    nodes: Vec<Node>,
    /// The newest node of each model.
    open: HashMap<GpuModel, usize>,
    /// On a virtual machine, everything shares one node.
    only_model: Option<GpuModel>,
    /// The pod that gets the slices that the tenant does not.
    bystander: PodId,
}

impl Scheduler {
    fn place(
        &mut self,
        index: usize,
        tenant: &mut Tenant,
        model: GpuModel,
        gpus: usize,
        mig: bool,
    ) {
        let replicas = tenant.pods.iter().filter(|pod| pod.is_replica()).count();
        for (position, pod) in tenant.pods.iter_mut().enumerate() {
            let id = PodId { tenant: index, position };
            let wanted = if pod.is_replica() { gpus.div_ceil(replicas) } else { 0 };
            pod.node = self.node_with_room(model, wanted);
            let shares = if mig {
                let holders = [id, id, self.bystander].into_iter().zip(SLICES);
                holders.map(|(pod, slice)| Share { pod, slice: Some(slice) }).collect()
            } else {
                vec![Share { pod: id, slice: None }]
            };
            let resource = if mig {
                ("nvidia_com_mig_2g_20gb", 2 * wanted)
            } else {
                ("nvidia_com_gpu", wanted)
            };
            pod.gpus = pod.gpus.and(Some(resource));
            let node = &mut self.nodes[pod.node];
            node.gpus.extend(std::iter::repeat_n(shares, wanted));
            node.pods.push(id);
        }
    }

    fn node_with_room(&mut self, model: GpuModel, gpus: usize) -> usize {
        let model = self.only_model.unwrap_or(model);
        let has_room = |node: &&usize| {
            self.only_model.is_some() || self.nodes[**node].gpus.len() + gpus <= GPUS_PER_NODE
        };
        if let Some(node) = self.open.get(&model).filter(has_room) {
            return *node;
        }
        let index = self.nodes.len();
        self.nodes.push(Node {
            name: format!("gpu-node-{index}"),
            address: format!("10.0.{}.{}", index / 250, index % 250 + 1),
            model,
            gpus: Vec::new(),
            pods: Vec::new(),
        });
        self.open.insert(model, index);
        index
    }
}
