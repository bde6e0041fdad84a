//! Configs whose endpoints and credentials are read from them.

use crate::support::{BYOO, Folder, Outcome};

const RECEIVERS: &str =
    "receivers: { otlp: { protocols: { http: { endpoint: '${env:MY_POD_IP}:4318' } } } }";

/// A config that sends each of `signals` to the `exporters` named `to`.
fn folder_with(signals: &[&str], exporters: &str, to: &str, more: &str) -> Folder {
    let pipeline = |signal| format!("{signal}: {{ receivers: [otlp], exporters: [{to}] }}");
    let pipelines = signals.iter().map(pipeline).collect::<Vec<_>>().join(", ");
    let folder = Folder::new();
    let service = format!("service: {{ pipelines: {{ {pipelines} }} }}");
    folder.write(
        "otel.yaml",
        format!("{RECEIVERS}\nexporters: {{ {exporters} }}\n{service}\n{more}"),
    );
    folder
}

fn run(folder: &Folder, case: &str, more: &[&str]) -> Outcome {
    folder.byoo(&[&["run", "--config", "otel.yaml", "--case", case], more].concat())
}

/// The embedded pipeline, on a config that `sed` has edited behind the harness's back.
fn tampering(folder: &Folder, script: &str) -> String {
    folder.running_subject(
        "tampering",
        &format!("sed -i '{script}' \"$2\"; exec '{BYOO}' collector \"$@\""),
    )
}

#[test]
fn each_mock_takes_what_the_config_sends() {
    let exporters = "
  otlp_grpc: { endpoint: 'tempo:4317', tls: { insecure: true } },
  otlp_grpc/a: { endpoint: 'shared.test:443', headers: { x-team: '${env:TEAM_KEY}' } },
  otlp_grpc/b: { endpoint: 'shared.test:443', headers: { x-team: '${env:TEAM_KEY}', x-dataset: b } },
  otlp_http: { traces_endpoint: 'https://mtls.test:9/in', tls: { ca_file: /no/ca, cert_file: /no/crt, key_file: /no/key } }";
    let folder =
        folder_with(&["traces"], exporters, "otlp_grpc, otlp_grpc/a, otlp_grpc/b, otlp_http", "");
    run(&folder, "config/delivery", &[]).exits(0).says(&["288 items delivered"]);
}

#[test]
fn a_mock_insists_on_the_configs_credential_and_the_users_own_is_not_read() {
    let exporter = "otlp_http: { endpoint: 'https://a.test', headers: { api-key: '${env:KEY}', x-token: '${file:real}' } }";
    let folder = folder_with(&["logs"], exporter, "otlp_http", "");
    folder.write("real", "the-real-token");
    let script = format!(
        "cat \"$2\" \"$ESS_SECRETS_PATH\"/* >seen; env >>seen; exec '{BYOO}' collector \"$@\""
    );
    let subject = folder.running_subject("looking", &script);
    let mut command = folder.command(&[
        "run",
        "--config",
        "otel.yaml",
        "--case",
        "config/delivery",
        "--subject",
        &subject,
    ]);
    Outcome::from(command.env("KEY", "the-real-key").output().unwrap()).exits(0);
    assert!(folder.read("seen").contains("KEY=") && !folder.read("seen").contains("the-real"));
    let subject = tampering(&folder, "s/api-key/other/");
    run(&folder, "config/delivery", &["--subject", &subject]).exits(1).says(&["401"]);
}

#[test]
fn an_exporters_own_settings_are_expected() {
    let exporter =
        "splunk_hec: { endpoint: 'https://a.test', token: '${env:T}', index: app, source: otel }";
    let folder = folder_with(&["logs"], exporter, "splunk_hec", "");
    run(&folder, "config/delivery", &[]).exits(0);
    let subject = tampering(&folder, "s/index: app/index: other/");
    run(&folder, "config/delivery", &["--subject", &subject]).exits(3).says(&["index changed"]);
}

#[test]
fn a_config_that_does_not_retry_fails_the_outage() {
    let exporter =
        "otlp_http: { endpoint: 'https://a.test', retry_on_failure: { enabled: false } }";
    let folder = folder_with(&["logs"], exporter, "otlp_http", "");
    run(&folder, "config/outage", &[])
        .exits(1)
        .says(&["gave up on items that `a.test:443` turned away"]);
}

#[test]
fn an_endpoint_that_suffers_while_another_is_down_fails() {
    let exporters = "otlp_http/a: { endpoint: 'https://a.test', sending_queue: { queue_size: 1 } }, otlp_http/b: { endpoint: 'https://b.test' }";
    let folder = folder_with(&["metrics"], exporters, "otlp_http/a, otlp_http/b", "");
    run(&folder, "config/one-down/a.test:443", &[])
        .exits(1)
        .says(&["items refused", "sending queue is full"]);
}

#[test]
fn an_item_without_its_marker_is_known_by_its_span_id_or_time() {
    let folder = folder_with(
        &["logs", "metrics", "traces"],
        "otlp_http: { endpoint: 'https://a.test' }",
        "otlp_http",
        "processors: { attributes: { actions: [{ pattern: '^byoo_', action: delete }] } }",
    );
    folder.write(
        "otel.yaml",
        folder.read("otel.yaml").replace("exporters: [", "processors: [attributes], exporters: ["),
    );
    run(&folder, "config/delivery", &[]).exits(0).says(&["298 items delivered"]);
}

#[test]
fn what_cannot_be_followed_is_named_and_is_no_pass_alone() {
    let folder = folder_with(&["logs"], "debug: {}", "debug", "processors: { redaction: {} }");
    let named =
        ["the pipeline `logs`, which ends at no mock", "`redaction`, which is in no pipeline"];
    run(&folder, "config", &[]).exits(3).says(&["no pipeline leads"]).says(&named);
}

#[test]
fn a_setting_that_only_a_mock_would_take_fails() {
    let folder = folder_with(
        &["logs"],
        "otlp_http: { endpoint: 'https://a.test/v1/logs' }",
        "otlp_http",
        "",
    );
    run(&folder, "config/delivery", &[]).exits(1).says(&["posts to /v1/logs/v1/logs"]);
}

#[test]
fn a_scenario_may_list_two_endpoints_for_one_signal() {
    let exporters = "otlp_grpc: { endpoint: 'a.test:1', tls: { insecure: true } }, otlp_http: { endpoint: 'https://b.test' }";
    let scenario = "config: otel.yaml\nenv: { MY_POD_IP: 0.0.0.0 }\nworkload: { send: { logs: 5 } }\nexpect: [delivered: {}]
telemetry:
  - { provider: OTEL_COLLECTOR, types: [LOGS], endpoint: 'http://a.test:1' }
  - { provider: OTEL_COLLECTOR, types: [LOGS], endpoint: 'https://b.test', name: second }";
    for (to, code, words) in
        [("otlp_grpc, otlp_http", 0, "10 items delivered"), ("otlp_grpc", 1, "at `second`")]
    {
        let folder = folder_with(&["logs"], exporters, to, "");
        folder.write("s.yaml", scenario);
        folder.byoo(&["run", "s.yaml"]).exits(code).says(&[words]);
    }
}
