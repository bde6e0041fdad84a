//! A result with no layout yet. All its text is plain; each format escapes it in its own way.

use std::fmt::Display;

use crate::{Event, Moment, Verdict};

/// A whole report.
#[derive(Debug, Default)]
pub struct Document {
    /// The command that it comes from.
    pub command: &'static str,
    /// The verdict.
    pub verdict: Verdict,
    /// The result in one line.
    pub summary: String,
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
    /// Its verdict. Without one, it was skipped.
    pub verdict: Option<Verdict>,
    /// What it is about or, if it did not pass, why not.
    pub summary: String,
    /// The evidence, as labels and text of any number of lines.
    pub details: Vec<(&'static str, String)>,
    /// How long it took.
    pub seconds: f64,
    /// Its progress.
    pub timeline: Vec<Moment>,
    /// What happened on the way.
    pub events: Vec<Event>,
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
            self.sections.push(Section { heading: heading.into(), body });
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

    /// The verdict as a word.
    pub fn status(&self) -> &'static str {
        self.verdict.map_or("skipped", Verdict::as_str)
    }

    /// The evidence as one text.
    pub fn evidence(&self) -> String {
        let line = |(label, text): &(_, String)| {
            if text.contains('\n') {
                format!("{label}:\n{text}")
            } else {
                format!("{label}: {text}")
            }
        };
        self.details.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}
