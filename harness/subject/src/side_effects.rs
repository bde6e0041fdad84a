//! What a config could do to the machine that it runs on.

use serde_json::Value;

use crate::config::{Config, type_of};
use crate::exporter_types::REMOTE_WRITE;

/// For each section, the types that are known to obey proxies and to write no file.
const HARMLESS: [(&str, &[&str]); 5] = [
    ("receivers", &["otlp", "prometheus", "nop"]),
    (
        "processors",
        &[
            "attributes",
            "batch",
            "cumulativetodelta",
            "deltatocumulative",
            "filter",
            "groupbyattrs",
            "logchunk",
            "memory_limiter",
            "metrics_transform",
            "metricstransform",
            "probabilistic_sampler",
            "redaction",
            "resource",
            "span",
            "tail_sampling",
            "transform",
        ],
    ),
    (
        "exporters",
        &[
            "azuremonitor",
            "datadog",
            "debug",
            "nop",
            "otlp",
            "otlp_grpc",
            "otlp_http",
            "otlphttp",
            "prometheus",
            "prometheus_remote_write",
            "prometheusremotewrite",
            "splunk_hec",
        ],
    ),
    ("connectors", &["count", "forward", "routing", "span_metrics", "spanmetrics"]),
    (
        "extensions",
        &[
            "basicauth",
            "bearertokenauth",
            "cgroup_runtime",
            "cgroupruntime",
            "health_check",
            "healthcheckv2",
            "zpages",
        ],
    ),
];

/// A path that a component writes to.
pub(crate) struct Written<'a> {
    pub path: &'a str,
    pub is_folder: bool,
}

/// The folders and files that `config` has its components write.
pub(crate) fn written_paths(config: &Config) -> Vec<Written<'_>> {
    let mut all = Vec::new();
    let mut add =
        |path, is_folder| all.extend(Option::map(path, |path| Written { path, is_folder }));
    for storage in config.components("extensions", &["file_storage"]) {
        add(storage["directory"].as_str().or(Some("/var/lib/otelcol/file_storage")), true);
        add(storage["compaction"]["directory"].as_str(), true);
    }
    for exporter in config.components("exporters", &REMOTE_WRITE) {
        add(exporter["wal"]["directory"].as_str(), true);
    }
    for exporter in config.components("exporters", &["file"]) {
        add(exporter["path"].as_str(), false);
    }
    for profiler in config.components("extensions", &["pprof"]) {
        add(profiler["save_to_file"].as_str(), false);
    }
    let logs = &config["service"]["telemetry"]["logs"];
    let outputs =
        ["output_paths", "error_output_paths"].into_iter().filter_map(|key| logs[key].as_array());
    for path in outputs.flatten().filter_map(Value::as_str) {
        add(
            Some(path)
                .filter(|path| !["stdout", "stderr"].contains(path) && !path.starts_with("/dev/")),
            false,
        );
    }
    all
}

/// The first part of `config` that only namespaces could keep from the network or the disk.
pub(crate) fn needing_namespaces(config: &Config) -> Option<String> {
    let unknown = HARMLESS.iter().find_map(|(section, known)| {
        let mut components = config[section].as_object()?.iter();
        let (id, _) = components
            .find(|(id, settings)| !known.contains(&type_of(id)) || bypasses_proxy(settings))?;
        Some(format!("`{id}`"))
    });
    unknown.or_else(|| {
        written_paths(config).first().map(|written| format!("writing {}", written.path))
    })
}

/// Whether settings name a proxy of their own, a kind of discovery that would ignore ours, or this
/// machine, which no client reaches through a proxy.
fn bypasses_proxy(settings: &Value) -> bool {
    match settings {
        Value::Object(all) => all.iter().any(|(key, value)| {
            let is_local = |url: &str| {
                ["//localhost", "//127.", "//[::1]"].iter().any(|host| url.contains(host))
            };
            key == "proxy_url"
                || key.ends_with("_sd_configs") && key != "kubernetes_sd_configs"
                || key.ends_with("endpoint") && value.as_str().is_some_and(is_local)
                || bypasses_proxy(value)
        }),
        Value::Array(all) => all.iter().any(bypasses_proxy),
        _ => false,
    }
}
