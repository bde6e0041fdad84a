//! Turns items into the requests that BYOO sends for them, with the exporter that BYOO renders.

use byoo_contract::launch::Destination;
use byoo_contract::{Protocol, Provider, SecretValue, Signal};
use byoo_renderer::{Exporter, inline_exporter};
use byoo_sidecar::exporter::Call;
use byoo_sidecar::{Batch, OfflineExporter};
use byoo_wire::compression::{Coding, Effort};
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
    // The exporter prefers this to its settings, and would put another account's key in each body.
    const OVERRIDE: &str = "APPLICATIONINSIGHTS_CONNECTION_STRING";
    let is_overridden = std::env::var_os(OVERRIDE).is_some_and(|value| !value.is_empty());
    if is_overridden && target.provider == Provider::AzureMonitor {
        return Err(format!("unset {OVERRIDE}, which would take the place of --secret-file").into());
    }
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

/// The Collector fills a request for HEC to 2 MiB once compressed. The embedded exporter counts
/// before compression, so its requests are joined to reach that size.
pub fn encode_for_hec(
    exporter: &mut OfflineExporter,
    items: impl Iterator<Item = Item>,
) -> Vec<Payload> {
    const FULL: f64 = 2_050_000.0;
    let (mut items, mut parts) = (items.peekable(), Vec::new());
    while items.peek().is_some() {
        parts.extend(encode(exporter, Signal::Logs, items.by_ref().take(128)));
    }
    if parts.len() > 1 {
        let all = parts.iter().map(|part| &part.body[..]).collect::<Vec<_>>().concat();
        let room =
            FULL * all.len() as f64 / Coding::Gzip.compress_with(Effort::High, &all).len() as f64;
        parts.dedup_by(|next, kept| {
            let fits = (kept.body.len() + next.body.len()) as f64 <= room;
            if fits {
                kept.body.append(&mut next.body);
            }
            fits
        });
    }
    parts
}

/// The Collector sends an empty message as it is, where the embedded exporter has a placeholder.
pub fn encode_for_azure(
    exporter: &mut OfflineExporter,
    signal: Signal,
    items: impl Iterator<Item = Item>,
) -> Vec<Payload> {
    let without_placeholder = |payload: Payload| {
        let body =
            String::from_utf8_lossy(&payload.body).replace(r#""message":"n/a""#, r#""message":"""#);
        Payload { body: body.into(), ..payload }
    };
    encode(exporter, signal, items).into_iter().map(without_placeholder).collect()
}
