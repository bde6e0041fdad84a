//! Application Insights' ingestion API, where each envelope carries the credential.

use std::sync::Arc;
use std::time::Duration;

use byoo_contract::{SecretValue, Signal};
use byoo_wire::compression::Coding;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{cut, take_object};
use crate::vendors::intake::{
    Batch, Decode, Intake, JSON, MIB, Rejected, Rejection, Request, Route,
};
use crate::vendors::reply::Reply;
use crate::vendors::{Native, NativeKind, Record};

const LARGEST_REQUEST: usize = 64 * MIB;
/// Limit: AZURE_MONITOR, items in a request. Past it: 413.
const MOST_ITEMS: usize = 64_000;
/// Limit: AZURE_MONITOR, an item. Past it: 206, or 400 if no item is left.
const LARGEST_ITEM: usize = 64 * 1024;
/// Limit: AZURE_MONITOR, characters in a property. Past it: it is cut.
const LONGEST_PROPERTY: usize = 8192;
/// Limit: AZURE_MONITOR, characters in a metric's name. Past it: 206, or 400 if no item is left.
const LONGEST_METRIC_NAME: usize = 150;
/// Limit: AZURE_MONITOR, an item's age. Past it: 206, or 400 if no item is left.
const OLDEST: Duration = Duration::from_hours(48);
/// Limit: AZURE_MONITOR, an item's time ahead. Past it: 206, or 400 if no item is left.
const FURTHEST_AHEAD: Duration = Duration::from_hours(2);

/// The most characters in each field, by its key and a JSON pointer below that.
#[rustfmt::skip]
const LONGEST: &[(&str, &str, usize)] = &[
    ("message", "", 32_768), ("name", "", 1024), ("id", "", 128), ("url", "", 2048),
    ("source", "", 1024), ("target", "", 1024), ("type", "", 1024), ("data", "", 8192),
    ("responseCode", "", 1024), ("resultCode", "", 1024), ("exceptions", "/0/typeName", 1024),
    ("exceptions", "/0/message", 32_768), ("exceptions", "/0/stack", 32_768),
    ("tags", "/ai.application.ver", 1024), ("tags", "/ai.cloud.role", 256),
    ("tags", "/ai.cloud.roleInstance", 256), ("tags", "/ai.device.model", 256),
    ("tags", "/ai.device.osVersion", 256), ("tags", "/ai.device.type", 64),
    ("tags", "/ai.internal.sdkVersion", 64), ("tags", "/ai.operation.id", 128),
    ("tags", "/ai.operation.name", 1024), ("tags", "/ai.operation.parentId", 128),
    ("tags", "/ai.user.id", 128),
];

pub(super) struct AzureMonitor {
    decode: Decode,
}

impl AzureMonitor {
    pub fn new(signals: &[Signal]) -> Self {
        if signals.contains(&Signal::Traces) && !signals.contains(&Signal::Logs) {
            Self { decode: |request, body| decode(request, body, Signal::Traces) }
        } else {
            Self { decode: |request, body| decode(request, body, Signal::Logs) }
        }
    }
}

impl Intake for AzureMonitor {
    fn endpoint(&self, label: &str) -> String {
        format!("https://{label}.in.azure.test/")
    }

    fn issue(&self) -> SecretValue {
        let [key, application] = [(); 2].map(|()| uuid::Uuid::new_v4().to_string());
        SecretValue::from_fields([
            ("instrumentationKey", &*key),
            ("applicationId", &application),
            ("liveEndpoint", "https://live.azure.test/"),
        ])
    }

    fn route(&self, request: &Request) -> Result<Route, Rejection> {
        if !matches!(request.path(), Some("/v2.1/track" | "/v2/track")) {
            return Err(Rejection::plain(404));
        }
        request.require_post()?;
        if !request.is("application/x-json-stream") && !request.is(JSON) {
            return Err(Rejection::plain(415));
        }
        Ok(Route {
            signal: None,
            codings: &[Coding::Identity, Coding::Gzip],
            largest_sent: LARGEST_REQUEST,
            largest: LARGEST_REQUEST,
            decode: self.decode,
        })
    }

    fn admits(&self, _: &Request, batch: &Batch, secret: &SecretValue) -> bool {
        batch.keys.iter().all(|key| secret.field("instrumentationKey") == Some(key))
    }

    fn unauthorized(&self, _: &Request) -> Rejection {
        Rejection::new(400, "Invalid instrumentation key")
    }

    fn accept(&self, _: &Request, received: usize, rejected: &[Rejected]) -> Reply {
        let error = |item: &Rejected| json!({"index": item.index, "statusCode": 400, "message": item.message});
        let accepted = received - rejected.len();
        let status = match (accepted, rejected) {
            (_, []) => 200,
            (0, _) => 400,
            _ => 206,
        };
        let errors: Vec<_> = rejected.iter().map(error).collect();
        let body = json!({"itemsReceived": received, "itemsAccepted": accepted, "errors": errors});
        Reply::json(status, &body)
    }

    fn refuse(&self, _: &Request, rejection: &Rejection) -> Reply {
        let Rejection { status, message, received, .. } = rejection;
        let error = |index| json!({"index": index, "statusCode": status, "message": message});
        let errors: Vec<_> = (0..*received.max(&1)).map(error).collect();
        let body = json!({"itemsReceived": received, "itemsAccepted": 0, "errors": errors});
        Reply { dates_retries: true, ..Reply::json(*status, &body) }
    }

    fn is_retryable(&self, status: u16) -> bool {
        matches!(status, 408 | 429 | 439 | 500 | 502 | 503 | 504)
    }
}

/// `lone_message` is the signal of a verbose message in a request that has no span.
fn decode(request: &Request, body: &[u8], lone_message: Signal) -> Result<Batch, Rejection> {
    let envelopes: Result<Vec<&RawValue>, _> = if body.trim_ascii_start().starts_with(b"[") {
        serde_json::from_slice(body)
    } else {
        serde_json::Deserializer::from_slice(body).into_iter().collect()
    };
    let envelopes = envelopes.map_err(Rejection::malformed)?;
    if envelopes.is_empty() {
        return Err(Rejection::new(400, "Empty request"));
    }
    let violation = (envelopes.len() > MOST_ITEMS).then(|| Rejection::plain(413));
    let mut batch = Batch { violation, ..Batch::default() };
    let window = request.window(OLDEST, FURTHEST_AHEAD);
    let mut natives = Vec::with_capacity(envelopes.len());
    for (index, text) in envelopes.iter().map(|raw| raw.get()).enumerate() {
        let mut envelope: Map<_, _> = serde_json::from_str(text).unwrap_or_default();
        let key = envelope.shift_remove("iKey");
        batch.keys.push(key.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned());
        let native = read(envelope);
        let violation = match broken_rule(&native) {
            _ if text.len() > LARGEST_ITEM => Some("Item is larger than 64 KB"),
            None if !window.contains(&native.unix_nanos) => {
                Some("Field 'time' on type 'Envelope' is outside the allowed range")
            }
            violation => violation,
        };
        batch.rejected.extend(violation.map(|message| Rejected::new(index, 400, message)));
        natives.push(native);
    }
    // A span's event is a verbose message, as a debug log is. The rest of the request, or
    // what the endpoint is for, gives the likelier signal. The ledger can tell for certain.
    if lone_message == Signal::Traces
        || natives.iter().any(|native| native.signal == Signal::Traces)
    {
        let messages = natives.iter_mut().filter(|native| native.is_log_or_span_event());
        messages.for_each(|native| native.signal = Signal::Traces);
    }
    batch.records = natives.into_iter().map(Record::Native).collect();
    Ok(batch)
}

/// Flattens an envelope: its own fields go under `envelope`, and a lone metric's come to the top.
fn read(mut envelope: Map<String, Value>) -> Native {
    let mut data = take_object(&mut envelope, "data");
    let mut fields = take_object(&mut data, "baseData");
    let mut properties = take_object(&mut fields, "properties");
    if let Some(Value::Array(metrics)) = fields.get_mut("metrics")
        && let [Value::Object(metric)] = &mut metrics[..]
    {
        let metric = std::mem::take(metric);
        fields.shift_remove("metrics");
        fields.extend(metric);
    }
    properties.values_mut().for_each(|value| cut(value, LONGEST_PROPERTY));
    let signal = match data.get("baseType").and_then(Value::as_str) {
        Some("MetricData") => Signal::Metrics,
        Some("RequestData" | "RemoteDependencyData" | "ExceptionData") => Signal::Traces,
        _ => Signal::Logs,
    };
    let unix_nanos = envelope.get("time").and_then(super::rfc3339_nanos).unwrap_or_default();
    fields.extend(data);
    fields.insert("tags".into(), take_object(&mut envelope, "tags").into());
    fields.insert("envelope".into(), envelope.into());
    let attributes = Arc::new(properties);
    Native { kind: NativeKind::AzureEnvelope, signal, unix_nanos, attributes, fields }
}

fn broken_rule(native: &Native) -> Option<&'static str> {
    let text = |key| native.fields.get(key).and_then(Value::as_str);
    let required: &[&str] = match text("baseType") {
        Some("MessageData") => &["message"],
        Some("MetricData") => &["name", "value"],
        Some("RequestData") => &["id", "duration", "responseCode", "success"],
        Some("RemoteDependencyData") => &["name", "duration"],
        Some("ExceptionData") => &["exceptions"],
        Some("EventData") => &["name"],
        _ => return Some("Field 'baseType' on type 'Data' is missing or unknown"),
    };
    let exceptions = native.fields.get("exceptions").and_then(Value::as_array);
    let lacks_message = |details: &Value| details["message"].as_str().is_none_or(str::is_empty);
    let is_too_long = |&(key, pointer, longest): &(&str, &str, usize)| {
        let text = native.fields.get(key).and_then(|field| field.pointer(pointer)?.as_str());
        text.is_some_and(|text| text.len() > longest && text.chars().count() > longest)
    };
    let is_metric = native.signal == Signal::Metrics;
    if !native.fields["envelope"]["name"].is_string()
        || required.iter().any(|&key| native.fields.get(key).is_none_or(Value::is_null))
    {
        Some("A required field is missing")
    } else if text("baseType") == Some("MessageData") && text("message") == Some("") {
        Some("109: Field 'message' on type 'MessageData' is required but missing or empty")
    } else if exceptions.is_some_and(|all| all.iter().any(lacks_message)) {
        Some("109: Field 'message' on type 'ExceptionDetails' is required but missing or empty")
    } else if LONGEST.iter().any(is_too_long) {
        Some("100: A field or tag is too long")
    } else if !native.attributes.values().all(Value::is_string) {
        Some("Field 'properties' must hold strings")
    } else if is_metric && !native.fields["value"].is_number() {
        Some("Field 'value' on type 'DataPoint' is not a number")
    } else if is_metric
        && text("name").is_none_or(|name| name.chars().count() > LONGEST_METRIC_NAME)
    {
        Some("Field 'name' on type 'DataPoint' is too long")
    } else {
        None
    }
}
