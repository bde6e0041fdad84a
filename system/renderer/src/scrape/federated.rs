//! Jobs that read a shared cluster's `/federate`, where selectors keep tenants apart.

use byoo_contract::launch::Shape;
use byoo_contract::platform_metrics::Source;
use serde_json::{Value, json};

use super::rules::{
    PLATFORM_CONFIG_MAPS, PLATFORM_CONTAINERS, PLATFORM_SIDECARS, TENANT_CGROUPS,
    TENANT_CONTAINERS, any_of, drop, keep, keep_labels, rewrite,
};
use crate::text::literal;
use crate::workload::Workload;

const PLATFORM_PODS: &[&str] = &["utils", "nvcf-smb-server"];
const PLATFORM_SECRETS: &[&str] = &[
    "helm-chart-download",
    "inference-container-pull-secret",
    "nvcf-smb-ro-creds",
    "nvcf-smb-rw-creds",
    "sh.helm.release.v1.mini-service.v1",
    "sr-.*-hsec",
    "sr-.*-pull-worker",
    ".*-sr-.*-regcred-.*",
    ".*-crowdstrike-.*",
    "sr-.*-image-creds",
];

pub(super) fn job(source: Source, workload: &Workload, target: &str) -> Value {
    let mut discovery = super::static_target(target);
    discovery["metrics_path"] = "/federate".into();
    discovery["honor_labels"] = true.into();
    discovery["params"] = json!({ "match[]": [selector(source, workload)] });
    super::job(source.as_str(), &discovery, &rules(source, workload.shape))
}

fn selector(source: Source, workload: &Workload) -> String {
    // The exporter's own pod has the plain labels, so the workload's are stored with a prefix.
    let prefix = if source == Source::Dcgm { "exported_" } else { "" };
    // Ids are compared for equality: as a pattern, `1-sr-x` would also find `11-sr-x`.
    let equals =
        |label, value: &str| format!("{prefix}{label}={}", literal(&json!(value).to_string()));
    let scope = match (source, workload.shape) {
        (Source::Nvca, _) => r#"namespace="nvca-system", pod=~"nvca.*", container="agent""#.into(),
        (_, Shape::Helm) => equals("namespace", &workload.namespace),
        (_, Shape::Container) => {
            let containers = match source {
                Source::Worker => &["utils"],
                Source::Cadvisor => TENANT_CGROUPS,
                _ => TENANT_CONTAINERS,
            };
            format!(
                r#"{}, {}, {prefix}container=~"{}""#,
                equals("namespace", "nvcf-backend"),
                equals("pod", &workload.instance_id),
                containers.join("|"),
            )
        }
    };
    let names = any_of(&source.names(workload.shape));
    format!(r#"{{job=~"{}", {scope}, __name__=~"{names}"}}"#, source.stored_job())
}

fn rules(source: Source, shape: Shape) -> Vec<Value> {
    let mut rules = Vec::new();
    match (source, shape) {
        (Source::Cadvisor, _) => {
            rules.push(keep("device", &["^$", "/dev/root", "/dev/shm", "/run"]));
            rules.push(rewrite("job", source.stored_job(), source.as_str()));
            if shape == Shape::Helm {
                rules.extend([drop("pod", PLATFORM_PODS), drop("container", PLATFORM_SIDECARS)]);
            }
        }
        (Source::KubeState, Shape::Helm) => {
            // A scrape puts the exporter's own names on series that have no such label.
            let unset = |label| rewrite(label, ".*kube-state-metrics.*", "");
            rules.extend(["pod", "container", "service"].map(unset));
            rules.extend([
                drop("pod", PLATFORM_PODS),
                drop("image", &[".*nvcf_worker_init.*"]),
                drop("container", PLATFORM_CONTAINERS),
                drop("configmap", PLATFORM_CONFIG_MAPS),
                drop("secret", PLATFORM_SECRETS),
                drop("service", &["byoo-otel-collector"]),
            ]);
        }
        (Source::Dcgm, _) => {
            rules.push(
                json!({ "action": "labelmap", "regex": "exported_(.+)", "replacement": "$1" }),
            );
        }
        _ => {}
    }
    rules.push(keep_labels(source, shape));
    rules
}
