//! The protobuf messages of Datadog's intakes.

pub use libdd_trace_protobuf::pb::{AgentPayload, Span, TraceChunk, TracerPayload};
use prost::{Enumeration, Message};

/// The header that carries the API key.
pub const API_KEY_HEADER: &str = "dd-api-key";

/// Checks a key, on the `api` host.
pub const VALIDATE_PATH: &str = "/api/v1/validate";
/// Takes a [`MetricPayload`], on the `api` host.
pub const SERIES_PATH: &str = "/api/v2/series";
/// Takes a [`SketchPayload`], on the `api` host.
pub const SKETCHES_PATH: &str = "/api/beta/sketches";
/// Takes a JSON array of log entries, on the `http-intake.logs` host.
pub const LOGS_PATH: &str = "/api/v2/logs";
/// Takes an [`AgentPayload`], on the `trace.agent` host.
pub const TRACES_PATH: &str = "/api/v0.2/traces";

/// Counts and gauges.
#[derive(Clone, PartialEq, Message)]
pub struct MetricPayload {
    /// The series.
    #[prost(message, repeated, tag = "1")]
    pub series: Vec<MetricSeries>,
}

/// One series and its new points.
#[derive(Clone, PartialEq, Message)]
pub struct MetricSeries {
    /// What it describes. The host is the resource of type `host`.
    #[prost(message, repeated, tag = "1")]
    pub resources: Vec<Resource>,
    /// The metric's name.
    #[prost(string, tag = "2")]
    pub metric: String,
    /// Each is `key:value`.
    #[prost(string, repeated, tag = "3")]
    pub tags: Vec<String>,
    /// The points.
    #[prost(message, repeated, tag = "4")]
    pub points: Vec<MetricPoint>,
    /// How points combine over time.
    #[prost(enumeration = "MetricType", tag = "5")]
    pub r#type: i32,
    /// The unit.
    #[prost(string, tag = "6")]
    pub unit: String,
    /// The integration that it came from.
    #[prost(string, tag = "7")]
    pub source_type_name: String,
    /// The seconds that a count or rate covers.
    #[prost(int64, tag = "8")]
    pub interval: i64,
    /// Which product sent it.
    #[prost(message, optional, tag = "9")]
    pub metadata: Option<Metadata>,
}

/// How a series' points combine over time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Enumeration)]
pub enum MetricType {
    /// Not stated.
    Unspecified = 0,
    /// They add up.
    Count = 1,
    /// Each is a count per second.
    Rate = 2,
    /// The latest wins.
    Gauge = 3,
}

/// A value at a time.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct MetricPoint {
    /// The value.
    #[prost(double, tag = "1")]
    pub value: f64,
    /// Unix seconds.
    #[prost(int64, tag = "2")]
    pub timestamp: i64,
}

/// Something that a series describes.
#[derive(Clone, PartialEq, Eq, Message)]
pub struct Resource {
    /// Its kind, such as `host`.
    #[prost(string, tag = "1")]
    pub r#type: String,
    /// Its name.
    #[prost(string, tag = "2")]
    pub name: String,
}

/// What Datadog records about a series' sender.
#[derive(Clone, Copy, PartialEq, Eq, Message)]
pub struct Metadata {
    /// The sending product.
    #[prost(message, optional, tag = "1")]
    pub origin: Option<Origin>,
}

/// A sending product, in Datadog's own numbering.
#[derive(Clone, Copy, PartialEq, Eq, Message)]
pub struct Origin {
    /// The product.
    #[prost(uint32, tag = "4")]
    pub product: u32,
    /// The kind of source within it.
    #[prost(uint32, tag = "5")]
    pub category: u32,
    /// The source.
    #[prost(uint32, tag = "6")]
    pub service: u32,
}

/// Distributions.
#[derive(Clone, PartialEq, Message)]
pub struct SketchPayload {
    /// The series.
    #[prost(message, repeated, tag = "1")]
    pub sketches: Vec<Sketch>,
}

/// One distribution series and its new points.
#[derive(Clone, PartialEq, Message)]
pub struct Sketch {
    /// The metric's name.
    #[prost(string, tag = "1")]
    pub metric: String,
    /// The host.
    #[prost(string, tag = "2")]
    pub host: String,
    /// Each is `key:value`.
    #[prost(string, repeated, tag = "4")]
    pub tags: Vec<String>,
    /// The points.
    #[prost(message, repeated, tag = "7")]
    pub dogsketches: Vec<Dogsketch>,
    /// Which product sent it.
    #[prost(message, optional, tag = "8")]
    pub metadata: Option<Metadata>,
}

/// The observations of one interval, in logarithmic bins.
#[derive(Clone, PartialEq, Message)]
pub struct Dogsketch {
    /// Unix seconds.
    #[prost(int64, tag = "1")]
    pub ts: i64,
    /// How many observations there are.
    #[prost(int64, tag = "2")]
    pub cnt: i64,
    /// The least.
    #[prost(double, tag = "3")]
    pub min: f64,
    /// The greatest.
    #[prost(double, tag = "4")]
    pub max: f64,
    /// Their mean.
    #[prost(double, tag = "5")]
    pub avg: f64,
    /// Their sum.
    #[prost(double, tag = "6")]
    pub sum: f64,
    /// Each bin's key, ascending: `round(ln |v| / ln 1.015625) + 1338`, with the sign of `v`.
    #[prost(sint32, repeated, tag = "7")]
    pub k: Vec<i32>,
    /// Each bin's count. A key repeats once its count passes 65,535.
    #[prost(uint32, repeated, tag = "8")]
    pub n: Vec<u32>,
}
