//! The pods and objects that each backend and shape makes for a workload.

use byoo_contract::launch::{Backend, Shape, WorkloadKind};

use crate::cluster::activity::{Activity, Usage};
use crate::cluster::objects::{Container, Object, Pod, Tenant};
use crate::cluster::{Placement, Profile};

const COLLECTOR: &str = "byoo-otel-collector";
const REPLICA_SET: &str = "model-7c9d8b6f5";

pub fn tenant(placement: Placement, profile: Profile) -> Tenant {
    let namespace = placement.pod_namespace().to_owned();
    let (mut pods, objects) = match placement.shape {
        Shape::Container => (container_pods(&placement), Vec::new()),
        Shape::Helm => {
            let (mut pods, mut objects) = release(&placement, profile);
            let (added_pods, added_objects) = release_support(&placement);
            pods.extend(added_pods);
            objects.extend(objects_of(false, added_objects));
            (pods, objects)
        }
    };
    for pod in &mut pods {
        pod.namespace.clone_from(&namespace);
    }
    if profile == Profile::CrashLoop {
        let main = &mut pods[0].containers[0];
        main.restarts = 4;
        main.predecessor = Some(Usage { seconds: 21.0, busy_seconds: 9.0 });
    }
    Tenant { placement, profile, pods, objects, activity: Activity::default() }
}

/// The pods that belong to no tenant. The first takes spare MIG slices.
pub fn platform(placement: Placement) -> Tenant {
    let pods = [
        ("gpu-operator-resources", "nvidia-cuda-validator-9xk2p", "cuda-validation"),
        ("nvca-system", "nvca-6d5f7b9c84-x7k2m", "agent"),
    ];
    let pods = pods.map(|(namespace, name, container)| Pod {
        namespace: namespace.into(),
        ..pod(name, [added(container)])
    });
    let activity = Activity::default();
    Tenant { placement, profile: Profile::Idle, pods: pods.into(), objects: Vec::new(), activity }
}

fn container_pods(placement: &Placement) -> Vec<Pod> {
    let main = own(placement.main_container());
    match placement.backend {
        Backend::K8s => {
            let containers = [main, added("utils"), added(COLLECTOR), init(added("init"))];
            vec![replica(pod(&placement.instance_id, containers))]
        }
        Backend::Vm => vec![replica(pod("workload-0", [main, added(COLLECTOR)])), vm_worker()],
    }
}

/// What the tenant's chart installs.
fn release(placement: &Placement, profile: Profile) -> (Vec<Pod>, Vec<Object>) {
    let server = |suffix: &str| {
        let main = own(placement.main_container());
        let containers = [main, init(own("fetch-weights")), init(added("nvcf-cert-inject"))];
        let name = format!("{REPLICA_SET}-{suffix}");
        Pod {
            controller: Some(("ReplicaSet", REPLICA_SET.into())),
            ..replica(pod(&name, containers))
        }
    };
    let mut pods = vec![server("b2xq4")];
    let mut objects =
        vec![("deployment", "model"), ("replicaset", REPLICA_SET), ("service", "model")];
    if profile == Profile::Release {
        let cache = pod("cache-0", [own("cache")]);
        pods.push(server("m8vzt"));
        pods.push(Pod { controller: Some(("StatefulSet", "cache".into())), ..cache });
        objects.extend([
            ("statefulset", "cache"),
            ("configmap", "model-settings"),
            ("secret", "model-token"),
            ("job_name", "migrate"),
            ("job_name", "warm-up"),
            ("cronjob", "evaluate"),
            ("cronjob", "prune"),
        ]);
    }
    (pods, objects_of(true, &objects).collect())
}

/// What the platform puts beside a chart, in the same namespace.
fn release_support(placement: &Placement) -> (Vec<Pod>, &'static [(&'static str, &'static str)]) {
    match placement.backend {
        Backend::K8s => (
            vec![pod("utils", [added("utils"), added(COLLECTOR)])],
            &[
                ("service", COLLECTOR),
                ("configmap", "kube-root-ca.crt"),
                ("secret", "helm-chart-download"),
                ("secret", "sh.helm.release.v1.mini-service.v1"),
            ],
        ),
        Backend::Vm => {
            let is_task = placement.kind == WorkloadKind::Task;
            let worker = if is_task { pod("workload-0", [added("utils")]) } else { vm_worker() };
            (
                vec![worker, pod(COLLECTOR, [added(COLLECTOR)])],
                &[
                    ("deployment", "worker-0"),
                    ("replicaset", "worker-0-5f6c7d8b9"),
                    ("service", "worker-0"),
                    ("configmap", "kube-root-ca.crt"),
                    ("secret", "worker-0-core"),
                ],
            )
        }
    }
}

fn vm_worker() -> Pod {
    pod("worker-0-5f6c7d8b9-r4t6w", [added("utils")])
}

fn objects_of(is_tenants: bool, names: &[(&'static str, &str)]) -> impl Iterator<Item = Object> {
    names.iter().map(move |&(label, name)| Object { label, name: name.into(), is_tenants })
}

fn pod(name: &str, containers: impl Into<Vec<Container>>) -> Pod {
    Pod { name: name.into(), containers: containers.into(), ..Pod::default() }
}

/// The scheduler fills in how many GPUs.
fn replica(pod: Pod) -> Pod {
    Pod { gpus: Some(("", 0)), ..pod }
}

fn own(name: &'static str) -> Container {
    let image = format!("registry.test/tenant/{name}:1.4.2");
    Container { name, image, is_tenants: true, ..Container::default() }
}

fn added(name: &'static str) -> Container {
    Container { name, image: format!("registry.test/nvcf/{name}:2.0.0"), ..Container::default() }
}

fn init(container: Container) -> Container {
    Container { is_init: true, ..container }
}
