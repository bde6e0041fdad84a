//! The Prometheus receiver: the collector's own metrics, and the platform's for this workload.

mod direct;
mod federated;
mod rules;

use byoo_contract::launch::Backend;
use byoo_contract::platform_metrics::{COLLECTOR_JOB, Source};
use byoo_contract::ports;
use serde_json::{Value, json};

use crate::config::{merge, pod_address};
use crate::settings::Settings;

/// Settings of the `prometheus` receiver.
pub(crate) fn receiver(settings: &Settings) -> Value {
    let workload = &settings.workload;
    let sources = Source::of(workload.backend).iter();
    let mut jobs: Vec<Value> = Vec::new();
    match workload.backend {
        Backend::K8s => {
            if let Some(target) = settings.overrides.federation_target() {
                jobs.extend(sources.map(|&source| federated::job(source, workload, target)));
            }
            jobs.push(own_metrics());
        }
        Backend::Vm => {
            jobs.extend(sources.map(|&source| direct::job(source, workload)));
            jobs.insert(1, own_metrics());
        }
    }
    json!({ "config": { "scrape_configs": jobs } })
}

fn own_metrics() -> Value {
    let target = static_target(&pod_address(ports::COLLECTOR_METRICS));
    job(COLLECTOR_JOB, &target, &[rules::keep("__name__", &["otelcol_.*"])])
}

/// A scrape job that finds its targets by `discovery` and filters their series by `rules`.
fn job(name: &str, discovery: &Value, rules: &[Value]) -> Value {
    let mut job = json!({ "job_name": name, "scrape_interval": "30s", "scrape_timeout": "25s" });
    // cAdvisor dates a sample by its last housekeeping, which can repeat between scrapes.
    if name == Source::Cadvisor.as_str() {
        job["honor_timestamps"] = false.into();
    }
    merge(&mut job, discovery);
    job["metric_relabel_configs"] = rules.into();
    job
}

fn static_target(address: &str) -> Value {
    json!({ "static_configs": [{ "targets": [address] }] })
}
