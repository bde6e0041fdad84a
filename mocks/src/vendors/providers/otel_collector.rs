//! A tenant's own OpenTelemetry Collector, behind a bearer token.

use byoo_contract::SecretValue;
use byoo_wire::compression::Coding;

use super::otlp;
use crate::vendors::intake::{
    Batch, Intake, MIB, Rejected, Rejection, Request, Route, random_token,
};
use crate::vendors::reply::Reply;

/// The default of the Collector's HTTP receiver.
/// Limit: OTEL_COLLECTOR, a request, decompressed. Past it: 400.
const LARGEST_REQUEST: usize = 20 * MIB;
const CODINGS: &[Coding] =
    &[Coding::Identity, Coding::Gzip, Coding::Deflate, Coding::Snappy, Coding::Zstd];

pub(super) struct OtelCollector;

impl Intake for OtelCollector {
    fn endpoint(&self, label: &str) -> String {
        format!("https://{label}.otel.test:4318")
    }

    fn issue(&self) -> SecretValue {
        SecretValue::Text(random_token())
    }

    fn route(&self, request: &Request) -> Result<Route, Rejection> {
        Ok(Route { codings: CODINGS, ..otlp::route(request, LARGEST_REQUEST)? })
    }

    /// It is not 413, so a sender that splits a request only on that status loses it.
    fn too_large(&self) -> Rejection {
        Rejection::new(400, "http: request body too large")
    }

    fn unknown_coding(&self) -> Rejection {
        Rejection::new(400, "unsupported Content-Encoding")
    }

    fn admits(&self, request: &Request, _: &Batch, secret: &SecretValue) -> bool {
        request.shows("authorization", "Bearer ", secret.text())
    }

    fn unauthorized(&self, _: &Request) -> Rejection {
        Rejection::plain(401)
    }

    fn accept(&self, request: &Request, _: usize, rejected: &[Rejected]) -> Reply {
        otlp::accept(request, otlp::signal(request), rejected)
    }

    fn refuse(&self, request: &Request, rejection: &Rejection) -> Reply {
        otlp::refuse(request, rejection)
    }

    fn is_retryable(&self, status: u16) -> bool {
        otlp::is_retryable(status)
    }
}
