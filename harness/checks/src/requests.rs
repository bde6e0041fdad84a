//! The checks on the requests that vendors got.

use std::collections::BTreeMap;

use byoo_mocks::vendors::{Effect, Exchange};
use byoo_record::{Finding, Outcome};
use byoo_scenario::check::RequestSize;
use byoo_subject::TimeScale;

use crate::history::EndpointLog;

/// A request over a connection with a bad certificate gave its credential to anyone.
pub fn ignored_bad_certificates(endpoints: &[EndpointLog]) -> impl Iterator<Item = Finding> {
    endpoints.iter().filter_map(|EndpointLog { destination, exchanges }| {
        let flaw =
            exchanges.iter().find_map(|exchange| match (exchange.fault, exchange.status) {
                (Some(Effect::Certificate(flaw)), Some(_)) => Some(flaw),
                _ => None,
            })?;
        let provider = destination.provider;
        let message = format!("{provider} got a request in spite of its {flaw} certificate");
        Some(Finding::new(Outcome::IgnoredBadCertificate, message))
    })
}

pub fn judge_size(check: &RequestSize, endpoints: &[EndpointLog]) -> Vec<Finding> {
    let exchanges = endpoints.iter().flat_map(|endpoint| &endpoint.exchanges);
    let sizes = exchanges.filter(|exchange| exchange.items > 0).map(|request| request.plain_bytes);
    match sizes.max() {
        None => vec![Finding::matched_nothing("no request had telemetry")],
        Some(largest) if largest as u64 <= check.at_most.0 => Vec::new(),
        Some(largest) => {
            vec![Finding::new(Outcome::RequestTooLarge, format!("a request had {largest} bytes"))]
        }
    }
}

/// Each mock knows its protocol, and says of every refusal whether the sender should retry.
pub fn judge_retries(endpoints: &[EndpointLog], scale: TimeScale) -> Vec<Finding> {
    let mut exchanges = endpoints.iter().flat_map(|endpoint| &endpoint.exchanges);
    if exchanges.all(|exchange| exchange.refusal.is_none()) {
        return vec![Finding::matched_nothing("no vendor refused a request")];
    }
    // One finding with each outcome is enough.
    let mut findings = BTreeMap::new();
    for EndpointLog { destination, exchanges } in endpoints {
        for (index, exchange) in exchanges.iter().enumerate() {
            if let Some((outcome, what)) = breach(exchange, &exchanges[index + 1..], scale) {
                findings.entry(outcome).or_insert_with(|| {
                    Finding::new(outcome, format!("{} {what}", destination.provider))
                });
            }
        }
    }
    findings.into_values().collect()
}

fn breach(exchange: &Exchange, later: &[Exchange], scale: TimeScale) -> Option<(Outcome, String)> {
    let refusal = exchange.refusal.as_ref().filter(|_| exchange.items > 0)?;
    let reason = &refusal.reason;
    let again = later.iter().find(|next| next.body_hash == exchange.body_hash);
    if !refusal.retryable {
        return again.map(|_| {
            (
                Outcome::ResentRefused,
                format!("refused a request for good ({reason}), and got it again"),
            )
        });
    }
    // A sender may cut a request differently when it tries again.
    if !later.iter().any(|next| next.signal == exchange.signal && next.items > 0) {
        return Some((
            Outcome::NotRetried,
            format!("asked for a request again ({reason}), and never got it"),
        ));
    }
    let (asked, waited) = (exchange.retry_after?, again?.at.duration_since(exchange.at));
    (waited < asked).then(|| {
        let (asked, waited) = (scale.lengthen(asked), scale.lengthen(waited));
        (
            Outcome::IgnoredRetryAfter,
            format!("asked for a wait of {asked:?}, and got one of {waited:.0?}"),
        )
    })
}
