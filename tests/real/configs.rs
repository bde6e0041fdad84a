//! Users' configs on a real Collector, with the components that only it has.

use crate::support::own_config::{EXAMPLE_RUN, example};
use crate::support::{Folder, Outcome, provided};

const RECEIVER: &str = "otlp: { protocols: { http: { endpoint: '0.0.0.0:4318' } } }";

fn on_collector(folder: &Folder, arguments: &[&str]) -> Outcome {
    let subject = format!("collector:{}", provided("BYOO_TEST_COLLECTOR"));
    folder.byoo(&[arguments, &["--subject", &subject]].concat())
}

fn run(folder: &Folder, config: &str, flags: &[&str]) -> Outcome {
    folder.write("otel.yaml", config);
    on_collector(
        folder,
        &[&["run", "--config", "otel.yaml", "--case", "config/delivery"], flags].concat(),
    )
}

#[test]
#[ignore = "needs a real Collector"]
fn the_example_has_the_same_approval_as_on_the_embedded_pipeline() {
    on_collector(&example(&[]), &EXAMPLE_RUN).exits(0);
}

#[test]
#[ignore = "needs a real Collector"]
fn remote_writes_own_settings_are_expected_beside_a_scrape_of_itself() {
    let config = format!(
        "receivers:
  {RECEIVER}
  prometheus:
    discovery_reload_on_startup: true
    config: {{ scrape_configs: [{{ job_name: own, scrape_interval: 1s, static_configs: [targets: ['${{env:MY_POD_IP}}:8888']] }}] }}
exporters:
  prometheus_remote_write:
    endpoint: http://localhost:9009/api/v1/push
    namespace: gpu
    external_labels: {{ cluster: a }}
    headers: {{ X-Scope-OrgID: tenant }}
service: {{ pipelines: {{ metrics: {{ receivers: [otlp, prometheus], exporters: [prometheus_remote_write] }} }} }}"
    );
    run(&Folder::new(), &config, &[]).exits(0).says(&["what the receiver `prometheus` adds"]);
}

#[test]
#[ignore = "needs a real Collector"]
fn span_metrics_are_approved_and_then_held_to_that() {
    let config = format!(
        "receivers: {{ {RECEIVER} }}
connectors: {{ spanmetrics: {{ dimensions: [name: topic] }} }}
exporters: {{ otlp_grpc: {{ endpoint: 'metrics:4317', compression: zstd, tls: {{ insecure: true }} }} }}
service:
  pipelines:
    traces: {{ receivers: [otlp], exporters: [spanmetrics] }}
    metrics: {{ receivers: [spanmetrics], exporters: [otlp_grpc] }}"
    );
    let folder = Folder::new();
    run(&folder, &config, &["--write-expected", "e.yaml"]).exits(0);
    assert!(folder.read("e.yaml").contains("traces.span.metrics.calls derived"));
    run(&folder, &config, &["--expected", "e.yaml"]).exits(0);
    run(&folder, &config.replace("topic", "user"), &["--expected", "e.yaml"])
        .exits(1)
        .says(&["calls derived"]);
}

#[test]
#[ignore = "needs a real Collector"]
fn items_are_followed_through_a_redaction_that_removes_their_markers() {
    let config = format!(
        "receivers: {{ {RECEIVER} }}
processors: {{ redaction: {{ allowed_keys: [service.name, user] }} }}
exporters: {{ otlp_http: {{ endpoint: 'https://a.test' }} }}
service: {{ pipelines: {{ traces: {{ receivers: [otlp], processors: [redaction], exporters: [otlp_http] }} }} }}"
    );
    let shown = run(&Folder::new(), &config, &[])
        .exits(3)
        .says(&["attributes.topic removed by `redaction` in 72 items"]);
    assert!(!shown.stdout.contains("records missing"), "{}", shown.stdout);
}
