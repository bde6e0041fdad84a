//! Long outages run in scaled time, and end as they would in production.

use crate::support::{BYOO, Folder};

/// One log record a second, through an outage of `length`, with these `exporterHelper` values.
fn outage(length: u32, helper: &str, more: &str) -> Folder {
    let folder = Folder::new();
    let values = format!("{{ byoo: {{ otelCollector: {{ exporterHelper: {{ {helper} }} }} }} }}");
    let lines = [
        &format!("values: {{ stack: {{ global: {{ nvcaOperator: {values} }} }} }}"),
        &format!("workload: {{ send: {{ logs: {length}, rate: 1 }} }}"),
        "telemetry: [provider: SPLUNK]",
        &format!("steps: [fault: {{ status: 503, for: {length}s }}]"),
        "expect: [delivered: {}]",
        more,
    ];
    folder.write("s.yaml", lines.join("\n"));
    folder
}

#[test]
fn the_queue_fills_as_far_as_in_production_and_times_are_reported_as_there() {
    let run = |size: u32| {
        let folder = outage(40, &format!("sendingQueue: {{ queueSize: {size} }}"), "");
        folder.byoo(&["run", "s.yaml", "--format", "json"])
    };
    let case = run(45).exits(0).json()["cases"][0].take();
    assert!(case["overlay"].to_string().contains("scaled time"), "{case}");
    let last = case["timeline"].as_array().unwrap().last().unwrap()["seconds"].as_f64().unwrap();
    assert!(last >= 39.0, "{case}");
    run(15).exits(1).says(&["refused"]);
}

#[test]
fn an_exporter_gives_up_when_it_would_in_production() {
    let folder = outage(40, "retryOnFailure: { maxInterval: 10s, maxElapsedTime: 20s }", "");
    folder.byoo(&["run", "s.yaml"]).exits(1).says(&["lost"]);
}

#[test]
fn an_optional_case_is_skipped_on_a_subject_that_would_not_keep_scaled_time() {
    let folder = outage(240, "", "optional: true");
    let skipped = |first: &str, why: &str| {
        let subject =
            folder.script_subject("wrapper", &format!("{first}\nexec '{BYOO}' collector \"$@\""));
        folder.byoo(&["run", "s.yaml", "--subject", &subject]).exits(3).says(&["1 skipped", why]);
    };
    skipped(r#"[ "$1" != print-config ] || exit 1"#, "no `print-config`");
    let last_word = r#"for file; do :; done; [ ! -f "$file" ] || sed -i 's/max_interval: .*/max_interval: 9s/' "$file""#;
    skipped(last_word, "overrides its config's times");
}

#[test]
fn real_time_leaves_every_wait_alone() {
    let folder = Folder::new();
    let overlay = |flags: &[&str]| {
        let args = [&["run", "delivery/splunk/logs/http/task", "--format", "json"], flags].concat();
        folder.byoo(&args).exits(0).json()["overlay"].to_string()
    };
    assert!(overlay(&[]).contains("retries"));
    assert!(!overlay(&["--real-time"]).contains("retries"));
}
