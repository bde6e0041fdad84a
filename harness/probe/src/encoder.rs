//! Turns items into the requests that BYOO sends for them, with the embedded exporters.

use byoo_contract::{Provider, Signal};
use byoo_sidecar::Batch;
use byoo_sidecar::config::Node;
use byoo_sidecar::exporter::Exporter;
use byoo_sidecar::exporters::FACTORIES;
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{self, Item};
use serde_json::json;

use super::ProbeError;
use super::credential::STAND_IN_KEY;
use super::parcel::{JSON, PROTOBUF, Parcel};
use super::stock::NAME;
use super::target::{Protocol, Target};

pub struct Encoder {
    provider: Provider,
    signal: Signal,
    /// OTLP needs none.
    exporter: Option<Exporter>,
}

impl Encoder {
    /// The exporter's address and credential are never used, so they are stand-ins.
    pub fn new(target: &Target, signal: Signal) -> Result<Self, ProbeError> {
        let url = "https://stand-in.test";
        let sums = json!({ "initial_cumulative_monotonic_value": "keep" });
        let connection = format!("InstrumentationKey={STAND_IN_KEY};IngestionEndpoint={url}");
        let (name, settings) = match target.protocol() {
            Protocol::OtlpHttp | Protocol::OtlpGrpc => {
                return Ok(Self { provider: target.provider, signal, exporter: None });
            }
            Protocol::RemoteWrite => ("prometheus_remote_write", json!({ "endpoint": url })),
            Protocol::Hec => ("splunk_hec", json!({ "endpoint": url, "token": NAME })),
            Protocol::Datadog => (
                "datadog",
                json!({ "api": { "key": NAME }, "hostname": NAME, "metrics": { "sums": sums } }),
            ),
            Protocol::Azure => (
                "azuremonitor",
                json!({ "connection_string": connection, "spaneventsenabled": true }),
            ),
        };
        let factory = FACTORIES.iter().find(|(names, _)| names.contains(&name));
        let (_, build) =
            factory.ok_or_else(|| ProbeError::local(format!("no exporter is called {name}")))?;
        let exporter = Node::from_yaml(&settings.to_string()).and_then(|it| build(&it, signal));
        Ok(Self {
            provider: target.provider,
            signal,
            exporter: Some(exporter.map_err(ProbeError::local)?),
        })
    }

    /// The requests for `items`. There are none if the format can carry none of them.
    pub fn encode(&mut self, items: impl Iterator<Item = Item>) -> Vec<Parcel> {
        let signal = self.signal;
        let request = otlp::encode_items(signal, items);
        let Some(Exporter { encoder, vendor, .. }) = &mut self.exporter else {
            let (content_type, body) = match (self.provider, signal) {
                (Provider::Kratos, Signal::Logs) => {
                    (JSON, otlp::json::request_from_admitted(signal, &request))
                }

                _ => (PROTOBUF, request),
            };
            return vec![Parcel::new(content_type, Coding::Gzip, body)];
        };
        let encoded = Batch::admit(signal, request).map(|batch| encoder.encode(&batch));
        let calls = encoded.unwrap_or_default().requests.into_iter().map(|it| vendor.address(&it));
        let unwrap = |call: byoo_sidecar::exporter::Call| {
            let path = (self.provider == Provider::Datadog).then(|| call.url.path().into());
            Some(Parcel { path, ..Parcel::unwrap(&call.headers, &call.body)? })
        };
        calls.filter_map(unwrap).collect()
    }
}
