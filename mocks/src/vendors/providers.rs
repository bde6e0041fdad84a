//! Each provider's rules.

mod azure_monitor;
mod datadog;
mod grafana_cloud;
mod kratos;
mod otel_collector;
pub(super) mod otlp;
mod remote_write;
mod servicenow;
mod splunk;

use byoo_contract::{Provider, Signal};
use serde_json::{Map, Value};

pub use self::grafana_cloud::GrafanaLimit;
use super::VendorOptions;
use super::configured::ConfiguredIntake;
use super::intake::Intake;

pub(super) fn intake(options: &VendorOptions) -> Box<dyn Intake> {
    let (provider, usual) = (options.provider, usual_intake(options));
    match options.configured.clone() {
        Some(configured) => Box::new(ConfiguredIntake { provider, usual, configured }),
        None => usual,
    }
}

fn usual_intake(options: &VendorOptions) -> Box<dyn Intake> {
    let variant = options.variant;
    match options.provider {
        Provider::AzureMonitor => Box::new(azure_monitor::AzureMonitor::new(signals(options))),
        Provider::Datadog => Box::new(datadog::Datadog),
        Provider::GrafanaCloud => Box::new(grafana_cloud::GrafanaCloud),
        Provider::Kratos => Box::new(kratos::Kratos::new(signals(options), variant)),
        Provider::KratosThanos => Box::new(remote_write::RemoteWrite::thanos(variant)),
        Provider::OtelCollector => Box::new(otel_collector::OtelCollector),
        Provider::Prometheus => Box::new(remote_write::RemoteWrite::prometheus(variant)),
        Provider::ServiceNow => Box::new(servicenow::ServiceNow(variant)),
        Provider::Splunk => Box::new(splunk::Splunk),
    }
}

/// The signals that the tenant registers.
pub(super) fn signals(options: &VendorOptions) -> &[Signal] {
    if options.signals.is_empty() { options.provider.signals() } else { &options.signals }
}

fn object<const N: usize>(entries: [(&str, Value); N]) -> Map<String, Value> {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Takes out the object under `key`. Anything else that is there stays.
fn take_object(parent: &mut Map<String, Value>, key: &str) -> Map<String, Value> {
    let Some(Value::Object(object)) = parent.get_mut(key) else { return Map::new() };
    let object = std::mem::take(object);
    parent.shift_remove(key);
    object
}

/// Shortens a string to `longest` characters, as a vendor does without saying so.
fn cut(value: &mut Value, longest: usize) {
    if let Value::String(text) = value
        && text.len() > longest
        && let Some((end, _)) = text.char_indices().nth(longest)
    {
        text.truncate(end);
    }
}

fn rfc3339_nanos(time: &Value) -> Option<u64> {
    time.as_str()?.parse::<jiff::Timestamp>().ok()?.as_nanosecond().try_into().ok()
}
