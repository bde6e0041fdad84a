//! An account at a mock vendor, registered with the API.

use std::sync::Arc;

use byoo_api::model::TelemetryRequest;
use byoo_contract::SecretValue;
use byoo_ledger::Destination;
use byoo_mocks::vendors::{Vendor, VendorOptions};
use uuid::Uuid;

use super::{Stage, Trouble};
use crate::scenario::Telemetry;

/// One entry of a scenario's `telemetry`, alive.
pub struct Endpoint {
    /// Its name, provider and signals.
    pub address: Arc<Destination>,
    /// The vendor behind it.
    pub vendor: Vendor,
    /// The id that the API gave it.
    pub id: Uuid,
    /// The credentials that rotation has replaced.
    pub retired: Vec<SecretValue>,
}

impl Endpoint {
    /// Opens the account and registers it, as a tenant would.
    pub async fn register(
        entry: &Telemetry,
        position: usize,
        stage: &mut Stage<'_>,
    ) -> Result<Self, Trouble> {
        let (provider, signals) = (entry.provider.value, entry.signals());
        let generated =
            || format!("{}-{position}", provider.as_str().to_lowercase().replace('_', "-"));
        let name = entry.name.clone().unwrap_or_else(generated);
        let address =
            Arc::new(Destination { name: name.clone(), provider, signals: signals.clone() });
        let options = VendorOptions {
            provider,
            name,
            signals,
            variant: entry.credential,
            secret: entry.secret.clone(),
            endpoint: entry.endpoint.clone(),
            clock: None,
        };
        let vendor = Vendor::open(options, &stage.gateway, stage.ledger.sink(address.clone()))?;
        let secret = if entry.wrong_secret { vendor.wrong_secret() } else { vendor.secret() };
        stage.secrets.add(&secret);
        let secret = with_suffix(secret, &entry.secret_suffix);
        let request = TelemetryRequest {
            protocol: stage.case.scenario.workload.protocol,
            ..TelemetryRequest::new(
                &address.name,
                provider,
                vendor.endpoint(),
                &address.signals,
                &secret,
            )
        };
        let id = stage.control.client().create_telemetry(&request).await?.telemetry_id;
        stage.variables.set(&address.name, id.to_string());
        Ok(Self { address, vendor, id, retired: Vec::new() })
    }
}

fn with_suffix(mut secret: SecretValue, suffix: &str) -> SecretValue {
    match &mut secret {
        SecretValue::Text(token) => token.push_str(suffix),
        SecretValue::Fields(fields) => fields.values_mut().for_each(|it| it.push_str(suffix)),
    }
    secret
}
