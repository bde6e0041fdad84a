use byoo_contract::Provider;
use byoo_contract::launch::Backend;
use byoo_input::Source;
use serde_json::json;

use super::{Impact, Queries, Tracer, Unparsed};
use crate::change::Change;
use crate::fixture;
use crate::snapshot::{Snapshot, View};

const BEFORE: &str = "metrics:
  sent: { type: untyped, labels: { exporter: [a] } }
  cpu: { type: untyped, labels: { container: [POD, app], pod } }
  gpu: { type: untyped, labels: { modelName: [H100], pod } }
  wait_bucket: { type: untyped, buckets: [1, 5, 30, +Inf] }
  steady: { type: untyped, labels: { modelName: [H100], job: [calm] } }";
const AFTER: &str = "metrics:
  sent_total: { type: untyped, labels: { exporter: [a] } }
  cpu: { type: untyped, labels: { container: [app], pod } }
  gpu: { type: untyped, labels: { model: [H100], pod } }
  wait_bucket: { type: untyped, buckets: [1, 4, 30, +Inf] }
  steady: { type: untyped, labels: { modelName: [H100], job: [calm] } }";

/// The impacts and the unparsed queries in a file, if `provider` stores the telemetry above.
fn trace(provider: Provider, name: &str, text: &str) -> (Vec<Impact>, Vec<Unparsed>) {
    trace_between([BEFORE, AFTER], provider, name, text)
}

fn trace_between(
    fixtures: [&str; 2],
    provider: Provider,
    name: &str,
    text: &str,
) -> (Vec<Impact>, Vec<Unparsed>) {
    let [before, after] = fixtures.map(|text| {
        let inventory = fixture::read(&Source::new("fixture", text)).unwrap();
        Snapshot([(View { provider, backend: Backend::K8s }, inventory)].into())
    });
    let mut queries = Queries::default();
    queries.add(&Source::new(name, text)).unwrap();
    let tracer = Tracer::new(&queries);
    (tracer.trace(&Change::gather(before.changes(&after)), &before).concat(), tracer.unparsed)
}

/// What is said of one panel's query: nothing, its suggestion, or `?`.
fn said_of(query: &str) -> String {
    let variables = json!([{ "type": "custom", "name": "listed", "query": "steady, Sent : sent" }]);
    let dashboard = json!({ "templating": { "list": variables }, "panels": [{ "targets": [{ "expr": query }] }] });
    let (impacts, unparsed) = trace(Provider::Prometheus, "a.json", &dashboard.to_string());
    assert_eq!(unparsed, [], "{query}");
    impacts
        .first()
        .map(|impact| impact.suggestion.clone().unwrap_or("?".into()))
        .unwrap_or_default()
}

#[test]
fn a_query_is_named_only_if_its_result_changes() {
    let table = [
        ("rate(sent[$__rate_interval]) > $limit", "rate(sent_total[$__rate_interval]) > $limit"),
        (
            "max_over_time(sent[${span}s:[[step]]] offset $ago)",
            "max_over_time(sent_total[${span}s:[[step]]] offset $ago)",
        ),
        ("sent_bytes + job:sent:rate", ""),
        ("steady # sent", ""),
        (r#"{__name__=~"sent|steady"}"#, r#"{__name__=~"sent_total|steady"}"#),
        (r#"{__name__=~"s.nt"}"#, "?"),
        (r#"{__name__=~"sent(_total)?"}"#, ""),
        (r#"{exporter="a"}"#, ""),
        (r#"{job="calm"}"#, ""),
        ("topk($n, $listed)", "?"),
        (r#"cpu{container="POD"}"#, "?"),
        (r#"cpu{container=~"$container"}"#, "?"),
        ("sum(cpu)", "?"),
        (r#"cpu{container!="POD"}"#, ""),
        (r#"cpu{container="app", pod="$pod"}"#, ""),
        ("sum by (pod) (gpu)", ""),
        ("sum by (modelName) (steady) / scalar(sum(gpu))", ""),
        ("sum without (modelName) (gpu)", "sum without (model) (gpu)"),
        (
            r#"gpu{modelName="$modelName", pod="modelName"}"#,
            r#"gpu{model="$modelName", pod="modelName"}"#,
        ),
        (
            r#"label_replace(gpu, "m", "$1", "modelName", "(.*)")"#,
            r#"label_replace(gpu, "m", "$1", "model", "(.*)")"#,
        ),
        ("gpu * on (modelName) steady", "?"),
        ("sent / on () sum by (modelName) (gpu)", "sent_total / on () sum by (model) (gpu)"),
        (r#"wait_bucket{le="5"} / 5"#, r#"wait_bucket{le="4"} / 5"#),
        (r#"wait_bucket{le="30"}"#, ""),
        ("histogram_quantile($q, sum by (le) (rate(wait_bucket[5m])))", ""),
    ];
    for (query, expected) in table {
        assert_eq!(said_of(query), expected, "{query}");
    }
}

#[test]
fn every_place_in_a_dashboard_is_searched() {
    let target = json!([{ "expr": "sent" }]);
    let dashboard = json!({ "meta": {}, "dashboard": {
        "title": "GPUs",
        "__elements": { "u1": { "uid": "u1", "model": { "title": "Shared", "targets": target } } },
        "annotations": { "list": [{ "name": "Restarts", "expr": "sent" }] },
        "templating": { "list": [
            { "type": "query", "name": "model", "query": { "query": "label_values(gpu{a=\"b\",c=\"d\"}, modelName)" } },
            { "type": "query", "name": "pod", "query": "label_values(gpu, pod)" },
            { "type": "interval", "name": "step", "query": "1m,5m" },
        ] },
        "rows": [{ "title": "Old", "panels": [{ "id": 7, "targets": target }] }],
        "panels": [
            { "type": "row", "title": "Folded", "panels": [{ "title": "Inner", "targets": target }] },
            { "title": "Legend", "targets": [{ "expr": "gpu", "legendFormat": "{{ modelName }}" }] },
            { "title": "Here", "libraryPanel": { "uid": "u1", "name": "Shared" } },
            { "title": "Elsewhere", "libraryPanel": { "uid": "u2", "name": "Lost" } },
            { "title": "Logs", "datasource": { "type": "loki" }, "targets": [{ "expr": "{a=\"b\"} |= \"sent\"" }] },
            { "title": "Typo", "targets": [{ "expr": "sum(sent" }] },
            { "title": "Picked", "targets": [{ "expr": "rate($metric[5m])" }] },
        ],
    } });
    let (impacts, unparsed) = trace(Provider::Prometheus, "a.json", &dashboard.to_string());
    let places = impacts.iter().map(|impact| impact.query.place.trim_start_matches("\"GPUs\" > "));
    assert_eq!(
        places.collect::<Vec<_>>(),
        [
            "library panel \"Shared\"",
            "annotation \"Restarts\"",
            "row \"Old\" > panel 7",
            "row \"Folded\" > panel \"Inner\"",
            "panel \"Typo\"",
            "variable $model",
            "panel \"Legend\"",
        ]
    );
    let listed = unparsed.iter().filter_map(|entry| entry.query.place.rsplit('"').nth(1));
    assert_eq!(listed.collect::<Vec<_>>(), ["Logs", "Typo", "Picked", "Elsewhere"]);
}

#[test]
fn a_change_is_followed_through_recording_rules() {
    let manifests = r#"
kind: PrometheusRule
spec:
  groups:
    - name: g
      rules:
        - { record: "a:sent", expr: "rate(sent[5m])" }
        - { record: "b:sent", expr: "sum(a:sent) + b:sent" }
        - { record: "a:gpu", expr: "avg_over_time(gpu[5m])" }
        - { record: "b:gpu", expr: "sum(gpu)" }
---
kind: ConfigMap
data:
  alerts.yml: |
    groups:
      - name: h
        rules:
          - { alert: Quiet, expr: "b:sent == 0" }
          - { alert: Hot, expr: 'a:gpu{modelName="H100"} > 9' }
          - { alert: Shown, expr: "a:gpu > 9", annotations: { text: "{{ $labels.modelName }}" } }
          - { alert: Fine, expr: "a:gpu > 9 and b:gpu > 1" }
"#;
    let (impacts, unparsed) = trace(Provider::Prometheus, "rules.yaml", manifests);
    let told = impacts.iter().map(|impact| format!("{} {:?}", impact.query.place, impact.through));
    assert_eq!(
        told.collect::<Vec<_>>(),
        [
            r#"group "g" > rule a:sent []"#,
            r#"group "g" > rule b:sent ["a:sent"]"#,
            r#"group "h" > alert Quiet ["b:sent", "a:sent"]"#,
            r#"group "h" > alert Hot ["a:gpu"]"#,
            r#"group "h" > alert Shown ["a:gpu"]"#,
        ]
    );
    assert_eq!(unparsed, []);
}

#[test]
fn datadog_and_kql_are_matched_by_name_against_their_own_provider() {
    let widget = |title, q| json!({ "definition": { "title": title, "requests": [{ "q": q }] } });
    let board = json!({ "widgets": [
        widget("a", "sum:sent{*}.as_count()"),
        widget("b", "avg:gpu{*} by {modelname}"),
        widget("c", "avg:cpu{container:pod}"),
        widget("d", "avg:cpu{container:app} + avg:gpu{*} + avg:x.sent{*}"),
    ] })
    .to_string();
    let (impacts, _) = trace(Provider::Datadog, "board.json", &board);
    let places: Vec<_> = impacts.iter().map(|impact| &*impact.query.place).collect();
    assert_eq!(places, ["widget \"a\"", "widget \"b\"", "widget \"c\""]);
    assert_eq!(impacts[0].suggestion.as_deref(), Some("sum:sent_total{*}.as_count()"));
    assert_eq!(trace(Provider::Prometheus, "board.json", &board).0, []);

    let kql = "customMetrics | where name == 'steady'\n\n// sent\ncustomMetrics\n\n| where name == 'gpu'\n| extend m = customDimensions.modelName";
    let (impacts, _) = trace(Provider::AzureMonitor, "a.KQL", kql);
    assert_eq!(impacts.iter().map(|impact| &*impact.query.place).collect::<Vec<_>>(), ["line 4"]);
    assert!(impacts[0].suggestion.as_ref().unwrap().ends_with("customDimensions.model"));
}

#[test]
fn a_file_has_the_same_queries_however_it_was_saved() {
    let files = [
        ("a.kql", "// one\nAppMetrics\n| take 1\n\nAppMetrics\n| take 2\n"),
        ("a.yaml", "# two\nrules:\n  - expr: |\n      a\n      + b\n\n  - expr: c\n"),
        ("a.json", "\n[{ \"expr\": \"a\" },\n\n{ \"expr\": \"b\" }]\n"),
    ];
    let read = |name: &str, text: &str| -> Vec<_> {
        let mut queries = Queries::default();
        queries.add(&Source::new(name, text)).unwrap();
        queries.found.into_iter().map(|found| (found.query.place, found.query.text)).collect()
    };
    for (name, text) in files {
        let clean = read(name, text);
        assert_eq!(clean.len(), 2, "{name}");
        for end in ["\n", "\r\n", "\r"] {
            let saved = format!("\u{feff}{text}\n").replace('\n', end);
            assert_eq!(read(&name.to_uppercase(), &saved), clean, "{name} {end:?}");
        }
    }
}

#[test]
fn a_query_past_a_limit_is_listed() {
    let chain = (0..40)
        .map(|depth| json!({ "record": format!("r{depth}"), "expr": format!("r{}", depth + 1) }));
    let rules: Vec<_> = chain.chain([json!({ "expr": "(".repeat(9000) })]).collect();
    let (_, unparsed) = trace(Provider::Prometheus, "a.json", &json!(rules).to_string());
    assert!(unparsed[0].why.contains("limit of 32"));
    assert!(unparsed.last().unwrap().why.contains("limit of 8192"));
}

#[test]
fn an_otlp_backend_may_respell_names_and_labels() {
    let fixtures = [
        "metrics: { gpu.load: { type: gauge, labels: { gpu.index: [a], service.name: [b] } },
           wait: { type: histogram, unit: s }, inference.tokens: { type: counter } }",
        "metrics: { gpu.load: { type: gauge, labels: { gpu_index: [a] } } }",
    ];
    for (query, is_affected) in [
        ("sum by (gpu_index) (gpu_load)", false),
        (r#"sum by ("gpu.index") ({"gpu.load"})"#, true),
        ("rate(wait_seconds_bucket[5m])", true),
        ("rate(wait_bytes_bucket[5m])", false),
        ("sum by (service_name) (gpu_load)", true),
        ("sum by (job) (gpu_load)", true),
        (r#"{"inference.tokens"}"#, true),
        ("inference_tokens${suffix}", true),
        ("other_tokens${suffix}", false),
    ] {
        let file = json!({ "expr": query }).to_string();
        let (impacts, unparsed) = trace_between(fixtures, Provider::GrafanaCloud, "a.json", &file);
        assert_eq!((!impacts.is_empty(), unparsed), (is_affected, Vec::new()), "{query}");
    }
}

#[test]
fn a_custom_variable_may_hold_a_comma_or_nothing() {
    let more =
        json!({ "type": "custom", "name": "more", "query": r"Plain :  , Model : \,modelName" });
    let board = json!({ "templating": { "list": [more] }, "panels": [{ "expr": "sum(gpu) by (pod $more)" }] });
    let (impacts, unparsed) = trace(Provider::Prometheus, "a.json", &board.to_string());
    assert_eq!((&*impacts[0].effect, unparsed), ("needs the label modelName", Vec::new()));
}

#[test]
fn grafanas_second_schema_is_read() {
    let query = |group, spec| json!({ "kind": "DataQuery", "group": group, "spec": spec });
    let variable =
        query("prometheus", json!({ "__legacyStringValue": "label_values(sent, exporter)" }));
    let board = json!({ "spec": {
        "variables": [{ "kind": "QueryVariable", "spec": { "name": "e", "query": variable } }],
        "elements": { "a": { "spec": { "title": "Logs", "query": query("loki", json!({ "expr": "sent" })) } } },
    } });
    let (impacts, unparsed) = trace(Provider::Prometheus, "a.json", &board.to_string());
    assert_eq!(
        impacts.iter().map(|impact| &*impact.query.place).collect::<Vec<_>>(),
        ["variable $e"]
    );
    assert_eq!(unparsed[0].query.place, "\"Logs\"");
}

#[test]
fn a_workbook_has_text_and_parameters() {
    let kql = "traces | where timestamp {TimeRange} | summarize count() by tostring(customDimensions.user)";
    let workbook = json!({ "items": [
        { "type": 1, "content": { "json": "{Name}: *all* of it\n---\n- a: b: c" } },
        { "type": 3, "content": { "version": "KqlItem/1.0", "query": kql } },
    ] });
    let fixtures = [
        "metrics: { (logs): { type: logs, labels: { user } } }",
        "metrics: { (logs): { type: logs } }",
    ];
    let (impacts, _) =
        trace_between(fixtures, Provider::AzureMonitor, "a.workbook", &workbook.to_string());
    assert_eq!(impacts.len(), 1);
}

#[test]
fn a_query_of_metrics_that_were_never_seen_is_set_apart() {
    let stored = fixture::read(&Source::new("fixture", BEFORE)).unwrap();
    let seen =
        Snapshot([(View { provider: Provider::Prometheus, backend: Backend::Vm }, stored)].into());
    let rules = json!([{ "record": "r", "expr": "sent" }, { "expr": "r" }, { "expr": "node_load1" }, { "expr": "1" }]);
    let mut queries = Queries::default();
    queries.add(&Source::new("a.json", &rules.to_string())).unwrap();
    let unseen = Tracer::new(&queries).unseen(&[&seen]);
    assert_eq!(unseen.iter().map(|query| &*query.text).collect::<Vec<_>>(), ["node_load1"]);
}
