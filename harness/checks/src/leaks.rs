//! Looks for credentials in requests. Only a vendor's own authentication may hold its credential.

use byoo_contract::Provider;
use byoo_ledger::Destination;
use byoo_subject::Secrets;
use http::request::Parts;

use crate::never::{BODY, PATH, parts_of, place};

/// Each place in a request that holds a credential which it should not. Without a `vendor`, the
/// request went to a server that takes none of the tenant's.
pub fn leaks(
    secrets: &Secrets,
    vendor: Option<&Destination>,
    head: &Parts,
    body: &[u8],
) -> Vec<String> {
    let host = head.headers.get(http::header::HOST).and_then(|host| host.to_str().ok());
    let endpoint = vendor.map(|vendor| &*vendor.name).or(host).unwrap_or_default();
    let leaking = parts_of(head, body).filter(|&(part, text)| {
        secrets.leak_in(text, endpoint, |start| {
            vendor.is_some_and(|vendor| authenticates(vendor.provider, part, &text[..start]))
        })
    });
    leaking.map(|(part, _)| place(part, endpoint)).collect()
}

/// Whether `provider` reads its credential from this `part` of a request, after the text `before`.
fn authenticates(provider: Provider, part: &str, before: &[u8]) -> bool {
    match provider {
        Provider::GrafanaCloud | Provider::OtelCollector | Provider::Splunk => {
            part == "authorization"
        }
        // One of the real exporter's clients also uses the older query parameter.
        Provider::Datadog => part == "dd-api-key" || part == PATH && before.ends_with(b"?api_key="),
        Provider::ServiceNow => ["lightstep-access-token", "otel-token"].contains(&part),
        Provider::AzureMonitor => {
            let opening_quote = before.iter().rposition(|&byte| byte == b'"').unwrap_or(0);
            part == BODY && before[..opening_quote].ends_with(br#""iKey":"#)
        }
        // A client key never leaves the pod.
        Provider::Kratos | Provider::KratosThanos | Provider::Prometheus => false,
    }
}
