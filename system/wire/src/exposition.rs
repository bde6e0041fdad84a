//! The text formats in which Prometheus exporters expose metrics.
//!
//! ```
//! use byoo_wire::exposition::{Format, Kind, Writer, parse};
//!
//! let mut page = Writer::new(Format::Prometheus);
//! page.family("requests_total", Kind::Counter, "Requests served.");
//! page.sample("requests_total", [("code", "200")], 3.0);
//! let text = page.finish();
//!
//! let families = parse(&text, Format::Prometheus)?;
//! assert_eq!(families[0].samples[0].label("code"), Some("200"));
//! # Ok::<(), byoo_wire::exposition::ParseError>(())
//! ```

mod line;
mod parser;
#[cfg(test)]
mod tests;
mod writer;

use std::borrow::Cow;

pub use parser::{ParseError, Problem, parse, scan};
pub use writer::{Writer, format_number};

/// `page` with its comments first. A type counts only for the samples that follow it, and a saved
/// page may have been sorted.
pub fn with_types_first(page: &str) -> String {
    let lines = page.trim_start_matches('\u{feff}').lines();
    let (comments, samples): (Vec<_>, Vec<_>) =
        lines.partition(|line| line.trim_start().starts_with('#'));
    [comments, samples].concat().join("\n") + "\n"
}

/// One of the two text formats.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Prometheus's own, with the quoted names of its version 1.0.
    Prometheus,
    /// OpenMetrics 1.0, which adds units, exemplars and a closing `# EOF`.
    OpenMetrics,
}

impl Format {
    /// The format that a `Content-Type` names. Anything but OpenMetrics is read as Prometheus text.
    pub fn from_content_type(value: &str) -> Self {
        let media_type = value.split(';').next().unwrap_or_default().trim();
        if media_type.eq_ignore_ascii_case("application/openmetrics-text") {
            Self::OpenMetrics
        } else {
            Self::Prometheus
        }
    }

    /// The `Content-Type` of a page in this format.
    pub const fn content_type(self) -> &'static str {
        match self {
            Self::Prometheus => "text/plain; version=0.0.4; charset=utf-8",
            Self::OpenMetrics => "application/openmetrics-text; version=1.0.0; charset=utf-8",
        }
    }
}

/// What a `# TYPE` line declares.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// No type was declared, as on a `/federate` page.
    #[default]
    Untyped,
    /// Only rises, until its process restarts.
    Counter,
    /// Rises and falls.
    Gauge,
    /// `_bucket`, `_sum` and `_count` samples.
    Histogram,
    /// Quantiles with `_sum` and `_count` samples.
    Summary,
    /// OpenMetrics only: `_bucket`, `_gsum` and `_gcount` samples.
    GaugeHistogram,
    /// OpenMetrics only: an `_info` sample whose labels are the content.
    Info,
    /// OpenMetrics only: one sample of 0 or 1 for each state.
    StateSet,
}

impl Kind {
    /// The word for this kind in a `# TYPE` line, if `format` has one.
    pub const fn word(self, format: Format) -> Option<&'static str> {
        Some(match (self, format) {
            (Self::Counter, _) => "counter",
            (Self::Gauge, _) => "gauge",
            (Self::Histogram, _) => "histogram",
            (Self::Summary, _) => "summary",
            (Self::Untyped, Format::Prometheus) => "untyped",
            (_, Format::Prometheus) => return None,
            (Self::Untyped, _) => "unknown",
            (Self::GaugeHistogram, _) => "gaugehistogram",
            (Self::Info, _) => "info",
            (Self::StateSet, _) => "stateset",
        })
    }

    fn from_word(word: &str, format: Format) -> Option<Self> {
        use Kind::{Counter, Gauge, GaugeHistogram, Histogram, Info, StateSet, Summary, Untyped};
        [Counter, Gauge, Histogram, Summary, Untyped, GaugeHistogram, Info, StateSet]
            .into_iter()
            .find(|kind| kind.word(format) == Some(word))
    }

    /// What this kind's samples may append to the name of their family.
    const fn suffixes(self, format: Format) -> &'static [&'static str] {
        match (self, format) {
            (Self::Histogram, Format::Prometheus) => &["_bucket", "_sum", "_count"],
            (Self::Summary, Format::Prometheus) => &["_sum", "_count"],
            (Self::Counter, Format::OpenMetrics) => &["_total", "_created"],
            (Self::Histogram, _) => &["_bucket", "_sum", "_count", "_created"],
            (Self::Summary, _) => &["_sum", "_count", "_created"],
            (Self::GaugeHistogram, _) => &["_bucket", "_gsum", "_gcount"],
            (Self::Info, _) => &["_info"],
            _ => &[],
        }
    }
}

/// A label's name and value. Each borrows from the page unless it had escapes.
pub type Label<'a> = (Cow<'a, str>, Cow<'a, str>);

/// The samples of one metric, with what the page says about it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Family<'a> {
    /// The name as declared. In OpenMetrics, a counter's lacks `_total`.
    pub name: Cow<'a, str>,
    /// The declared type.
    pub kind: Kind,
    /// The description, or nothing.
    pub help: Cow<'a, str>,
    /// The OpenMetrics unit, or nothing.
    pub unit: Cow<'a, str>,
    /// In page order.
    pub samples: Vec<Sample<'a>>,
}

/// One line of data.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sample<'a> {
    /// The whole name, with any suffix such as `_bucket`.
    pub name: Cow<'a, str>,
    /// In page order. No name repeats; empty values are kept.
    pub labels: Vec<Label<'a>>,
    /// May be infinite or NaN.
    pub value: f64,
    /// Milliseconds since the Unix epoch, in either format.
    pub timestamp_ms: Option<i64>,
    /// OpenMetrics only.
    pub exemplar: Option<Box<Exemplar<'a>>>,
}

/// One observation that stands for many, usually with its trace id.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Exemplar<'a> {
    /// In page order.
    pub labels: Vec<Label<'a>>,
    /// What was observed.
    pub value: f64,
    /// Milliseconds since the Unix epoch.
    pub timestamp_ms: Option<i64>,
}

impl Sample<'_> {
    /// The value of the label `name`.
    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.iter().find(|(key, _)| key == name).map(|(_, value)| &**value)
    }
}

/// The two kinds of name, which differ in what they may hold without quotes.
#[derive(Clone, Copy, PartialEq)]
enum NameOf {
    Metric,
    Label,
}

impl NameOf {
    /// The length of the unquoted name that `text` starts with.
    fn prefix_len(self, text: &str) -> usize {
        let bytes = text.as_bytes();
        let mut length = 0;
        while length < bytes.len() {
            match bytes[length] {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => {}
                b'0'..=b'9' if length > 0 => {}
                b':' if self == Self::Metric => {}
                _ => break,
            }
            length += 1;
        }
        length
    }

    fn needs_quotes(self, name: &str) -> bool {
        self.prefix_len(name) < name.len()
    }
}
