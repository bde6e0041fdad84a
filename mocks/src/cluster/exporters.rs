//! The programs that expose platform metrics, and where each can be scraped.

mod cadvisor;
mod dcgm;
mod kube_state;
mod nvca;
mod worker;

use byoo_contract::launch::Backend;
use byoo_contract::platform_metrics::Source;
pub(super) use cadvisor::{is_host_interface, is_pod_filesystem};

use super::objects::PodId;
use super::page::Page;
use super::{Cluster, OWN_TENANT};

/// One `/metrics` page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    /// What serves it.
    pub source: Source,
    /// Its `host:port` inside the cluster.
    pub address: String,
    /// What Kubernetes service discovery says about the pod that serves it.
    pub labels: Vec<(&'static str, String)>,
    /// The tenant of a worker, or the node of a kubelet or DCGM exporter.
    pub(super) index: usize,
}

impl Cluster {
    /// Every page in the cluster.
    pub fn targets(&self) -> Vec<Target> {
        let target = |source, index, address, [namespace, pod, container]: [&str; 3]| {
            let labels = [("namespace", namespace), ("pod", pod), ("container", container)];
            let labels = labels.into_iter().filter(|(_, value)| !value.is_empty());
            Target { source, address, labels: labels.map(|(k, v)| (k, v.into())).collect(), index }
        };
        let mut targets = Vec::new();
        for (index, tenant) in self.tenants.iter().enumerate() {
            let Some(pod) = tenant.worker_pod() else { continue };
            let address = format!("10.244.{}.{}:8010", index / 250, index % 250 + 1);
            targets.push(target(
                Source::Worker,
                index,
                address,
                [&pod.namespace, &pod.name, "utils"],
            ));
        }
        if self.placement().backend == Backend::K8s {
            let agent = ["nvca-system", "nvca-6d5f7b9c84-x7k2m", "agent"];
            targets.push(target(Source::Nvca, 0, "10.245.0.1:8000".into(), agent));
        }
        let state = ["monitoring", "kube-state-metrics-7f8d6c5b4-q9w8e", "kube-state-metrics"];
        targets.push(target(Source::KubeState, 0, "10.245.0.2:8080".into(), state));
        for (index, node) in self.nodes.iter().enumerate() {
            let (host, pod) = (&node.address, format!("nvidia-dcgm-exporter-{index}"));
            let dcgm = ["gpu-operator-resources", &pod, "nvidia-dcgm-exporter"];
            targets.push(target(Source::Dcgm, index, format!("{host}:9400"), dcgm));
            let kubelet = ["kube-system", "", ""];
            targets.push(target(Source::Cadvisor, index, format!("{host}:10250"), kubelet));
        }
        targets
    }

    /// What `target` serves now.
    pub fn page(&self, target: &Target) -> String {
        self.excerpt(target, None)
    }

    /// A page that may leave out the pods of all but one tenant.
    pub(super) fn excerpt(&self, target: &Target, only: Option<usize>) -> String {
        let index = target.index;
        if let Some(saved) = self.saved.get(&target.source) {
            // The first node and the first worker are those of the tenant under test.
            return if index == OWN_TENANT { saved.clone() } else { String::new() };
        }
        let shows = |tenant: usize| only.is_none_or(|only| only == tenant);
        let shows_pod = |id: PodId| shows(id.tenant);
        let mut page = Page::default();
        match target.source {
            Source::Worker if shows(index) => worker::write(&mut page, &self.tenants[index]),
            Source::Worker => {}
            Source::Nvca => nvca::write(&mut page, self),
            Source::Cadvisor => cadvisor::write(&mut page, self, &self.nodes[index], shows_pod),
            Source::Dcgm => dcgm::write(&mut page, self, &self.nodes[index], shows_pod),
            Source::KubeState => {
                let tenants = self.tenants.iter().enumerate().filter(|(index, _)| shows(*index));
                tenants.for_each(|(_, tenant)| kube_state::write(&mut page, self, tenant));
            }
        }
        page.finish()
    }
}
