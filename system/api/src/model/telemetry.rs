//! Telemetry endpoints.

use std::collections::BTreeSet;

use byoo_contract::{Protocol, Provider, SecretValue, Signal, screening};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::Secret;
use crate::problem::{Problem, Rules, listed, shortened};
use crate::schemas;

/// The most characters in an endpoint, which travels in a sidecar's arguments.
/// Limit: characters in an endpoint. Past it: 400.
const LONGEST_ENDPOINT: usize = 2048;

/// An endpoint to register.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TelemetryRequest {
    /// A URL or site, as the provider defines it.
    #[schema(min_length = 1, max_length = 2048, example = "https://otel.example.test:4318")]
    pub endpoint: String,
    /// How the workload sends to its sidecar.
    #[schema(schema_with = schemas::protocol)]
    pub protocol: Protocol,
    /// The kind of backend, in any letter case.
    #[schema(schema_with = schemas::provider)]
    pub provider: String,
    /// The signals that the endpoint takes.
    #[schema(schema_with = schemas::signals)]
    pub types: BTreeSet<Signal>,
    /// The endpoint's name and credential.
    pub secret: Secret,
}

impl TelemetryRequest {
    /// An endpoint whose workloads send over HTTP.
    pub fn new(
        name: &str,
        provider: Provider,
        endpoint: &str,
        types: &[Signal],
        secret: &SecretValue,
    ) -> Self {
        Self {
            endpoint: endpoint.into(),
            protocol: Protocol::Http,
            provider: provider.to_string(),
            types: types.iter().copied().collect(),
            secret: Secret::new(name, secret),
        }
    }

    /// Applies every rule that needs no stored state, and returns the secret to store.
    pub fn check(&self) -> Result<SecretValue, Problem> {
        let rules = Rules("telemetryRequest");
        rules.not_blank("endpoint", &self.endpoint)?;
        let message = format!("size must be between 1 and {LONGEST_ENDPOINT}");
        rules.require(
            self.endpoint.chars().count() <= LONGEST_ENDPOINT,
            "endpoint",
            &self.endpoint,
            &message,
        )?;
        rules.require(!self.types.is_empty(), "types", "[]", "must not be empty")?;
        self.secret.check_fields(rules)?;

        let provider = supported_provider(&self.provider)?;
        let (types, unsupported): (Vec<_>, Vec<_>) =
            self.types.iter().partition(|&&signal| provider.supports(signal));
        if !unsupported.is_empty() {
            return Err(Problem::bad_request(format!(
                "Telemetry provider '{provider}' does not support types {}. Supported types: {}",
                listed(unsupported),
                listed(provider.signals()),
            )));
        }
        screening::check_endpoint(provider, self.endpoint.trim()).map_err(|why| {
            Problem::bad_request(format!("Telemetry provider '{provider}': {why}"))
        })?;
        self.secret.value_for(provider, &types)
    }
}

/// A registered endpoint. Its secret is kept elsewhere.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Telemetry {
    /// What functions and tasks refer to it by.
    pub telemetry_id: Uuid,
    /// The name of the endpoint and of its secret.
    pub name: String,
    /// A URL or site, as the provider defines it.
    pub endpoint: String,
    /// How the workload sends to its sidecar.
    #[schema(schema_with = schemas::protocol)]
    pub protocol: Protocol,
    /// The kind of backend. An older release may have stored one that is no longer supported.
    pub provider: String,
    /// The signals that it was registered for.
    #[schema(schema_with = schemas::signals)]
    pub types: BTreeSet<Signal>,
    /// When it was registered.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
}

impl Telemetry {
    pub(crate) fn new(request: &TelemetryRequest) -> Self {
        Self {
            telemetry_id: Uuid::new_v4(),
            name: request.secret.name.clone(),
            endpoint: request.endpoint.trim().into(),
            protocol: request.protocol,
            provider: request.provider.to_ascii_uppercase(),
            types: request.types.clone(),
            created_at: Timestamp::now(),
        }
    }

    /// Checks a replacement secret against those stored types that the provider supports.
    pub fn check_update(&self, secret: &Secret) -> Result<SecretValue, Problem> {
        let rules = Rules("secretUpdate");
        secret.check_fields(rules)?;
        let message = format!("must be the telemetry's name, '{}'", self.name);
        rules.require(secret.name == self.name, "secret.name", &secret.name, &message)?;
        let provider = supported_provider(&self.provider)?;
        let types: Vec<_> =
            self.types.iter().copied().filter(|&signal| provider.supports(signal)).collect();
        secret.value_for(provider, &types)
    }
}

pub(crate) fn supported_provider(name: &str) -> Result<Provider, Problem> {
    name.parse().map_err(|_| {
        Problem::bad_request(format!(
            "Telemetry provider '{}' is not supported. Supported providers: {}",
            shortened(name).to_ascii_uppercase(),
            Provider::NAMES.join(", "),
        ))
    })
}
