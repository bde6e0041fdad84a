//! The fixed table of what each format cannot carry. Nothing else excuses a difference.

use super::Limitation;

/// Declares each format's limitations, and the [`TABLE`] that lists them.
macro_rules! table {
    ($($module:ident $title:literal { $($constant:ident: $extent:ident, $name:literal, $reason:literal;)+ })+) => {
        $(pub mod $module {
            $(pub const $constant: super::Limitation =
                super::Limitation { name: $name, reason: $reason };)+
        })+

        /// Each limitation, with the providers that have it and how much of an item it costs.
        pub const TABLE: &[(&str, Extent, Limitation)] =
            &[$($(($title, Extent::$extent, $module::$constant),)+)+];
    };
}

/// How much of an item a limitation costs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All of it. The item is counted as unrepresentable, never as delivered.
    Item,
    /// A part. The rest must arrive, and the report counts the items that lost something.
    Part,
    /// A part of nearly every item, so the report does not count them.
    Always,
}

table! {
    azure "AZURE_MONITOR" {
        NOT_FINITE: Item, "NaN and infinite values", "a metric's value is a JSON number";
        STALE: Item, "stale markers", "a metric cannot say that its series has ended";
        BUCKETS: Part, "buckets and quantiles", "an aggregate has only a sum, a count, a minimum and a maximum";
        LONG_TEXT: Part, "the end of long text", "a message holds 32,768 bytes, a property 8,192, a name 1,024 and a key 150";
        LINK_DETAILS: Part, "attributes of span links", "a link is a pair of ids";
        SPAN_NAME: Part, "the name of an HTTP span", "it is named after its method and route";
        SHARED_KEY: Part, "one of two attributes with the same key", "the item and its resource share one set of properties";
        WIDE_INTEGER: Part, "the low digits of integers above 2^53", "a metric's value is a float";
        METADATA: Always, "attribute types, severity text, observed and start times, units, temporality, exemplars, trace state, flags and dropped counts", "an envelope has no field for them";
    }
    datadog "DATADOG" {
        NOT_FINITE: Item, "NaN and infinite values", "the intake takes finite numbers only";
        STALE: Item, "stale markers", "a point cannot say that its series has ended";
        CUMULATIVE_EXPONENTIAL: Item, "cumulative exponential histograms", "a sketch holds one interval, and buckets whose scale moves cannot be subtracted";
        EMPTY_INTERVAL: Item, "histogram points with no new observation", "a sketch cannot be empty";
        BUCKETS: Part, "bucket boundaries", "a sketch spreads each bucket over bins of its own, 1.6% wide";
        EMPTY_TAG: Part, "empty tag values", "a tag needs a value, so it gets `n/a`";
        RESOURCE: Part, "most resource attributes of a metric", "only the host and Datadog's standard tags have a place";
        LONG_TEXT: Part, "the end of long text", "a log holds 1,000,000 bytes, a span's tag 25,000 and its resource 5,000";
        SPAN_NAME: Part, "the name of an HTTP, RPC, database or messaging span", "its resource is named after the operation";
        SHARED_KEY: Part, "one of two attributes with the same key", "the item, its resource and the reserved attributes share one set of keys";
        WIDE_INTEGER: Part, "the low digits of integers above 2^53", "points and a span's numbers are floats";
        METADATA: Always, "body types, a point's time below a second, observed and start times, descriptions, exemplars, a log's scope, flags and dropped counts", "the intakes have no field for them";
    }
    remote_write "PROMETHEUS, KRATOS_THANOS" {
        DELTA: Item, "delta sums and histograms", "a sample is a running total";
        COARSE_SCALE: Item, "exponential histograms with a scale below -4", "a native histogram's schema is from -4 to 8";
        NAMELESS: Item, "points whose name, or an attribute's, has no ASCII letter or digit", "nothing would be left of it but underscores";
        FINE_SCALE: Part, "resolution above scale 8", "a native histogram's schema is from -4 to 8";
        EXTREMES: Part, "a histogram's minimum and maximum", "no series holds them";
        EMPTY_LABEL: Part, "attributes with an empty value", "an empty label is the same as none";
        COLLIDING_LABELS: Part, "the names of colliding attributes", "`a.b` and `a_b` are one label, whose values are joined by `;`";
        SHARED_KEY: Part, "attributes named like a reserved label", "`job`, `instance`, `le` and `quantile` are taken";
        WIDE_INTEGER: Part, "the low digits of integers above 2^53", "a sample is a float";
        METADATA: Always, "attribute types, time below a millisecond, start times and descriptions", "remote write 1.0 has no field for them";
    }
    splunk "SPLUNK" {
        EMPTY_BODY: Item, "logs with an empty body", "the collector refuses a blank event (code 13)";
        SHARED_KEY: Part, "one of two attributes with the same key", "the log and its resource share one set of fields";
        METADATA: Always, "time below a millisecond, observed time, the scope, flags and dropped counts", "an event has no field for them";
    }
}
