//! The `retries` check. Each mock knows its protocol's table, and says of every refusal whether
//! the sender should try again.

use std::collections::BTreeMap;
use std::sync::Arc;

use byoo_ledger::Destination;
use byoo_mocks::vendors::Exchange;
use byoo_record::{Finding, Outcome};

use super::matched_nothing;

pub fn judge(vendors: &[(Arc<Destination>, Vec<Exchange>)]) -> Vec<Finding> {
    let refusals =
        |exchanges: &[Exchange]| exchanges.iter().filter(|it| it.refusal.is_some()).count();
    if vendors.iter().all(|(_, exchanges)| refusals(exchanges) == 0) {
        return matched_nothing("no vendor refused a request");
    }
    // One finding of each sort is enough.
    let mut findings = BTreeMap::new();
    for (address, exchanges) in vendors {
        for (index, exchange) in exchanges.iter().enumerate() {
            if let Some((outcome, what)) = breach(exchange, &exchanges[index + 1..]) {
                findings.entry(outcome).or_insert_with(|| {
                    Finding::new(outcome, format!("{} {what}", address.provider))
                });
            }
        }
    }
    findings.into_values().collect()
}

fn breach(exchange: &Exchange, later: &[Exchange]) -> Option<(Outcome, String)> {
    let refusal = exchange.refusal.as_ref().filter(|_| exchange.items > 0)?;
    let reason = &refusal.reason;
    let again = later.iter().find(|it| it.body_hash == exchange.body_hash);
    if !refusal.retryable {
        return again.map(|_| {
            (
                Outcome::ResentRefused,
                format!("refused a request for good ({reason}), and got it again"),
            )
        });
    }
    // A sender may cut a request differently when it tries again.
    if !later.iter().any(|it| it.signal == exchange.signal && it.items > 0) {
        return Some((
            Outcome::NotRetried,
            format!("asked for a request again ({reason}), and never got it"),
        ));
    }
    let (asked, waited) = (exchange.retry_after?, again?.at.duration_since(exchange.at));
    (waited < asked).then(|| {
        (
            Outcome::IgnoredRetryAfter,
            format!("asked for a wait of {asked:?}, and got one of {waited:.0?}"),
        )
    })
}
