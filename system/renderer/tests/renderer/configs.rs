//! Whole configurations, and what the secret's shape changes in them.

use byoo_contract::Provider;
use byoo_contract::launch::Telemetries;
use byoo_renderer::{Secrets, Settings, render};
use serde_json::{Value, json};

use crate::{attached, encoded, environment, parsed, try_render};

fn snapshot(name: &str, providers: [Provider; 3], changes: &[(&str, &str)]) {
    let [logs, metrics, traces] =
        providers.map(|provider| attached(provider, "https://vendor.test"));
    let telemetries =
        Telemetries { logs: logs.logs, metrics: metrics.metrics, traces: traces.traces };
    let config = try_render(&telemetries, changes).expect("the input is valid");
    insta::with_settings!({
        snapshot_path => "../../../../golden/configs",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(name, config.to_yaml().expect("it serialises"));
    });
}

#[test]
fn k8s_container_function() {
    let providers = [Provider::Splunk, Provider::GrafanaCloud, Provider::ServiceNow];
    snapshot("k8s-container-function", providers, &[("NVCF_CLUSTER_REGION", "us-west-2")]);
}

#[test]
fn vm_helm_task() {
    let changes = [
        ("NVCF_BACKEND_TYPE", "gfn"),
        ("NVCF_WORKLOAD_TYPE", "helm"),
        ("NVCF_FUNCTION_ID", ""),
        ("NVCF_FUNCTION_VERSION_ID", "unknown"),
        ("NVCT_TASK_ID", "task-1"),
        ("NVCF_ZONE_NAME", "zone-1"),
    ];
    let providers = [Provider::Kratos, Provider::Datadog, Provider::AzureMonitor];
    snapshot("vm-helm-task", providers, &changes);
}

#[test]
fn every_option() {
    let overrides = encoded(&json!({
        "exporterHelper": {
            "timeout": "10s",
            "retryOnFailure": { "maxElapsedTime": "1m" },
            "sendingQueue": { "queueSize": 50 },
        },
        "memoryLimiter": { "limitMiB": 512, "spikeLimitMiB": 64 },
        "batch": { "timeout": "1s" },
        "logBatch": { "sendBatchSize": 100 },
        "traceSampling": { "samplingPercentage": 12.5, "mode": "proportional" },
        "logSampling": { "samplingPercentage": 50, "hashSeed": 7, "failClosed": false },
        "platformMetricsFederation": { "enabled": false, "target": "vm.test:8428" },
    }));
    let changes = [
        ("BYOO_OTEL_COLLECTOR_CONFIG_B64", overrides.as_str()),
        ("BYOO_DEBUG_MODE", "true"),
        ("BYOO_LOG_CHUNKING_ENABLED", "true"),
        ("BYOO_METRIC_SUBSET_ENABLED", "true"),
    ];
    let providers = [Provider::AzureMonitor, Provider::Prometheus, Provider::OtelCollector];
    snapshot("every-option", providers, &changes);
}

/// The last exporter of `provider`, when its secret is `secret`.
fn exporter(provider: Provider, secret: &Value) -> Value {
    let mut telemetries = attached(provider, "https://vendor.test");
    telemetries.logs = None;
    let settings = Settings::from_env(&environment(&[("ESS_SECRETS_PATH", "/s/")])).expect("valid");
    let secrets = Secrets::parse(&json!({ "vendor": secret }).to_string()).expect("valid");
    let config = parsed(&render(&telemetries, &settings, &secrets).expect("valid"));
    config["exporters"]
        .as_object()
        .and_then(|exporters| exporters.values().next())
        .cloned()
        .unwrap_or_default()
}

#[test]
fn remote_write_names_only_the_files_that_the_secret_has() {
    let tls = &exporter(Provider::Prometheus, &json!({ "caFile": "pem", "clientCert": "" }))["tls"];
    assert_eq!(tls, &json!({ "ca_file": "/s/vendor-caFile" }));
}

#[test]
fn an_otel_token_has_its_own_header() {
    let headers = &exporter(Provider::ServiceNow, &json!("otel_1"))["headers"];
    assert_eq!(headers, &json!({ "otel-token": "${file:/s/vendor}" }));
}

#[test]
fn kratos_traces_need_no_collector_id() {
    let exporter = exporter(Provider::Kratos, &json!({ "clientCert": "c", "clientKey": "k" }));
    assert_eq!(exporter["traces_endpoint"], "https://vendor.test");
    assert_eq!(exporter.get("headers"), None);
}

#[test]
fn an_unsupported_signal_or_no_signal_is_an_error() {
    let splunk = attached(Provider::Splunk, "https://vendor.test").logs;
    let error = try_render(&Telemetries { traces: splunk, ..Telemetries::default() }, &[]);
    assert_eq!(error.unwrap_err().to_string(), "SPLUNK does not take TRACES");
    assert!(try_render(&Telemetries::default(), &[]).is_err());
}
