//! The `stored_earlier` step: an endpoint from before today's rules, as an upgrade leaves behind.

use byoo_api::model::TelemetryRequest;
use byoo_contract::{Provider, SecretValue, Signal};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::stage::{Stage, Trouble};

/// An endpoint to put in the API's database unchecked.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StoredEarlier {
    /// Its name. In later calls, `{{name}}` is its id.
    pub(super) name: String,
    /// Its provider, supported or not.
    provider: String,
    /// Its signals, whether or not the provider takes them.
    types: Vec<Signal>,
}

impl StoredEarlier {
    pub async fn take(&self, stage: &mut Stage<'_>) -> Result<(), Trouble> {
        let secret = SecretValue::Text("stored-by-an-earlier-release".into());
        stage.secrets.add(&secret);
        let usual = TelemetryRequest::new(
            &self.name,
            Provider::Splunk,
            "https://earlier.test",
            &self.types,
            &secret,
        );
        let request = TelemetryRequest { provider: self.provider.clone(), ..usual };
        let stored = stage.control.api().store_unchecked(&request).await?;
        stage.variables.set(&self.name, stored.telemetry_id.to_string());
        Ok(())
    }
}
