//! Reads the parts of one line of a page.

use std::borrow::Cow;

use super::{Exemplar, Format, Label, NameOf, Problem, Sample};

/// Keeps the search for a repeated label cheap. Vendors accept a few dozen at most.
pub(super) const MOST_LABELS: usize = 256;

/// The part of a line that has not been read yet.
pub(super) struct Line<'a> {
    rest: &'a str,
    format: Format,
}

impl<'a> Line<'a> {
    pub(super) fn new(text: &'a str, format: Format) -> Self {
        Self { rest: text.trim_ascii_start(), format }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Passes over `symbol` if it comes next.
    pub(super) fn eat(&mut self, symbol: u8) -> bool {
        let found = self.rest.as_bytes().first() == Some(&symbol);
        if found {
            self.take(1);
        }
        found
    }

    /// Everything up to the next blank.
    pub(super) fn word(&mut self) -> &'a str {
        self.take(self.rest.bytes().take_while(|byte| !byte.is_ascii_whitespace()).count())
    }

    /// The metric that a `# HELP`, `# TYPE` or `# UNIT` line is about.
    pub(super) fn declared_name(&mut self) -> Result<Cow<'a, str>, Problem> {
        let name = if self.rest.starts_with('"') {
            Some(self.quoted()?)
        } else {
            Some(self.word()).filter(|word| !NameOf::Metric.needs_quotes(word)).map(Cow::from)
        };
        name.filter(|name| !name.is_empty()).ok_or(Problem::Expected("a metric name"))
    }

    /// The rest of a `# HELP` line.
    pub(super) fn help(self) -> Cow<'a, str> {
        unescape(self.rest, self.format == Format::OpenMetrics)
    }

    pub(super) fn end(&self) -> Result<(), Problem> {
        if self.is_empty() { Ok(()) } else { Err(Problem::Expected("the end of the line")) }
    }

    /// Reads a line of data. `label_count` is a guess that saves growing the list.
    pub(super) fn sample(mut self, label_count: usize) -> Result<Sample<'a>, Problem> {
        let length = NameOf::Metric.prefix_len(self.rest);
        if !matches!(self.rest.as_bytes().get(length), Some(b'{' | b' ' | b'\t') | None) {
            return Err(Problem::Expected("a metric name"));
        }
        let mut name = Cow::from(self.take(length));
        let labels = if self.eat(b'{') { self.labels(&mut name, label_count)? } else { Vec::new() };
        if name.is_empty() {
            return Err(Problem::Expected("a metric name"));
        }
        let (value, timestamp_ms) = (self.number()?, self.timestamp()?);
        let has_exemplar = self.format == Format::OpenMetrics && self.eat(b'#');
        let exemplar = if has_exemplar { Some(Box::new(self.exemplar()?)) } else { None };
        self.end()?;
        Ok(Sample { name, labels, value, timestamp_ms, exemplar })
    }

    fn exemplar(&mut self) -> Result<Exemplar<'a>, Problem> {
        if !self.eat(b'{') {
            return Err(Problem::Expected("an exemplar's labels"));
        }
        let labels = self.labels(&mut "exemplar".into(), 1)?;
        Ok(Exemplar { labels, value: self.number()?, timestamp_ms: self.timestamp()? })
    }

    /// Reads up to the closing brace. A quoted word with no value names the metric, if nothing has.
    fn labels(
        &mut self,
        metric: &mut Cow<'a, str>,
        room: usize,
    ) -> Result<Vec<Label<'a>>, Problem> {
        let mut labels: Vec<Label<'a>> = Vec::with_capacity(room);
        while !self.eat(b'}') {
            let is_quoted = self.rest.starts_with('"');
            let name = if is_quoted {
                self.quoted()?
            } else {
                self.take(NameOf::Label.prefix_len(self.rest)).into()
            };
            if name.is_empty() {
                return Err(Problem::Expected("a label name"));
            } else if self.eat(b'=') {
                if name == "__name__" || labels.iter().any(|(earlier, _)| *earlier == name) {
                    return Err(Problem::RepeatedLabel(name.into()));
                } else if labels.len() == MOST_LABELS {
                    return Err(Problem::TooManyLabels);
                }
                labels.push((name, self.quoted()?));
            } else if is_quoted && metric.is_empty() {
                *metric = name;
            } else {
                return Err(Problem::Expected("`=` after a label name"));
            }
            if !self.eat(b',') && !self.rest.starts_with('}') {
                return Err(Problem::Expected("`,` or `}` after a label"));
            }
        }
        Ok(labels)
    }

    fn quoted(&mut self) -> Result<Cow<'a, str>, Problem> {
        let inside = self.rest.strip_prefix('"').ok_or(Problem::Expected("an opening quote"))?;
        let (mut bytes, mut has_escapes) = (inside.bytes().enumerate(), false);
        while let Some((at, byte)) = bytes.next() {
            if byte == b'"' {
                self.take(at + 2);
                let text = &inside[..at];
                return Ok(if has_escapes { unescape(text, true) } else { text.into() });
            } else if byte == b'\\' {
                has_escapes = true;
                bytes.next();
            }
        }
        Err(Problem::Expected("a closing quote"))
    }

    fn number(&mut self) -> Result<f64, Problem> {
        self.word().parse().map_err(|_| Problem::Expected("a number"))
    }

    fn timestamp(&mut self) -> Result<Option<i64>, Problem> {
        if self.is_empty() || self.rest.starts_with('#') {
            return Ok(None);
        }
        let word = self.word();
        let milliseconds = match self.format {
            Format::Prometheus => word.parse().ok(),
            Format::OpenMetrics => {
                let seconds = word.parse::<f64>().ok().filter(|seconds| seconds.is_finite());
                seconds.map(|seconds| (seconds * 1000.0).round() as i64)
            }
        };
        milliseconds.map(Some).ok_or(Problem::Expected("a timestamp"))
    }

    /// Splits off `length` bytes and passes over the blanks after them.
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        taken
    }
}

/// As in Prometheus's scraper, a backslash that starts no known escape stands for itself.
fn unescape(text: &str, quotes_are_escaped: bool) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            plain.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => plain.push('\n'),
            Some('"') if quotes_are_escaped => plain.push('"'),
            Some('\\') | None => plain.push('\\'),
            Some(other) => plain.extend(['\\', other]),
        }
    }
    plain.into()
}
