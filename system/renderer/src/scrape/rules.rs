//! Relabelling rules, and the platform's own objects that they keep from tenants.

use byoo_contract::launch::Shape;
use byoo_contract::platform_metrics::Source;
use serde_json::{Value, json};

/// The containers of a container workload that are the tenant's.
pub(super) const TENANT_CONTAINERS: &[&str] = &["inference", "task"];
/// cAdvisor also reports the pod's sandbox, which has the network series, and the pod's total.
pub(super) const TENANT_CGROUPS: &[&str] = &["inference", "task", "POD", ""];
pub(super) const PLATFORM_SIDECARS: &[&str] = &["byoo-otel-collector", "utils", "ess"];
pub(super) const PLATFORM_CONTAINERS: &[&str] = &[
    "byoo-otel-collector",
    "ess",
    "ess-init",
    "gxcache-lib-install",
    "nvcf-cert-inject",
    "utils",
    "a-toolbox",
    "fast-merge-certs",
];
pub(super) const PLATFORM_CONFIG_MAPS: &[&str] = &["byoo-otel-collector", "kube-root-ca.crt"];

/// A regular expression that matches any of `patterns`.
pub(super) fn any_of(patterns: &[&str]) -> String {
    format!("({})", patterns.join("|"))
}

/// Keeps only the series whose `label` matches one of `patterns`.
pub(super) fn keep(label: &str, patterns: &[&str]) -> Value {
    json!({ "action": "keep", "source_labels": [label], "regex": any_of(patterns) })
}

/// Drops the series whose `label` matches one of `patterns`.
pub(super) fn drop(label: &str, patterns: &[&str]) -> Value {
    json!({ "action": "drop", "source_labels": [label], "regex": any_of(patterns) })
}

/// Sets `label` to `replacement` where it matches `regex`.
pub(super) fn rewrite(label: &str, regex: &str, replacement: &str) -> Value {
    json!({
        "source_labels": [label],
        "regex": regex,
        "target_label": label,
        "replacement": replacement,
    })
}

/// Removes the labels that are not on the source's allow-list.
pub(super) fn keep_labels(source: Source, shape: Shape) -> Value {
    let labels = [&["__name__", "job"], &source.labels(shape)[..]].concat();
    json!({ "action": "labelkeep", "regex": any_of(&labels) })
}
