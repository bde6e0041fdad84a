//! Turns items into the requests that BYOO sends for them, with the exporter that BYOO renders.

use byoo_contract::launch::Destination;
use byoo_contract::{Protocol, SecretValue, Signal};
use byoo_renderer::{Exporter, inline_exporter};
use byoo_sidecar::exporter::Call;
use byoo_sidecar::{Batch, OfflineExporter};
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{self, Item};

use crate::items::NAME;
use crate::payload::{PROTOBUF, Payload};
use crate::target::Target;

pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The exporter that BYOO renders for `secret`. Its endpoint is a stand-in.
pub fn render(target: &Target, signal: Signal, secret: &SecretValue) -> Result<Exporter, Error> {
    let Target { provider, endpoint, .. } = target.stand_in();
    let to = Destination { protocol: Protocol::Http, provider, endpoint, name: NAME.into() };
    Ok(inline_exporter(signal, &to, secret)?)
}

pub fn build(
    target: &Target,
    signal: Signal,
    secret: &SecretValue,
) -> Result<OfflineExporter, Error> {
    let Exporter { id, settings, authenticator } = render(target, signal, secret)?;
    Ok(OfflineExporter::new(signal, &id, settings, authenticator)?)
}

/// The requests for `items`. There are none if the format can carry none of them.
pub fn encode(
    exporter: &mut OfflineExporter,
    signal: Signal,
    items: impl Iterator<Item = Item>,
) -> Vec<Payload> {
    let Ok(batch) = Batch::admit(signal, otlp::encode_items(signal, items)) else {
        return Vec::new();
    };
    let payload = |call: &Call| Payload::from_request(call.url.path(), &call.headers, &call.body);
    match exporter.calls(&batch) {
        Some(calls) => calls.iter().filter_map(payload).collect(),
        None => vec![Payload::new(PROTOBUF, Coding::Gzip, batch.bytes.into())],
    }
}
