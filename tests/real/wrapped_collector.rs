//! A real Collector behind a script that spoils one item fails the run, which names the item.

use serde_json::Value;

use crate::support::{Folder, provided};

const SCENARIO: &str = "
workload: { send: { logs: 2000, spans: 10 } }
telemetry:
  - { provider: OTEL_COLLECTOR, name: a, types: [LOGS] }
  - { provider: OTEL_COLLECTOR, name: b, types: [TRACES] }
expect: [delivered: {}]";

const IS_1234: &str = r#"log.attributes["byoo_id"] == "1234""#;

/// The outcome and ids of each finding, with `sabotage` merged over the Collector's config.
fn findings(sabotage: &str) -> Vec<[String; 2]> {
    let folder = Folder::new();
    folder.write("scenario.yaml", SCENARIO);
    let (collector, sabotage) =
        (provided("BYOO_TEST_COLLECTOR"), folder.write("sabotage.conf", sabotage));
    let subject = folder.script_subject(
        "wrapper",
        &format!("exec '{collector}' \"$@\" --config '{}'", sabotage.display()),
    );
    let record = folder
        .byoo(&["run", "scenario.yaml", "--subject", &subject, "--format", "json"])
        .exits(1)
        .json();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let all = record["cases"][0]["findings"].as_array().into_iter().flatten();
    all.map(|finding| [text(&finding["outcome"]), text(&finding["ids"])]).collect()
}

#[test]
#[ignore = "needs a real Collector"]
fn one_dropped_record_in_2000() {
    let sabotage = format!(
        "processors: {{ filter: {{ log_conditions: ['{IS_1234}'] }} }}
service: {{ pipelines: {{ logs: {{ processors: [attributes/add-metadata, filter, batch] }} }} }}"
    );
    assert_eq!(findings(&sabotage), [["lost", "1234"]]);
}

#[test]
#[ignore = "needs a real Collector"]
fn one_record_sent_twice() {
    let sabotage = format!(
        "processors: {{ filter: {{ log_conditions: ['not ({IS_1234})'] }} }}
service:
  pipelines:
    logs/again:
      receivers: [otlp]
      processors: [attributes/add-metadata, filter]
      exporters: [otlp_http/OTEL_COLLECTOR-a-logs]"
    );
    assert_eq!(findings(&sabotage), [["duplicated", "1234"]]);
}

#[test]
#[ignore = "needs a real Collector"]
fn one_changed_body() {
    let sabotage = format!(
        "processors: {{ transform: {{ log_statements: ['set(log.body, \"other\") where {IS_1234}'] }} }}
service: {{ pipelines: {{ logs: {{ processors: [attributes/add-metadata, transform, batch] }} }} }}"
    );
    assert_eq!(findings(&sabotage), [["altered", "1234"]]);
}

#[test]
#[ignore = "needs a real Collector"]
fn a_signal_also_sent_to_another_signals_endpoint() {
    let sabotage = "service: { pipelines: { traces: { exporters: [otlp_http/OTEL_COLLECTOR-a-logs, otlp_http/OTEL_COLLECTOR-b-traces] } } }";
    assert_eq!(findings(sabotage), [["unexpected", "0-9"]]);
}
