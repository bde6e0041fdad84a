//! kube-state-metrics: the state of every object, with no measurement in it.

use crate::cluster::Cluster;
use crate::cluster::activity::CREATED;
use crate::cluster::objects::{Container, Object, Pod, Tenant};
use crate::cluster::page::{Labels, Page, with};

pub fn write(page: &mut Page, cluster: &Cluster, tenant: &Tenant) {
    for pod in tenant.live_pods() {
        let node = &cluster.nodes[pod.node];
        let labels = [("namespace", &*pod.namespace), ("pod", &pod.name), ("uid", &pod.uid)];
        let (kind, name) = pod.controller.as_ref().map_or(("", ""), |(kind, name)| (kind, name));
        let info = [
            ("host_ip", &*node.address),
            ("node", &node.name),
            ("created_by_kind", kind),
            ("created_by_name", name),
            ("priority_class", ""),
            ("host_network", "false"),
        ];
        page.gauge("kube_pod_info", &with(&labels, &info), 1.0);
        page.gauge("kube_pod_created", &labels, CREATED);
        page.gauge("kube_pod_start_time", &labels, CREATED + 2.0);
        page.gauge("kube_pod_status_ready_time", &labels, CREATED + 41.0);
        page.gauge("kube_pod_status_phase", &with(&labels, &[("phase", "Running")]), 1.0);
        page.gauge("kube_pod_status_reason", &with(&labels, &[("reason", "Evicted")]), 0.0);
        for (position, container) in pod.containers.iter().enumerate() {
            let labels = with(&labels, &[("container", container.name)]);
            if container.is_init {
                write_init_container(page, &labels, pod, container);
            } else {
                write_container(page, &labels, pod, container);
                let gpus = pod.gpus.filter(|_| position == 0);
                write_resources(page, &with(&labels, &[("node", &node.name)]), container, gpus);
            }
        }
    }
    for object in &tenant.objects {
        write_object(page, tenant, object);
    }
}

fn write_info(page: &mut Page, name: &'static str, labels: &Labels<'_>, pod: &Pod, of: &Container) {
    let id = format!("containerd://{}", pod.container_id(of.name, of.restarts));
    let image = [("image_spec", &*of.image), ("image", &of.image), ("container_id", &id)];
    page.gauge(name, &with(labels, &image), 1.0);
}

fn write_container(page: &mut Page, labels: &Labels<'_>, pod: &Pod, container: &Container) {
    let waiting = f64::from(u8::from(container.is_backing_off));
    let because = |reason| with(labels, &[("reason", reason)]);
    write_info(page, "kube_pod_container_info", labels, pod, container);
    page.gauge("kube_pod_container_status_ready", labels, 1.0 - waiting);
    page.gauge("kube_pod_container_status_running", labels, 1.0 - waiting);
    page.gauge("kube_pod_container_status_waiting", labels, waiting);
    page.gauge("kube_pod_container_status_terminated", labels, 0.0);
    page.counter("kube_pod_container_status_restarts_total", labels, container.restarts.into());
    if container.is_backing_off {
        page.gauge("kube_pod_container_status_waiting_reason", &because("CrashLoopBackOff"), 1.0);
    } else {
        let started = CREATED + 10.0 + container.started.seconds;
        page.gauge("kube_pod_container_state_started", labels, started);
    }
    if container.restarts > 0 {
        page.gauge("kube_pod_container_status_last_terminated_reason", &because("OOMKilled"), 1.0);
        page.gauge("kube_pod_container_status_last_terminated_exitcode", labels, 137.0);
    }
}

fn write_init_container(page: &mut Page, labels: &Labels<'_>, pod: &Pod, container: &Container) {
    write_info(page, "kube_pod_init_container_info", labels, pod, container);
    page.gauge("kube_pod_init_container_status_ready", labels, 1.0);
    page.gauge("kube_pod_init_container_status_running", labels, 0.0);
    page.gauge("kube_pod_init_container_status_waiting", labels, 0.0);
    page.gauge("kube_pod_init_container_status_terminated", labels, 1.0);
    page.counter("kube_pod_init_container_status_restarts_total", labels, 0.0);
}

/// The platform sets requests equal to limits.
fn write_resources(
    page: &mut Page,
    labels: &Labels<'_>,
    of: &Container,
    gpus: Option<(&str, usize)>,
) {
    let (cores, gibibytes) = if of.is_tenants { (8.0, 16.0) } else { (0.5, 2.0) };
    let usual = [("cpu", "core", cores), ("memory", "byte", gibibytes * f64::from(1 << 30))];
    let gpus = gpus.map(|(resource, count)| (resource, "integer", count as f64));
    for (resource, unit, amount) in usual.into_iter().chain(gpus) {
        let labels = with(labels, &[("resource", resource), ("unit", unit)]);
        page.gauge("kube_pod_container_resource_limits", &labels, amount);
        page.gauge("kube_pod_container_resource_requests", &labels, amount);
    }
}

fn write_object(page: &mut Page, tenant: &Tenant, object: &Object) {
    let labels = [("namespace", tenant.placement.pod_namespace()), (object.label, &object.name)];
    let replicas = tenant.live_pods().filter(|pod| pod.is_replica());
    let (wanted, ready) = if object.is_tenants {
        replicas.fold((0.0, 0.0), |(wanted, ready), pod| {
            (wanted + 1.0, ready + f64::from(u8::from(!pod.containers[0].is_backing_off)))
        })
    } else {
        (1.0, 1.0)
    };
    // Of two similar objects, one is active and one is not.
    let is_active = f64::from(u8::from(["warm-up", "evaluate"].contains(&&*object.name)));
    let readings: &[(&'static str, f64)] = match object.label {
        "deployment" => &[
            ("kube_deployment_spec_replicas", wanted),
            ("kube_deployment_status_replicas", wanted),
            ("kube_deployment_status_replicas_available", ready),
            ("kube_deployment_status_replicas_ready", ready),
            ("kube_deployment_status_replicas_unavailable", wanted - ready),
            ("kube_deployment_status_replicas_updated", wanted),
        ],
        "replicaset" => &[
            ("kube_replicaset_status_replicas", wanted),
            ("kube_replicaset_status_ready_replicas", ready),
        ],
        "statefulset" => &[
            ("kube_statefulset_status_replicas", 1.0),
            ("kube_statefulset_status_replicas_ready", 1.0),
        ],
        "job_name" => &[
            ("kube_job_status_active", is_active),
            ("kube_job_status_succeeded", 1.0 - is_active),
            ("kube_job_status_failed", 0.0),
        ],
        "cronjob" => &[("kube_cronjob_status_active", is_active)],
        "service" => &[("kube_service_created", CREATED)],
        "configmap" => &[("kube_configmap_created", CREATED)],
        _ => &[("kube_secret_created", CREATED)],
    };
    for &(name, value) in readings {
        page.gauge(name, &labels, value);
    }
    if object.label == "deployment" {
        let (reason, holds) = if ready == wanted {
            ("MinimumReplicasAvailable", "true")
        } else {
            ("MinimumReplicasUnavailable", "false")
        };
        for status in ["true", "false", "unknown"] {
            let condition = [("reason", reason), ("condition", "Available"), ("status", status)];
            let value = f64::from(u8::from(status == holds));
            page.gauge("kube_deployment_status_condition", &with(&labels, &condition), value);
        }
    }
}
