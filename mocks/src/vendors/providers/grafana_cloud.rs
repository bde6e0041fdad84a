//! Grafana Cloud's OTLP gateway, with the default limits of Loki and Mimir behind it.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_contract::{SecretValue, Signal};
use byoo_wire::otlp::{Body, value};

use super::otlp;
use crate::vendors::Record;
use crate::vendors::intake::{
    Batch, Intake, MIB, Rejected, Rejection, Request, Route, random_token,
};
use crate::vendors::reply::Reply;

const LARGEST_REQUEST: usize = 64 * MIB;
const LONGEST_LINE: usize = 256 * 1024;
const MOST_METADATA_ENTRIES: usize = 128;
const OLDEST_LOG: Duration = Duration::from_hours(7 * 24);
const FURTHEST_AHEAD: Duration = Duration::from_mins(10);
/// Mimir's 30, less `__name__`, `job` and `instance`.
const MOST_POINT_ATTRIBUTES: usize = 27;

pub(super) struct GrafanaCloud;

impl Intake for GrafanaCloud {
    fn endpoint(&self, label: &str) -> String {
        format!("https://otlp-gateway-{label}.grafana.test/otlp")
    }

    fn issue(&self) -> SecretValue {
        // Long enough that it turns up in no log by chance.
        let instance = rand::random_range(100_000_000_000_u64..1_000_000_000_000).to_string();
        let key = format!("glc_{}", random_token());
        SecretValue::from_fields([("instanceId", &*instance), ("apiKey", &key)])
    }

    fn route(&self, request: &Request) -> Result<Route, Rejection> {
        Ok(Route { decode, ..otlp::route(request, LARGEST_REQUEST)? })
    }

    fn admits(&self, request: &Request, _: &Batch, secret: &SecretValue) -> bool {
        let pair = secret.field("instanceId").zip(secret.field("apiKey"));
        let encoded =
            pair.map(|(user, password)| BASE64_STANDARD.encode([user, password].join(":")));
        request.shows("authorization", "Basic ", encoded.as_deref())
    }

    fn unauthorized(&self, _: &Request) -> Rejection {
        Rejection::new(401, "authentication error: invalid token")
    }

    fn accept(&self, request: &Request, _: usize, rejected: &[Rejected]) -> Reply {
        let signal = otlp::signal(request);
        match rejected.iter().find_map(|item| Some(Rejection::new(item.code?, item.message))) {
            // What broke no rule is stored in spite of the status.
            Some(rejection) => otlp::refuse(request, &rejection),
            None if signal == Some(Signal::Logs) && rejected.is_empty() => {
                Reply { status: 204, body: Vec::new(), ..otlp::accept(request, signal, rejected) }
            }
            None => otlp::accept(request, signal, rejected),
        }
    }

    fn refuse(&self, request: &Request, rejection: &Rejection) -> Reply {
        otlp::refuse(request, rejection)
    }

    fn is_retryable(&self, status: u16) -> bool {
        otlp::is_retryable(status)
    }
}

fn decode(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    let window = request.window(OLDEST_LOG, FURTHEST_AHEAD);
    Ok(Batch::validated(otlp::decode_by_path(request, body)?.records, 400, |record| {
        let Record::Otlp(item) = record else { return None };
        match &item.body {
            Body::Log(log) => {
                let time = [log.time_unix_nano, log.observed_time_unix_nano];
                if time
                    .iter()
                    .find(|&&nanos| nanos != 0)
                    .is_some_and(|nanos| !window.contains(nanos))
                {
                    Some("entry has a timestamp too old or too new")
                } else if value::to_text(value::of(log.body.as_ref())).len() > LONGEST_LINE {
                    Some("max entry size exceeded")
                } else if log.attributes.len() > MOST_METADATA_ENTRIES {
                    Some("too many structured metadata labels")
                } else {
                    None
                }
            }
            Body::Point(_) if item.attributes().len() > MOST_POINT_ATTRIBUTES => {
                Some("received a series whose number of labels exceeds the limit")
            }
            _ => None,
        }
    }))
}
