//! Splunk's HTTP Event Collector, for a token without acknowledgements.

use std::sync::Arc;

use byoo_contract::{SecretValue, Signal};
use byoo_wire::compression::Coding;
use serde_json::{Map, Value, json};

use crate::vendors::intake::{Batch, Intake, Rejected, Rejection, Request, Route};
use crate::vendors::reply::Reply;
use crate::vendors::{Native, NativeKind, Record};

const PATH: &str = "/services/collector";
const LARGEST_REQUEST: usize = 838_860_800;

/// A reply's `code` and `text`.
type Answer = (u16, &'static str);
const TOKEN_REQUIRED: Answer = (2, "Token is required");
const INVALID_AUTHORIZATION: Answer = (3, "Invalid authorization");
const INVALID_TOKEN: Answer = (4, "Invalid token");
const NO_DATA: Answer = (5, "No data");
const INVALID_FORMAT: Answer = (6, "Invalid data format");
const INCORRECT_INDEX: Answer = (7, "Incorrect index");
const EVENT_REQUIRED: Answer = (12, "Event field is required");
const EVENT_BLANK: Answer = (13, "Event field cannot be blank");
const BAD_FIELDS: Answer = (15, "Error in handling indexed fields");

pub(super) struct Splunk;

impl Intake for Splunk {
    fn endpoint(&self, label: &str) -> String {
        format!("https://http-inputs-{label}.splunk.test:8088{PATH}")
    }

    fn issue(&self) -> SecretValue {
        SecretValue::Text(uuid::Uuid::new_v4().to_string())
    }

    fn route(&self, request: &Request) -> Result<Route, Rejection> {
        let rest = request.parts.uri.path().strip_prefix(PATH);
        if !matches!(rest, Some("" | "/event" | "/event/1.0")) {
            return Err(Rejection::new(404, "The requested URL was not found on this server."));
        }
        request.require_post()?;
        // Splunk goes by the path and ignores the content type.
        Ok(Route {
            signal: Some(Signal::Logs),
            codings: &[Coding::Identity, Coding::Gzip],
            largest_sent: LARGEST_REQUEST,
            largest: LARGEST_REQUEST,
            decode,
        })
    }

    fn admits(&self, request: &Request, _: &Batch, secret: &SecretValue) -> bool {
        request.shows("authorization", "Splunk ", secret.text())
    }

    fn unauthorized(&self, request: &Request) -> Rejection {
        match request.header("authorization") {
            None => Rejection::new(401, TOKEN_REQUIRED.1),
            Some(given) if given.starts_with("Splunk ") => Rejection::new(403, INVALID_TOKEN.1),
            Some(_) => Rejection::new(401, INVALID_AUTHORIZATION.1),
        }
    }

    fn accept(&self, _: &Request, _: usize, rejected: &[Rejected]) -> Reply {
        let Some(first) = rejected.first() else {
            return Reply::json(200, &json!({"text": "Success", "code": 0}));
        };
        let (code, text) = first.code.map_or(INVALID_FORMAT, |code| (code, first.message));
        // Only for this code does Splunk count events from 1.
        let number = first.index + usize::from(code == INCORRECT_INDEX.0);
        Reply::json(400, &json!({"text": text, "code": code, "invalid-event-number": number}))
    }

    fn refuse(&self, _: &Request, rejection: &Rejection) -> Reply {
        let named = [TOKEN_REQUIRED, INVALID_AUTHORIZATION, NO_DATA];
        let named = named.into_iter().find(|(_, text)| *text == rejection.message);
        let (code, text) = named.unwrap_or(match rejection.status {
            400 => INVALID_FORMAT,
            401 => INVALID_AUTHORIZATION,
            403 => INVALID_TOKEN,
            429 => (26, "HEC queue is at capacity"),
            500 => (8, "Internal server error"),
            503 => (9, "Server is busy"),
            status => (status, &rejection.message),
        });
        Reply::json(rejection.status, &json!({"text": text, "code": code}))
    }

    fn is_retryable(&self, status: u16) -> bool {
        matches!(status, 408 | 429 | 500..)
    }
}

/// Splunk indexes up to the first bad event, and nothing from there on.
fn decode(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    let mut batch = Batch::default();
    let values = serde_json::Deserializer::from_slice(body).into_iter::<Value>();
    let events = values.flat_map(|value| match value {
        Ok(Value::Array(events)) => events,
        Ok(event) => vec![event],
        Err(_) => vec![Value::Null],
    });
    for (index, event) in events.enumerate() {
        let violation = event.as_object().map_or(Some(INVALID_FORMAT), violation);
        if let Some((code, text)) = violation {
            batch.rejected.push(Rejected::new(index, code, text));
        } else if !batch.rejected.is_empty() {
            let message = "not indexed, as an earlier event was invalid";
            batch.rejected.push(Rejected { index, code: None, message, retryable: true });
        }
        let Value::Object(event) = event else { break };
        batch.records.push(record(request, event));
    }
    if batch.records.is_empty() && batch.rejected.is_empty() {
        return Err(Rejection::new(400, NO_DATA.1));
    }
    Ok(batch)
}

fn violation(event: &Map<String, Value>) -> Option<Answer> {
    let scalar = |value: &Value| !value.is_object() && !value.is_array();
    let flat = |value: &Value| value.as_array().map_or(scalar(value), |all| all.iter().all(scalar));
    let known = |(key, value): (&String, &Value)| match key.as_str() {
        "event" | "fields" => true,
        "time" => seconds(value).is_some(),
        "host" | "source" | "sourcetype" | "index" => value.is_string(),
        _ => false,
    };
    let fields = event.get("fields");
    // The tenant is taken to have every index that can be named.
    let index = event.get("index").and_then(Value::as_str).unwrap_or_default();
    match event.get("event") {
        None => Some(EVENT_REQUIRED),
        Some(body) if body.is_null() || body == "" => Some(EVENT_BLANK),
        _ if !event.iter().all(known) => Some(INVALID_FORMAT),
        _ if !index.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) => {
            Some(INCORRECT_INDEX)
        }
        _ if !fields.is_none_or(|fields| {
            fields.as_object().is_some_and(|fields| fields.values().all(flat))
        }) =>
        {
            Some(BAD_FIELDS)
        }
        _ => None,
    }
}

fn seconds(time: &Value) -> Option<f64> {
    time.as_f64().or_else(|| time.as_str()?.parse().ok())
}

fn record(request: &Request, mut event: Map<String, Value>) -> Record {
    // A float of this size is good to the microsecond and no further.
    let micros = event.get("time").and_then(seconds).map(|time| (time * 1e6).round() as u64);
    Record::Native(Native {
        kind: NativeKind::SplunkEvent,
        signal: Signal::Logs,
        unix_nanos: micros.map_or(request.now_unix_nanos(), |micros| micros.saturating_mul(1000)),
        attributes: Arc::new(super::take_object(&mut event, "fields")),
        fields: event,
    })
}
