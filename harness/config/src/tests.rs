use std::collections::BTreeMap;

use byoo_contract::{Protocol, Signal};
use byoo_input::Source;

use crate::{CollectorConfig, Credentials, Format, StandIn};

const RECEIVER: &str =
    "receivers: { otlp: { protocols: { grpc: , http: { endpoint: '${env:POD_IP}:9' } } } }";

fn try_read(text: &str) -> Result<CollectorConfig, String> {
    CollectorConfig::read(&Source::new("otel.yaml", text), &BTreeMap::new(), Credentials::MadeUp)
        .map_err(|mistakes| mistakes.to_string())
}

fn with_exporter(id: &str, settings: &str, more: &str) -> String {
    format!(
        "{RECEIVER}\nexporters: {{ {id}: {{ {settings} }} }}\n{more}
service: {{ pipelines: {{ logs: {{ receivers: [otlp], exporters: [{id}] }} }} }}\n"
    )
}

fn read_exporter(id: &str, settings: &str, more: &str) -> CollectorConfig {
    try_read(&with_exporter(id, settings, more)).unwrap()
}

#[test]
fn each_form_of_endpoint_gives_its_origin_and_path() {
    for (id, settings, url) in [
        ("otlphttp", "endpoint: 'https://A.test/otlp/'", "https://a.test:443/otlp/v1/logs"),
        ("otlp_http", "endpoint: 'http://a', logs_endpoint: 'http://b:1/in'", "http://b:1/in"),
        ("otlp", "endpoint: 'tempo:4317', tls: { insecure: true }", "http://tempo:4317/"),
        ("otlp_grpc/x", "endpoint: 'dns:///tempo:4317'", "https://tempo:4317/"),
        ("splunk_hec", "endpoint: 'https://a:8088', token: t", "https://a:8088/services/collector"),
        ("otlp", "endpoint: '${env:TO}'", "https://to.test:4317/"),
        ("otlp_http", "endpoint: '${TO}/otlp'", "https://to.test:443/otlp/v1/logs"),
        ("otlp_http", "endpoint: 'http://${env:H}:${env:P}'", "http://h.test:4318/v1/logs"),
        ("otlp_http", "endpoint: '${env:TO:-http://a:2}'", "http://a:2/v1/logs"),
    ] {
        let backend = &read_exporter(id, settings, "").backends[0];
        assert_eq!(backend.origin() + &backend.routes[&Signal::Logs].path, url);
    }
}

#[test]
fn each_form_of_credential_gives_its_header() {
    let header = |settings: &str, extensions: &str| {
        let settings = format!("endpoint: 'https://a', {settings}");
        let config =
            read_exporter("otlp_http", &settings, &format!("extensions: {{ {extensions} }}"));
        let all: Vec<_> = config.backends[0]
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}"))
            .collect();
        config.made_up.iter().fold(all.join(", "), |text, token| text.replace(token, "MADE-UP"))
    };
    assert_eq!(header("headers: { Api-Key: '${env:K}' }", ""), "api-key: MADE-UP");
    assert_eq!(header("headers: [{ name: a, value: b$$ }]", ""), "a: b$");
    let file = "headers: { Authorization: 'Bearer ${file:/etc/passwd}' }";
    assert_eq!(header(file, ""), "authorization: Bearer MADE-UP");
    let basic = "basicauth: { client_auth: { username: u, password: p } }";
    assert_eq!(header("auth: { authenticator: basicauth }", basic), "authorization: Basic dTpw");
    let bearer = "bearertokenauth: { filename: /etc/passwd, scheme: Key }";
    assert_eq!(
        header("auth: { authenticator: bearertokenauth }", bearer),
        "authorization: Key MADE-UP"
    );
}

#[test]
fn no_file_of_the_users_credentials_is_left_in_the_config() {
    let tls = "endpoint: 'https://a', tls: { ca_pem: abc, cert_file: /real/both.pem, key_file: /real/both.pem }";
    let config = read_exporter("otlp_http", tls, "");
    assert!(
        !config.tree.to_string().contains("/real/") && config.backends[0].has_client_certificate
    );
    let files: Vec<_> = config.files.into_values().collect();
    assert_eq!(files, [StandIn::Certificate, StandIn::Key, StandIn::Authority]);
}

#[test]
fn a_wrapped_config_reads_as_a_plain_one() {
    let plain = with_exporter("otlp", "endpoint: 'a:1'", "");
    let indented = plain.replace('\n', "\n    ");
    for wrapped in [
        format!(
            "kind: Service\n---\nkind: ConfigMap\ndata:\n  other: x\n  relay: |\n    {indented}"
        ),
        format!("kind: OpenTelemetryCollector\nspec:\n  config: |\n    {indented}"),
        format!("kind: OpenTelemetryCollector\nspec:\n  config:\n    {indented}"),
        format!("mode: daemonset\nconfig:\n    {indented}"),
        format!("opentelemetry-collector:\n  alternateConfig:\n    {indented}"),
    ] {
        assert_eq!(
            try_read(&wrapped).unwrap().backends,
            try_read(&plain).unwrap().backends,
            "{wrapped}"
        );
    }
    assert!(
        try_read("kind: ConfigMap\ndata: { a: b }")
            .unwrap_err()
            .contains("holds no Collector config")
    );
    assert!(
        try_read(&format!("{plain}---\n{plain}"))
            .unwrap_err()
            .contains("holds 2 Collector configs")
    );
}

#[test]
fn helm_values_are_merged_into_the_charts_config() {
    let values = "config: { exporters: { otlp: { endpoint: 'a:1' } }, service: { pipelines: { logs: null, traces: { exporters: [otlp] } } } }";
    let config = try_read(values).unwrap();
    assert_eq!(config.inlets.keys().collect::<Vec<_>>(), [&Signal::Metrics, &Signal::Traces]);
    assert_eq!(
        config.inlets[&Signal::Traces].ports,
        [(Protocol::Http, 4318), (Protocol::Grpc, 4317)]
    );
    assert!(config.backends[0].routes[&Signal::Traces].flow.has_items);
}

#[test]
fn items_are_followed_through_connectors_and_the_rest_is_named() {
    let config = try_read(&format!(
        "{RECEIVER}
processors: {{ batch: , filter: , redaction: }}
connectors: {{ forward: , spanmetrics: }}
exporters: {{ otlp: {{ endpoint: 'a:1' }}, otlp/same: {{ endpoint: 'a:1' }}, kafka: }}
service:
  pipelines:
    traces/out: {{ receivers: [forward], exporters: [otlp, kafka] }}
    traces: {{ receivers: [otlp], processors: [filter, batch], exporters: [forward, spanmetrics] }}
    metrics: {{ receivers: [spanmetrics, prometheus], exporters: [otlp/same] }}
    logs: {{ receivers: [filelog], exporters: [otlp] }}"
    ))
    .unwrap();
    let [backend] = &config.backends[..] else { panic!("{:?}", config.backends) };
    let flows =
        backend.routes.values().map(|route| (route.flow.has_items, route.flow.has_derived()));
    assert_eq!(flows.collect::<Vec<_>>(), [(false, false), (false, true), (true, false)]);
    assert_eq!((backend.format, config.processors()), (Format::OtlpGrpc, ["filter"].into()));
    let listed = Vec::from_iter(config.not_checked).join("\n");
    for name in ["`kafka`", "pipeline `logs`", "`prometheus`", "`redaction`, which is in no"] {
        assert!(listed.contains(name), "{name}: {listed}");
    }
}

#[test]
fn no_mock_takes_the_port_of_another_of_the_collectors_receivers() {
    let config = try_read(
        "receivers: { otlp: { protocols: { http: } }, otlp/inner: { protocols: { grpc: } } }
exporters: { otlp: { endpoint: 'localhost:4317' }, debug: }
service:
  pipelines:
    logs: { receivers: [otlp], exporters: [otlp] }
    logs/inner: { receivers: [otlp/inner], exporters: [debug] }",
    )
    .unwrap();
    assert!(config.backends.is_empty() && config.mistakes.is_empty());
    assert!(config.not_checked.contains("the exporter `otlp`: it sends to the collector itself"));
}

#[test]
fn what_no_real_backend_would_take_is_a_mistake() {
    for (id, settings, words) in [
        ("otlp_http", "endpoint: 'https://a/v1/logs'", "posts to /v1/logs/v1/logs"),
        ("otlp", "endpoint: 'http://a:4317'", "tls.insecure"),
        ("otlp", "endpoint: 'a:1', headers: { api-key: $KEY }", "write `${env:KEY}`"),
        ("otlp", "endpoint: 'localhost:4317'", "in a loop"),
    ] {
        let mistakes = Vec::from_iter(read_exporter(id, settings, "").mistakes);
        assert!(matches!(&mistakes[..], [only] if only.contains(words)), "{mistakes:?}");
    }
    assert!(
        read_exporter("otlp_http", "endpoint: 'https://a/api/v1/otlp'", "").mistakes.is_empty()
    );
}
