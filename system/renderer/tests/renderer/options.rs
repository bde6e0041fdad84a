//! Variables and overrides, right and wrong.

use byoo_renderer::Settings;
use serde_json::{Value, json};

use crate::{encoded, environment, rendered};

const OVERRIDES: &str = "BYOO_OTEL_COLLECTOR_CONFIG_B64";

fn processors(overrides: &Value) -> Value {
    rendered(&[(OVERRIDES, &encoded(overrides))])["processors"].take()
}

fn refusal(name: &str, value: &str) -> String {
    let settings = Settings::from_env(&environment(&[(name, value)]));
    settings.expect_err("the value is wrong").to_string()
}

#[test]
fn a_wrong_variable_is_refused_by_name() {
    for (name, value) in [
        ("NVCF_WORKLOAD_TYPE", "function"),
        ("NVCF_BACKEND_TYPE", "k8s"),
        ("NVCF_INSTANCE_ID", " "),
        ("NVCF_FUNCTION_VERSION_ID", "unknown"),
        ("NVCT_TASK_ID", "task-1"),
        ("BYOO_DEBUG_MODE", "yes"),
        ("BYOO_LOG_CHUNK_MAX_PAYLOAD_BYTES", "3"),
        ("BYOO_LOG_CHUNK_MAX_BODY_BYTES", "-1"),
        ("ESS_SECRETS_PATH", "/a}"),
        (OVERRIDES, "{}"),
    ] {
        assert!(refusal(name, value).starts_with(name), "{name}");
    }
}

#[test]
fn a_wrong_override_is_refused_by_its_path() {
    for (overrides, expected) in [
        (json!({ "batch": { "timeout": "5" } }), "batch.timeout must be a length of time"),
        (json!({ "memoryLimiter": { "limitMiB": -1 } }), "limitMiB must be a whole number"),
        (json!({ "traceSampling": { "samplingPercentage": 0.001 } }), "must be 0 or at least"),
        (json!({ "platformMetricsFederation": { "target": "http://a:1" } }), "host:port"),
        (
            json!({ "logSampling": { "samplingPercentage": 1, "mode": "equalizing", "fromAttribute": "a" } }),
            "need the mode hash_seed",
        ),
    ] {
        let message = refusal(OVERRIDES, &encoded(&overrides));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_percentage_wins_over_a_size_in_any_letter_case() {
    let given =
        json!({ "MemoryLimiter": { "limitMib": 9, "limitPercentage": 70, "spikeLimitMiB": 5 } });
    let expected = json!({ "check_interval": "1s", "limit_percentage": 70, "spike_limit_mib": 5 });
    assert_eq!(processors(&given)["memory_limiter"], expected);
}

#[test]
fn a_batch_size_never_passes_an_inherited_maximum() {
    let given =
        json!({ "batch": { "sendBatchSize": 9000 }, "logBatch": { "sendBatchMaxSize": 10 } });
    let processors = processors(&given);
    assert_eq!(processors["batch"]["send_batch_max_size"], 9000);
    assert_eq!(processors["batch/logs"]["send_batch_size"], 10);
}

#[test]
fn a_sampler_sees_the_enrichment_that_it_reads() {
    let sampling =
        json!({ "samplingPercentage": 5, "attributeSource": "record", "fromAttribute": "origin" });
    let config = rendered(&[(OVERRIDES, &encoded(&json!({ "logSampling": sampling })))]);
    assert_eq!(config["service"]["pipelines"]["logs"]["processors"][1], "attributes/sampling-keys");
    assert_eq!(config["processors"]["attributes/sampling-keys"]["actions"][0]["key"], "origin");
}

#[test]
fn a_subset_filter_is_found_at_any_of_its_depths() {
    for yaml in [
        "error_mode: silent",
        "\u{feff}filter:\r\n  error_mode: silent\r\n",
        "  filter/metric_subset:\n    error_mode: silent",
        "processors: { filter/metric_subset: { error_mode: silent } }",
    ] {
        let config = rendered(&[
            ("BYOO_METRIC_SUBSET_ENABLED", "TRUE"),
            ("BYOO_METRIC_SUBSET_FILTER_CONFIG", yaml),
        ]);
        assert_eq!(config["processors"]["filter/metric_subset"], json!({ "error_mode": "silent" }));
    }
}

#[test]
fn dropped_labels_are_trimmed_and_listed_once() {
    let config = rendered(&[("BYOO_WORKLOAD_METRICS_DROP_LABELS", " b, a,,b ")]);
    let deleted = &config["processors"]["resource/workload_metrics_drop_labels"]["attributes"];
    let expected = json!([{ "action": "delete", "key": "b" }, { "action": "delete", "key": "a" }]);
    assert_eq!(deleted, &expected);
}

#[test]
fn a_dry_run_of_chunking_leaves_the_queue_alone() {
    let config =
        rendered(&[("BYOO_LOG_CHUNK_MAX_BODY_BYTES", "100"), ("BYOO_LOG_CHUNK_DRY_RUN", "1")]);
    let expected = json!({ "max_payload_bytes": 100, "dry_run": true });
    assert_eq!(config["processors"]["logchunk/byoo"], expected);
    let queue = &config["exporters"]["otlp_http/OTEL_COLLECTOR-vendor-logs"]["sending_queue"];
    assert_eq!(queue, &json!({ "enabled": true, "num_consumers": 10, "queue_size": 1000 }));
}
