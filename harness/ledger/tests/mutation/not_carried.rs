//! The damage that a provider cannot show, because its format does not carry the field.

use byoo_contract::{Provider, Signal};
use byoo_ledger::translation::LIMITATION_ROWS;
use regex::Regex;

/// The provider, as the manual's table of limitations names it; words of that table's row; and a
/// pattern for the start of the mutants' names.
type Row = (&'static str, &'static str, &'static str);

const AZURE: &str = "AZURE_MONITOR";
const DATADOG: &str = "DATADOG";
const GRAFANA: &str = "GRAFANA_CLOUD";
const REMOTE_WRITE: &str = "PROMETHEUS, KRATOS_THANOS";
const SPLUNK: &str = "SPLUNK";

/// What no format but OTLP carries of any signal, by the manual's words and the mutants' names.
const ONLY_IN_OTLP: [(&str, &str); 3] = [
    ("schema URLs", r"(scopes\.)?schemaUrl"),
    ("entities", r"resource\.entityRefs"),
    ("dropped counts", r"(resource|scopes\.scope|log|span)\.dropped"),
];

#[rustfmt::skip]
const LOGS: &[Row] = &[
    (AZURE, "scope attributes", r"scopes\.scope\.attributes"),
    (AZURE, "severity text", r"log\.severityText"),
    (AZURE, "event name", r"log\.eventName"),
    (AZURE, "flags", r"log\.flags"),
    (AZURE, "long text", r"log\.body\S*: Limit\(65536|log\.attributes\S*: Limit\((16384|65536)"),
    (DATADOG, "a log's scope", r"scopes\.scope\.(name|version)"),
    (DATADOG, "flags", r"log\.flags"),
    (GRAFANA, "128 attributes, or 64 KiB", r"log\.attributes\S*: Limit\((128|65536)"),
    (SPLUNK, "the scope", r"scopes\.scope"),
    (SPLUNK, "flags", r"log\.flags"),
    (SPLUNK, "time below a millisecond", r"log\.timeUnixNano: ToMilliseconds"),
];

#[rustfmt::skip]
const POINTS: &[Row] = &[
    (AZURE, "scope attributes", r"scopes\.scope\.attributes"),
    (AZURE, "unit, description, metadata", "unit|description|metadata"),
    (AZURE, "temporality", r"\w+\.(aggregationTemporality|isMonotonic)"),
    (AZURE, "start times", r"\w+\.startTime"),
    (AZURE, "exemplars", r"\w+\.exemplars"),
    (AZURE, "stale markers", r"\w+\.flags: DropItem"),
    (AZURE, "buckets and quantiles", r"\w+\.(bucketCounts|explicitBounds|scale|zero|positive|negative|quantileValues)"),
    (DATADOG, "description and metadata", "description|metadata"),
    (DATADOG, "start times", r"\w+\.startTime"),
    (DATADOG, "time below a second", r"\w+\.timeUnixNano: (Round|ToMilliseconds)"),
    (DATADOG, "exemplars", r"\w+\.exemplars"),
    (DATADOG, "stale markers", r"\w+\.flags: DropItem"),
    (DATADOG, "most resource attributes", r"resource\.attributes\.value\.(bool|int|double|array|kvlist|bytes)"),
    (DATADOG, "bucket boundaries", r"\w+\.zeroThreshold"),
    (GRAFANA, "more than 27 attributes", r"\w+\.attributes: Limit\((64|128)"),
    (REMOTE_WRITE, "description and metadata", "description|metadata"),
    (REMOTE_WRITE, "start times", r"\w+\.startTime"),
    (REMOTE_WRITE, "time below a millisecond", r"\w+\.timeUnixNano: ToMilliseconds"),
    (REMOTE_WRITE, "exemplars of gauges", r"gauge\.exemplars"),
    (REMOTE_WRITE, "minimum and maximum", r"\w+\.(min|max): (Clear|Round)"),
];

#[rustfmt::skip]
const SPANS: &[Row] = &[
    (AZURE, "scope attributes", r"scopes\.scope\.attributes"),
    (AZURE, "trace state", r"span\.(links\.)?traceState"),
    (AZURE, "attributes of span links", r"span\.links\.attributes"),
    (AZURE, "flags", r"span\.(links\.)?flags"),
    (AZURE, "dropped counts", r"span\.(events|links)\.dropped"),
    (AZURE, "long text", r"span\.name: Limit\(4096|span\.links: Limit\(128|span\.attributes\S*: Limit\((16384|65536)"),
    (DATADOG, "flags", r"span\.(links\.)?flags"),
    (DATADOG, "long text", r"span\.attributes\S*: Limit\(65536"),
];

/// Mutants that a limitation in the manual lets survive.
pub struct Excuse {
    providers: &'static str,
    pub mutants: Regex,
}

impl Excuse {
    /// The loss of a whole item is excused only by name.
    pub fn covers(&self, provider: Provider, mutant: &str) -> bool {
        self.providers.split(", ").any(|name| name == provider.as_str())
            && (!mutant.contains("DropItem") || self.mutants.as_str().contains("DropItem"))
            && self.mutants.is_match(mutant)
    }
}

pub fn of(signal: Signal) -> Vec<Excuse> {
    let (rows, formats): (_, &[_]) = match signal {
        Signal::Logs => (LOGS, &[AZURE, DATADOG, SPLUNK]),
        Signal::Metrics => (POINTS, &[AZURE, DATADOG, REMOTE_WRITE]),
        Signal::Traces => (SPANS, &[AZURE, DATADOG]),
    };
    let common = formats
        .iter()
        .flat_map(|&format| ONLY_IN_OTLP.map(|(words, pattern)| (format, words, pattern)));
    let excuse = |(providers, words, pattern): Row| {
        let start = format!("| {providers} | ");
        let mut limitations = LIMITATION_ROWS
            .lines()
            .filter_map(|line| line.strip_prefix(&start)?.split(" | ").next());
        assert!(
            limitations.any(|name| name.contains(words)),
            "the table lacks {providers}: {words}"
        );
        Excuse { providers, mutants: Regex::new(&format!("^({pattern})")).unwrap() }
    };
    common.chain(rows.iter().copied()).map(excuse).collect()
}
