//! Kratos: OTLP/HTTP at one full URL, behind a client certificate.

use byoo_contract::{SecretValue, Signal};

use super::otlp;
use crate::vendors::Variant;
use crate::vendors::intake::{
    Batch, Certificates, Intake, JSON, MIB, Rejected, Rejection, Request, Route, random_token,
};
use crate::vendors::reply::Reply;

/// What OTLP advises. Kratos's own limit is not published.
const LARGEST_REQUEST: usize = 64 * MIB;

pub(super) struct Kratos {
    /// The endpoint's signal, unless it is registered for both.
    only: Option<Signal>,
    variant: Variant,
}

impl Kratos {
    pub fn new(signals: &[Signal], variant: Variant) -> Self {
        Self { only: if let [only] = signals { Some(*only) } else { None }, variant }
    }
}

impl Intake for Kratos {
    fn endpoint(&self, label: &str) -> String {
        let path = self.only.map_or("otlp", Signal::lowercase);
        format!("https://{label}.kratos.test:8443/v1/mtls/{path}")
    }

    fn certificates(&self) -> Certificates {
        // Only the secret for traces has a place for an authority.
        let private_authority =
            self.variant == Variant::CertificateAndCa && self.only == Some(Signal::Traces);
        Certificates { client: true, private_authority }
    }

    fn issue(&self) -> SecretValue {
        let id = format!("collector-{}", random_token());
        let has_id = self.only != Some(Signal::Traces) || self.variant == Variant::CertificateAndCa;
        SecretValue::from_fields(has_id.then_some(("collectorId", &*id)))
    }

    fn route(&self, request: &Request) -> Result<Route, Rejection> {
        if request.path() != Some("") {
            return Err(Rejection::plain(404));
        }
        if self.only == Some(Signal::Logs) && !request.is(JSON) {
            return Err(Rejection::plain(415));
        }
        otlp::body_route(request, self.only, LARGEST_REQUEST, decode)
    }

    fn admits(&self, request: &Request, _: &Batch, secret: &SecretValue) -> bool {
        request.header("collector-id") == secret.field("collectorId")
    }

    fn unauthorized(&self, _: &Request) -> Rejection {
        Rejection::new(403, "unknown client certificate or collector-id")
    }

    fn accept(&self, request: &Request, _: usize, rejected: &[Rejected]) -> Reply {
        let likely = if request.is(JSON) { Signal::Logs } else { Signal::Traces };
        otlp::accept(request, self.only.or(Some(likely)), rejected)
    }

    fn refuse(&self, request: &Request, rejection: &Rejection) -> Reply {
        otlp::refuse(request, rejection)
    }

    fn is_retryable(&self, status: u16) -> bool {
        otlp::is_retryable(status)
    }
}

/// Logs are JSON. Traces may be either, and JSON says which signal it holds.
fn decode(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    if request.is(JSON) {
        let logs = otlp::decode(request, Signal::Logs, body)?;
        if logs.undecoded.is_some() {
            return Ok(logs);
        }
    }
    otlp::decode(request, Signal::Traces, body)
}
