//! A report starts with the cause, says it once, and is short when all is well.

use crate::support::{Folder, Outcome};

/// Runs two cases that send points to `provider`, through a config with this exporter.
fn run(exporter: &str, settings: &str, provider: &str) -> Outcome {
    let folder = Folder::new();
    folder.write(
        "otel.yaml",
        format!(
            "receivers: {{ otlp: {{ protocols: {{ http: {{ endpoint: '0.0.0.0:4318' }} }} }} }}
exporters: {{ {exporter}: {{ {settings} }} }}
service: {{ pipelines: {{ metrics: {{ receivers: [otlp], exporters: [{exporter}] }} }} }}"
        ),
    );
    folder.write(
        "case.yaml",
        format!(
            "config: otel.yaml
env: {{ BYOO_SHUTDOWN_GRACE: 10ms }}
matrix: {{ points: [5, 10] }}
workload: {{ send: {{ points: $points }} }}
telemetry: [{{ provider: {provider}, types: [METRICS], endpoint: 'https://backend.test/push' }}]
expect: [delivered: {{}}]"
        ),
    );
    folder.byoo(&["run", "case.yaml"]).exits(1)
}

#[track_caller]
fn starts_with_cause(outcome: &Outcome, cause: &str) {
    let Outcome { stdout, .. } = outcome;
    assert!(stdout.lines().next().unwrap().contains(cause), "{stdout}");
    assert_eq!(stdout.matches("FAIL ").count(), 1, "{stdout}");
    assert!(stdout.contains("5 items lost") && stdout.contains("(and 1 more)"), "{stdout}");
    assert!(!stdout.contains("never saw") && !stdout.contains("Everything is ready"), "{stdout}");
}

#[test]
fn a_failed_handshake() {
    let settings = "endpoint: 'https://backend.test/push'";
    let outcome = run("prometheusremotewrite", settings, "PROMETHEUS");
    starts_with_cause(&outcome, "could not connect to PROMETHEUS: TLS handshake failed");
}

#[test]
fn a_wrong_path() {
    let outcome = run("otlp_http", "endpoint: 'https://backend.test/otlp'", "OTEL_COLLECTOR");
    starts_with_cause(&outcome, "OTEL_COLLECTOR answered POST /otlp/v1/metrics with 404");
}

#[test]
fn a_wrong_name() {
    let outcome = run("otlp_http", "endpoint: 'https://bakend.test/push'", "OTEL_COLLECTOR");
    starts_with_cause(&outcome, "the subject asked for bakend.test");
}

#[test]
fn a_pass_is_short_and_can_be_kept() {
    let folder = Folder::new();
    let case = "delivery/splunk/logs/every-kind";
    let flags = ["--record", "run.json", "--keep", "kept", "--keep-passing"];
    let brief = folder.byoo(&[&["run", case][..], &flags].concat()).exits(0).says(&["--verbose"]);
    assert!(brief.stdout.lines().count() < 12 && !brief.stdout.contains("empty body"));
    folder.byoo(&["report", "run.json", "--verbose"]).exits(0).says(&["empty body"]);
    let requests = folder.read(&format!("kept/{case}/requests.txt"));
    assert!(
        requests.contains("POST /services/collector") && requests.contains("-> 200"),
        "{requests}"
    );
}
