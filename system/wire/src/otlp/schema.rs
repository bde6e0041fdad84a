//! OTLP's messages as one table, which drives validation and JSON in both directions.

use byoo_contract::Signal;

use super::proto;
use crate::protobuf::WireType;

/// A field's type.
#[derive(Clone, Copy)]
pub enum Kind {
    Bool,
    Int32,
    Uint32,
    Sint32,
    Int64,
    Uint64,
    Fixed32,
    Fixed64,
    Sfixed64,
    Double,
    /// With the number that each name stands for.
    Enum(fn(&str) -> Option<i32>),
    Text,
    Bytes,
    /// A trace or span id of this many bytes, or of none.
    Id(usize),
    Message(&'static Message),
}

impl Kind {
    pub const fn wire_type(self) -> WireType {
        match self {
            Self::Fixed32 => WireType::Fixed32,
            Self::Fixed64 | Self::Sfixed64 | Self::Double => WireType::Fixed64,
            Self::Text | Self::Bytes | Self::Id(_) | Self::Message(_) => WireType::Bytes,
            _ => WireType::Varint,
        }
    }
}

/// A field of a message.
#[derive(Clone, Copy)]
pub struct Member {
    pub number: u32,
    /// The JSON key.
    pub name: &'static str,
    pub kind: Kind,
    pub wire_type: WireType,
    /// The bit that this field takes in a set of fields seen. The members of a `oneof` share
    /// one, and a repeated field has none.
    pub slot: u32,
}

impl Member {
    pub const fn is_repeated(&self) -> bool {
        self.slot == 0
    }
}

/// A message type.
pub struct Message {
    /// Whether this is a log record, span or data point.
    pub is_item: bool,
    by_number: [Option<Member>; 17],
}

impl Message {
    #[inline]
    pub fn member(&self, number: u32) -> Option<&Member> {
        self.by_number.get(number as usize)?.as_ref()
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.by_number.iter().flatten()
    }
}

pub fn request(signal: Signal) -> &'static Message {
    match signal {
        Signal::Logs => &LOGS,
        Signal::Metrics => &METRICS,
        Signal::Traces => &TRACES,
    }
}

pub fn reply(signal: Signal) -> &'static Message {
    match signal {
        Signal::Logs => &LOGS_REPLY,
        Signal::Metrics => &METRICS_REPLY,
        Signal::Traces => &TRACES_REPLY,
    }
}

const fn one(number: u32, name: &'static str, kind: Kind) -> Member {
    Member { number, name, kind, wire_type: kind.wire_type(), slot: 1 << number }
}

const fn many(number: u32, name: &'static str, kind: Kind) -> Member {
    Member { slot: 0, ..one(number, name, kind) }
}

/// A member of the message's `oneof`. No OTLP message has two of those, or a field 0.
const fn choice(number: u32, name: &'static str, kind: Kind) -> Member {
    Member { slot: 1, ..one(number, name, kind) }
}

const fn message(mut members: &[Member]) -> Message {
    let mut by_number = [None; 17];
    while let [member, rest @ ..] = members {
        by_number[member.number as usize] = Some(*member);
        members = rest;
    }
    Message { is_item: false, by_number }
}

const fn item(members: &[Member]) -> Message {
    Message { is_item: true, ..message(members) }
}

const fn attributes(number: u32) -> Member {
    many(number, "attributes", Of(&KEY_VALUE))
}

const fn dropped_attributes(number: u32) -> Member {
    one(number, "droppedAttributesCount", Uint32)
}

const fn resource_group(name: &'static str, scopes: &'static Message) -> Message {
    message(&[one(1, "resource", Of(&RESOURCE)), many(2, name, Of(scopes)), SCHEMA_URL])
}

const fn scope_group(name: &'static str, leaves: &'static Message) -> Message {
    message(&[one(1, "scope", Of(&SCOPE)), many(2, name, Of(leaves)), SCHEMA_URL])
}

const fn points(point: &'static Message) -> Member {
    many(1, "dataPoints", Of(point))
}

const fn rejection(name: &'static str) -> Message {
    message(&[one(1, name, Int64), one(2, "errorMessage", Text)])
}

macro_rules! names {
    ($enumeration:ty) => {
        Kind::Enum(|name| <$enumeration>::from_str_name(name).map(i32::from))
    };
}

use Kind::{
    Bool, Bytes, Double, Fixed32, Fixed64, Id, Int32, Int64, Message as Of, Sfixed64, Sint32, Text,
    Uint32, Uint64,
};

const SCHEMA_URL: Member = one(3, "schemaUrl", Text);
const START: Member = one(2, "startTimeUnixNano", Fixed64);
const TIME: Member = one(3, "timeUnixNano", Fixed64);
const TEMPORALITY: Member = one(2, "aggregationTemporality", names!(proto::AggregationTemporality));

static ANY_VALUE: Message = message(&[
    choice(1, "stringValue", Text),
    choice(2, "boolValue", Bool),
    choice(3, "intValue", Int64),
    choice(4, "doubleValue", Double),
    choice(5, "arrayValue", Of(&ARRAY)),
    choice(6, "kvlistValue", Of(&MAP)),
    choice(7, "bytesValue", Bytes),
    choice(8, "stringValueStrindex", Int32),
]);
static ARRAY: Message = message(&[many(1, "values", Of(&ANY_VALUE))]);
static MAP: Message = message(&[many(1, "values", Of(&KEY_VALUE))]);
pub static KEY_VALUE: Message =
    message(&[one(1, "key", Text), one(2, "value", Of(&ANY_VALUE)), one(3, "keyStrindex", Int32)]);
static ENTITY: Message = message(&[
    one(1, "schemaUrl", Text),
    one(2, "type", Text),
    many(3, "idKeys", Text),
    many(4, "descriptionKeys", Text),
]);
static RESOURCE: Message =
    message(&[attributes(1), dropped_attributes(2), many(3, "entityRefs", Of(&ENTITY))]);
static SCOPE: Message =
    message(&[one(1, "name", Text), one(2, "version", Text), attributes(3), dropped_attributes(4)]);

static LOGS: Message = message(&[many(1, "resourceLogs", Of(&RESOURCE_LOGS))]);
static RESOURCE_LOGS: Message = resource_group("scopeLogs", &SCOPE_LOGS);
static SCOPE_LOGS: Message = scope_group("logRecords", &LOG);
static LOG: Message = item(&[
    one(1, "timeUnixNano", Fixed64),
    one(2, "severityNumber", names!(proto::SeverityNumber)),
    one(3, "severityText", Text),
    one(5, "body", Of(&ANY_VALUE)),
    attributes(6),
    dropped_attributes(7),
    one(8, "flags", Fixed32),
    one(9, "traceId", Id(16)),
    one(10, "spanId", Id(8)),
    one(11, "observedTimeUnixNano", Fixed64),
    one(12, "eventName", Text),
]);

static TRACES: Message = message(&[many(1, "resourceSpans", Of(&RESOURCE_SPANS))]);
static RESOURCE_SPANS: Message = resource_group("scopeSpans", &SCOPE_SPANS);
static SCOPE_SPANS: Message = scope_group("spans", &SPAN);
static SPAN: Message = item(&[
    one(1, "traceId", Id(16)),
    one(2, "spanId", Id(8)),
    one(3, "traceState", Text),
    one(4, "parentSpanId", Id(8)),
    one(5, "name", Text),
    one(6, "kind", names!(proto::span::SpanKind)),
    one(7, "startTimeUnixNano", Fixed64),
    one(8, "endTimeUnixNano", Fixed64),
    attributes(9),
    dropped_attributes(10),
    many(11, "events", Of(&EVENT)),
    one(12, "droppedEventsCount", Uint32),
    many(13, "links", Of(&LINK)),
    one(14, "droppedLinksCount", Uint32),
    one(15, "status", Of(&SPAN_STATUS)),
    one(16, "flags", Fixed32),
]);
static EVENT: Message = message(&[
    one(1, "timeUnixNano", Fixed64),
    one(2, "name", Text),
    attributes(3),
    dropped_attributes(4),
]);
static LINK: Message = message(&[
    one(1, "traceId", Id(16)),
    one(2, "spanId", Id(8)),
    one(3, "traceState", Text),
    attributes(4),
    dropped_attributes(5),
    one(6, "flags", Fixed32),
]);
static SPAN_STATUS: Message =
    message(&[one(2, "message", Text), one(3, "code", names!(proto::status::StatusCode))]);

static METRICS: Message = message(&[many(1, "resourceMetrics", Of(&RESOURCE_METRICS))]);
static RESOURCE_METRICS: Message = resource_group("scopeMetrics", &SCOPE_METRICS);
static SCOPE_METRICS: Message = scope_group("metrics", &METRIC);
static METRIC: Message = message(&[
    one(1, "name", Text),
    one(2, "description", Text),
    one(3, "unit", Text),
    choice(5, "gauge", Of(&GAUGE)),
    choice(7, "sum", Of(&SUM)),
    choice(9, "histogram", Of(&HISTOGRAM)),
    choice(10, "exponentialHistogram", Of(&EXPONENTIAL)),
    choice(11, "summary", Of(&SUMMARY)),
    many(12, "metadata", Of(&KEY_VALUE)),
]);
static GAUGE: Message = message(&[points(&NUMBER_POINT)]);
static SUM: Message = message(&[points(&NUMBER_POINT), TEMPORALITY, one(3, "isMonotonic", Bool)]);
static HISTOGRAM: Message = message(&[points(&HISTOGRAM_POINT), TEMPORALITY]);
static EXPONENTIAL: Message = message(&[points(&EXPONENTIAL_POINT), TEMPORALITY]);
static SUMMARY: Message = message(&[points(&SUMMARY_POINT)]);
static NUMBER_POINT: Message = item(&[
    START,
    TIME,
    choice(4, "asDouble", Double),
    many(5, "exemplars", Of(&EXEMPLAR)),
    choice(6, "asInt", Sfixed64),
    attributes(7),
    one(8, "flags", Uint32),
]);
static HISTOGRAM_POINT: Message = item(&[
    START,
    TIME,
    one(4, "count", Fixed64),
    one(5, "sum", Double),
    many(6, "bucketCounts", Fixed64),
    many(7, "explicitBounds", Double),
    many(8, "exemplars", Of(&EXEMPLAR)),
    attributes(9),
    one(10, "flags", Uint32),
    one(11, "min", Double),
    one(12, "max", Double),
]);
static EXPONENTIAL_POINT: Message = item(&[
    attributes(1),
    START,
    TIME,
    one(4, "count", Fixed64),
    one(5, "sum", Double),
    one(6, "scale", Sint32),
    one(7, "zeroCount", Fixed64),
    one(8, "positive", Of(&BUCKETS)),
    one(9, "negative", Of(&BUCKETS)),
    one(10, "flags", Uint32),
    many(11, "exemplars", Of(&EXEMPLAR)),
    one(12, "min", Double),
    one(13, "max", Double),
    one(14, "zeroThreshold", Double),
]);
static BUCKETS: Message = message(&[one(1, "offset", Sint32), many(2, "bucketCounts", Uint64)]);
static SUMMARY_POINT: Message = item(&[
    START,
    TIME,
    one(4, "count", Fixed64),
    one(5, "sum", Double),
    many(6, "quantileValues", Of(&QUANTILE)),
    attributes(7),
    one(8, "flags", Uint32),
]);
static QUANTILE: Message = message(&[one(1, "quantile", Double), one(2, "value", Double)]);
static EXEMPLAR: Message = message(&[
    one(2, "timeUnixNano", Fixed64),
    choice(3, "asDouble", Double),
    one(4, "spanId", Id(8)),
    one(5, "traceId", Id(16)),
    choice(6, "asInt", Sfixed64),
    many(7, "filteredAttributes", Of(&KEY_VALUE)),
]);

static LOGS_REPLY: Message = message(&[one(1, "partialSuccess", Of(&REJECTED_LOGS))]);
static REJECTED_LOGS: Message = rejection("rejectedLogRecords");
static METRICS_REPLY: Message = message(&[one(1, "partialSuccess", Of(&REJECTED_POINTS))]);
static REJECTED_POINTS: Message = rejection("rejectedDataPoints");
static TRACES_REPLY: Message = message(&[one(1, "partialSuccess", Of(&REJECTED_SPANS))]);
static REJECTED_SPANS: Message = rejection("rejectedSpans");

/// `google.rpc.Status`, without the details that OTLP/HTTP does not use.
pub static STATUS: Message = message(&[one(1, "code", Int32), one(2, "message", Text)]);

/// The dotted JSON path of every field of a request, at every level. The path of an array or map
/// value ends at its `values`, since those can nest without end.
pub fn field_paths(signal: Signal) -> Vec<String> {
    fn walk(prefix: &str, message: &Message, paths: &mut Vec<String>) {
        for member in message.members() {
            let path = format!("{prefix}{}", member.name);
            if let Of(inner) = member.kind
                && member.name != "values"
            {
                walk(&format!("{path}."), inner, paths);
            }
            paths.push(path);
        }
    }
    let mut paths = Vec::new();
    walk("", request(signal), &mut paths);
    paths
}
