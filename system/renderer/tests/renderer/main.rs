//! The renderer through its public interface.

mod configs;
mod options;
mod secret_files;
mod tenant_text;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use byoo_contract::launch::{Destination, Environment, Telemetries};
use byoo_contract::{Protocol, Provider, Signal};
use byoo_renderer::{Config, Error, Secrets, Settings};
use serde_json::Value;

/// A k8s container function's environment, with `changes`.
fn environment(changes: &[(&str, &str)]) -> Environment {
    let base = [
        ("NVCF_BACKEND_TYPE", "non-gfn"),
        ("NVCF_WORKLOAD_TYPE", "container"),
        ("NVCF_NAMESPACE", "sr-tenant"),
        ("NVCF_INSTANCE_ID", "1-sr-x"),
        ("NVCF_FUNCTION_ID", "function-1"),
        ("NVCF_FUNCTION_VERSION_ID", "version-1"),
    ];
    base.iter().chain(changes).map(|&(name, value)| (name.into(), value.into())).collect()
}

/// An endpoint called `vendor`, attached for every signal that `provider` takes.
fn attached(provider: Provider, endpoint: &str) -> Telemetries {
    let slot = |signal| {
        provider.supports(signal).then(|| Destination {
            protocol: Protocol::Http,
            provider,
            endpoint: endpoint.into(),
            name: "vendor".into(),
        })
    };
    Telemetries {
        logs: slot(Signal::Logs),
        metrics: slot(Signal::Metrics),
        traces: slot(Signal::Traces),
    }
}

fn try_render(telemetries: &Telemetries, changes: &[(&str, &str)]) -> Result<Config, Error> {
    let settings = Settings::from_env(&environment(changes))?;
    byoo_renderer::render(telemetries, &settings, &Secrets::default())
}

/// The configuration of an endpoint that takes every signal, read back from its YAML.
fn rendered(changes: &[(&str, &str)]) -> Value {
    let telemetries = attached(Provider::OtelCollector, "https://otel.test");
    parsed(&try_render(&telemetries, changes).expect("the input is valid"))
}

fn parsed(config: &Config) -> Value {
    serde_saphyr::from_str(&config.to_yaml().expect("it serialises")).expect("it is YAML")
}

fn encoded(json: &Value) -> String {
    BASE64_STANDARD.encode(json.to_string())
}
