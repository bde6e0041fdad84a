//! The gate on real Collectors: two releases, and one release behind scripts that break the policy.

use serde_json::Value;

use crate::support::{Folder, provided};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/gate");

fn texts<'a>(list: &'a Value, key: &'a str) -> impl Iterator<Item = &'a str> {
    list.as_array().into_iter().flatten().filter_map(move |entry| entry[key].as_str())
}

fn gate(folder: &Folder, case: &str, baseline: &str, candidate: &str) -> Value {
    let flags = [
        "--baseline",
        baseline,
        "--candidate",
        candidate,
        "--queries",
        EXAMPLES,
        "--format",
        "json",
    ];
    folder
        .byoo(&[&["gate", case, "--only", "delivery,compatibility"], &flags[..]].concat())
        .exits(1)
        .json()
}

/// Puts `processor` into a real Collector's metrics pipeline. The gate must find a violation of
/// the policy and a change of this `kind`, and name one panel, for which it gives its suggestion.
fn caught(processor: &str, settings: &str, kind: &str, panel: &str) -> Option<String> {
    let (folder, collector) = (Folder::new(), provided("BYOO_TEST_COLLECTOR"));
    let config = folder.write(
        "more.conf",
        format!(
            "processors: {{ {processor}/more: {{ {settings} }} }}
service:
  pipelines:
    metrics:
      processors: [memory_limiter, filter/metrics, resource, metrics_transform, {processor}/more, batch]"
        ),
    );
    let wrapper = folder.script_subject(
        "wrapper",
        &format!("exec '{collector}' \"$@\" --config '{}'", config.display()),
    );
    let record = gate(
        &folder,
        "compatibility/k8s/otel-collector",
        &format!("collector:{collector}"),
        &wrapper,
    );

    let mut worse =
        record["delivery"]["worse"].as_array().unwrap().iter().map(|entry| &entry["finding"]);
    assert!(
        worse.any(|finding| finding["outcome"] == "not-preserved" && finding["kind"] == kind),
        "{record:#}"
    );
    let changes = record["changes"].as_array().unwrap().iter();
    let impacts = changes.flat_map(|change| {
        change["impacts"].as_array().unwrap().iter().map(move |impact| (change, impact))
    });
    let [(change, impact)] = impacts.collect::<Vec<_>>()[..] else {
        panic!("{:#}", record["changes"])
    };
    assert_eq!([&change["kind"], &change["verdict"]], [kind, "fail"]);
    assert_eq!(impact["place"], format!("\"Inference\" > panel \"{panel}\""));
    impact["suggestion"].as_str().map(Into::into)
}

fn transformed(statements: &[&str], kind: &str, panel: &str) -> Option<String> {
    caught("transform", &format!("metric_statements: {}", Value::from(statements)), kind, panel)
}

#[test]
#[ignore = "needs a real Collector"]
fn a_restored_total_suffix() {
    let statement = r#"set(metric.name, Concat([metric.name, "total"], "_")) where IsMatch(metric.name, "^otelcol_exporter_sent_")"#;
    let suggestion = transformed(&[statement], "renamed", "Points exported").unwrap();
    assert!(suggestion.contains("sent_metric_points_total[$__rate_interval]"), "{suggestion}");
}

#[test]
#[ignore = "needs a real Collector"]
fn dropped_sandbox_series() {
    let settings = r#"metric_conditions: ['datapoint.attributes["container"] == "POD"']"#;
    assert_eq!(caught("filter", settings, "label-values", "Sandbox memory"), None);
}

#[test]
#[ignore = "needs a real Collector"]
fn a_renamed_label() {
    let statements = [
        r#"set(datapoint.attributes["gpu_model"], datapoint.attributes["modelName"]) where datapoint.attributes["modelName"] != nil"#,
        r#"delete_key(datapoint.attributes, "modelName")"#,
    ];
    let suggestion = transformed(&statements, "label-renamed", "Tensor activity by model");
    assert_eq!(suggestion.unwrap(), "avg by (gpu_model) (DCGM_FI_PROF_PIPE_TENSOR_ACTIVE)");
}

#[test]
#[ignore = "needs a real Collector"]
fn a_moved_bucket() {
    let statement =
        r#"set(datapoint.attributes["le"], "4") where datapoint.attributes["le"] == "5""#;
    assert!(
        transformed(&[statement], "buckets", "Requests within 5 s")
            .unwrap()
            .contains(r#"{le="4"}[5m]"#)
    );
}

#[test]
#[ignore = "needs a real Collector"]
fn a_changed_type() {
    let statement = r#"convert_gauge_to_sum("cumulative", true) where metric.name == "otelcol_exporter_queue_size""#;
    assert_eq!(transformed(&[statement], "type", "Queue"), None);
}

#[test]
#[ignore = "needs two real Collectors"]
fn an_upgrade_names_the_panel_the_rule_and_the_alert_behind_it() {
    let [old, new] = ["BYOO_TEST_OLDER_COLLECTOR", "BYOO_TEST_COLLECTOR"]
        .map(|variable| format!("collector:{}", provided(variable)));
    let record = gate(&Folder::new(), "compatibility/failing/prometheus", &old, &new);
    let changes = record["changes"].as_array().unwrap();
    let mut places: Vec<_> =
        changes.iter().flat_map(|change| texts(&change["impacts"], "place")).collect();
    places.sort_unstable();
    assert_eq!(
        places,
        [
            "\"Inference\" > panel \"Bytes queued\"",
            "group \"sidecar\" > alert NothingQueued",
            "group \"sidecar\" > rule function:items_queued:rate5m",
        ]
    );
    assert_eq!(record["delivery"]["worse"], serde_json::json!([]));
}
