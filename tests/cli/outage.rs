//! `byoo bench --outage`.

use serde_json::Value;

use crate::support::Folder;
use crate::support::own_config::{ANY_ADDRESS, BACKEND, config, folder_with};

const QUICK_RETRIES: &str = "initial_interval: 100ms, max_interval: 200ms";
const QUICK_VALUES: &str = "{ initialInterval: 100ms, maxInterval: 200ms }";

/// The one case of a search at 4 requests a second, through an exporter with these settings.
fn measure(exporter: &str, flags: &[&str]) -> Value {
    let folder = folder_with(&config(ANY_ADDRESS, BACKEND, exporter, ""), BACKEND);
    let command = ["bench", "s.yaml", "--rate", "4", "--format", "json"];
    folder.byoo(&[&command, flags].concat()).exits(0).json()["cases"][0].take()
}

#[track_caller]
fn assert_near(seconds: &Value, expected: f64) {
    let seconds = seconds.as_f64().unwrap();
    assert!((0.5 * expected..expected + 5.0).contains(&seconds), "{seconds} is not {expected}");
}

/// It gives the factor by which time was scaled.
fn a_full_queue_refuses_first_and_giving_up_loses_later(flags: &[&str]) -> Value {
    let retries = format!("retry_on_failure: {{ {QUICK_RETRIES}, max_elapsed_time: 4s }}");
    let mut case = measure(&format!("sending_queue: {{ queue_size: 4 }}, {retries}"), flags);
    let mut outage = case["outage"].take();
    assert_near(&outage["first_refusal_seconds"], 1.0);
    assert_near(&outage["first_loss_seconds"], 4.0);
    assert_eq!(outage["limit"], "sending_queue.queue_size", "{outage}");
    assert_eq!(outage["next_limit"], "retry_on_failure.max_elapsed_time", "{outage}");
    assert!(case["ledger"]["lost"].as_u64() > Some(0) && outage["drain_seconds"].is_number());
    outage["time_scale"].take()
}

#[test]
fn both_limits_are_found_in_real_time() {
    let flags = ["--outage", "max", "--real-time"];
    assert_eq!(a_full_queue_refuses_first_and_giving_up_loses_later(&flags), 1);
}

#[test]
fn both_limits_are_the_same_in_whatever_time_the_machine_keeps_up_with() {
    a_full_queue_refuses_first_and_giving_up_loses_later(&["--outage", "max"]);
}

#[test]
fn an_outage_that_is_ridden_out_has_no_refusal_and_no_loss() {
    let case = measure(&format!("retry_on_failure: {{ {QUICK_RETRIES} }}"), &["--outage", "1s"]);
    for key in ["first_refusal_seconds", "first_loss_seconds", "limit"] {
        assert!(case["outage"].get(key).is_none(), "{case}");
    }
    assert_eq!(case["ledger"]["delivered"], case["ledger"]["attempted"]);
    assert!(case["outage"]["seconds"].as_f64() >= Some(1.0), "{case}");
}

#[test]
fn an_exporter_that_never_retries_loses_at_once() {
    let outage = &measure(
        "retry_on_failure: { enabled: false }",
        &["--outage", "max", "--real-time"],
    )["outage"];
    assert!(outage["first_loss_seconds"].as_f64().unwrap() < 5.0, "{outage}");
    assert_eq!(outage["limit"], "retry_on_failure.enabled");
}

#[test]
fn the_report_names_the_limit_of_a_rendered_config() {
    let folder = Folder::new();
    let helper = format!("{{ sendingQueue: {{ queueSize: 2 }}, retryOnFailure: {QUICK_VALUES} }}");
    let values = format!("{{ byoo: {{ otelCollector: {{ exporterHelper: {helper} }} }} }}");
    let rest = "telemetry: [provider: SPLUNK]\nexpect: [delivered: {}]";
    folder.write(
        "s.yaml",
        format!("values: {{ stack: {{ global: {{ nvcaOperator: {values} }} }} }}\n{rest}"),
    );
    let search = ["bench", "s.yaml", "--outage", "4s", "--rate", "4"];
    folder.byoo(&search).exits(0).says(&["First refusal", "sending_queue.queue_size"]);
}

#[test]
fn what_a_config_is_meant_to_drop_is_no_loss_and_what_it_gives_up_on_is() {
    let config = include_str!("../../examples/config/otel.yaml");
    let measure = |exporter: &str, flags: &str| {
        let folder = Folder::new();
        let retries =
            format!("retry_on_failure: {{ {QUICK_RETRIES}{exporter} }}\n    endpoint: https");
        folder.write("otel.yaml", config.replace("endpoint: https", &retries));
        let command = "bench --config otel.yaml --format json --real-time".split(' ');
        let run = folder.byoo(&command.chain(flags.split(' ')).collect::<Vec<_>>());
        // Without a rate, a busy harness is the limit.
        assert!(run.code == 0 || run.stdout.contains("harness-limited"), "{}", run.stdout);
        run.json()["cases"][0].take()
    };
    std::thread::scope(|scope| {
        scope.spawn(|| assert!(measure("", "--items 300")["items"].as_u64() > Some(300)));
        let case = measure(", max_elapsed_time: 2s", "--outage max --rate 8");
        assert_near(&case["outage"]["first_loss_seconds"], 2.0);
        assert_eq!(case["outage"]["limit"], "retry_on_failure.max_elapsed_time");
        assert!(case["ledger"]["dropped"].as_u64() > Some(0), "{case}");
    });
}

#[test]
fn an_outage_needs_a_rate_that_it_can_follow() {
    for (flags, message) in [
        ("--outage max", "--rate"),
        ("--outage max --rate max", "a number as its `--rate`"),
        ("--outage soon --rate 1", "such as `10m`"),
        ("--outage 9000h --rate 1000", "a rate of at most"),
    ] {
        let args: Vec<_> = ["bench"].into_iter().chain(flags.split(' ')).collect();
        Folder::new().byoo(&args).exits(2).says(&[message]);
    }
}
