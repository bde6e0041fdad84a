//! The steps of a request, and how to tell from its answer at which one it failed.

use byoo_wire::compression::Coding;
use byoo_wire::grpc::{self, Code};
use byoo_wire::transport::ConnectFailure;

use super::expect::followed;
use crate::answer::Answer;
use crate::credential;
use crate::payload::{PROTOBUF, Payload};
use crate::protocol::Protocol;
use crate::record::Level::Must;
use crate::record::VerdictScope::{Both, Works};
use crate::rule::{NotPassed, Rule, fail, unclear};
use crate::sender::Via;
use crate::signal_probe::{ON_TIMEOUT, SignalProbe};

pub const RETRIED_THEN_LOST: &str =
    "BYOO retries for five minutes, then drops the data. Nothing arrives.";
const ALL_LOST: &str = "BYOO drops every batch. Nothing arrives.";

pub const fn must(
    id: &'static str,
    text: &'static str,
    consequence: &'static str,
    fix: &'static str,
) -> Rule {
    Rule { id, level: Must, text, scope: Works, consequence, fix }
}

pub const FORM: Rule = must(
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
    ON_TIMEOUT.0,
    ON_TIMEOUT.1,
);
const PORT: Rule = must(
    "url.port",
    "The port speaks the provider's protocol",
    "Nothing arrives.",
    "Use the HTTP port (often 4318) for HTTP and the gRPC port (4317) for gRPC, and the scheme that it serves.",
);
pub const CHAIN: Rule = must(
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
    "Register the URL below which the intake is, and not one that serves a page or redirects with 301, 302 or 303.",
);
const GOOD_CREDENTIAL: Rule = must(
    "auth.accepted",
    "The credential is accepted",
    ALL_LOST,
    "Check the secret, and that it may write this signal.",
);
pub const COMPRESSED: Rule = Rule {
    scope: Both,
    ..must(
        "request.compressed",
        "A compressed request is accepted",
        "BYOO always compresses, so nothing arrives.",
        "Decode the request's Content-Encoding.",
    )
};
pub const BASIC: Rule = Rule {
    scope: Both,
    ..must(
        "traffic.basic",
        "A request with one everyday item is accepted",
        "Nothing arrives.",
        "See the reply.",
    )
};

/// In the order in which a request can fail at them.
pub const STEPS: &[&Rule] = &[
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
];

/// The step that a request did not pass, and why.
pub struct FailedStep(pub &'static Rule, pub NotPassed);

/// The step before the content at which a request failed, if it did.
pub async fn diagnose(probe: &mut SignalProbe<'_>, answer: &Answer) -> Option<FailedStep> {
    let (rule, why) = match answer {
        Answer::Elsewhere(_) => {
            return followed(answer.clone()).err().map(|why| FailedStep(&PATH, why));
        }
        Answer::Late(_) => (&TIMELY, format!("there was {answer}")),
        Answer::Broken(failure, _) => match of_connection(probe, *failure).await {
            Ok((rule, why)) => (rule, why.into()),
            Err(unknown) => return Some(unknown),
        },
        Answer::Http(_) | Answer::Grpc(_) | Answer::NotSent => of_reply(probe, answer)?,
    };
    let mistake = probe.options.target.likely_mistake();
    Some(FailedStep(rule, fail(mistake.map_or(why.clone(), |mistake| format!("{why}. {mistake}")))))
}

/// The step and the reason. It is an error where Go might succeed though this client cannot.
async fn of_connection(
    probe: &mut SignalProbe<'_>,
    failure: ConnectFailure,
) -> Result<(&'static Rule, &'static str), FailedStep> {
    let has_certificate = credential::identity(&probe.options.target.secret).is_some();
    Ok(match failure {
        ConnectFailure::WrongName => (&NAME, "the certificate is for another name"),
        ConnectFailure::Untrusted => (&CHAIN, "the certificate is expired or untrusted"),
        ConnectFailure::Unverifiable => {
            let why = "the certificate has a form that the probe cannot verify, and the Collector may accept";
            return Err(FailedStep(&CHAIN, unclear(why)));
        }
        ConnectFailure::NotTls => (&PORT, "the port does not speak TLS"),
        ConnectFailure::NotHttp => {
            (&PORT, "the reply is not HTTP of this kind, so the port may be for gRPC or TLS")
        }
        // A server shows its certificate only once it has agreed on a cipher suite.
        ConnectFailure::NoAgreement
            if matches!(
                try_empty(probe, Via::NoTrust).await,
                Some(Answer::Broken(ConnectFailure::NoAgreement, _))
            ) =>
        {
            let why = "the server takes none of the probe's cipher suites. The Collector also has some CBC suites, so it may connect";
            return Err(FailedStep(&CLIENT, unclear(why)));
        }
        ConnectFailure::NoAgreement | ConnectFailure::Alert => {
            (&CLIENT, "the server broke off the handshake")
        }
        ConnectFailure::Closed if has_certificate => {
            (&CLIENT, "the server broke off the handshake")
        }
        // A server that is spoken to in the wrong protocol often just closes the connection.
        ConnectFailure::Closed | ConnectFailure::Unreachable => {
            match try_empty(probe, Via::OtherProtocol).await {
                Some(Answer::Http(_)) => (&PORT, "the port serves HTTP, but not gRPC"),
                Some(Answer::Grpc(Err(status))) if grpc::is_from_http(&status) => {
                    (&REACHABLE, "the connection failed")
                }
                Some(Answer::Grpc(_)) => (&PORT, "the port serves gRPC"),
                _ => (&REACHABLE, "the connection failed"),
            }
        }
    })
}

async fn try_empty(probe: &mut SignalProbe<'_>, via: Via<'_>) -> Option<Answer> {
    let payload =
        Payload::new(PROTOBUF, Coding::Identity, Vec::new()).with_body("nothing, to tell why", []);
    let request = probe.sender.prepare(via, payload).ok()?;
    let failed = probe.sender.transcript.request.clone();
    let answer = probe.sender.send_once(&request).await.ok();
    probe.sender.transcript.request = failed;
    answer
}

/// Where a status is the same for several mistakes, only the server's words tell them apart.
fn of_reply(probe: &SignalProbe<'_>, answer: &Answer) -> Option<(&'static Rule, String)> {
    let words = answer.in_full(probe.signal).to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let found = |rule, why: &str| Some((rule, why.to_owned()));
    let got = format!("it got {answer}");
    let is_page = answer.media_type().contains("html") || says(&["<!doctype html", "<html"]);
    let is_bad_key = probe.protocol == Protocol::Azure && says(&["instrumentation key"]);
    let is_plain_http = matches!(answer, Answer::Grpc(Err(status)) if grpc::is_from_http(status));
    match (answer.status(), answer.code()) {
        _ if answer.media_type().starts_with("application/grpc") => {
            found(&PORT, "the port serves gRPC")
        }
        (Some(400), _) if says(&["https server", "https port"]) => {
            found(&PORT, "the port needs https")
        }
        (Some(400), _) if says(&["ssl certificate"]) => {
            found(&CLIENT, "the server wants another certificate")
        }
        (Some(301..=303), _) => found(
            &PATH,
            &format!("{got}. The Collector would follow with a GET, and count the data as sent"),
        ),
        (Some(300..400), _) => found(&PATH, &format!("{got}, a redirect that leads to no intake")),
        (Some(200..300), _) if is_page => found(&PATH, "a web page answered"),
        (Some(401 | 403), _) | (_, Some(Code::Unauthenticated | Code::PermissionDenied)) => {
            found(&GOOD_CREDENTIAL, &got)
        }
        _ if is_bad_key && !probe.sender.is_accepted(answer) => found(&GOOD_CREDENTIAL, &got),
        _ if is_plain_http => found(&PORT, "the port serves HTTP, but not gRPC"),
        (_, Some(Code::Unimplemented)) if says(&["encoding", "compress"]) => None,
        (Some(404 | 405), _) | (_, Some(Code::Unimplemented)) => found(&PATH, &got),
        _ => None,
    }
}
