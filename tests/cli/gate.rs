//! `byoo gate` and `byoo golden`, on the embedded pipeline.

use crate::support::{BYOO, Folder};

const METRICS: &str = "
workload: { backend: vm, send: { requests: 2 } }
cluster: {}
telemetry: [{ provider: OTEL_COLLECTOR, types: [METRICS] }]
expect: [preserved: {}]";

const LOGS: &str = "
workload: { send: { logs: 5 } }
telemetry: [{ provider: SPLUNK }]
expect: [delivered: {}]";

const DASHBOARD: &str = r#"{ "panels": [
  { "title": "By model", "targets": [{ "expr": "avg by (modelName) (DCGM_FI_DEV_GPU_UTIL)" }] },
  { "title": "By pod", "targets": [{ "expr": "avg by (pod) (DCGM_FI_DEV_GPU_UTIL)" }] }] }"#;

#[test]
fn an_exporter_that_loses_a_label_fails_until_that_is_accepted() {
    let folder = Folder::new();
    folder.write("case.yaml", METRICS);
    folder.write("boards/gpu.JSON", DASHBOARD);
    let page = |label| {
        format!(
            "DCGM_FI_DEV_GPU_UTIL{{{label}=\"H100\",namespace=\"n\",pod=\"p\",container=\"c\"}} 5\n"
        )
    };
    folder.write("old.txt", page("modelName"));
    folder.write("new.txt", page("model_name"));
    let gate = |more: &str| {
        let line = format!(
            "gate case.yaml --baseline embedded --candidate embedded --only compatibility --queries boards {more} \
             --baseline-page nvidia-dcgm-exporter=old.txt --candidate-page nvidia-dcgm-exporter=new.txt"
        );
        folder.byoo(&line.split_whitespace().collect::<Vec<_>>())
    };

    gate("--write-accept accept.yaml --record gate.json").exits(1).says(&[
        "DCGM_FI_DEV_GPU_UTIL: lost the label modelName",
        "boards/gpu.JSON: panel \"By model\"",
        "affect 1 of 2 queries",
        "none of 1 case got worse",
    ]);
    folder.byoo(&["report", "gate.json", "--junit", "gate.xml"]).exits(1);
    assert!(folder.read("gate.xml").contains("lost the label modelName"));
    gate("--write-accept accept.yaml").exits(2).says(&["accept.yaml exists"]);
    gate("--accept accept.yaml").exits(2).says(&["needs the reason", "needs a reference"]);
    folder.write("accept.yaml", folder.read("accept.yaml").replace("\"\"", "release 5"));
    gate("--accept accept.yaml").exits(0).says(&["1 change is accepted", "panel \"By model\""]);
}

#[test]
fn a_lost_component_is_not_hidden_by_the_overlay_or_by_one_that_both_sides_lack() {
    let folder = Folder::new();
    folder.write("case.yaml", LOGS);
    let lacking = |name: &str, kinds: &str| {
        let body = format!(
            "for config; do :; done
for kind in {kinds}; do
  if grep -q $kind \"$config\"; then echo \"unknown type: \\\"$kind\\\"\"; exit 1; fi
done
echo 'the option {name} is deprecated'
exec '{BYOO}' collector \"$@\""
        );
        folder.script_subject(name, &body)
    };
    let (old, new) =
        (lacking("old", "cgroup_runtime"), lacking("new", "cgroup_runtime healthcheckv2"));
    let gate = |baseline, candidate| {
        folder.byoo(&[
            "gate",
            "case.yaml",
            "--only",
            "delivery",
            "--format",
            "json",
            "--baseline",
            baseline,
            "--candidate",
            candidate,
        ])
    };
    let delivery = &gate(&old, &new).exits(1).json()["delivery"];
    assert_eq!(delivery["worse"][0]["finding"]["kind"], "healthcheckv2");
    assert_eq!(delivery["shared"][0]["finding"]["kind"], "cgroup_runtime");
    assert_eq!(delivery["new_deprecations"][0], "the option new is deprecated");
    assert_eq!(gate(&new, &old).exits(0).json()["delivery"]["better"][0]["cases"][0], "case");
}

#[test]
fn a_gate_that_saw_nothing_does_not_pass() {
    let folder = Folder::new();
    folder.write("case.yaml", LOGS);
    folder.write("empty/notes.yaml", "a: b");
    let dead = folder.script_subject("dead", "exit 1");
    let gate = |candidate: &str, more: &[&str]| {
        folder.byoo(
            &[&["gate", "case.yaml", "--baseline", &dead, "--candidate", candidate], more].concat(),
        )
    };
    gate(&dead, &["--only", "delivery"]).exits(3).says(&["ran on neither side"]);
    gate("embedded", &["--only", "compatibility"])
        .exits(3)
        .says(&["no telemetry of the baseline's at SPLUNK on k8s"]);
    gate("embedded", &["--queries", "empty"]).exits(2).says(&["empty holds no query"]);
}

#[test]
fn fixtures_repeat_and_go_stale_when_edited() {
    let folder = Folder::new();
    folder.write("mine/case.yaml", METRICS);
    let golden = |action| folder.byoo(&["golden", action, "mine", "--folder", "kept"]);
    golden("check").exits(2).says(&["has no fixtures"]);
    golden("update").exits(0);
    folder.byoo(&["golden", "check", "mine", "--folder", "kept", "--no-namespaces"]).exits(0);

    let (fixture, page) = ("kept/embedded/otel-collector-vm.yaml", "kept/embedded/metrics.md");
    folder.write(
        fixture,
        folder
            .read(fixture)
            .replace("  otelcol_process_uptime:", "  otelcol_process_uptime_total:")
            .replace('\n', "\r\n"),
    );
    folder.write(page, folder.read(page).replace("counter", "gauge"));
    let outcome = folder
        .byoo(&["golden", "check", "mine", "--folder", "kept", "--format", "json"])
        .exits(1)
        .json();
    assert_eq!(outcome["stale"], serde_json::json!([fixture, page]));
    let [only] = &outcome["changes"].as_array().unwrap()[..] else { panic!("{outcome}") };
    assert_eq!(
        (&only["kind"], &only["to"][0]),
        (&"renamed".into(), &"otelcol_process_uptime".into())
    );
}
