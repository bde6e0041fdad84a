//! Reads a page into families.

use std::borrow::Cow;
use std::collections::HashMap;

use super::line::{Line, MOST_LABELS};
use super::{Family, Format, Kind, Sample};

/// The first line of a page that could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub problem: Problem,
}

/// What is wrong with a line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// Something else stands where this should.
    #[error("expected {0}")]
    Expected(&'static str),
    /// One sample has two labels of this name.
    #[error("the label `{0}` appears twice")]
    RepeatedLabel(String),
    /// One sample has more labels than any backend would take.
    #[error("a sample has more than {MOST_LABELS} labels")]
    TooManyLabels,
    /// This metric already had samples, or a type, when it was given another type.
    #[error("`{0}` changes its type")]
    ChangedType(String),
}

/// Reads a whole page, or reports its first bad line: none is ever skipped.
///
/// Families come in order of first mention. Each gathers its samples wherever they stand, because
/// `/federate` interleaves them. A byte order mark, CRLF and blank lines change nothing.
pub fn parse(text: &str, format: Format) -> Result<Vec<Family<'_>>, ParseError> {
    scan(text, format, |family, sample| family.samples.push(sample))
}

/// As [`parse`], but keeps no sample: `each` gets it, with its family as declared so far.
pub fn scan<'a>(
    text: &'a str,
    format: Format,
    mut each: impl FnMut(&mut Family<'a>, Sample<'a>),
) -> Result<Vec<Family<'a>>, ParseError> {
    let mut page = Page {
        format,
        families: Vec::new(),
        has_samples: Vec::new(),
        positions: HashMap::new(),
        current: 0,
        label_count: 0,
        ended: false,
    };
    let mut line = 0;
    for text in text.strip_prefix('\u{feff}').unwrap_or(text).lines() {
        line += 1;
        let read = page.read(Line::new(text, format));
        if let Some(sample) = read.map_err(|problem| ParseError { line, problem })? {
            each(page.family_of(&sample), sample);
        }
    }
    if format == Format::OpenMetrics && !page.ended {
        return Err(ParseError { line: line + 1, problem: Problem::Expected("`# EOF`") });
    }
    Ok(page.families)
}

struct Page<'a> {
    format: Format,
    families: Vec<Family<'a>>,
    has_samples: Vec<bool>,
    positions: HashMap<Cow<'a, str>, usize>,
    /// The family of the previous line, which is nearly always that of the next.
    current: usize,
    label_count: usize,
    ended: bool,
}

impl<'a> Page<'a> {
    fn read(&mut self, mut line: Line<'a>) -> Result<Option<Sample<'a>>, Problem> {
        if line.is_empty() {
            Ok(None)
        } else if self.ended {
            Err(Problem::Expected("nothing after `# EOF`"))
        } else if line.eat(b'#') {
            self.comment(line).map(|()| None)
        } else {
            line.sample(self.label_count).map(Some)
        }
    }

    fn comment(&mut self, mut line: Line<'a>) -> Result<(), Problem> {
        let format = self.format;
        match (line.word(), format) {
            ("HELP", _) => {
                let family = self.family(line.declared_name()?);
                family.help = line.help();
                return Ok(());
            }
            ("TYPE", _) => {
                self.family(line.declared_name()?);
                let family = &mut self.families[self.current];
                let kind = Kind::from_word(line.word(), format);
                let kind = kind.ok_or(Problem::Expected("a metric type"))?;
                let is_new = family.kind == Kind::Untyped && !self.has_samples[self.current];
                if !is_new && family.kind != kind {
                    return Err(Problem::ChangedType(family.name.to_string()));
                }
                family.kind = kind;
            }
            ("UNIT", Format::OpenMetrics) => {
                let family = self.family(line.declared_name()?);
                family.unit = line.word().into();
            }
            ("EOF", Format::OpenMetrics) => self.ended = true,
            (_, Format::OpenMetrics) => return Err(Problem::Expected("HELP, TYPE, UNIT or EOF")),
            (_, Format::Prometheus) => return Ok(()),
        }
        line.end()
    }

    fn family_of(&mut self, sample: &Sample<'a>) -> &mut Family<'a> {
        self.label_count = sample.labels.len();
        match self.owner(&sample.name) {
            Some(position) => self.current = position,
            None => _ = self.family(sample.name.clone()),
        }
        self.has_samples[self.current] = true;
        &mut self.families[self.current]
    }

    /// The position of the known family that a sample of this name belongs to.
    fn owner(&self, name: &str) -> Option<usize> {
        let owns = |position: &usize| {
            self.families.get(*position).is_some_and(|family| {
                name.strip_prefix(&*family.name).is_some_and(|suffix| {
                    suffix.is_empty() || family.kind.suffixes(self.format).contains(&suffix)
                })
            })
        };
        let named = |name| self.positions.get(name).copied();
        let by_stem = || named(name.rsplit_once('_')?.0).filter(owns);
        Some(self.current).filter(owns).or_else(|| named(name)).or_else(by_stem)
    }

    fn family(&mut self, name: Cow<'a, str>) -> &mut Family<'a> {
        self.current = *self.positions.entry(name).or_insert_with_key(|name| {
            self.families.push(Family { name: name.clone(), ..Family::default() });
            self.has_samples.push(false);
            self.families.len() - 1
        });
        &mut self.families[self.current]
    }
}
