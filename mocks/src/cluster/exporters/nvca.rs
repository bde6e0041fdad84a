//! The cluster agent's view of capacity, which is the same for every tenant.

use crate::cluster::gpu::GPUS_PER_NODE;
use crate::cluster::page::{Page, with};
use crate::cluster::{Cluster, GpuModel};

const AGENT: [(&str, &str); 4] = [
    ("nvca_cluster_group", "simulated"),
    ("nvca_cluster_name", "gpu-cluster"),
    ("nvca_nca_id", "operator-account"),
    ("nvca_version", "3.7.2"),
];

pub fn write(page: &mut Page, cluster: &Cluster) {
    for model in GpuModel::ALL {
        let nodes = cluster.nodes.iter().filter(|node| node.model == *model);
        let (capacity, taken) = nodes.fold((0, 0), |(capacity, taken), node| {
            (capacity + GPUS_PER_NODE, taken + node.gpus.len())
        });
        let instance_type = format!("ON-PREM.GPU.{model}_1x");
        let labels = with(&[("instance_type", &instance_type)], &AGENT);
        page.gauge("nvca_instance_type_capacity", &labels, capacity as f64);
        page.gauge("nvca_instance_type_allocatable", &labels, (capacity - taken) as f64);
    }
    let labels = with(&[("nvca_event_name", "sync")], &AGENT);
    page.gauge("nvca_event_queue_length", &labels, 0.0);
}
