//! First contact: one valid request, and the first thing that went wrong on its way.

use byoo_wire::compression::Coding;
use byoo_wire::grpc::Code;

use crate::answer::{Answer, Disposition};
use crate::checks::expect::{accepted, send_valid};
use crate::credential;
use crate::payload::Payload;
use crate::record::Exchange;
use crate::record::Level::{Must, Should};
use crate::record::VerdictScope::{Both, Works};
use crate::rule::{NotPassed, Rule, require};
use crate::signal_probe::SignalProbe;
use crate::target::Protocol;

const RETRIED_THEN_LOST: &str =
    "BYOO retries for five minutes, then drops the data. Nothing arrives.";
const ALL_LOST: &str = "BYOO drops every batch. Nothing arrives.";

const fn must(
    id: &'static str,
    text: &'static str,
    consequence: &'static str,
    fix: &'static str,
) -> Rule {
    Rule { id, level: Must, text, scope: Works, consequence, fix }
}

const FORM: Rule = must(
    "url.form",
    "The endpoint has the form that the provider takes",
    "The sidecar does not start, or sends to a host that does not exist.",
    "Register a full URL; for DATADOG a bare site, and for SERVICENOW host:port.",
);
const REACHABLE: Rule = must(
    "net.reachable",
    "The host accepts a connection, and keeps it until it has replied",
    RETRIED_THEN_LOST,
    "Check the name in DNS, the port and any firewall.",
);
const TIMELY: Rule = must(
    "net.timely",
    "A whole reply arrives within the time that BYOO allows",
    "BYOO sends each batch again, so data is duplicated or, after five minutes, lost.",
    "Reply as soon as the data is safe, and end the reply.",
);
const PORT: Rule = must(
    "url.port",
    "The port speaks the provider's protocol",
    "Nothing arrives.",
    "Use the HTTP port (often 4318) for HTTP and the gRPC port (4317) for gRPC, and the scheme that it serves.",
);
const CHAIN: Rule = must(
    "tls.chain",
    "The certificate is current, and chains to a trusted authority",
    RETRIED_THEN_LOST,
    "Serve a current certificate with its intermediates. To probe a private one, give --ca-file.",
);
const NAME: Rule = must(
    "tls.name",
    "The certificate names the host",
    RETRIED_THEN_LOST,
    "Add the host to the certificate's subject alternative names.",
);
const CLIENT: Rule = must(
    "tls.client",
    "The server completes the handshake with the secret's certificate, or without one",
    RETRIED_THEN_LOST,
    "Trust the issuer of clientCert, and offer TLS 1.2 or 1.3. Only KRATOS, KRATOS_THANOS and PROMETHEUS present a certificate.",
);
const PATH: Rule = must(
    "url.path",
    "There is an intake at the URL that BYOO derives",
    ALL_LOST,
    "Register the URL below which the intake is, and not one that redirects or serves a page.",
);
const GOOD_CREDENTIAL: Rule = must(
    "auth.accepted",
    "The credential is accepted",
    ALL_LOST,
    "Check the secret, and that it may write this signal.",
);
const COMPRESSED: Rule = Rule {
    scope: Both,
    ..must(
        "request.compressed",
        "A compressed request is accepted",
        "BYOO always compresses, so nothing arrives.",
        "Decode the request's Content-Encoding.",
    )
};
const BASIC: Rule = Rule {
    scope: Both,
    ..must(
        "traffic.basic",
        "A request with one everyday item is accepted",
        "Nothing arrives.",
        "See the reply.",
    )
};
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

/// The steps of a request, in the order in which it can fail at them.
const STEPS: &[&Rule] = RULES.split_at(RULES.len() - 3).0;

/// The [`STEPS`], and then three rules about how the endpoint is secured.
pub const RULES: &[&Rule] = &[
    &FORM,
    &REACHABLE,
    &TIMELY,
    &PORT,
    &CHAIN,
    &NAME,
    &CLIENT,
    &PATH,
    &GOOD_CREDENTIAL,
    &COMPRESSED,
    &BASIC,
    &PUBLIC_CA,
    &CA_IN_SECRET,
    &ENCRYPTED,
];

/// The first request, which was accepted.
pub struct First {
    pub payload: Payload,
    pub answer: Answer,
    pub exchanges: Vec<Exchange>,
}

/// The step at which the first request failed.
struct ConnectFailure(&'static Rule, NotPassed);

pub async fn run(probe: &mut SignalProbe<'_>) -> Option<First> {
    let mut needs_authority = false;
    let contact = make_contact(probe, &mut needs_authority).await;
    let exchanges = std::mem::take(&mut probe.sender.exchanges);
    let url = probe.options.target.url(probe.signal).ok();
    let is_encrypted = url.as_ref().is_none_or(|url| url.scheme() == "https");
    let uses_tls = url.is_none_or(|url| probe.options.target.route(&url).scheme() == "https");
    probe.sender.blocked = None;
    for step in STEPS.iter().filter(|step| uses_tls || !step.is_named("tls")) {
        let failure = contact.as_ref().err().filter(|it| it.0.id == step.id);
        let block = failure.map(|_| format!("{} did not pass", step.id));
        probe
            .check(step, async |probe| {
                probe.sender.blocked.clone_from(&block);
                // A dry run lists the one request once.
                if step.id == BASIC.id || (step.id != FORM.id && !probe.options.dry_run) {
                    probe.sender.exchanges.clone_from(&exchanges);
                }
                failure.map_or(Ok(String::new()), |it| Err(it.1.clone()))
            })
            .await;
        probe.sender.blocked = probe.sender.blocked.take().or(block);
    }
    if uses_tls {
        let can_hold = probe.options.target.secret_can_hold_ca(probe.signal);
        probe
            .check(if can_hold { &CA_IN_SECRET } else { &PUBLIC_CA }, async |probe| {
                probe
                    .sender
                    .exchanges
                    .extend(exchanges.iter().filter(|_| needs_authority).cloned());
                require(!needs_authority, || {
                    "it is trusted only with the authority that was given".into()
                })
            })
            .await;
    }
    probe.check(&ENCRYPTED, async |_| require(is_encrypted, || "the scheme is http".into())).await;
    contact.ok().map(|(payload, answer)| First { payload, answer, exchanges })
}

async fn make_contact(
    probe: &mut SignalProbe<'_>,
    needs_authority: &mut bool,
) -> Result<(Payload, Answer), ConnectFailure> {
    let fail = |rule, why: String| ConnectFailure(rule, NotPassed::Fail(why));
    let unclear = |not_passed| ConnectFailure(&BASIC, not_passed);
    probe.options.target.url(probe.signal).map_err(|why| fail(&FORM, why))?;
    let ids = probe.items.one();
    let payload =
        probe.as_subject_sends(ids.clone(), "one item").await.map_err(unclear)?.into_iter().next();
    let payload = payload
        .ok_or_else(|| unclear(NotPassed::Inconclusive("the subject sent nothing".into())))?;
    let mut answer = probe.sender.send(&payload).await.map_err(unclear)?;
    let is_untrusted = diagnose(probe, &answer).is_some_and(|(rule, _)| rule.id == CHAIN.id);
    if let Some(authority) = probe.extra_authority().filter(|_| is_untrusted) {
        probe.sender.trust(Some(authority)).map_err(|error| fail(&CHAIN, error.to_string()))?;
        *needs_authority = true;
        answer = probe.sender.send(&payload).await.map_err(unclear)?;
    }
    if let Some((rule, why)) = diagnose(probe, &answer) {
        // A server that is spoken to in the wrong protocol often just closes the connection.
        if rule.id == REACHABLE.id && probe.sender.speaks_other_protocol().await {
            let served =
                if probe.protocol == Protocol::OtlpGrpc { "HTTP, but not gRPC" } else { "gRPC" };
            return Err(fail(&PORT, format!("the port serves {served}")));
        }
        let likely_mistake = probe
            .options
            .target
            .likely_mistake()
            .map_or(String::new(), |likely_mistake| format!(". {likely_mistake}"));
        return Err(fail(rule, format!("{why}{likely_mistake}")));
    }
    if let Err(not_passed) = accepted(probe, &answer) {
        return Err(
            match send_valid(probe, &Payload { coding: Coding::Identity, ..payload }).await {
                Ok(_) => {
                    fail(&COMPRESSED, format!("it got {answer}, yet was accepted uncompressed"))
                }
                Err(_) => ConnectFailure(&BASIC, not_passed),
            },
        );
    }
    probe.acknowledged.extend(ids);
    Ok((payload, answer))
}

/// The step before the content at which a request failed, if it did.
fn diagnose(probe: &SignalProbe<'_>, answer: &Answer) -> Option<(&'static Rule, String)> {
    let words = answer.in_full(probe.signal).to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let found = |rule, why: &str| Some((rule, why.to_owned()));
    if let Answer::Broken(_) = answer {
        // Each library in between wraps the cause in a type of its own, but all keep its words.
        let presents_certificate = credential::identity(&probe.options.target.secret).is_some();
        return if says(&["not valid for name", "notvalidforname"]) {
            found(&NAME, "the certificate is for another name")
        } else if says(&["invalid peer certificate"]) {
            found(&CHAIN, "the certificate is expired or untrusted")
        } else if says(&["received corrupt message"]) {
            found(&PORT, "the port does not speak TLS")
        } else if says(&["received fatal alert"]) || (presents_certificate && !says(&["(connect)"]))
        {
            found(&CLIENT, "the server broke off the handshake")
        } else if says(&["invalid http", "frame with invalid size"]) {
            found(&PORT, "the reply is not HTTP of this kind, so the port may be for gRPC or TLS")
        } else {
            found(&REACHABLE, "the connection failed")
        };
    }
    let is_page = answer.media_type().contains("html") || says(&["<!doctype html", "<html"]);
    let is_bad_key = probe.protocol == Protocol::Azure && says(&["instrumentation key"]);
    match (answer.status(), answer.code()) {
        _ if matches!(answer, Answer::Late(_)) => found(&TIMELY, &format!("there was {answer}")),
        _ if answer.media_type().starts_with("application/grpc") => {
            found(&PORT, "the port serves gRPC")
        }
        (Some(400), _) if says(&["https server", "https port"]) => {
            found(&PORT, "the port needs https")
        }
        (Some(400), _) if says(&["ssl certificate"]) => {
            found(&CLIENT, "the server wants another certificate")
        }
        (Some(300..400), _) => {
            found(&PATH, &format!("it got {answer}, and the probe follows no redirect"))
        }
        (Some(200..300), _) if is_page => found(&PATH, "a web page answered"),
        (Some(401 | 403), _) | (_, Some(Code::Unauthenticated | Code::PermissionDenied)) => {
            found(&GOOD_CREDENTIAL, &format!("it got {answer}"))
        }
        _ if is_bad_key && probe.disposition(answer) != Disposition::Accepted => {
            found(&GOOD_CREDENTIAL, &format!("it got {answer}"))
        }
        (_, Some(_)) if says(&["http status"]) => {
            found(&PORT, "the port serves HTTP, but not gRPC")
        }
        (_, Some(Code::Unimplemented)) if says(&["encoding", "compress"]) => None,
        (Some(404 | 405), _) | (_, Some(Code::Unimplemented)) => {
            found(&PATH, &format!("it got {answer}"))
        }
        _ => None,
    }
}
