//! The messages of Prometheus remote write 1.0.

use prost::Message;

/// The NaN that marks a series as ended. Compare bits: no NaN equals another.
pub const STALE_NAN_BITS: u64 = 0x7ff0_0000_0000_0002;

/// The header that names the protocol version.
pub const VERSION_HEADER: &str = "x-prometheus-remote-write-version";

/// Its value for 1.0.
pub const VERSION: &str = "0.1.0";

/// The label that holds a series' metric name.
pub const NAME_LABEL: &str = "__name__";

/// A request body, before Snappy.
#[derive(Clone, PartialEq, Message)]
pub struct WriteRequest {
    /// The series.
    #[prost(message, repeated, tag = "1")]
    pub timeseries: Vec<TimeSeries>,
}

/// One series and its new data.
#[derive(Clone, PartialEq, Message)]
pub struct TimeSeries {
    /// Its identity, sorted by name.
    #[prost(message, repeated, tag = "1")]
    pub labels: Vec<Label>,
    /// Float samples, oldest first.
    #[prost(message, repeated, tag = "2")]
    pub samples: Vec<Sample>,
    /// Example observations.
    #[prost(message, repeated, tag = "3")]
    pub exemplars: Vec<Exemplar>,
    /// Native histogram samples, oldest first.
    #[prost(message, repeated, tag = "4")]
    pub histograms: Vec<Histogram>,
}

/// A name and its value.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Message)]
pub struct Label {
    /// The name.
    #[prost(string, tag = "1")]
    pub name: String,
    /// The value.
    #[prost(string, tag = "2")]
    pub value: String,
}

/// A float at a time.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Sample {
    /// The value.
    #[prost(double, tag = "1")]
    pub value: f64,
    /// Unix milliseconds.
    #[prost(int64, tag = "2")]
    pub timestamp: i64,
}

/// One observation, usually with the trace that made it.
#[derive(Clone, PartialEq, Message)]
pub struct Exemplar {
    /// Its own labels, such as `trace_id`.
    #[prost(message, repeated, tag = "1")]
    pub labels: Vec<Label>,
    /// The observed value.
    #[prost(double, tag = "2")]
    pub value: f64,
    /// Unix milliseconds.
    #[prost(int64, tag = "3")]
    pub timestamp: i64,
}

/// A native histogram with integer counts, the only kind that OTLP gives rise to.
#[derive(Clone, PartialEq, Message)]
pub struct Histogram {
    /// How many observations there are.
    #[prost(uint64, optional, tag = "1")]
    pub count: Option<u64>,
    /// Their sum.
    #[prost(double, tag = "3")]
    pub sum: f64,
    /// The resolution, from -4 to 8: each bucket is `2^(2^-schema)` times the one before.
    #[prost(sint32, tag = "4")]
    pub schema: i32,
    /// The half-width of the zero bucket.
    #[prost(double, tag = "5")]
    pub zero_threshold: f64,
    /// The count in the zero bucket.
    #[prost(uint64, optional, tag = "6")]
    pub zero_count: Option<u64>,
    /// Where the negative buckets are.
    #[prost(message, repeated, tag = "8")]
    pub negative_spans: Vec<BucketSpan>,
    /// Each negative bucket's count less the one before.
    #[prost(sint64, repeated, tag = "9")]
    pub negative_deltas: Vec<i64>,
    /// Where the positive buckets are.
    #[prost(message, repeated, tag = "11")]
    pub positive_spans: Vec<BucketSpan>,
    /// Each positive bucket's count less the one before.
    #[prost(sint64, repeated, tag = "12")]
    pub positive_deltas: Vec<i64>,
    /// 0 if the receiver has to detect counter resets itself.
    #[prost(int32, tag = "14")]
    pub reset_hint: i32,
    /// Unix milliseconds.
    #[prost(int64, tag = "15")]
    pub timestamp: i64,
}

/// A run of neighbouring buckets.
#[derive(Clone, Copy, PartialEq, Eq, Message)]
pub struct BucketSpan {
    /// The gap after the previous run, or the first run's index.
    #[prost(sint32, tag = "1")]
    pub offset: i32,
    /// How many buckets the run has.
    #[prost(uint32, tag = "2")]
    pub length: u32,
}
