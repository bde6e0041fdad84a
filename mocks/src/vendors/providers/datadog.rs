//! Datadog's three intakes, under one site and one API key.

mod logs;
mod metrics;
mod traces;

use byoo_contract::{SecretValue, Signal};
use byoo_wire::compression::Coding;
use byoo_wire::datadog::{
    API_KEY_HEADER, LOGS_PATH, SERIES_PATH, SKETCHES_PATH, TRACES_PATH, VALIDATE_PATH,
};
use http::Method;
use serde_json::json;

use crate::vendors::intake::{
    Batch, Decode, Intake, JSON, MIB, PROTOBUF, Rejected, Rejection, Request, Route, random_token,
};
use crate::vendors::reply::Reply;

const API: &str = "api.";
const LOGS: &str = "http-intake.logs.";
const TRACES: &str = "trace.agent.";

/// One path and content type that takes a POST.
struct Api {
    host: &'static str,
    path: &'static str,
    content_type: &'static str,
    largest_sent: usize,
    largest: usize,
    decode: Decode,
}

const fn api(
    (host, path, content_type): (&'static str, &'static str, &'static str),
    (largest_sent, largest): (usize, usize),
    decode: Decode,
) -> Api {
    Api { host, path, content_type, largest_sent, largest, decode }
}

/// For host metadata and trace statistics, which are no tenant's telemetry.
const DISCARD: Decode = |_, _| Ok(Batch::default());
/// Limit: DATADOG, a request of series, as sent and decompressed. Past it: 413.
const SERIES_LIMITS: (usize, usize) = (512_000, 5 * MIB);
/// Limit: DATADOG, a request of logs, as sent and decompressed. Past it: 413.
const LOGS_LIMITS: (usize, usize) = (5 * MIB, 5 * MIB);
/// Limit: DATADOG, a request of traces or sketches, as sent and decompressed. Past it: 413.
const AGENT_LIMITS: (usize, usize) = (3_200_000, 60 * MIB);

const APIS: &[Api] = &[
    api((API, SERIES_PATH, PROTOBUF), SERIES_LIMITS, metrics::decode_series),
    api((API, SERIES_PATH, JSON), SERIES_LIMITS, metrics::decode_json_series),
    api((API, SKETCHES_PATH, PROTOBUF), AGENT_LIMITS, metrics::decode_sketches),
    api((API, "/intake", JSON), AGENT_LIMITS, DISCARD),
    api((LOGS, LOGS_PATH, JSON), LOGS_LIMITS, logs::decode),
    api((TRACES, TRACES_PATH, PROTOBUF), AGENT_LIMITS, traces::decode),
    api((TRACES, "/api/v0.2/stats", "application/msgpack"), AGENT_LIMITS, DISCARD),
];

pub(super) struct Datadog;

impl Intake for Datadog {
    fn endpoint(&self, label: &str) -> String {
        format!("{label}.datadog.test")
    }

    fn host_prefixes(&self) -> &'static [&'static str] {
        &[API, LOGS, TRACES]
    }

    fn signal_of(&self, host: &str) -> Option<Signal> {
        let hosts = [(API, Signal::Metrics), (LOGS, Signal::Logs), (TRACES, Signal::Traces)];
        hosts.into_iter().find(|(prefix, _)| host.starts_with(prefix)).map(|(_, signal)| signal)
    }

    fn has_housekeeping(&self) -> bool {
        true
    }

    fn issue(&self) -> SecretValue {
        SecretValue::Text(random_token())
    }

    fn route(&self, request: &Request) -> Result<Route, Rejection> {
        let is_at = |host, path| {
            request.host.is_none_or(|named| named.starts_with(host))
                && request.parts.uri.path().trim_end_matches('/') == path
        };
        let codings = &[Coding::Identity, Coding::Gzip, Coding::Deflate];
        if is_at(API, VALIDATE_PATH) && request.parts.method == Method::GET {
            return Ok(Route {
                signal: None,
                codings,
                largest_sent: 0,
                largest: 0,
                decode: DISCARD,
            });
        }
        let mut here = APIS.iter().filter(|api| is_at(api.host, api.path)).peekable();
        here.peek().ok_or_else(|| Rejection::plain(404))?;
        request.require_post()?;
        let Api { host, largest_sent, largest, decode, .. } =
            *here.find(|api| request.is(api.content_type)).ok_or_else(|| Rejection::plain(415))?;
        Ok(Route { signal: self.signal_of(host), codings, largest_sent, largest, decode })
    }

    fn admits(&self, request: &Request, _: &Batch, secret: &SecretValue) -> bool {
        // The Agent's health check, which the real exporter embeds, puts its key in the query.
        let uri = &request.parts.uri;
        let in_query = uri.query().and_then(|query| query.strip_prefix("api_key="));
        request.shows(API_KEY_HEADER, "", secret.text())
            || uri.path() == VALIDATE_PATH && in_query.is_some_and(|key| Some(key) == secret.text())
    }

    fn unauthorized(&self, _: &Request) -> Rejection {
        Rejection::plain(403)
    }

    /// Whatever is dropped is dropped under 202, and only series say so.
    fn accept(&self, request: &Request, _: usize, rejected: &[Rejected]) -> Reply {
        match request.parts.uri.path() {
            VALIDATE_PATH => Reply::json(200, &json!({"valid": true})),
            SERIES_PATH => {
                let errors: Vec<_> = rejected.iter().take(1).map(|point| point.message).collect();
                Reply::json(202, &json!({"errors": errors}))
            }
            _ => Reply::json(202, &json!({})),
        }
    }

    fn refuse(&self, request: &Request, rejection: &Rejection) -> Reply {
        let Rejection { status, message, .. } = rejection;
        let error = match request.parts.uri.path() {
            LOGS_PATH => json!({"status": status.to_string(), "title": message}),
            _ => json!(message),
        };
        Reply::json(*status, &json!({"errors": [error]}))
    }

    fn is_retryable(&self, status: u16) -> bool {
        matches!(status, 408 | 429 | 500..)
    }
}
