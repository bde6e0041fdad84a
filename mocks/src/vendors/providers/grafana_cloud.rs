//! Grafana Cloud's OTLP gateway, with the default limits of Loki, Mimir and Tempo behind it.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_contract::{SecretValue, Signal};
use byoo_wire::otlp::proto::AggregationTemporality::Delta;
use byoo_wire::otlp::proto::KeyValue;
use byoo_wire::otlp::{Body, Item, Origin, value};

use super::otlp;
use crate::vendors::Record;
use crate::vendors::intake::{
    Batch, Intake, MIB, Rejected, Rejection, Request, Route, random_token,
};
use crate::vendors::reply::Reply;

const LARGEST_REQUEST: usize = 64 * MIB;
/// Limit: GRAFANA_CLOUD, a log line. Past it: 400; the other items are stored.
const LONGEST_LINE: usize = 256 * 1024;
/// Limit: GRAFANA_CLOUD, attributes of a log, its scope and its resource.
/// Past it: 400; the other items are stored.
const MOST_METADATA_ENTRIES: usize = 128;
/// Limit: GRAFANA_CLOUD, the size of those attributes. Past it: 400; the other items are stored.
const MOST_METADATA_BYTES: usize = 64 * 1024;
/// Limit: GRAFANA_CLOUD, a log's age. Past it: 400; the other items are stored.
const OLDEST_LOG: Duration = Duration::from_hours(7 * 24);
/// Limit: GRAFANA_CLOUD, a log's time ahead. Past it: 400; the other items are stored.
const FURTHEST_AHEAD: Duration = Duration::from_mins(10);
/// Mimir's 30, less `__name__`, `job` and `instance`.
/// Limit: GRAFANA_CLOUD, attributes of a point. Past it: 400; the other items are stored.
const MOST_POINT_ATTRIBUTES: usize = 27;
/// Tempo's token bucket holds this many bytes, so a larger request never passes.
/// Limit: GRAFANA_CLOUD, bytes of spans in a request. Past it: 429, however long the sender waits.
const TRACE_BURST: usize = 500_000;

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

    fn accept(&self, request: &Request, received: usize, rejected: &[Rejected]) -> Reply {
        // Mimir reports deltas only when the request holds nothing else. Otherwise it drops them
        // without a word.
        let is_reported = |one: &Rejected| {
            one.message != GrafanaLimit::Delta.message() || rejected.len() == received
        };
        let rejected = &rejected.iter().copied().filter(is_reported).collect::<Vec<_>>();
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

/// A limit of Loki or Mimir that no way of sending an item gets around.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GrafanaLimit {
    /// Mimir takes no delta sum or histogram.
    Delta,
    /// The point has too many attributes.
    Labels,
    /// The log has too many attributes, with its scope's and resource's.
    MetadataEntries,
    /// Those attributes are too large.
    MetadataBytes,
}

impl GrafanaLimit {
    /// The limit that `item` breaks, if any.
    pub fn broken_by(item: &Item) -> Option<Self> {
        let Origin { resource, scope, .. } = &*item.origin;
        let metadata =
            || item.attributes().iter().chain(&scope.attributes).chain(&resource.attributes);
        let bytes =
            |pair: &KeyValue| pair.key.len() + value::to_text(value::of(pair.value.as_ref())).len();
        match &item.body {
            Body::Point(point) if point.metric.temporality == Delta => Some(Self::Delta),
            Body::Point(_) if item.attributes().len() > MOST_POINT_ATTRIBUTES => Some(Self::Labels),
            Body::Log(_) if metadata().count() > MOST_METADATA_ENTRIES => {
                Some(Self::MetadataEntries)
            }
            Body::Log(_) if metadata().map(bytes).sum::<usize>() > MOST_METADATA_BYTES => {
                Some(Self::MetadataBytes)
            }
            _ => None,
        }
    }

    const fn message(self) -> &'static str {
        match self {
            Self::Delta => "otlp parse error: invalid temporality and type combination",
            Self::Labels => "received a series whose number of labels exceeds the limit",
            Self::MetadataEntries => "too many structured metadata labels",
            Self::MetadataBytes => "structured metadata too large",
        }
    }
}

fn decode(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    let window = request.window(OLDEST_LOG, FURTHEST_AHEAD);
    let mut batch =
        Batch::validated(otlp::decode_by_path(request, body)?.decoded().records, 400, |record| {
            let Record::Otlp(item) = record else { return None };
            if let Body::Log(log) = &item.body {
                let time = [log.time_unix_nano, log.observed_time_unix_nano];
                if time
                    .iter()
                    .find(|&&nanos| nanos != 0)
                    .is_some_and(|nanos| !window.contains(nanos))
                {
                    return Some("entry has a timestamp too old or too new");
                } else if value::to_text(value::of(log.body.as_ref())).len() > LONGEST_LINE {
                    return Some("max entry size exceeded");
                }
            }
            GrafanaLimit::broken_by(item).map(GrafanaLimit::message)
        });
    if otlp::signal(request) == Some(Signal::Traces) && body.len() > TRACE_BURST {
        let message = format!(
            "RATE_LIMITED: batch size exceeds ingestion limit (burst: {TRACE_BURST} bytes)"
        );
        batch.violation = Some(Rejection::new(429, message));
    }
    Ok(batch)
}
