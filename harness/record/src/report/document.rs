//! A result with no layout yet. All its text is plain; each format escapes it in its own way.

use std::fmt::Display;

use crate::{Event, FaultPeriod, Moment, Reading, Verdict};

/// A whole report.
#[derive(Debug)]
pub struct Document {
    /// The command that it comes from.
    pub command: &'static str,
    /// The verdict.
    pub verdict: Verdict,
    /// The result in one line.
    pub summary: String,
    /// What could not be observed. Every format shows it beside the verdict.
    pub not_checked: Vec<String>,
    /// What was run, as labels and values.
    pub facts: Vec<(&'static str, String)>,
    /// The body, most important first. An empty section is left out.
    pub sections: Vec<Section>,
}

/// A heading and what stands under it.
#[derive(Debug)]
pub struct Section {
    /// The heading.
    pub heading: String,
    /// The content.
    pub body: Body,
    /// How many of a list's lines a terminal shows without `--verbose`.
    pub brief_length: usize,
}

/// What a section can hold.
#[derive(Debug)]
pub enum Body {
    /// Short lines.
    List(Vec<String>),
    /// Column headings, and rows.
    Table(Vec<&'static str>, Vec<Vec<Cell>>),
    /// Things that were judged. Each is a test in JUnit.
    Entries(Vec<Entry>),
    /// Measurements in one unit.
    Bars(Vec<Bar>),
}

/// One cell of a table.
#[derive(Debug, Default)]
pub struct Cell {
    /// Its text.
    pub text: String,
    /// Its colour.
    pub verdict: Option<Verdict>,
}

/// One case, check or change.
#[derive(Debug, Default)]
pub struct Entry {
    /// Its name, which is the same from run to run.
    pub name: String,
    /// Whether its name is a cause, in a sentence, and its items are what follows from that.
    pub is_cause: bool,
    /// Its verdict. Without one, it was skipped.
    pub verdict: Option<Verdict>,
    /// The word for it in every format, if it has no verdict and yet was not skipped.
    pub label: Option<&'static str>,
    /// What it is about, or what was found.
    pub summary: String,
    /// Its findings or other parts, worst first.
    pub items: Vec<Item>,
    /// The rest of the evidence.
    pub details: Vec<Detail>,
    /// Whether the terminal and Markdown show it. HTML and JUnit have every entry.
    pub listing: Listing,
    /// How long it took.
    pub seconds: f64,
    /// Its progress.
    pub timeline: Vec<Moment>,
    /// What happened on the way.
    pub events: Vec<Event>,
    /// When each fault was in force.
    pub faults: Vec<FaultPeriod>,
    /// The subject's memory and queue over time.
    pub readings: Vec<Reading>,
}

/// A label, and text of any number of lines.
pub type Detail = (&'static str, String);

/// One finding or other part of an entry.
#[derive(Debug)]
pub struct Item {
    /// Its verdict, unless it only informs.
    pub verdict: Option<Verdict>,
    /// The finding, in a line.
    pub text: String,
    /// Its evidence.
    pub details: Vec<Detail>,
}

/// When the short formats show an entry.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum Listing {
    /// If it failed or was inconclusive.
    #[default]
    UnlessPassed,
    /// Whatever its verdict.
    Always,
    /// Never, since something else in the document says the same.
    Never,
    /// Always, and not as a test in JUnit, since it sums up other entries.
    Summary,
}

/// One measurement.
#[derive(Debug)]
pub struct Bar {
    /// What was measured.
    pub label: String,
    /// The value.
    pub value: f64,
    /// The value and interval in words, with the unit.
    pub caption: String,
    /// The interval around it.
    pub interval: Option<(f64, f64)>,
}

impl Document {
    /// Adds a section, unless it is empty.
    pub fn add(&mut self, heading: impl Into<String>, body: Body) {
        let length = match &body {
            Body::List(lines) => lines.len(),
            Body::Table(_, rows) => rows.len(),
            Body::Entries(entries) => entries.len(),
            Body::Bars(bars) => bars.len(),
        };
        if length > 0 {
            self.sections.push(Section { heading: heading.into(), body, brief_length: usize::MAX });
        }
    }

    /// Adds a list of which a terminal shows only `brief_length` lines without `--verbose`.
    pub fn add_background(&mut self, heading: &str, lines: Vec<String>, brief_length: usize) {
        if !lines.is_empty() {
            let (heading, body) = (heading.into(), Body::List(lines));
            self.sections.push(Section { heading, body, brief_length });
        }
    }
}

impl Cell {
    /// Plain text.
    pub fn of(text: impl Display) -> Self {
        Self { text: text.to_string(), verdict: None }
    }
}

impl Entry {
    /// Whether it failed or was inconclusive.
    pub fn needs_attention(&self) -> bool {
        self.verdict > Some(Verdict::Pass)
    }

    pub(super) fn status(&self) -> &'static str {
        self.verdict.map_or(self.label.unwrap_or("skipped"), Verdict::as_str)
    }

    pub(super) fn is_listed(&self) -> bool {
        match self.listing {
            Listing::Always | Listing::Summary => true,
            Listing::UnlessPassed => self.needs_attention(),
            Listing::Never => false,
        }
    }

    pub(super) fn has_evidence(&self) -> bool {
        !(self.items.is_empty() && self.details.is_empty())
    }

    /// Its first finding, or else its summary. Beside a cause, it matters more where that was.
    pub(super) fn headline(&self) -> &str {
        self.items
            .iter()
            .find(|item| item.verdict.is_some() && !self.is_cause)
            .map_or(&self.summary, |item| &item.text)
    }

    /// Its items and details as one list.
    pub(super) fn all_details(&self) -> impl Iterator<Item = Detail> {
        let items = self.items.iter().flat_map(|item| {
            let label = if item.verdict.is_some() { "finding" } else { "note" };
            [(label, item.text.clone())].into_iter().chain(item.details.clone())
        });
        items.chain(self.details.clone())
    }

    /// The same as one text.
    pub(super) fn evidence(&self) -> String {
        let line = |(label, text): Detail| {
            format!("{label}:{}{text}", if text.contains('\n') { '\n' } else { ' ' })
        };
        inert_lines(&self.all_details().map(line).collect::<Vec<_>>().join("\n"))
    }
}

/// The details that have a text.
pub fn given(details: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Vec<Detail> {
    let details = details.into_iter().filter_map(|(label, text)| Some((label, text?)));
    details.filter(|(_, text)| !text.is_empty()).collect()
}

/// The first `most` of `names`, and how many more there are.
pub fn first_of(names: impl IntoIterator<Item: Display>, most: usize) -> String {
    let mut names = names.into_iter().map(|name| name.to_string());
    let first = names.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// Outside text, with the characters that could drive a terminal or reorder a line spelled out.
pub fn inert(text: &str) -> String {
    let spell = |letter: char| match letter {
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => letter.escape_unicode().to_string(),
        _ if letter.is_control() && letter != '\t' => letter.escape_debug().to_string(),
        _ => letter.into(),
    };
    text.chars().map(spell).collect()
}

/// The same for text that keeps its line breaks.
pub(super) fn inert_lines(text: &str) -> String {
    text.split('\n').map(inert).collect::<Vec<_>>().join("\n")
}
