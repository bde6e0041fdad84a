//! Says what findings follow from, where the history shows it. A cause changes no verdict.
//!
//! Its text has no count, time or id, so that it reads the same in every case that has it.

use byoo_contract::Signal;
use byoo_ledger::{Group, ItemOutcome, clip};
use byoo_mocks::vendors::Exchange;
use byoo_record::{Finding, Outcome};
use byoo_scenario::{Plan, Step};

use crate::history::{EndpointLog, History};
use crate::log::Complaint;

/// Gives each finding its cause. `log` is what the subject complained of.
pub fn explain(plan: &Plan, history: &History, log: &[Complaint], findings: &mut [Finding]) {
    let first = |outcome| {
        let found = findings.iter().find(|finding| finding.outcome == outcome);
        found.and_then(|finding| finding.cause.clone())
    };
    let (crash, stray) = (first(Outcome::Crashed), first(Outcome::StrayEgress));
    let was_stopped =
        plan.case.scenario.steps.iter().any(|step| matches!(step.value, Step::Pod(_)));
    let local_port = history.pod.as_ref().and_then(|pod| pod.local_ports.first());
    for finding in &mut *findings {
        let cause = match finding.outcome {
            Outcome::Refused if let Some(port) = local_port => {
                finding.help = Some(format!("set its endpoint to 0.0.0.0:{port}"));
                Some("the receiver listens only on localhost, where no other pod reaches it".into())
            }
            Outcome::Refused | Outcome::Indeterminate => crash.clone(),
            // Only a refusal that asked for the items again has given a loss its cause so far.
            Outcome::Lost if finding.cause.is_some() => crash.clone().or_else(|| {
                was_stopped.then(|| {
                    "the subject was stopped in an outage, and dropped what it held".into()
                })
            }),
            Outcome::Lost => {
                let group = group_of(finding, history);
                let unreached = || stray.clone().filter(|_| is_total(group, history));
                (group
                    .and_then(|group| failed_exchange(endpoints_of(group, history), group.signal)))
                .or_else(|| crash.clone())
                .or_else(unreached)
                .or_else(|| drop_in(log, group?.signal))
            }
            Outcome::Up => stray.clone(),
            Outcome::DidNotStart => log
                .iter()
                .rfind(|line| line.is_error)
                .map(|line| format!("the subject did not start: {}", clip(&line.text))),
            _ => None,
        };
        finding.cause = cause.or(finding.cause.take());
    }
    explain_empty_checks(history, findings);
}

/// Where nothing arrived, the checks that had nothing to look at follow from the same cause.
fn explain_empty_checks(history: &History, findings: &mut [Finding]) {
    use Outcome::{Lost, MatchedNothing, Refused, Rejected, TooFewDelivered, Up};
    let mut undelivered =
        findings.iter().filter(|one| matches!(one.outcome, Lost | Refused | Rejected));
    let cause = undelivered.find_map(|finding| finding.cause.clone());
    let is_empty = history.ledger.counts.delivered + history.ledger.counts.altered == 0;
    for finding in findings.iter_mut().filter(|finding| is_empty && finding.cause.is_none()) {
        if matches!(finding.outcome, MatchedNothing | TooFewDelivered | Up) {
            finding.cause.clone_from(&cause);
        }
    }
}

fn group_of<'a>(finding: &Finding, history: &'a History) -> Option<&'a Group> {
    let mut lost = history.ledger.groups.iter().filter(|group| group.outcome == ItemOutcome::Lost);
    lost.find(|group| group.cause.is_none() && group.finding().message == finding.message)
}

/// The endpoints that the group's items were meant for.
fn endpoints_of<'a>(group: &Group, history: &'a History) -> &'a [EndpointLog] {
    let own =
        history.endpoints.iter().find(|log| Some(&log.destination.name) == group.endpoint.as_ref());
    own.map_or(&history.endpoints, std::slice::from_ref)
}

/// Whether all that came the same way as the group is missing. Only a scraped group has no ids.
fn is_total(group: Option<&Group>, history: &History) -> bool {
    group.is_some_and(|group| {
        if group.ids.is_empty() {
            return history.platform.values().all(|report| !report.up.contains(&1));
        }
        let counts = history.ledger.by_signal.get(&group.signal);
        counts.is_some_and(|counts| counts.delivered + counts.altered == 0)
    })
}

/// A connection or request that failed before the vendor could tell which items it held.
fn failed_exchange(endpoints: &[EndpointLog], signal: Signal) -> Option<String> {
    let mut attached = endpoints.iter().filter(|log| log.destination.signals.contains(&signal));
    attached.find_map(|EndpointLog { destination, exchanges }| {
        let concerns = |exchange: &&Exchange| exchange.signal.is_none_or(|own| own == signal);
        let exchanges: Vec<_> = exchanges.iter().filter(concerns).collect();
        let last_stored = exchanges.iter().rposition(|exchange| exchange.stored > 0);
        exchanges.iter().enumerate().find_map(|(index, exchange)| {
            let refusal = exchange.refusal.as_ref().filter(|_| exchange.items == 0)?;
            // A client that stops breaks off its spare handshakes, so a working endpoint sees
            // some fail. And a request that names no signal may have held no telemetry.
            let is_lasting =
                last_stored.is_none_or(|last| index > last && exchange.fault.is_some());
            let is_final = !refusal.retryable && exchange.signal.is_some();
            let (provider, reason) = (destination.provider, clip(&refusal.reason));
            (is_lasting || is_final).then(|| match &exchange.request {
                Some(request) => format!("{provider} answered {} with {reason}", clip(request)),
                None => format!("the subject could not connect to {provider}: {reason}"),
            })
        })
    })
}

/// The subject's own account of dropping items of `signal`.
fn drop_in(log: &[Complaint], signal: Signal) -> Option<String> {
    let mut lines = log.iter().filter(|line| line.signal.is_none_or(|own| own == signal));
    if lines.clone().any(|line| line.text.contains("queue is full")) {
        return Some("the subject's sending queue was full, and it dropped what came next".into());
    }
    let line = lines.find(|line| line.text.contains("Dropping data"))?;
    // An exporter repeats its error for each item, after the same preamble.
    let first = line.text.split("; ").next()?;
    let preambles = ["Dropping data: ", "not retryable error: ", "Permanent error: "];
    let error =
        preambles.iter().fold(first, |text, words| text.rsplit(words).next().unwrap_or(text));
    Some(format!("the subject dropped items: {}", clip(error)))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use byoo_contract::Provider;
    use byoo_ledger::Destination;
    use byoo_mocks::vendors::Refusal;

    use super::*;

    fn cause(exchanges: Vec<Exchange>) -> Option<String> {
        let (name, signals) = ("hec".into(), vec![Signal::Logs]);
        let destination = Arc::new(Destination { name, provider: Provider::Splunk, signals });
        failed_exchange(&[EndpointLog { destination, exchanges }], Signal::Logs)
    }

    #[test]
    fn a_failed_handshake_is_not_blamed_at_an_endpoint_that_stored_items() {
        let refusal = Some(Refusal { reason: "TLS handshake failed".into(), retryable: true });
        let failed = Exchange { refusal, ..Exchange::new(None, None) };
        let stored = Exchange { items: 1, stored: 1, ..Exchange::new(Some(Signal::Logs), None) };
        assert_eq!(
            cause(vec![failed.clone()]).unwrap(),
            "the subject could not connect to SPLUNK: TLS handshake failed"
        );
        assert_eq!(cause(vec![failed.clone(), stored.clone()]), None);
        assert_eq!(cause(vec![stored, failed]), None);
    }
}
