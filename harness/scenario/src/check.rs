//! The entries of a scenario's `expect`.

use std::collections::BTreeMap;

use byoo_contract::platform_metrics::Source;
use byoo_contract::{Period, Signal, named_enum};
use byoo_ledger::platform::Cause;
use bytesize::ByteSize;
use regex::bytes::Regex;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

pub use crate::bound::Bound;
pub use crate::growth_limit::GrowthLimit;

/// One entry of a scenario's `expect`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    /// Bounds each way in which delivery can go wrong. One that is not named must not occur.
    Delivered(Delivered),
    /// Every stored record has, or lacks, an attribute.
    Attribute(Attribute),
    /// No part of any request to any endpoint holds this text.
    Never(Never),
    /// The series of one metric, counted or summed as a query would.
    Metric(Metric),
    /// Each source of platform metrics arrives, or is missing for a stated cause.
    Platform(Platform),
    /// Retries follow the protocol's own table and honour `Retry-After`.
    Retries(NoOptions),
    /// The subject's `otelcol_*` counters agree with the ledger.
    Counters(NoOptions),
    /// Metrics arrive as their sources offer them, but for the documented transformations.
    Preserved(NoOptions),
    /// The subject exits cleanly, and in time, after SIGTERM.
    Shutdown(Shutdown),
    /// Measures the case, and holds its figures to floors and ceilings.
    Performance(Box<Performance>),
    /// Holds its figures to multiples of those of `byoo bench --baseline`.
    Relative(Relative),
    /// The subject printed this.
    Printed(TextMatch),
    /// The renderer refuses the launch, so that no pod starts.
    NotRendered(TextMatch),
    /// No request to a vendor is larger than this.
    RequestSize(RequestSize),
}

/// Written as `{}`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoOptions {}

/// How many items may go wrong in each way. Every default is 0.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Delivered {
    /// The fewest items that must be delivered. The default is 1.
    pub at_least: Option<u64>,
    /// Acknowledged, and not stored by their deadline.
    pub lost: Bound,
    /// Stored more than once.
    pub duplicated: Bound,
    /// Stored with a difference.
    pub altered: Bound,
    /// Permanently rejected by the vendor.
    pub rejected: Bound,
    /// Stored, but never sent to that endpoint.
    pub unexpected: Bound,
    /// Refused by the subject.
    pub refused: Bound,
    /// Sent without a clear reply.
    pub indeterminate: Bound,
}

/// An attribute of every stored record: a tag, label, field or property, as the vendor calls it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attribute {
    /// Its key. With nothing else, it only has to be there.
    pub key: String,
    /// Its value, as text.
    pub equals: Option<String>,
    /// No record has it anywhere: not on its resource, scope, events or links, nor nested.
    #[serde(default)]
    pub absent: bool,
    /// Looks only at this signal.
    pub signal: Option<Signal>,
    /// Looks only at the metric of this name, as the vendor stores it.
    pub metric: Option<String>,
}

/// The series of one metric, under the names that the vendor stores. With no more than a name, at
/// least one must have arrived.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metric {
    /// Its name. A trailing `*` stands for any ending.
    pub name: String,
    /// Looks only at series with these attributes. An empty value means that it is absent.
    #[serde(default, rename = "where")]
    pub having: BTreeMap<String, String>,
    /// Groups the series by this attribute. Those without it make the group `""`.
    pub by: Option<String>,
    /// How many series there are.
    pub series: Option<Amount>,
    /// The total of each series' newest value. A histogram's value is its sum.
    pub sum: Option<Amount>,
    /// The type of every point. Only providers that take OTLP keep it.
    #[serde(rename = "type")]
    pub kind: Option<MetricType>,
}

/// One number, or with `by` one for each group.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a number for each group")]
pub enum Amount {
    /// For all the series together.
    Total(f64),
    /// For each value of the attribute `by`.
    ByGroup(BTreeMap<String, f64>),
}

named_enum! {
    /// An OTLP metric's type.
    pub enum MetricType {
        /// A gauge.
        Gauge = "gauge",
        /// A sum.
        Sum = "sum",
        /// A histogram with explicit buckets.
        Histogram = "histogram",
    }
}

/// Every source of platform metrics reaches the sidecar, but for those named here. The ledger
/// follows each series from there.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Platform {
    /// The sources that must not arrive, each with the cause that must be found.
    pub missing: BTreeMap<Source, Cause>,
    /// The cause for all the sources that `missing` does not name.
    pub all_missing: Option<Cause>,
}

/// How the subject must end after SIGTERM.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Shutdown {
    /// The longest that it may take. The default is the pod's grace period, 30 s.
    pub within: Option<Period>,
}

/// Floors and ceilings. With none, the case is only measured.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Performance {
    /// The fewest verified items per second.
    pub min_items_per_second: Option<u64>,
    /// The fewest verified items per second of the subject's CPU time.
    pub min_items_per_cpu_second: Option<u64>,
    /// The longest that the median item may take to reach its vendor.
    pub max_p50_latency: Option<Period>,
    /// The same for the 99th percentile.
    pub max_p99_latency: Option<Period>,
    /// The most that the subject may have resident.
    #[schemars(with = "Option<String>")]
    pub max_peak_memory: Option<ByteSize>,
    /// How fast its memory may grow in a soak, after warm-up, such as `1 MiB/min`.
    #[schemars(with = "Option<String>")]
    pub max_memory_growth: Option<GrowthLimit>,
    /// The most that vendors may be sent for each item.
    pub max_wire_bytes_per_item: Option<u64>,
    /// The longest that the subject may take to become healthy.
    pub max_start_up: Option<Period>,
}

/// Limits on the subject's figures as multiples of a baseline's.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Relative {
    /// For example 4, for a quarter of the CPU per item.
    pub min_items_per_cpu_second: Option<f64>,
    /// For example 0.25.
    pub max_peak_memory: Option<f64>,
    /// For example 1.2.
    pub max_wire_bytes: Option<f64>,
}

/// Text that must be part of a message.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextMatch {
    /// The text, in any letter case.
    pub saying: String,
}

/// Text that must not leave the pod.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Never {
    /// A regular expression. It is held against each path, header and body, and against each
    /// string in a body once that is decoded.
    #[schemars(with = "String")]
    #[serde(deserialize_with = "pattern")]
    pub matches: Regex,
}

fn pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    let regex = Regex::new(&String::deserialize(deserializer)?).map_err(|error| {
        let text = error.to_string();
        let why = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
        D::Error::custom(format!("this is no regular expression: {why}"))
    })?;
    if regex.is_match(b"") {
        return Err(D::Error::custom("this pattern matches empty text, and so every request"));
    }
    Ok(regex)
}

/// A limit on each request that a vendor gets.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestSize {
    /// The largest body, once decompressed.
    #[schemars(with = "String")]
    pub at_most: ByteSize,
}
