//! First contact: one valid request, and the first thing that went wrong on its way.

use byoo_wire::compression::Coding;
use byoo_wire::transport::ConnectFailure;

use super::diagnosis::{
    self, BASIC, CHAIN, COMPRESSED, FORM, FailedStep, RETRIED_THEN_LOST, STEPS, must,
};
use super::expect::{accepted, unless_busy};
use crate::answer::{Answer, Disposition};
use crate::payload::Payload;
use crate::record::Level::Should;
use crate::rule::{NotPassed, Rule, fail, require, unclear};
use crate::sender::{Transcript, Via};
use crate::signal_probe::SignalProbe;

const PUBLIC_CA: Rule = must(
    "tls.public-ca",
    "The certificate needs no private authority, as this provider's secret cannot hold one",
    RETRIED_THEN_LOST,
    "Get a certificate from a public authority.",
);
const CA_IN_SECRET: Rule = Rule {
    level: Should,
    ..must(
        "tls.ca-in-secret",
        "A private authority that the certificate needs is in the secret",
        "Nothing arrives for a tenant who registers this secret as it is.",
        "Add the authority to the secret, as caFile.",
    )
};
const ENCRYPTED: Rule = Rule {
    level: Should,
    ..must(
        "url.encrypted",
        "The endpoint uses TLS",
        "The credential and the telemetry cross the network in the clear.",
        "Register an https URL.",
    )
};

/// The rules about how the endpoint is secured.
pub const RULES: &[&Rule] = &[&PUBLIC_CA, &CA_IN_SECRET, &ENCRYPTED];

/// The first request, which was accepted.
pub struct First {
    pub payload: Payload,
    pub answer: Answer,
    pub transcript: Transcript,
}

pub async fn run(probe: &mut SignalProbe<'_>) -> Option<First> {
    let mut needs_authority = false;
    let contact = make_contact(probe, &mut needs_authority).await;
    let transcript = std::mem::take(&mut probe.sender.transcript);
    let (target, dry_run) = (&probe.options.target, probe.options.dry_run);
    let url = target.url(probe.signal).ok();
    let is_encrypted = url.as_ref().is_none_or(|url| url.scheme() == "https");
    let uses_tls = url.is_none_or(|url| target.route(&url).scheme() == "https");
    probe.sender.blocked = None;
    for step in STEPS.iter().filter(|step| uses_tls || !step.is_named("tls")) {
        let failure = contact.as_ref().err().filter(|failed| failed.0.id == step.id);
        let block = failure.map(|_| format!("{} did not pass", step.id));
        let check = async |probe: &mut SignalProbe<'_>| {
            probe.sender.blocked.clone_from(&block);
            // A dry run lists the one request once.
            if step.id == BASIC.id || (step.id != FORM.id && !dry_run) {
                probe.sender.transcript = transcript.clone();
            }
            failure.map_or(Ok(String::new()), |failed| Err(failed.1.clone()))
        };
        probe.check_step(step, check).await;
        probe.sender.blocked = probe.sender.blocked.take().or(block);
    }
    if uses_tls {
        let rule = if target.secret_can_hold_ca(probe.signal) { &CA_IN_SECRET } else { &PUBLIC_CA };
        let check = async |probe: &mut SignalProbe<'_>| {
            probe
                .sender
                .transcript
                .exchanges
                .extend(transcript.exchanges.iter().filter(|_| needs_authority).cloned());
            require(!needs_authority, || {
                "it is trusted only with the authority that was given".into()
            })
        };
        probe.check(rule, check).await;
    }
    probe.check(&ENCRYPTED, async |_| require(is_encrypted, || "the scheme is http".into())).await;
    contact.ok().map(|(payload, answer)| First { payload, answer, transcript })
}

async fn make_contact(
    probe: &mut SignalProbe<'_>,
    needs_authority: &mut bool,
) -> Result<(Payload, Answer), FailedStep> {
    let at_content = |why: NotPassed| FailedStep(&BASIC, why);
    probe.options.target.url(probe.signal).map_err(|why| FailedStep(&FORM, fail(why)))?;
    let ids = probe.items.one();
    let payloads = probe.as_subject_sends(ids.clone(), "one item").await.map_err(at_content)?;
    let payload = payloads
        .into_iter()
        .next()
        .ok_or_else(|| at_content(unclear("the subject sent nothing")))?;
    let send = async |probe: &mut SignalProbe<'_>, payload: &Payload| {
        let request = probe.sender.prepare(Via::Usual, payload.clone()).map_err(at_content)?;
        probe.sender.send(&request).await.map_err(at_content)
    };
    // A failure that does not come again is not this request's own.
    let repeat = async |probe: &mut SignalProbe<'_>, answer: Answer| {
        let again = send(probe, &payload).await?;
        if probe.sender.is_accepted(&again) {
            probe.sender.note_sporadic(&answer);
            probe.sender.has_resent = true;
        }
        Ok(again)
    };
    let is_turned_away = |probe: &SignalProbe<'_>, answer: &Answer| {
        matches!(answer, Answer::Http(_) | Answer::Grpc(_))
            && matches!(
                probe.sender.disposition(answer),
                Disposition::Refused | Disposition::Failed
            )
    };

    let mut answer = send(probe, &payload).await?;
    let is_untrusted = matches!(
        answer,
        Answer::Broken(ConnectFailure::Untrusted | ConnectFailure::Unverifiable, _)
    );
    if let Some(authority) = probe.extra_authority().filter(|_| is_untrusted) {
        probe.sender.trust(Some(authority)).map_err(|error| FailedStep(&CHAIN, fail(error)))?;
        *needs_authority = true;
        answer = send(probe, &payload).await?;
    }
    if is_turned_away(probe, &answer) && !probe.sender.policy.collector_retries(&answer) {
        answer = repeat(probe, answer).await?;
    }
    answer = unless_busy(answer).map_err(at_content)?;
    if let Some(failed) = diagnosis::diagnose(probe, &answer).await {
        return Err(failed);
    }
    if is_turned_away(probe, &answer) {
        let failed = probe.sender.transcript.request.clone();
        let plain = send(probe, &Payload { coding: Coding::Identity, ..payload.clone() }).await?;
        probe.sender.transcript.request = failed;
        if probe.sender.is_accepted(&plain) {
            answer = repeat(probe, answer).await?;
            let why = || format!("it got {answer}, yet was accepted uncompressed");
            require(probe.sender.is_accepted(&answer), why)
                .map_err(|why| FailedStep(&COMPRESSED, why))?;
        }
    }
    accepted(probe, &answer).map_err(at_content)?;
    probe.acknowledged.extend(ids);
    Ok((payload, answer))
}
