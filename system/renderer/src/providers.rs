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
use byoo_contract::screening::{Refusal, check_endpoint, check_name, check_secret};
use byoo_contract::{Provider, SecretError, SecretValue, Signal};
use serde_json::{Value, json};

use crate::secrets::{field_file, token_file};
use crate::text::literal;
use crate::{Error, Secrets, Settings};

/// An exporter component, with the extension that authenticates it.
pub(crate) struct Exporter {
    pub id: String,
    pub settings: Value,
    pub authenticator: Option<(String, Value)>,
}

/// Builds the exporter that sends `signal` to `destination`.
pub(crate) fn exporter(
    signal: Signal,
    destination: &Destination,
    settings: &Settings,
    secrets: &Secrets,
) -> Result<Exporter, Error> {
    let provider = destination.provider;
    if !provider.supports(signal) {
        return Err(Error::Unsupported { provider, signal });
    }
    let secret = secrets.get(&destination.name);
    let route = Route { signal, destination, secret, folder: &settings.secrets_folder };
    route.check().map_err(|problem| Error::Telemetry {
        name: destination.name.clone(),
        problem: problem.to_string(),
    })?;
    Ok(match provider {
        Provider::AzureMonitor => azure_monitor::exporter(&route),
        Provider::Datadog => datadog::exporter(&route),
        Provider::GrafanaCloud => grafana_cloud::exporter(&route),
        Provider::Kratos => kratos::exporter(&route),
        Provider::KratosThanos | Provider::Prometheus => remote_write::exporter(&route),
        Provider::OtelCollector => otel_collector::exporter(&route),
        Provider::ServiceNow => service_now::exporter(&route),
        Provider::Splunk => splunk::exporter(&route),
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
    folder: &'a str,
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

    /// A reference to the secret, when it is one token.
    fn token(&self) -> String {
        format!("${{file:{}/{}}}", self.folder, token_file(&self.destination.name))
    }

    /// A reference to one field of the secret.
    fn field(&self, key: &str) -> String {
        format!("${{file:{}}}", self.path(key))
    }

    fn path(&self, key: &str) -> String {
        format!("{}/{}", self.folder, field_file(&self.destination.name, key))
    }

    fn has(&self, key: &str) -> bool {
        self.secret.is_some_and(|secret| secret.field(key).is_some())
    }

    /// The client identity and the authority, as far as the secret has them.
    fn tls(&self) -> Value {
        let mut tls = json!({});
        if self.secret.is_none() || self.has("clientCert") {
            tls["cert_file"] = self.path("clientCert").into();
            tls["key_file"] = self.path("clientKey").into();
        }
        if self.has("caFile") {
            tls["ca_file"] = self.path("caFile").into();
        }
        tls
    }
}
