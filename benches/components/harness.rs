//! The harness's own work.

use std::sync::Arc;

use byoo_compat::diff::differences;
use byoo_compat::inventory::{Inventory, Metric};
use byoo_contract::{Provider, Signal};
use byoo_ledger::{Changes, Destination, Ledger, SignalLedger};
use byoo_mocks::vendors::OtlpRequest;
use byoo_mocks::workloads::Reply;
use byoo_renderer::{Secrets, Settings, parse_input, render};
use criterion::{BatchSize, Criterion};

use crate::{ITEMS, group, traffic};

pub fn ledger(criterion: &mut Criterion, signal: Signal) {
    let (traffic, provider) = (Arc::new(traffic(signal)), Provider::OtelCollector);
    let address = Arc::new(Destination { name: "bench".into(), provider, signals: vec![signal] });
    let sent = || {
        let ledger = Ledger::new(false);
        let account = ledger.open(SignalLedger::new(provider, traffic.clone(), Changes::default()));
        let body = account.request(0..ITEMS).into();
        account.answer(0..ITEMS, &Reply::Acknowledged);
        (ledger, OtlpRequest { signal, items: ITEMS as usize, body })
    };
    let mut group = group(criterion, "ledger", signal);
    group.bench_function("generate", |bencher| bencher.iter(sent));
    for (name, decodes) in [("verify-by-fingerprint", false), ("verify-by-decoding", true)] {
        let verify = |(ledger, request): (Arc<Ledger>, OtlpRequest)| {
            let sink = ledger.sink(address.clone());
            if decodes {
                sink.stored(request.records());
            } else {
                sink.stored_otlp(&request);
            }
            assert_eq!(ledger.close().counts.delivered, u64::from(ITEMS));
        };
        group.bench_function(name, |bencher| {
            bencher.iter_batched(sent, verify, BatchSize::SmallInput);
        });
    }
}

pub fn renderer(criterion: &mut Criterion) {
    let endpoint = serde_json::json!({
        "provider": "DATADOG", "protocol": "http", "endpoint": "datadog.test", "name": "bench",
    });
    let input = serde_json::json!({"telemetries": {
        "logsTelemetry": endpoint, "metricsTelemetry": endpoint, "tracesTelemetry": endpoint,
    }});
    let telemetries = parse_input(&input.to_string()).expect("the input is valid");
    let environment = [
        ("NVCF_BACKEND_TYPE", "gfn"),
        ("NVCF_WORKLOAD_TYPE", "helm"),
        ("NVCF_INSTANCE_ID", "instance"),
        ("NVCF_NAMESPACE", "namespace"),
        ("NVCT_TASK_ID", "task"),
    ];
    let environment = environment.map(|(name, value)| (name.into(), value.into())).into();
    let settings = Settings::from_env(&environment).expect("the variables are complete");
    let secrets = Secrets::parse("{}").expect("it is JSON");
    let yaml = || render(&telemetries, &settings, &secrets).expect("it renders").to_yaml();
    criterion.bench_function("renderer", |bencher| bencher.iter(yaml));
}

/// The gate's comparison of two releases' metrics, of which one in ten has gained a label.
pub fn diff(criterion: &mut Criterion) {
    let inventory = |changed: fn(u32) -> bool| -> Inventory {
        let metric = |index| {
            let extra = changed(index).then_some(("reason", "new"));
            let labels =
                [("container", "inference"), ("device", "nvidia0")].into_iter().chain(extra);
            (format!("metric_{index}"), Metric::series("gauge", labels))
        };
        (0..ITEMS).map(metric).collect()
    };
    let (before, after) = (inventory(|_| false), inventory(|index| index.is_multiple_of(10)));
    criterion.bench_function("diff", |bencher| bencher.iter(|| differences(&before, &after)));
}
