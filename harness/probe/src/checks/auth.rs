//! Credentials that must not work.

use byoo_contract::{SecretValue, Signal};
use byoo_wire::compression::Coding;
use byoo_wire::datadog::VALIDATE_PATH;
use http::Method;

use crate::answer::Answer;
use crate::checks::expect::{accepted, invalid_answer, refused};
use crate::credential;
use crate::payload::{JSON, Payload};
use crate::protocol::Protocol;
use crate::record::Level::{Must, Should};
use crate::record::VerdictScope::Conforms;
use crate::rule::{Judgement, NotPassed, Rule, require};
use crate::sender::Via;
use crate::signal_probe::SignalProbe;

const MISSING: Rule = Rule {
    id: "auth.missing",
    level: Must,
    text: "A request without a credential is refused, with a status that is not retried",
    scope: Conforms,
    consequence: "If it is taken, anyone can write to the tenant's account. If it is retried, the sender's queue fills.",
    fix: "Reply 401 or 403; for gRPC, UNAUTHENTICATED or PERMISSION_DENIED.",
};
const WRONG: Rule = Rule {
    id: "auth.wrong",
    text: "A request with a wrong credential is refused, with a status that is not retried",
    consequence: "If it is taken, a mistyped or revoked secret goes unnoticed. If it is retried, the sender's queue fills.",
    ..MISSING
};
const VALIDATION: Rule = Rule {
    id: "auth.validation",
    level: Should,
    text: "Datadog's key check says that the key is valid",
    scope: Conforms,
    consequence: "Each sidecar logs a warning about its key when it starts.",
    fix: r#"Answer GET /api/v1/validate with {"valid":true}."#,
};

pub const RULES: &[&Rule] = &[&MISSING, &WRONG, &VALIDATION];

pub async fn run(probe: &mut SignalProbe<'_>) {
    probe.check(&MISSING, async |probe| is_refused(probe, None).await).await;
    let wrong = probe.wrong_secret.clone();
    probe.check(&WRONG, async |probe| is_refused(probe, Some(&wrong)).await).await;
    if (probe.protocol, probe.signal) == (Protocol::Datadog, Signal::Metrics) {
        probe.check(&VALIDATION, validation).await;
    }
}

async fn is_refused(probe: &mut SignalProbe<'_>, secret: Option<&SecretValue>) -> Judgement {
    let is_certificate = credential::identity(&probe.options.target.secret).is_some();
    if probe.protocol == Protocol::RemoteWrite && !is_certificate {
        return Err(NotPassed::Skipped("the secret has no client certificate".into()));
    }
    let which = if secret.is_none() { "no" } else { "a wrong" };
    let payload =
        Payload { content: format!("one item, with {which} credential"), ..probe.sample()? };
    let via = secret.map_or(Via::NoSecret, Via::WrongSecret);
    // TLS has no status to refuse a certificate with, and one lost connection may be chance.
    if is_certificate {
        let request = probe.sender.prepare(via, payload.clone())?;
        let answers =
            [probe.sender.send_once(&request).await?, probe.sender.send_once(&request).await?];
        if answers.iter().all(|answer| matches!(answer, Answer::Broken(..) | Answer::NotSent)) {
            return Ok("refused in the TLS handshake".into());
        }
    }
    let answer = invalid_answer(probe, via, payload).await?;
    refused(probe, &answer)
}

async fn validation(probe: &mut SignalProbe<'_>) -> Judgement {
    let empty = Payload::new(JSON, Coding::Identity, Vec::new()).with_body("the key check", []);
    let payload = Payload { method: Method::GET, path: Some(VALIDATE_PATH.into()), ..empty };
    let answer = invalid_answer(probe, Via::Usual, payload).await?;
    accepted(probe, &answer)?;
    require(answer.json()["valid"] == true, || "the reply does not say that it is".into())
}
