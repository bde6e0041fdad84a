//! Jobs that scrape a virtual machine's exporters, where relabelling selects the workload.

use byoo_contract::launch::Shape;
use byoo_contract::platform_metrics::Source;
use serde_json::{Value, json};

use super::rules::{
    PLATFORM_CONFIG_MAPS, PLATFORM_CONTAINERS, PLATFORM_SIDECARS, TENANT_CGROUPS,
    TENANT_CONTAINERS, drop, keep, keep_labels,
};
use crate::workload::{Identity, Workload};

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const PLATFORM_PODS: &[&str] = &["byoo-otel-collector", "worker-0-.*", "workload-0"];
const PLATFORM_SECRETS: &[&str] = &[
    "byoo-otel-collector-secret",
    "mini-service-.*",
    "monitoring-container-cred",
    "sh.helm.release.v1.mini-service-0.v1",
    "worker-0-core",
    "workload-0-core",
];

pub(super) fn job(source: Source, workload: &Workload) -> Value {
    let shape = workload.shape;
    let mut rules = scope(source, shape);
    rules.push(keep("__name__", &source.names(shape)));
    if source == Source::Cadvisor {
        rules.push(keep("device", &["^$", "/dev/vda4"]));
        if shape == Shape::Container {
            rules.push(drop("interface", &["STORAGE", ".*cali.*", "enp.*"]));
        }
    }
    rules.push(keep_labels(source, shape));
    super::job(source.as_str(), &discovery(source, workload), &rules)
}

const fn namespace(shape: Shape) -> &'static str {
    match shape {
        Shape::Container => "default",
        Shape::Helm => "mini-service",
    }
}

fn discovery(source: Source, workload: &Workload) -> Value {
    let (service, namespace, port) = match (source, &workload.identity) {
        (Source::Cadvisor, _) => return through_api_server(),
        (Source::Dcgm, _) => ("nvidia-dcgm-exporter", "gpu-operator-resources", 9400),
        (Source::KubeState, _) => ("kube-state-metrics", "monitoring", 8080),
        (_, Identity::Function { .. }) => ("worker-0", namespace(workload.shape), 8010),
        (_, Identity::Task { .. }) => ("workload-0", namespace(workload.shape), 8010),
    };
    let mut target =
        super::static_target(&format!("{service}.{namespace}.svc.cluster.local:{port}"));
    target["metrics_path"] = "/metrics".into();
    target
}

fn through_api_server() -> Value {
    json!({
        "scheme": "https",
        "bearer_token_file": format!("{SERVICE_ACCOUNT}/token"),
        "tls_config": {
            "ca_file": format!("{SERVICE_ACCOUNT}/ca.crt"),
            "insecure_skip_verify": false,
            "server_name": "kubernetes",
        },
        "kubernetes_sd_configs": [{ "role": "node" }],
        "relabel_configs": [
            { "target_label": "__address__", "replacement": "kubernetes.default.svc.cluster.local:443" },
            {
                "source_labels": ["__meta_kubernetes_node_name"],
                "regex": "(.+)",
                "target_label": "__metrics_path__",
                "replacement": "/api/v1/nodes/$${1}/proxy/metrics/cadvisor",
            },
        ],
    })
}

/// The rules that leave only the tenant's own series.
fn scope(source: Source, shape: Shape) -> Vec<Value> {
    let mut rules = vec![keep("namespace", &[namespace(shape)])];
    match (source, shape) {
        // The worker reports only on itself.
        (Source::Worker | Source::Nvca, _) => rules.clear(),
        (_, Shape::Container) => {
            let own = if source == Source::Cadvisor { TENANT_CGROUPS } else { TENANT_CONTAINERS };
            rules.extend([keep("pod", &["workload-0"]), keep("container", own)]);
        }
        (Source::Dcgm, Shape::Helm) => rules.extend([
            drop("pod", &["byoo-otel-collector", "workload-0"]),
            drop("container", PLATFORM_SIDECARS),
        ]),
        (Source::Cadvisor, Shape::Helm) => {
            rules.extend([drop("pod", PLATFORM_PODS), drop("container", PLATFORM_SIDECARS)]);
        }
        (Source::KubeState, Shape::Helm) => rules.extend([
            drop("deployment", &["worker-0"]),
            drop("replicaset", &["worker-0-.*"]),
            drop("pod", PLATFORM_PODS),
            drop("container", PLATFORM_CONTAINERS),
            drop("configmap", PLATFORM_CONFIG_MAPS),
            drop("secret", PLATFORM_SECRETS),
            drop("service", &["byoo-otel-collector", "worker-0", "workload-0"]),
        ]),
    }
    rules
}
