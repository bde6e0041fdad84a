//! The capacity commands on a real Collector.

use serde_json::Value;

use crate::support::{Folder, provided};

fn on_collector(scenario: &str, command: &str) -> Value {
    let folder = Folder::new();
    folder.write("s.yaml", scenario);
    let subject = format!("collector:{}", provided("BYOO_TEST_COLLECTOR"));
    let args = command.split(' ').chain(["s.yaml", "--format", "json", "--subject", &subject]);
    folder.byoo(&args.collect::<Vec<_>>()).exits(0).json()["cases"][0].take()
}

/// The outage at Splunk with these `exporterHelper` values, in scaled time and in real time.
fn both_ways(helper: &str) -> [Value; 2] {
    let values = format!("{{ byoo: {{ otelCollector: {{ exporterHelper: {{ {helper} }} }} }} }}");
    let scenario = format!(
        "values: {{ stack: {{ global: {{ nvcaOperator: {values} }} }} }}
telemetry: [provider: SPLUNK]
expect: [delivered: {{}}]"
    );
    let measure = |command| on_collector(&scenario, command)["outage"].take();
    std::thread::scope(|scope| {
        let scaled = scope.spawn(|| measure("bench --outage max --rate 10"));
        let real = measure("bench --outage max --rate 10 --real-time");
        [scaled.join().unwrap(), real]
    })
}

#[track_caller]
fn assert_agree([scaled, real]: [Value; 2], seconds: f64, limit: &str) {
    let loss = |outage: &Value| outage["first_loss_seconds"].as_f64().unwrap();
    assert!((loss(&scaled) / loss(&real) - 1.0).abs() < 0.1, "{scaled} {real}");
    assert!((loss(&real) / seconds - 1.0).abs() < 0.15, "{real}");
    assert_eq!([&scaled["limit"], &real["limit"]], [limit; 2]);
}

const QUICK_RETRIES: &str = "initialInterval: 500ms, maxInterval: 500ms";

#[test]
#[ignore = "needs a Collector"]
fn a_full_queue_loses_items_at_the_same_time_scaled_or_not() {
    // The batch processor adds a request to the queue every 400 ms.
    let helper =
        format!("sendingQueue: {{ queueSize: 50 }}, retryOnFailure: {{ {QUICK_RETRIES} }}");
    assert_agree(both_ways(&helper), 20.0, "sending_queue.queue_size");
}

#[test]
#[ignore = "needs a Collector"]
fn giving_up_loses_items_at_the_same_time_scaled_or_not() {
    let helper = format!("retryOnFailure: {{ {QUICK_RETRIES}, maxElapsedTime: 20s }}");
    assert_agree(both_ways(&helper), 20.0, "retry_on_failure.max_elapsed_time");
}

#[test]
#[ignore = "needs a Collector"]
fn the_garbage_collector_is_no_leak() {
    let soak = "workload: { send: { for: 30s, rate: 2000 } }
telemetry: [{ provider: OTEL_COLLECTOR, types: [LOGS] }]
expect: [performance: { max_memory_growth: 40 MiB/min }]";
    assert_eq!(on_collector(soak, "run")["ledger"]["delivered"], 60_000);
}
