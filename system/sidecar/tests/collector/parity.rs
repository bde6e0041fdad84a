//! The embedded pipeline against a real Collector, on one configuration and one input.
//!
//! Each case runs on the embedded pipeline against a snapshot. With `BYOO_TEST_COLLECTOR` set, the
//! ignored tests hold that Collector to the same snapshots, so the snapshots are its behaviour.

use std::fmt::Write;
use std::hash::Hasher;

use byoo_contract::Signal;
use byoo_wire::exposition::{self, Format};
use byoo_wire::otlp::{Body, Item, value};
use serde_json::{Value, json};

use crate::support::{Collector, EMBEDDED, Vendor, attributes, config, items, until};

fn real() -> String {
    std::env::var("BYOO_TEST_COLLECTOR").expect("BYOO_TEST_COLLECTOR names a Collector")
}

macro_rules! on_both {
    ($($case:ident),*) => {$(
        mod $case {
            use super::*;

            #[tokio::test]
            async fn embedded() {
                let found = $case(EMBEDDED).await;
                insta::assert_snapshot!(stringify!($case), found);
            }

            #[tokio::test]
            #[ignore = "needs BYOO_TEST_COLLECTOR"]
            async fn real_collector() {
                assert_eq!($case(&real()).await, $case(EMBEDDED).await);
            }
        }
    )*};
}

on_both!(sampling, metric_processors, prometheus_page);

/// A point of every kind, some twice, under two resources.
pub fn metrics() -> Vec<Item> {
    let mut time = 1_700_000_000_000_000_000_u64;
    let mut point = |labels: Value, mut rest: Value| {
        rest["startTimeUnixNano"] = time.into();
        time += 1_000_000_000;
        rest["timeUnixNano"] = time.into();
        rest["attributes"] = attributes(&labels);
        rest
    };
    let buckets =
        json!({"count": 6, "sum": 9.5, "explicitBounds": [1, 2.5], "bucketCounts": [1, 2, 3]});
    let mut all = Vec::new();
    for resource in [
        json!({"service.name": "a", "service.instance.id": "1", "host.name": "h"}),
        json!({"service.name": "b", "metric_subset_enabled": "false"}),
    ] {
        let gauge =
            [json!({"gpu": 0}), json!({"gpu": 1, "origin": "theirs"}), json!({"skip": "false"})];
        let gauge = gauge.map(|labels| point(labels, json!({"asDouble": 0.5})));
        let mut twice = |rest: &Value| [(); 2].map(|()| point(json!({"a.b": "x"}), rest.clone()));
        let (total, delta) = (twice(&json!({"asInt": 7})), twice(&json!({"asInt": 2})));
        let quantiles =
            json!({"count": 2, "sum": 3, "quantileValues": [{"quantile": 0.5, "value": 1}]});
        let metrics = json!([
            {"name": "gpu.load", "unit": "1", "description": "Load.", "gauge": {"dataPoints": gauge}},
            {"name": "sent", "unit": "By", "sum": {"aggregationTemporality": 2, "isMonotonic": true, "dataPoints": total}},
            {"name": "calls", "sum": {"aggregationTemporality": 1, "isMonotonic": true, "dataPoints": delta}},
            {"name": "wait", "unit": "s", "histogram": {"aggregationTemporality": 1, "dataPoints": twice(&buckets)}},
            {"name": "size", "exponentialHistogram": {"aggregationTemporality": 2, "dataPoints": twice(&json!({"count": 1, "sum": 4, "positive": {"offset": 1, "bucketCounts": [1]}}))}},
            {"name": "pause", "summary": {"dataPoints": twice(&quantiles)}},
        ]);
        all.extend(items(Signal::Metrics, &resource, &metrics));
    }
    all
}

/// Logs or spans with every mix of trace id, earlier marks and priority.
fn sampled_items(signal: Signal) -> Vec<Item> {
    let marks =
        [("", ""), ("", ""), ("8", ""), ("", "f0000000000000"), ("c", "10000000000000"), ("x", "")];
    let leaves = (1..=2100_usize).map(|number| {
        let id = (number as u128).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
        let id = if number % 7 == 0 { String::new() } else { format!("{id:032x}") };
        let (threshold, randomness) = marks[number % 6];
        let mut labels = json!({"user": format!("user {number}")});
        // At 0%, the Collector rewrites the malformed marks of an item that has priority.
        if number % 5 == 0 && threshold != "x" {
            labels["sampling.priority"] = [0, 1, 60, 100, 900][number / 5 % 5].into();
        }
        let mut state = vec!["extra:1".to_owned()];
        for (key, short, text) in [("threshold", "th", threshold), ("randomness", "rv", randomness)]
        {
            if !text.is_empty() {
                labels[format!("sampling.{key}")] = text.into();
                state.push(format!("{short}:{text}"));
            }
        }
        let state =
            if number % 12 == 0 { String::new() } else { format!("a=b, ot={}", state.join(";")) };
        json!({
            "timeUnixNano": number, "startTimeUnixNano": number, "traceId": id, "traceState": state,
            "attributes": attributes(&labels),
        })
    });
    items(signal, &json!({}), &leaves.collect())
}

async fn sampling(program: &str) -> String {
    let settings = [
        json!({"sampling_percentage": 33.3}),
        json!({"sampling_percentage": 10, "hash_seed": 22, "fail_closed": false}),
        json!({"sampling_percentage": 50, "attribute_source": "record", "from_attribute": "user"}),
        json!({"sampling_percentage": 0, "sampling_priority": "sampling.priority"}),
        json!({"sampling_percentage": 100}),
        json!({"sampling_percentage": 3.7, "mode": "proportional", "sampling_priority": "sampling.priority"}),
        json!({"sampling_percentage": 99.5, "mode": "proportional", "sampling_precision": 2}),
        json!({"sampling_percentage": 70, "mode": "equalizing", "fail_closed": false}),
    ];
    let mut report = String::new();
    for signal in [Signal::Logs, Signal::Traces] {
        let sent = sampled_items(signal);
        for settings in &settings {
            let kept = through(program, &json!({"probabilistic_sampler": settings}), &sent).await;
            #[expect(deprecated, reason = "unlike its replacement, its output never changes")]
            let mut digest = std::hash::SipHasher::new();
            for item in &kept {
                let state = if let Body::Span(span) = &item.body { &span.trace_state } else { "" };
                digest.write(
                    format!("{} {state} {}", item.time_unix_nano(), labels(item.attributes()))
                        .as_bytes(),
                );
            }
            writeln!(report, "{signal} {settings}: {} kept, {:016x}", kept.len(), digest.finish())
                .unwrap();
        }
    }
    report
}

async fn metric_processors(program: &str) -> String {
    let add = |label| json!({"action": "add_label", "new_label": label, "new_value": "ours"});
    let processors = json!({
        "filter/names": {"metrics": {
            "include": {"match_type": "regexp", "metric_names": ["a", "^s"]},
            "exclude": {"match_type": "strict", "metric_names": ["calls", "gpu"]},
        }},
        "filter/conditions": {"error_mode": "ignore", "metric_conditions": [
            r#"metric.name != "gpu.load" and resource.attributes["metric_subset_enabled"] == "false""#,
            r#"datapoint.attributes["skip"] == "false""#,
            r#"not (IsMatch(metric.name, "^[a-r]") or metric.unit == "s") and metric.unit != """#,
            r#"datapoint.attributes["gpu"] < 0.5 and resource.attributes["host.name"] == nil"#,
        ]},
        "resource": {"attributes": [
            {"action": "delete", "key": "service.instance.id"},
            {"action": "upsert", "key": "host.name", "from_attribute": "service.name"},
        ]},
        "metrics_transform": {"transforms": [
            {"include": "^.*$", "match_type": "regexp", "action": "update", "operations": [add("origin")]},
            {"include": "wait", "action": "update", "operations": [add("only")]},
        ]},
        "attributes": {"actions": [
            {"action": "insert", "key": "port", "value": "${env:UNSET:-8080}"},
            {"action": "update", "key": "gpu", "value": "$$${env:UNSET:-x}"},
            {"action": "delete", "pattern": r"\.b$"},
        ]},
    });
    through(program, &processors, &metrics()).await.iter().fold(String::new(), |report, item| {
        let Body::Point(it) = &item.body else { panic!("not a point") };
        let (own, resource) = (labels(item.attributes()), labels(&item.origin.resource.attributes));
        report + &format!("{} {own} {resource}\n", it.metric.name)
    })
}

async fn prometheus_page(program: &str) -> String {
    let changes = json!({
        "exporters": {"prometheus": {"endpoint": "${HOST}:${PORT3}", "send_timestamps": true}},
        "service": {"pipelines": {"metrics": {"exporters": ["prometheus"]}}},
    });
    let vendor = Vendor::start().await;
    let collector = Collector::start(program, &config(Signal::Metrics, &vendor, &changes)).await;
    assert_eq!(collector.send(&metrics()).await, 200);
    until("the page is filled", async || collector.page(3).await.contains("pause")).await;

    let (page, mut lines) = (collector.page(3).await, Vec::new());
    for family in exposition::parse(&page, Format::Prometheus).unwrap() {
        for mut it in family.samples {
            // To Prometheus, an empty label is no label.
            it.labels.retain(|(_, value)| !value.is_empty());
            it.labels.sort();
            lines.push(format!(
                "{:?} {} {:?} {} {:?}",
                family.kind, it.name, it.labels, it.value, it.timestamp_ms
            ));
        }
    }
    lines.sort();
    lines.join("\n")
}

/// What arrives when `sent` passes through `processors`.
async fn through(program: &str, processors: &Value, sent: &[Item]) -> Vec<Item> {
    let vendor = Vendor::start().await;
    let config = config(sent[0].signal(), &vendor, &json!({"processors": processors}));
    let mut collector = Collector::start(program, &config).await;
    assert_eq!(collector.send(sent).await, 200);
    collector.stop().await;
    vendor.stored()
}

/// Attributes in order of key, since their order carries no meaning.
fn labels(attributes: &[byoo_wire::otlp::proto::KeyValue]) -> Value {
    let mut object = value::to_json(Some(&value::map(attributes)));
    object.sort_all_objects();
    object
}
