//! Credentials that must not work.

use byoo_contract::Signal;
use byoo_wire::compression::Coding;
use byoo_wire::datadog::VALIDATE_PATH;
use http::Method;

use super::{accepted, refused};
use crate::answer::Answer;
use crate::credential::{self, Credential};
use crate::lane::Lane;
use crate::parcel::{JSON, Parcel};
use crate::record::Level::{Must, Should};
use crate::record::Stake::Conforms;
use crate::rule::{Judgement, Rule, Shortfall, require};
use crate::target::Protocol;

const MISSING: Rule = Rule {
    id: "auth.missing",
    level: Must,
    text: "A request without a credential is refused, with a status that is not retried",
    stake: Conforms,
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
    stake: Conforms,
    consequence: "Each sidecar logs a warning about its key when it starts.",
    fix: r#"Answer GET /api/v1/validate with {"valid":true}."#,
};

pub const RULES: &[&Rule] = &[&MISSING, &WRONG, &VALIDATION];

pub async fn run(lane: &mut Lane<'_>) {
    lane.check(&MISSING, async |lane| is_refused(lane, Credential::Missing).await).await;
    lane.check(&WRONG, async |lane| is_refused(lane, Credential::Wrong).await).await;
    if (lane.protocol, lane.signal) == (Protocol::Datadog, Signal::Metrics) {
        lane.check(&VALIDATION, validation).await;
    }
}

async fn is_refused(lane: &mut Lane<'_>, credential: Credential) -> Judgement {
    let is_certificate = credential::identity(&lane.probe.target.secret).is_some();
    if lane.protocol == Protocol::RemoteWrite && !is_certificate {
        return Err(Shortfall::Skipped("the secret has no client certificate".into()));
    }
    let which = if credential == Credential::Missing { "no" } else { "a wrong" };
    let parcel = Parcel { content: format!("one item, with {which} credential"), ..lane.sample()? };
    match lane.send_as(credential, &parcel, |body| body).await? {
        // TLS has no status to refuse a certificate with.
        Answer::Broken(_) if is_certificate => Ok("refused in the TLS handshake".into()),
        answer => refused(lane, &answer),
    }
}

async fn validation(lane: &mut Lane<'_>) -> Judgement {
    let empty = Parcel::new(JSON, Coding::Identity, Vec::new()).holding("the key check", []);
    let parcel = Parcel { method: Method::GET, path: Some(VALIDATE_PATH.into()), ..empty };
    let answer = lane.send(&parcel).await?;
    accepted(lane, &answer)?;
    require(answer.json()["valid"] == true, || "the reply does not say that it is".into())
}
