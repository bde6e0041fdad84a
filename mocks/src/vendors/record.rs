//! What a vendor keeps of one item, and where it hands it.

use std::borrow::Cow;
use std::sync::Arc;

use byoo_contract::{Signal, named_enum};
use byoo_wire::otlp::proto::number_data_point::Value as Number;
use byoo_wire::otlp::{self, Body, Item, Point, value};
use bytes::Bytes;
use serde_json::{Map, Value};

use super::Exchange;

/// Receives everything that a vendor decodes, before the sender gets its reply.
pub trait Sink: Send + Sync {
    /// The vendor got this request. The body is decompressed, if it can be.
    fn received(&self, _head: &http::request::Parts, _body: &[u8]) {}
    /// Corrects the signal of each record that the wire leaves in doubt, if the sink can tell.
    fn settle_signals(&self, _records: &mut [Record]) {}
    /// The vendor kept these.
    fn stored(&self, records: Vec<Record>);
    /// The vendor kept every item of this request. A sink may have a quicker way than to decode it.
    fn stored_otlp(&self, request: &OtlpRequest) {
        self.stored(request.records());
    }
    /// The vendor saw these and did not keep them.
    fn refused(&self, records: Vec<Record>, refusal: &Refusal);
    /// The vendor logged this, whether or not it held any records.
    fn exchanged(&self, _exchange: &Exchange) {}
}

/// A valid OTLP export request that has not been decoded.
#[derive(Debug, Clone)]
pub struct OtlpRequest {
    /// Its signal.
    pub signal: Signal,
    /// How many items it holds.
    pub items: usize,
    /// It, as protobuf.
    pub body: Bytes,
}

impl OtlpRequest {
    /// Decodes it.
    pub fn records(&self) -> Vec<Record> {
        let items = otlp::decode_items(self.signal, &self.body).unwrap_or_default();
        items.into_iter().map(Record::Otlp).collect()
    }
}

/// Why a vendor did not keep something.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// The status and the vendor's words. It never holds a credential.
    pub reason: String,
    /// Whether the protocol has the sender try again.
    pub retryable: bool,
}

/// One stored log, span, point or sample.
#[derive(Debug, Clone, PartialEq)]
pub enum Record {
    /// From a vendor that speaks OTLP.
    Otlp(Item),
    /// From a vendor with a data model of its own.
    Native(Native),
}

/// A record in a vendor's own data model, with every field but the credential.
#[derive(Debug, Clone, PartialEq)]
pub struct Native {
    /// What the vendor calls it.
    pub kind: NativeKind,
    /// The signal that it belongs to.
    pub signal: Signal,
    /// The time under which the vendor files it.
    pub unix_nanos: u64,
    /// Its tags, labels, fields or properties. The samples of a series share theirs.
    pub attributes: Arc<Map<String, Value>>,
    /// All else, under the vendor's names. A metric has `name`, and `value` if it is one number.
    pub fields: Map<String, Value>,
}

named_enum! {
    /// The kinds of record that vendors have outside OTLP.
    pub enum NativeKind {
        /// An Application Insights envelope.
        AzureEnvelope = "azure_envelope",
        /// A Datadog log entry.
        DatadogLog = "datadog_log",
        /// One point of a Datadog series.
        DatadogPoint = "datadog_point",
        /// One point of a Datadog distribution.
        DatadogSketch = "datadog_sketch",
        /// A Datadog span.
        DatadogSpan = "datadog_span",
        /// A remote write sample or native histogram.
        PrometheusSample = "prometheus_sample",
        /// A Splunk event.
        SplunkEvent = "splunk_event",
    }
}

impl Native {
    /// The `value` of a Prometheus stale marker.
    pub const STALE: &str = "stale";

    /// Whether it is an Azure Monitor message of the lowest severity. On the wire, a debug log and
    /// a span's event are both that.
    pub fn is_log_or_span_event(&self) -> bool {
        self.kind == NativeKind::AzureEnvelope
            && self.fields.get("severityLevel").is_some_and(|level| level == 0)
            && self.fields.contains_key("message")
    }

    /// A float as a field holds it: JSON has no NaN or infinity, so those are strings.
    pub fn number(number: f64) -> Value {
        value::to_json(Some(&value::Value::DoubleValue(number)))
    }
}

fn text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}

impl Record {
    /// The signal that it belongs to.
    pub fn signal(&self) -> Signal {
        match self {
            Self::Otlp(item) => item.signal(),
            Self::Native(native) => native.signal,
        }
    }

    /// An attribute of the item or else of its resource, as text. For a Prometheus sample,
    /// `host.id` also finds the label `host_id`.
    pub fn attribute(&self, key: &str) -> Option<Cow<'_, str>> {
        match self {
            Self::Otlp(item) => {
                let mut all = item.attributes().iter().chain(&item.origin.resource.attributes);
                let found = all.find(|attribute| attribute.key == key)?;
                Some(value::to_text(value::of(found.value.as_ref())))
            }
            Self::Native(Native { kind: NativeKind::PrometheusSample, attributes, .. })
                if key.contains('.') =>
            {
                attributes.get(&key.replace('.', "_")).map(text)
            }
            Self::Native(native) => native.attributes.get(key).map(text),
        }
    }

    /// Every attribute as text. For OTLP these are the item's own, without its resource's.
    pub fn attributes(&self) -> Vec<(&str, Cow<'_, str>)> {
        match self {
            Self::Otlp(item) => (item.attributes().iter())
                .map(|pair| (pair.key.as_str(), value::to_text(value::of(pair.value.as_ref()))))
                .collect(),
            Self::Native(native) => {
                native.attributes.iter().map(|(key, value)| (key.as_str(), text(value))).collect()
            }
        }
    }

    /// The name of its metric, if it is a point.
    pub fn metric_name(&self) -> Option<&str> {
        match self {
            Self::Otlp(Item { body: Body::Point(point), .. }) => Some(&point.metric.name),
            Self::Native(Native { signal: Signal::Metrics, fields, .. }) => {
                fields.get("name")?.as_str()
            }
            _ => None,
        }
    }

    /// Its value, if it is a point with one number. A stale marker has none.
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Otlp(Item { body: Body::Point(stored), .. }) if !stored.point.is_stale() => {
                let (Point::Gauge(point) | Point::Sum(point)) = &stored.point else { return None };
                point.value.map(|number| match number {
                    Number::AsDouble(number) => number,
                    Number::AsInt(number) => number as f64,
                })
            }
            Self::Otlp(_) => None,
            Self::Native(native) => {
                let value = native.fields.get("value")?;
                value.as_f64().or_else(|| value.as_str()?.parse().ok())
            }
        }
    }

    /// Its time, or a span's start.
    pub fn unix_nanos(&self) -> u64 {
        match self {
            Self::Otlp(item) => item.time_unix_nano(),
            Self::Native(native) => native.unix_nanos,
        }
    }

    /// The whole second of its time.
    pub fn unix_seconds(&self) -> u64 {
        self.unix_nanos() / 1_000_000_000
    }

    /// Whether an exporter generated it, about itself or a resource, so that it is no item.
    pub fn is_bookkeeping(&self) -> bool {
        let (Self::Native(native), Some(name)) = (self, self.metric_name()) else { return false };
        match native.kind {
            NativeKind::PrometheusSample => name == "target_info",
            NativeKind::DatadogPoint => {
                name.starts_with("otel.datadog_exporter.")
                    || name.starts_with("datadog.otel.")
                    || name.starts_with("datadog.agent.otlp.")
            }
            _ => false,
        }
    }

    /// All of it as JSON. An OTLP item becomes an OTLP/JSON request that holds only that item.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Otlp(item) => {
                let request = otlp::encode_items(item.signal(), [item.clone()]);
                let json = otlp::json::request_from_protobuf(item.signal(), &request).ok();
                json.and_then(|json| serde_json::from_slice(&json).ok())
                    .unwrap_or_else(|| format!("{item:?}").into())
            }
            Self::Native(native) => serde_json::json!({
                "kind": native.kind,
                "signal": native.signal,
                "unix_nanos": native.unix_nanos,
                "fields": native.fields,
                "attributes": native.attributes,
            }),
        }
    }
}
