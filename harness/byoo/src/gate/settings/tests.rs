use byoo_subject::Secrets;
use serde_json::{Value, json};

use super::Settings;
use super::effective::Effective;

/// The changes between two exporters, each as it was printed and as it was written.
fn changes(sides: [[Value; 2]; 2]) -> (Vec<String>, Vec<String>) {
    let [old, new] = sides.map(|trees| {
        let [printed, written] = trees.map(|tree| json!({ "exporters": { "otlp_http/a": tree } }));
        Effective::new(&printed, &written, &Secrets::default())
    });
    let mut settings = Settings::default();
    settings.compare(old, new);
    let told = settings.changes.values().map(|change| format!("{} {change}", change.verdict));
    (
        told.map(|text| text.replace("exporters.otlp_http.", "")).collect(),
        Vec::from_iter(settings.unprinted),
    )
}

fn printed(old: Value, new: Value) -> Vec<String> {
    changes([[old, Value::Null], [new, Value::Null]]).0
}

#[test]
fn only_a_setting_that_bears_on_delivery_fails() {
    let old = json!({ "timeout": 30_000_000_000_u64, "compression": "gzip", "encoding": "proto" });
    let new = json!({ "timeout": 0, "compression": "none", "encoding": "json", "tls": { "insecure_skip_verify": true, "insecure": false } });
    assert_eq!(
        printed(old, new),
        [
            "fail compression: gzip → none",
            "pass encoding: (text) → (text)",
            "fail timeout: 30s → 0",
            "fail tls.insecure_skip_verify: unset → true",
        ]
    );
}

#[test]
fn a_setting_that_moves_passes_unless_it_changes_too() {
    let old = || json!({ "idle_conn_timeout": 90_000_000_000_u64, "timeout": "5s" });
    let new = |time: &str| json!({ "keepalive": { "idle_conn_timeout": time }, "timeout": "5s", "http": { "timeout": "5s" } });
    assert_eq!(
        printed(old(), new("90s")),
        ["pass idle_conn_timeout: moved to keepalive.idle_conn_timeout"]
    );
    assert_eq!(
        printed(old(), new("9s")),
        ["fail idle_conn_timeout: 1m30s → 9s, and moved to keepalive.idle_conn_timeout"]
    );
}

#[test]
fn what_is_not_printed_comes_from_the_config_or_is_not_checked() {
    let queue = |sizer| json!({ "sending_queue": { "sizer": sizer } });
    let (found, unprinted) =
        changes([[queue(json!({})), Value::Null], [queue(json!({})), queue("items".into())]]);
    assert_eq!(found, ["fail sending_queue.sizer: unset → items"]);
    assert_eq!(unprinted, ["sending_queue.sizer"]);
}
