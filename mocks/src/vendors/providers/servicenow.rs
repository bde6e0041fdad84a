//! ServiceNow Cloud Observability: OTLP/gRPC for traces, with a token in one of two headers.

use byoo_contract::{SecretValue, Signal};

use super::otlp;
use crate::vendors::Variant;
use crate::vendors::intake::{
    Batch, Intake, MIB, Rejected, Rejection, Request, Route, random_token,
};
use crate::vendors::reply::{GRPC, Reply};

/// What OTLP advises. The vendor's own limit is not published.
const LARGEST_REQUEST: usize = 64 * MIB;
const OTEL_PREFIX: &str = "otel_";

pub(super) struct ServiceNow(pub Variant);

impl Intake for ServiceNow {
    fn endpoint(&self, label: &str) -> String {
        format!("{label}.lightstep.test:443")
    }

    fn issue(&self) -> SecretValue {
        let prefix = if self.0 == Variant::OtelToken { OTEL_PREFIX } else { "" };
        SecretValue::Text(format!("{prefix}{}", random_token()))
    }

    fn route(&self, request: &Request) -> Result<Route, Rejection> {
        request.require_post()?;
        if !request.is_grpc() {
            return Err(Rejection::new(415, "this endpoint speaks gRPC only"));
        }
        if request.parts.uri.path() != byoo_wire::otlp::grpc_path(Signal::Traces) {
            return Err(Rejection::new(404, "unknown service or method"));
        }
        Ok(Route {
            signal: Some(Signal::Traces),
            codings: otlp::CODINGS,
            largest_sent: LARGEST_REQUEST,
            largest: LARGEST_REQUEST,
            decode: |request, body| otlp::decode(request, Signal::Traces, body),
        })
    }

    fn admits(&self, request: &Request, _: &Batch, secret: &SecretValue) -> bool {
        let is_otel = secret.text().is_some_and(|token| token.starts_with(OTEL_PREFIX));
        let header = if is_otel { "otel-token" } else { "lightstep-access-token" };
        request.shows(header, "", secret.text())
    }

    fn unauthorized(&self, _: &Request) -> Rejection {
        Rejection::new(401, "invalid access token")
    }

    fn accept(&self, request: &Request, _: usize, rejected: &[Rejected]) -> Reply {
        Reply { content_type: GRPC, ..otlp::accept(request, Some(Signal::Traces), rejected) }
    }

    fn refuse(&self, request: &Request, rejection: &Rejection) -> Reply {
        if request.is_grpc() {
            return Reply::new(rejection.status, GRPC, &*rejection.message);
        }
        Reply::text(rejection.status, &rejection.message)
    }

    fn is_retryable(&self, status: u16) -> bool {
        otlp::is_retryable(status)
    }
}
