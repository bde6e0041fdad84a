//! Writes a page, line by line.

use std::fmt::{self, Write};

use super::{Family, Format, Kind, NameOf};

/// Builds a page. Names are written as given, with no suffix added, and quoted if they need it.
#[derive(Debug, Clone)]
pub struct Writer {
    format: Format,
    text: String,
}

impl Writer {
    /// An empty page.
    pub fn new(format: Format) -> Self {
        Self { format, text: String::new() }
    }

    /// Declares the metric whose samples follow. An empty `help` is left out, and a kind that the
    /// format lacks is declared as a gauge.
    pub fn family(&mut self, name: &str, kind: Kind, help: &str) {
        if !help.is_empty() {
            self.comment("# HELP ", name);
            self.escaped(help, self.format == Format::OpenMetrics);
            self.text.push('\n');
        }
        self.comment("# TYPE ", name);
        self.text.extend([kind.word(self.format).unwrap_or("gauge"), "\n"]);
    }

    /// Writes a sample with no timestamp.
    pub fn sample<K: AsRef<str>, V: AsRef<str>>(
        &mut self,
        name: &str,
        labels: impl IntoIterator<Item = (K, V)>,
        value: f64,
    ) {
        self.sample_at(name, labels, value, None);
    }

    /// Writes a sample, with its time in milliseconds since the Unix epoch if it has one.
    pub fn sample_at<K: AsRef<str>, V: AsRef<str>>(
        &mut self,
        name: &str,
        labels: impl IntoIterator<Item = (K, V)>,
        value: f64,
        timestamp_ms: Option<i64>,
    ) {
        self.series(name, labels);
        self.reading(value, timestamp_ms);
        self.text.push('\n');
    }

    /// Writes all that the format can hold of a family.
    pub fn whole_family(&mut self, family: &Family<'_>) {
        let open_metrics = self.format == Format::OpenMetrics;
        self.family(&family.name, family.kind, &family.help);
        if open_metrics && !family.unit.is_empty() {
            self.comment("# UNIT ", &family.name);
            self.text.extend([&family.unit, "\n"]);
        }
        for sample in &family.samples {
            self.series(&sample.name, sample.labels.iter().map(|(name, value)| (name, value)));
            self.reading(sample.value, sample.timestamp_ms);
            if let Some(exemplar) = sample.exemplar.as_ref().filter(|_| open_metrics) {
                self.text.push_str(" # {");
                self.labels("", exemplar.labels.iter().map(|(name, value)| (name, value)));
                self.text.push('}');
                self.reading(exemplar.value, exemplar.timestamp_ms);
            }
            self.text.push('\n');
        }
    }

    /// The finished page.
    pub fn finish(mut self) -> String {
        if self.format == Format::OpenMetrics {
            self.text.push_str("# EOF\n");
        }
        self.text
    }

    fn comment(&mut self, opening: &str, name: &str) {
        self.text.push_str(opening);
        self.name(name, NameOf::Metric);
        self.text.push(' ');
    }

    fn series<K: AsRef<str>, V: AsRef<str>>(
        &mut self,
        name: &str,
        labels: impl IntoIterator<Item = (K, V)>,
    ) {
        let is_quoted = NameOf::Metric.needs_quotes(name);
        if is_quoted {
            self.text.push('{');
        }
        self.name(name, NameOf::Metric);
        if self.labels(if is_quoted { "," } else { "{" }, labels) || is_quoted {
            self.text.push('}');
        }
    }

    /// Writes `opening` and the labels, if there are any, and says whether there were.
    fn labels<K: AsRef<str>, V: AsRef<str>>(
        &mut self,
        opening: &str,
        labels: impl IntoIterator<Item = (K, V)>,
    ) -> bool {
        let mut any = false;
        for (name, value) in labels {
            self.text.push_str(if any { "," } else { opening });
            self.name(name.as_ref(), NameOf::Label);
            self.text.push('=');
            self.quoted(value.as_ref());
            any = true;
        }
        any
    }

    fn reading(&mut self, value: f64, timestamp_ms: Option<i64>) {
        let value = format_number(value);
        // Writing to a string cannot fail.
        let _ = match (timestamp_ms, self.format) {
            (None, _) => write!(self.text, " {value}"),
            (Some(time), Format::Prometheus) => write!(self.text, " {value} {time}"),
            (Some(time), Format::OpenMetrics) => {
                write!(self.text, " {value} {}", time as f64 / 1e3)
            }
        };
    }

    fn name(&mut self, name: &str, kind: NameOf) {
        if kind.needs_quotes(name) { self.quoted(name) } else { self.text.push_str(name) }
    }

    fn quoted(&mut self, text: &str) {
        self.text.push('"');
        self.escaped(text, true);
        self.text.push('"');
    }

    fn escaped(&mut self, text: &str, quotes_too: bool) {
        let mut written = 0;
        for (position, byte) in text.bytes().enumerate() {
            let escape = match byte {
                b'\\' => r"\\",
                b'\n' => r"\n",
                b'"' if quotes_too => r#"\""#,
                _ => continue,
            };
            self.text.extend([&text[written..position], escape]);
            written = position + 1;
        }
        self.text.push_str(&text[written..]);
    }
}

/// Spells a value or an `le` bound so that it reads back exactly: `0.25`, `3`, `+Inf`, `NaN`.
pub fn format_number(value: f64) -> impl fmt::Display {
    fmt::from_fn(move |f| match value {
        f64::INFINITY => f.write_str("+Inf"),
        f64::NEG_INFINITY => f.write_str("-Inf"),
        _ if value == 0.0 || (1e-9..1e21).contains(&value.abs()) => write!(f, "{value}"),
        _ => write!(f, "{value:e}"),
    })
}
