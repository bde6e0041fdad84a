//! The servers that a sidecar on a virtual machine scrapes for itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::routing::{MethodRouter, get};
use byoo_contract::launch::WorkloadKind;
use byoo_contract::platform_metrics::Source;
use byoo_wire::exposition::Format;
use http::header::CONTENT_TYPE;
use parking_lot::Mutex;

use super::{OWN_TENANT, SharedCluster, Target, kubernetes};
use crate::gateway::Gateway;

/// The Kubernetes API's name inside the cluster. It listens on port 443.
pub const KUBERNETES_HOST: &str = "kubernetes.default.svc.cluster.local";

/// How old the timestamps on an unchanged page may grow, as between cAdvisor's own readings.
const REFRESH: Duration = Duration::from_secs(15);

/// Has `gateway` answer for the exporters' cluster names and for the Kubernetes API, which takes
/// `token` as the service account's.
pub fn serve_directly(cluster: &SharedCluster, gateway: &Gateway, token: &str) {
    let model = cluster.read();
    let placement = model.placement();
    let worker = if placement.kind == WorkloadKind::Task { "workload-0" } else { "worker-0" };
    let worker = format!("{worker}.{}", placement.pod_namespace());
    for target in model.targets().into_iter().filter(|target| target.index == OWN_TENANT) {
        let (service, port) = match target.source {
            Source::Worker => (&*worker, 8010),
            Source::KubeState => ("kube-state-metrics.monitoring", 8080),
            Source::Dcgm => ("nvidia-dcgm-exporter.gpu-operator-resources", 9400),
            Source::Nvca => continue,
            Source::Cadvisor => {
                let node = &model.nodes[0];
                let api =
                    kubernetes::router(&node.name, &node.address, target.serve(cluster), token);
                gateway.route_as(KUBERNETES_HOST, &["kubernetes"], 443, api);
                continue;
            }
        };
        let router = Router::new().route("/metrics", target.serve(cluster));
        gateway.route(&format!("{service}.svc.cluster.local"), port, router);
    }
}

impl Target {
    /// A handler that answers with this page as it is at the time.
    pub fn serve(self, cluster: &SharedCluster) -> MethodRouter {
        let cluster = cluster.clone();
        let kept: Arc<Mutex<Option<(u64, Instant, Bytes)>>> = Arc::default();
        get(async move || {
            let (cluster, mut kept) = (cluster.read(), kept.lock());
            kept.take_if(|(revision, at, _)| {
                *revision != cluster.revision() || at.elapsed() > REFRESH
            });
            let write = || (cluster.revision(), Instant::now(), cluster.page(&self).into());
            (
                [(CONTENT_TYPE, Format::Prometheus.content_type())],
                kept.get_or_insert_with(write).2.clone(),
            )
        })
    }
}
