//! An account at a mock vendor, registered with the API.

use std::sync::Arc;

use byoo_api::Client;
use byoo_api::model::TelemetryRequest;
use byoo_contract::SecretValue;
use byoo_ledger::{Destination, Ledger};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::vendors::{Vendor, VendorOptions};
use byoo_scenario::Scenario;
use uuid::Uuid;

use crate::error::CaseError;
use crate::inspector::Inspector;

/// One entry of a scenario's `telemetry`, once it is registered.
pub struct Endpoint {
    /// Its name, provider and signals.
    pub destination: Arc<Destination>,
    /// The vendor behind it.
    pub vendor: Vendor,
    /// The id that the API gave it.
    pub id: Uuid,
    /// The credentials that rotation has replaced.
    pub retired: Vec<SecretValue>,
}

impl Endpoint {
    /// Opens the account of the entry at `position` and registers it, as a tenant would.
    pub async fn register(
        scenario: &Scenario,
        position: usize,
        api: &Client,
        gateway: &Gateway,
        ledger: &Arc<Ledger>,
        inspector: &Arc<Inspector>,
    ) -> Result<Self, CaseError> {
        let entry = &scenario.telemetry[position];
        let (provider, signals) = (entry.provider.value, entry.signals());
        let generated =
            || format!("{}-{position}", provider.as_str().to_lowercase().replace('_', "-"));
        let name = entry.name.clone().unwrap_or_else(generated);
        let destination =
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
        let sink = inspector.wrap(destination.clone(), ledger.sink(destination.clone()));
        let vendor = Vendor::open(options, gateway, sink)?;
        let secret = if entry.wrong_secret { vendor.wrong_secret() } else { vendor.secret() };
        inspector.secrets.add_of(&destination.name, &secret);
        let secret = with_suffix(secret, &entry.secret_suffix);
        let request = TelemetryRequest {
            protocol: scenario.workload.protocol,
            ..TelemetryRequest::new(
                &destination.name,
                provider,
                vendor.endpoint(),
                &destination.signals,
                &secret,
            )
        };
        let id = api.create_telemetry(&request).await?.telemetry_id;
        Ok(Self { destination, vendor, id, retired: Vec::new() })
    }
}

fn with_suffix(mut secret: SecretValue, suffix: &str) -> SecretValue {
    match &mut secret {
        SecretValue::Text(token) => token.push_str(suffix),
        SecretValue::Fields(fields) => fields.values_mut().for_each(|it| it.push_str(suffix)),
    }
    secret
}
