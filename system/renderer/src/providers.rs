//! The exporter for each provider.

mod azure_monitor;
mod datadog;
mod grafana_cloud;
mod kratos;
mod otel_collector;
mod remote_write;
mod service_now;
mod splunk;

use byoo_contract::launch::Destination;
use byoo_contract::screening::{Refusal, check_endpoint, check_name, check_secret, trim_token};
use byoo_contract::{Provider, SecretError, SecretValue, Signal};
use serde_json::{Value, json};

use crate::secrets::{field_file, token_file};
use crate::text::literal;
use crate::{Error, Secrets, Settings};

/// An exporter component, with the extension that authenticates it.
pub struct Exporter {
    /// Its type, a slash and its name.
    pub id: String,
    /// Its settings.
    pub settings: Value,
    /// The extension's id and settings.
    pub authenticator: Option<(String, Value)>,
}

/// Builds the exporter that sends `signal` to `destination`.
pub(crate) fn exporter(
    signal: Signal,
    destination: &Destination,
    settings: &Settings,
    secrets: &Secrets,
) -> Result<Exporter, Error> {
    let secret = secrets.get(&destination.name);
    build(&Route { signal, destination, secret, folder: Some(&settings.secrets_folder) })
}

/// The exporter that a sidecar would have, with `secret` in its settings rather than in files.
pub fn inline_exporter(
    signal: Signal,
    destination: &Destination,
    secret: &SecretValue,
) -> Result<Exporter, Error> {
    build(&Route { signal, destination, secret: Some(secret), folder: None })
}

fn build(route: &Route) -> Result<Exporter, Error> {
    let Route { signal, destination, .. } = *route;
    let provider = destination.provider;
    if !provider.supports(signal) {
        return Err(Error::Unsupported { provider, signal });
    }
    route.check().map_err(|problem| Error::Telemetry {
        name: destination.name.clone(),
        problem: problem.to_string(),
    })?;
    Ok(match provider {
        Provider::AzureMonitor => azure_monitor::exporter(route),
        Provider::Datadog => datadog::exporter(route),
        Provider::GrafanaCloud => grafana_cloud::exporter(route),
        Provider::Kratos => kratos::exporter(route),
        Provider::KratosThanos | Provider::Prometheus => remote_write::exporter(route),
        Provider::OtelCollector => otel_collector::exporter(route),
        Provider::ServiceNow => service_now::exporter(route),
        Provider::Splunk => splunk::exporter(route),
    })
}

/// Why no exporter can be built for an endpoint.
#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error("endpoint is empty")]
    EmptyEndpoint,
    #[error(transparent)]
    Text(#[from] Refusal),
    #[error(transparent)]
    Secret(#[from] SecretError),
}

/// One signal on its way to one endpoint. Its methods give tenant text in a safe spelling.
struct Route<'a> {
    signal: Signal,
    destination: &'a Destination,
    secret: Option<&'a SecretValue>,
    /// Where the secret's files are. Without it, the secret is written into the settings.
    folder: Option<&'a str>,
}

impl Route<'_> {
    /// Endpoints can be older than the rules of registration, so those are checked again.
    fn check(&self) -> Result<(), Unusable> {
        let Destination { provider, endpoint, name, .. } = self.destination;
        check_name(name)?;
        if endpoint.trim().is_empty() {
            return Err(Unusable::EmptyEndpoint);
        }
        // Elsewhere an endpoint is a value of its own, and escaping is enough.
        if *provider == Provider::AzureMonitor {
            check_endpoint(*provider, endpoint.trim())?;
        }
        if let Some(secret) = self.secret {
            provider.secret_shape(&[self.signal]).check(secret)?;
            check_secret(*provider, secret)?;
        }
        Ok(())
    }

    fn id(&self, kind: &str) -> String {
        let Destination { provider, name, .. } = self.destination;
        format!("{kind}/{provider}-{name}-{}", self.signal.lowercase())
    }

    fn exporter(&self, kind: &str, settings: Value) -> Exporter {
        Exporter { id: self.id(kind), settings, authenticator: None }
    }

    fn endpoint(&self) -> String {
        literal(self.destination.endpoint.trim())
    }

    /// The secret or a reference to it, when it is one token.
    fn token(&self) -> String {
        self.refer(&token_file(&self.destination.name), self.secret.and_then(SecretValue::text))
    }

    /// One field of the secret, or a reference to it.
    fn field(&self, key: &str) -> String {
        let value = self.secret.and_then(|secret| secret.field(key));
        self.refer(&field_file(&self.destination.name, key), value)
    }

    fn refer(&self, file: &str, value: Option<&str>) -> String {
        match self.folder {
            Some(folder) => format!("${{file:{folder}/{file}}}"),
            None => literal(trim_token(value.unwrap_or_default())),
        }
    }

    fn has(&self, key: &str) -> bool {
        self.secret.is_some_and(|secret| secret.field(key).is_some())
    }

    /// The client identity and the authority, as far as the secret has them.
    fn tls(&self) -> Value {
        let mut tls = json!({});
        let mut set = |setting: &str, key: &str| match self.folder {
            Some(folder) => {
                let file = field_file(&self.destination.name, key);
                tls[format!("{setting}_file")] = format!("{folder}/{file}").into();
            }
            None => tls[format!("{setting}_pem")] = self.field(key).into(),
        };
        if self.secret.is_none() || self.has("clientCert") {
            set("cert", "clientCert");
            set("key", "clientKey");
        }
        if self.has("caFile") {
            set("ca", "caFile");
        }
        tls
    }
}
