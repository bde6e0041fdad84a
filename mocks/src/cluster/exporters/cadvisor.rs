//! cAdvisor: a series for each container, each pod's sandbox, each pod as a whole and the node.

use byoo_contract::launch::{Backend, Shape};

use crate::cluster::activity::Usage;
use crate::cluster::gpu::Node;
use crate::cluster::objects::{Container, Pod, PodId, Tenant, jitter};
use crate::cluster::page::{Labels, Page, with};
use crate::cluster::{Cluster, Placement, Profile};

const GIB: f64 = (1 << 30) as f64;
const SANDBOX_IMAGE: &str = "registry.test/pause:3.10";

/// Whether a device holds a pod's own files, and is no disk of the node's.
pub fn is_pod_filesystem(backend: Backend, device: &str) -> bool {
    match backend {
        Backend::K8s => ["/dev/root", "/dev/shm", "/run"].contains(&device),
        Backend::Vm => device == "/dev/vda4",
    }
}

/// Whether an interface is the machine's. A container on a virtual machine sees those too.
pub fn is_host_interface(placement: &Placement, interface: &str) -> bool {
    shares_host_network(placement)
        && (interface == "STORAGE" || interface.contains("cali") || interface.starts_with("enp"))
}

fn shares_host_network(placement: &Placement) -> bool {
    (placement.backend, placement.shape) == (Backend::Vm, Shape::Container)
}

pub fn write(page: &mut Page, cluster: &Cluster, node: &Node, shows: impl Fn(PodId) -> bool) {
    page.stamp();
    let root = [
        ("container", ""),
        ("id", "/"),
        ("image", ""),
        ("name", ""),
        ("namespace", ""),
        ("pod", ""),
    ];
    let uptime = cluster.tenants[0].activity.usage.seconds;
    Footprint { cpu_seconds: 3.0 * uptime, bytes: 24.0 * GIB }.write(page, &root);
    page.gauge("machine_cpu_cores", &[], 128.0);
    for id in node.pods.iter().filter(|id| shows(**id)) {
        let (tenant, pod) = cluster.pod(*id);
        if !pod.is_deleted {
            PodWriter { page, tenant, pod, backend: cluster.placement().backend }.write();
        }
    }
}

/// What a control group has used.
#[derive(Clone, Copy)]
struct Footprint {
    cpu_seconds: f64,
    bytes: f64,
}

impl Footprint {
    fn write(self, page: &mut Page, labels: &Labels<'_>) {
        let pages = |share: f64| (self.bytes * share / 4096.0).round() * 4096.0;
        let total = with(labels, &[("cpu", "total")]);
        page.counter("container_cpu_usage_seconds_total", &total, self.cpu_seconds);
        page.gauge("container_memory_cache", labels, pages(0.2));
        page.gauge("container_memory_rss", labels, pages(0.8));
        page.gauge("container_memory_swap", labels, 0.0);
        page.gauge("container_memory_usage_bytes", labels, pages(1.0));
        page.gauge("container_memory_working_set_bytes", labels, pages(0.9));
    }
}

struct PodWriter<'a> {
    page: &'a mut Page,
    tenant: &'a Tenant,
    pod: &'a Pod,
    backend: Backend,
}

impl PodWriter<'_> {
    fn write(mut self) {
        let (pod, now) = (self.pod, self.tenant.activity.usage);
        let sandbox =
            Footprint { cpu_seconds: 0.03 * jitter(&pod.uid), bytes: 5e5 * jitter(&pod.uid) };
        let mut total = sandbox;
        for container in pod.containers.iter().filter(|container| !container.is_init) {
            if let Some(usage) = container.predecessor {
                self.container(container, container.restarts - 1, usage, false);
            }
            let usage = now.since(container.started);
            let run =
                self.container(container, container.restarts, usage, !container.is_backing_off);
            // The pod's own counter outlives its containers.
            total.cpu_seconds += self.cpu_seconds(container, now);
            total.bytes += run.bytes;
        }
        let id = pod.container_id("POD", 0);
        let path = self.path(&id);
        let labels = Self::labels(pod, "POD", &path, SANDBOX_IMAGE, &id);
        sandbox.write(self.page, &labels);
        self.network(&labels);
        total
            .write(self.page, &Self::labels(pod, "", &format!("/kubepods/pod{}", pod.uid), "", ""));
    }

    fn labels<'a>(
        pod: &'a Pod,
        container: &'a str,
        path: &'a str,
        image: &'a str,
        name: &'a str,
    ) -> [(&'a str, &'a str); 6] {
        let place = (("namespace", &*pod.namespace), ("pod", &*pod.name));
        [("container", container), ("id", path), ("image", image), ("name", name), place.0, place.1]
    }

    fn path(&self, container_id: &str) -> String {
        format!("/kubepods/pod{}/{container_id}", self.pod.uid)
    }

    fn cpu_seconds(&self, container: &Container, usage: Usage) -> f64 {
        let cores_when_busy = if container.is_tenants { 6.0 } else { 0.2 };
        (0.02 * usage.seconds + cores_when_busy * usage.busy_seconds)
            * jitter((&self.pod.uid, container.name))
    }

    fn container(
        &mut self,
        container: &Container,
        run: u32,
        usage: Usage,
        is_alive: bool,
    ) -> Footprint {
        let id = self.pod.container_id(container.name, run);
        let (path, jitter) = (self.path(&id), jitter(&id));
        let labels = Self::labels(self.pod, container.name, &path, &container.image, &id);
        let gibibytes = match (is_alive, container.is_tenants, self.tenant.profile) {
            (false, ..) => 0.0,
            (_, false, _) => 0.1 * jitter,
            (.., Profile::CrashLoop) => 15.0 + jitter,
            _ => (6.0 + 8.0 * self.tenant.activity.load) * jitter,
        };
        let footprint =
            Footprint { cpu_seconds: self.cpu_seconds(container, usage), bytes: gibibytes * GIB };
        footprint.write(self.page, &labels);

        let (page, work) = (&mut *self.page, (1.0 + usage.busy_seconds) * jitter);
        page.counter("container_cpu_cfs_periods_total", &labels, 10.0 * usage.seconds);
        page.counter("container_cpu_cfs_throttled_periods_total", &labels, (2.0 * work).floor());
        page.counter("container_cpu_cfs_throttled_seconds_total", &labels, 0.05 * work);
        let was_killed = f64::from(u8::from(!is_alive));
        page.counter("container_oom_events_total", &labels, was_killed);
        let filesystem = if self.backend == Backend::Vm { "/dev/vda4" } else { "/dev/root" };
        let disk = with(&labels, &[("device", filesystem)]);
        page.gauge("container_fs_limit_bytes", &disk, 900.0 * GIB);
        page.gauge("container_fs_usage_bytes", &disk, 4e7 * work);
        page.counter("container_fs_reads_total", &disk, (900.0 * work).round());
        page.counter("container_fs_reads_bytes_total", &disk, 6e7 * work);
        page.counter("container_fs_writes_total", &disk, (70.0 * work).round());
        page.counter("container_fs_writes_bytes_total", &disk, 3e6 * work);
        let node_disk = with(&labels, &[("device", "/dev/nvme0n1")]);
        page.counter("container_fs_reads_total", &node_disk, (40.0 * work).round());
        footprint
    }

    /// Containers share their sandbox's network, so only it has these.
    fn network(&mut self, labels: &Labels<'_>) {
        let is_on_host = shares_host_network(&self.tenant.placement);
        let interfaces: &[_] = if is_on_host { &["APP", "STORAGE", "cali7f3a"] } else { &["eth0"] };
        for interface in interfaces {
            let busy_seconds = self.tenant.activity.usage.busy_seconds;
            let packets =
                ((40.0 + 900.0 * busy_seconds) * jitter((&self.pod.uid, interface))).round();
            let labels = with(labels, &[("interface", interface)]);
            let mut counter = |name, value| self.page.counter(name, &labels, value);
            counter("container_network_receive_bytes_total", 410.0 * packets);
            counter("container_network_receive_errors_total", 0.0);
            counter("container_network_receive_packets_dropped_total", 0.0);
            counter("container_network_receive_packets_total", packets);
            counter("container_network_transmit_bytes_total", 2300.0 * packets);
            counter("container_network_transmit_errors_total", 0.0);
            counter("container_network_transmit_packets_dropped_total", 0.0);
            counter("container_network_transmit_packets_total", 2.0 * packets);
        }
    }
}
