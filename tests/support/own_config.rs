//! A scenario around a user's own config.

use super::Folder;

pub const BACKEND: &str = "https://otlp.example.test:4318";
pub const ANY_ADDRESS: &str = "endpoint: '0.0.0.0:4318'";

/// A scenario that runs `config`, whose exporter `otlp_http` sends logs to `backend`.
pub fn folder_with(config: &str, backend: &str) -> Folder {
    let folder = Folder::new();
    folder.write("otel.conf", config);
    let endpoint = format!("provider: OTEL_COLLECTOR, types: [LOGS], endpoint: '{backend}'");
    let rest = "workload: { send: { logs: 12 } }\nexpect: [delivered: {}]\nconfig: otel.conf";
    folder.write(
        "s.yaml",
        format!("telemetry: [{{ {endpoint}, secret: the-tenants-token }}]\n{rest}"),
    );
    folder
}

pub fn config(receiver: &str, backend: &str, exporter: &str, more: &str) -> String {
    format!(
        "receivers: {{ otlp: {{ protocols: {{ http: {{ {receiver} }} }} }} }}
exporters:
  otlp_http: {{ endpoint: '{backend}', headers: {{ Authorization: Bearer the-tenants-token }}, {exporter} }}
service: {{ pipelines: {{ logs: {{ receivers: [otlp], exporters: [otlp_http] }} }} }}
{more}"
    )
}

/// The command that tests the worked example.
pub const EXAMPLE_RUN: [&str; 7] =
    ["run", "--config", "otel.yaml", "--send", "samples.jsonl", "--expected", "expected.yaml"];

/// A copy of the worked example, with each of `edits` made in its config.
pub fn example(edits: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    folder.write("samples.jsonl", include_str!("../../examples/config/samples.jsonl"));
    folder.write("expected.yaml", include_str!("../../examples/config/expected.yaml"));
    let config = include_str!("../../examples/config/otel.yaml").to_owned();
    let edit = |config: String, &(from, to): &(&str, &str)| {
        assert!(config.contains(from), "{from}");
        config.replace(from, to)
    };
    folder.write("otel.yaml", edits.iter().fold(config, edit));
    folder
}
