//! The fixed table of what each format cannot carry. Nothing else excuses a difference.

/// Declares each format's limitations. One costs the whole `item`, a `part` that the report counts,
/// or a part of nearly every item, which is `always` so and is not counted.
macro_rules! table {
    ($($module:ident $title:literal { $($constant:ident: $cost:ident, $name:literal, $reason:literal;)+ })+) => {
        $(pub mod $module {
            use crate::translation::expected::Limitation;
            $(table!(@$cost pub const $constant: Limitation = Limitation { name: $name, reason: $reason };);)+
        })+

        /// What each format cannot carry, as Markdown rows of provider, name, cost and reason.
        pub const LIMITATION_ROWS: &str = concat!($($("| ", $title, " | ", $name, " | ", stringify!($cost), " | ", $reason, " |\n",)+)+);
    };
    (@always $unused:item) => {};
    (@$cost:ident $constant:item) => { $constant };
}

table! {
    azure "AZURE_MONITOR" {
        NOT_FINITE: item, "NaN and infinite values", "a metric's value is a JSON number";
        STALE: item, "stale markers", "a metric cannot say that its series has ended";
        BUCKETS: part, "buckets and quantiles", "an aggregate has only a sum, a count, a minimum and a maximum";
        LONG_TEXT: part, "the end of long text", "a message holds 32,768 bytes, a property 8,192, a name 1,024 and a key 150";
        EMPTY_MESSAGE: part, "an empty message", "the service refuses one, so it becomes `n/a`, as in Microsoft's SDKs";
        LINK_DETAILS: part, "attributes of span links", "a link is a pair of ids";
        SPAN_NAME: part, "the name of an HTTP span", "it is named after its method and route";
        SHARED_KEY: part, "one of two attributes with the same key", "the item and its resource share one set of properties";
        WIDE_INTEGER: part, "the low digits of integers above 2^53", "a metric's value is a float";
        METADATA: always, "attribute types, severity text, a log's event name, observed and start times, a metric's unit, description, metadata and temporality, exemplars, trace state, scope attributes, schema URLs, entities, flags and dropped counts", "an envelope has no field for them";
    }
    datadog "DATADOG" {
        NOT_FINITE: item, "NaN and infinite values", "the intake takes finite numbers only";
        STALE: item, "stale markers", "a point cannot say that its series has ended";
        CUMULATIVE_EXPONENTIAL: item, "cumulative exponential histograms", "a sketch holds one interval, and buckets whose scale moves cannot be subtracted";
        EMPTY_INTERVAL: item, "histogram points with no new observation", "a sketch cannot be empty";
        BUCKETS: part, "bucket boundaries", "a sketch spreads each bucket over bins of its own, 1.6% wide";
        EMPTY_TAG: part, "empty tag values", "a tag needs a value, so it gets `n/a`";
        RESOURCE: part, "most resource attributes of a metric", "only the host and Datadog's standard tags have a place";
        LONG_TEXT: part, "the end of long text", "a log holds 1,000,000 bytes, a span's tag 25,000 and its resource 5,000";
        SPAN_NAME: part, "the name of an HTTP, RPC, database or messaging span", "its resource is named after the operation";
        SHARED_KEY: part, "one of two attributes with the same key", "the item, its resource and the reserved attributes share one set of keys";
        WIDE_INTEGER: part, "the low digits of integers above 2^53", "points and a span's numbers are floats";
        METADATA: always, "body types, a point's time below a second, observed and start times, a metric's description and metadata, exemplars, a log's scope, schema URLs, entities, flags and dropped counts", "the intakes have no field for them";
    }
    grafana "GRAFANA_CLOUD" {
        DELTA: item, "delta sums and histograms", "Mimir takes only running totals";
        MANY_LABELS: item, "points with more than 27 attributes", "Mimir takes 30 labels, of which three are its own";
        LARGE_METADATA: item, "logs with more than 128 attributes, or 64 KiB of them", "that is all the structured metadata that Loki takes for a line";
        LONG_TEXT: part, "the end of a point's or span's attribute past 2,048 bytes", "Mimir and Tempo cut it once it has arrived";
    }
    remote_write "PROMETHEUS, KRATOS_THANOS" {
        DELTA: item, "delta sums and histograms", "a sample is a running total";
        COARSE_SCALE: item, "exponential histograms with a scale below -4", "a native histogram's schema is from -4 to 8";
        NAMELESS: item, "points whose name, or an attribute's, has no ASCII letter or digit", "nothing would be left of it but underscores";
        FINE_SCALE: part, "resolution above scale 8", "a native histogram's schema is from -4 to 8";
        EXTREMES: part, "a histogram's minimum and maximum", "no series holds them";
        EXEMPLARS: part, "exemplars of gauges and up-down sums, and an exemplar's attributes past 128 characters", "Prometheus keeps short exemplars, of counters and histograms";
        EMPTY_LABEL: part, "attributes with an empty value", "an empty label is the same as none";
        COLLIDING_LABELS: part, "the names of colliding attributes", "`a.b` and `a_b` are one label, whose values are joined by `;`";
        SHARED_KEY: part, "attributes named like a reserved label", "`job`, `instance`, `le` and `quantile` are taken";
        WIDE_INTEGER: part, "the low digits of integers above 2^53", "a sample is a float";
        METADATA: always, "attribute types, time below a millisecond, start times, a metric's description and metadata, schema URLs, entities and dropped counts", "remote write 1.0 has no field for them";
    }
    splunk "SPLUNK" {
        EMPTY_BODY: item, "logs with an empty body", "the collector refuses a blank event (code 13)";
        SHARED_KEY: part, "one of two attributes with the same key", "the log and its resource share one set of fields";
        METADATA: always, "time below a millisecond, observed time, the scope, schema URLs, entities, flags and dropped counts", "an event has no field for them";
    }
}
