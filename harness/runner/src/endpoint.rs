//! An account at a mock vendor, registered with the API.

use std::sync::Arc;

use byoo_api::Client;
use byoo_api::model::TelemetryRequest;
use byoo_contract::{Provider, SecretValue, Signal};
use byoo_ledger::{Destination, Ledger};
use byoo_mocks::gateway::Gateway;
use byoo_mocks::vendors::{Vendor, VendorOptions};
use byoo_scenario::Plan;
use uuid::Uuid;

use crate::backend::{self, ClientIdentity, Discard};
use crate::error::CaseError;
use crate::inspector::Inspector;

const UNUSED_URL: &str = "https://unused.test";

/// One entry of a scenario's `telemetry`, once it is registered.
pub struct Endpoint {
    /// Its name, provider and signals.
    pub destination: Arc<Destination>,
    /// The vendor behind it.
    pub vendor: Vendor,
    /// Its ledger, unless it is owed nothing.
    pub ledger: Option<Arc<Ledger>>,
    /// The id that the API gave it.
    pub id: Uuid,
    /// The signals that the API knows it for.
    pub attached: Vec<Signal>,
    /// The credentials that rotation has replaced.
    pub retired: Vec<SecretValue>,
}

impl Endpoint {
    /// Opens the account of the entry at `position` and registers it, as a tenant would.
    pub async fn register(
        plan: &Plan,
        position: usize,
        api: &Client,
        gateway: &Gateway,
        (ledger, inspector): (&Arc<Ledger>, &Arc<Inspector>),
        identity: &ClientIdentity,
    ) -> Result<Self, CaseError> {
        let (scenario, own) = (&plan.case.scenario, plan.case.own.as_ref());
        let entry = &scenario.telemetry[position];
        let (provider, name) = (entry.provider.value, entry.name_at(position));
        let routed = entry.backend.as_ref().filter(|_| entry.is_from_config);
        let signals: Vec<_> =
            routed.map_or(entry.signals(), |backend| backend.routes.keys().copied().collect());
        let destination =
            Arc::new(Destination { name: name.clone(), provider, signals: signals.clone() });
        let ledger = match own {
            Some(own) if own.is_down(&name) => None,
            Some(_) if plan.needs.effects || scenario.fans_out() => Some(ledger.branch(&name)),
            _ => Some(ledger.clone()),
        };
        let mut options = VendorOptions {
            provider,
            name,
            signals,
            variant: entry.credential,
            secret: entry.secret.clone(),
            endpoint: entry.endpoint.clone(),
            ..VendorOptions::default()
        };
        if let Some(own) = own {
            backend::fit_vendor(&mut options, entry, &own.collector, identity, gateway.authority());
        }
        let sink = ledger
            .as_ref()
            .map_or(Arc::new(Discard) as _, |ledger| ledger.sink(destination.clone()));
        let vendor = Vendor::open(options, gateway, inspector.wrap(destination.clone(), sink))?;
        let (request, attached) = if entry.is_from_config {
            // The API has only to give the workload a sidecar. The config says where that sends.
            let (name, secret) =
                (format!("config-{position}"), SecretValue::Text(Uuid::new_v4().to_string()));
            let request = TelemetryRequest::new(
                &name,
                Provider::OtelCollector,
                UNUSED_URL,
                Signal::ALL,
                &secret,
            );
            (request, Signal::ALL.to_vec())
        } else {
            let secret = if entry.wrong_secret { vendor.wrong_secret() } else { vendor.secret() };
            inspector.secrets.add_of(&destination.name, &secret);
            let (secret, Destination { name, signals, .. }) =
                (with_suffix(secret, &entry.secret_suffix), &*destination);
            (
                TelemetryRequest::new(name, provider, vendor.endpoint(), signals, &secret),
                signals.clone(),
            )
        };
        let request = TelemetryRequest { protocol: scenario.workload.protocol, ..request };
        let id = api.create_telemetry(&request).await?.telemetry_id;
        Ok(Self { destination, vendor, ledger, id, attached, retired: Vec::new() })
    }
}

fn with_suffix(mut secret: SecretValue, suffix: &str) -> SecretValue {
    match &mut secret {
        SecretValue::Text(token) => token.push_str(suffix),
        SecretValue::Fields(fields) => fields.values_mut().for_each(|field| field.push_str(suffix)),
    }
    secret
}
