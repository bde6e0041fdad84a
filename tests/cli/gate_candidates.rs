//! Candidates that deliver as many items as their baseline, and must not pass all the same.

use crate::support::{BYOO, Folder, Outcome};

const CONFIG: &str = "
receivers: { otlp: { protocols: { grpc: { endpoint: '0.0.0.0:4317' }, http: { endpoint: '0.0.0.0:4318' } } } }
processors: { attributes: { actions: [{ key: api_key, action: delete }] } }
exporters:
  otlp_http:
    endpoint: https://backend.test
    headers: { Authorization: Bearer token-for-the-test }
    compression: gzip
    tls: { insecure_skip_verify: false }
    retry_on_failure: { max_elapsed_time: 5m }
    sending_queue: { queue_size: 1000 }
service: { pipelines: { logs: { receivers: [otlp], processors: [attributes], exporters: [otlp_http] } } }";

const OWN_CASE: &str = "
config: otel.conf
telemetry: [{ provider: OTEL_COLLECTOR, types: [LOGS], endpoint: 'https://backend.test', secret: token-for-the-test }]
expect: [delivered: {}]
";

const RECORDING: &str = r#"{"resourceLogs":[{"scopeLogs":[{"logRecords":[
  {"timeUnixNano":"1790000000000000000","attributes":[{"key":"api_key","value":{"stringValue":"sk-A"}}]},
  {"timeUnixNano":"1790000000000000000","body":{"stringValue":"plain"}}]}]}]}"#;

const PLATFORM_CASE: &str = "
workload: { backend: vm }
cluster: {}
telemetry: [{ provider: PROMETHEUS }]
expect: [platform: {}]";

/// The embedded pipeline, on a config that `sed` has edited with `script`.
fn edited(folder: &Folder, name: &str, script: &str) -> String {
    let body = format!(
        r#"for last; do :; done
[ -f "$last" ] || exec '{BYOO}' collector "$@"
sed '{script}' "$last" > "$last.edited"
case $1 in --config) set -- ;; validate) set -- validate ;; *) set -- "$1" "$2" "$3" ;; esac
exec '{BYOO}' collector "$@" --config "$last.edited""#
    );
    folder.script_subject(name, &body)
}

fn with_own_config(workload: &str) -> Folder {
    let folder = Folder::new();
    folder.write("otel.conf", CONFIG);
    folder.write("in.jsonl", RECORDING);
    folder.write("case.yaml", format!("{OWN_CASE}{workload}"));
    folder
}

/// Gates `case.yaml`, with each side's config edited by its script.
fn gate(folder: &Folder, [old, new]: [&str; 2], flags: &str) -> Outcome {
    let (old, new) = (edited(folder, "old", old), edited(folder, "new", new));
    let subjects = ["gate", "case.yaml", "--baseline", &old, "--candidate", &new];
    folder.byoo(&subjects.into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>())
}

fn fill_in(folder: &Folder) {
    folder.write("accept.yaml", folder.read("accept.yaml").replace("\"\"", "see v2"));
}

#[test]
fn one_that_stops_redacting_fails_until_exactly_that_is_accepted() {
    let folder = with_own_config("workload: { send: { file: in.jsonl } }");
    let leaks =
        |flags| gate(&folder, ["", "s/api_key/another_key/"], &format!("--only delivery {flags}"));
    let outcome = leaks("--write-accept accept.yaml")
        .exits(1)
        .says(&["logs: attributes.api_key added", "after: \"sk-A\""]);
    assert!(!outcome.stdout.to_lowercase().contains("better"), "{}", outcome.stdout);
    fill_in(&folder);
    leaks("--accept accept.yaml").exits(0).says(&["1 change in the stored items is accepted"]);
    folder.write("in.jsonl", RECORDING.replace("sk-A", "sk-B"));
    leaks("--accept accept.yaml")
        .exits(1)
        .says(&["logs: attributes.api_key added, with that digest"]);
}

#[test]
fn one_with_weaker_settings_or_no_compression_fails_until_they_are_accepted() {
    let folder = with_own_config("workload: { send: { logs: 2 } }");
    let script = "s/verify: false/verify: true/; s/time: 5m/time: 30s/; s/size: 1000/size: 20/; s/: gzip/: none/";
    let weaker = |flags| gate(&folder, ["", script], &format!("--only compatibility {flags}"));
    let outcome = weaker("--write-accept accept.yaml --record gate.json").exits(1).says(&[
        "otlp_http.compression: gzip → none",
        "retry_on_failure.max_elapsed_time: 5m → 30s",
        "sending_queue.queue_size: 1000 → 20",
        "tls.insecure_skip_verify: false → true",
    ]);
    assert!(!(outcome.stdout + &folder.read("gate.json")).contains("token-for-the-test"));
    fill_in(&folder);
    weaker("--accept accept.yaml").exits(0).says(&["4 changes in the settings are accepted"]);
}

#[test]
fn one_that_gives_up_sooner_or_holds_less_fails_in_an_outage() {
    let outage = "workload: { send: { logs: 30, batch: 1 } }
steps: [fault: { status: 503 }, wait: { sent: 30 }, wait: { for: 1500ms }, repair]";
    let folder = with_own_config(outage);
    gate(&folder, ["", "s/time: 5m/time: 500ms/"], "--only delivery")
        .exits(1)
        .says(&["log records lost"]);
    gate(&folder, ["", "s/size: 1000/size: 2/"], "--only delivery")
        .exits(1)
        .says(&["log records refused"]);
}

#[test]
fn a_source_that_both_sides_lose_is_a_blind_spot_unless_that_is_known() {
    let folder = Folder::new();
    folder.write("case.yaml", PLATFORM_CASE);
    let loses = "s/DCGM_FI_DEV/GONE/g; s/DCGM_FI_PROF/GONE/g";
    gate(&folder, [loses; 2], "--only compatibility")
        .exits(3)
        .says(&["neither side delivered the series of nvidia-dcgm-exporter to PROMETHEUS"]);
    let subject = edited(&folder, "old", loses);
    folder
        .byoo(&["run", "case.yaml", "--subject", &subject, "--write-known", "known.yaml"])
        .exits(1);
    folder.write("known.yaml", folder.read("known.yaml").replace("\"\"", "It has no GPU."));
    gate(&folder, [loses; 2], "--only compatibility --known known.yaml").exits(0);
}

#[test]
fn a_saved_page_is_read_whole_in_any_order_and_with_or_without_pods() {
    let folder = Folder::new();
    folder.write("case.yaml", PLATFORM_CASE);
    let requests = |pod, resource| {
        format!(
            "kube_pod_container_resource_requests{{namespace=\"n\",pod=\"{pod}\",container=\"{pod}\",resource=\"{resource}\"}} 1\n"
        )
    };
    let (a, b) = (requests("a", "cpu"), requests("b", "memory"));
    folder.write(
        "old.prom",
        format!("{a}{b}kube_deployment_status_replicas{{deployment=\"web\"}} 1\n"),
    );
    folder.write("new.prom", format!("{b}{a}"));
    let (kind, sample) = (
        "# TYPE DCGM_FI_PROF_PCIE_TX_BYTES counter\n",
        "DCGM_FI_PROF_PCIE_TX_BYTES{device=\"nvidia0\"} 5\n",
    );
    folder.write("old-gpu.prom", format!("{kind}{sample}"));
    folder.write("new-gpu.prom", format!("{sample}{kind}"));
    let flags = "--only compatibility --format json \
        --baseline-page kube-state-metrics=old.prom --candidate-page kube-state-metrics=new.prom \
        --baseline-page nvidia-dcgm-exporter=old-gpu.prom --candidate-page nvidia-dcgm-exporter=new-gpu.prom";
    let record = gate(&folder, ["", ""], flags).exits(1).json();
    let [only] = &record["changes"].as_array().unwrap()[..] else { panic!("{record:#}") };
    assert_eq!(
        [&only["metrics"][0], &only["kind"], &only["page"]],
        ["kube_deployment_status_replicas", "removed", "saved"]
    );
    assert_eq!(record["delivery"]["shared"], serde_json::json!([]));
}

#[test]
fn the_subjects_own_page_is_compared_even_if_it_is_not_exported() {
    let folder = with_own_config("workload: { send: { logs: 2 } }");
    let config = "service:\n  telemetry: { metrics: { level: detailed } }\n  pipelines: { logs: { receivers: [otlp], processors: [batch], exporters: [otlp_http] } }";
    let head = CONFIG
        .split("service:")
        .next()
        .unwrap()
        .replace("processors: { ", "processors: { batch: , ");
    folder.write("otel.conf", head + config);
    gate(&folder, ["", "s/otlp_http/otlphttp/"], "--only compatibility")
        .exits(1)
        .says(&["lost exporter=\"otlp_http\"", "at: the subject's own page"]);
}

#[test]
fn a_renderer_whose_config_would_not_be_run_is_refused() {
    let folder = with_own_config("workload: { send: { logs: 2 } }");
    gate(&folder, ["", ""], "--candidate-renderer true")
        .exits(2)
        .says(&["every case has its own `config`"]);
}
