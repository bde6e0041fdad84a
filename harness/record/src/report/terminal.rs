//! A document for a terminal. It always has colour codes; the stream that prints it strips them
//! when it is piped or `NO_COLOR` is set.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};

pub use super::document::inert;
use super::document::{Body, Cell, Detail, Document, Entry};
use crate::{CaseRecord, RunRecord, Verdict};

/// The style of a heading.
pub const HEADING: Style = Style::new().bold();
/// The style of what matters least.
pub const FAINT: Style = Style::new().dimmed();

/// An entry shows this many items, and counts the rest.
const MOST_ITEMS: usize = 8;
/// A section shows this many entries in full, and the rest in a line each.
const MOST_IN_FULL: usize = 10;
/// A section shows this many entries that pass, and counts the rest.
const MOST_PASSING: usize = 15;

/// A verdict in its colour.
pub fn badge(verdict: Verdict, text: impl Display) -> impl Display {
    let colour = match verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Inconclusive => AnsiColor::Yellow,
        Verdict::Fail => AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    fmt::from_fn(move |f| write!(f, "{style}{text}{style:#}"))
}

/// A whole run.
pub fn run(run: &RunRecord) -> String {
    text(&super::run::document(run)).to_string()
}

/// One case.
pub fn case(case: &CaseRecord) -> impl Display {
    fmt::from_fn(|f| in_full(f, &super::run::entry(case)))
}

/// The sections in order, without charts or unlisted entries, and the verdict on the last line.
pub fn text(document: &Document) -> impl Display {
    fmt::from_fn(move |f| {
        for (index, section) in document.sections.iter().enumerate() {
            let heading = format!("{HEADING}{}{HEADING:#}\n", inert(&section.heading));
            match &section.body {
                Body::List(lines) => {
                    f.write_str(&heading)?;
                    lines.iter().try_for_each(|line| writeln!(f, "  {}", inert(line)))?;
                }
                Body::Table(columns, rows) => {
                    f.write_str(&heading)?;
                    table(f, columns, rows)?;
                }
                Body::Entries(all) if all.iter().any(Entry::is_listed) => {
                    // The first line is the first failure.
                    f.write_str(if index == 0 { "" } else { &heading })?;
                    entries(f, all)?;
                }
                Body::Entries(_) | Body::Bars(_) => continue,
            }
            writeln!(f)?;
        }
        if !document.not_checked.is_empty() {
            writeln!(f, "{HEADING}Not checked{HEADING:#}")?;
            document.not_checked.iter().try_for_each(|line| writeln!(f, "  {}", inert(line)))?;
            writeln!(f)?;
        }
        let facts = document.facts.iter().map(|(label, value)| format!("{label} {}", inert(value)));
        writeln!(f, "{FAINT}{}{FAINT:#}", facts.collect::<Vec<_>>().join(", "))?;
        let verdict = badge(document.verdict, document.verdict.as_str().to_uppercase());
        writeln!(f, "{verdict}: {}", inert(&document.summary))
    })
}

fn entries(f: &mut Formatter, all: &[Entry]) -> fmt::Result {
    let mut unshown = 0;
    for (index, entry) in all.iter().filter(|entry| entry.is_listed()).enumerate() {
        if index >= MOST_PASSING && !entry.needs_attention() {
            unshown += 1;
        } else if index < MOST_IN_FULL && entry.has_evidence() {
            f.write_str(if index == 0 { "" } else { "\n" })?;
            in_full(f, entry)?;
        } else {
            let (name, headline) = (inert(&entry.name), inert(entry.headline()));
            writeln!(f, "  {} {name}: {headline}", mark(entry.verdict))?;
        }
    }
    more(f, unshown)
}

fn in_full(f: &mut Formatter, entry: &Entry) -> fmt::Result {
    let status = match entry.verdict {
        Some(verdict) => badge(verdict, verdict.as_str().to_uppercase()).to_string(),
        None => {
            badge(Verdict::Inconclusive, entry.label.unwrap_or("note").to_uppercase()).to_string()
        }
    };
    writeln!(f, "{status} {HEADING}{}{HEADING:#}  {}", inert(&entry.name), inert(&entry.summary))?;
    for item in entry.items.iter().take(MOST_ITEMS) {
        writeln!(f, "  {} {}", mark(item.verdict), inert(&item.text))?;
        details(f, "      ", &item.details)?;
    }
    more(f, entry.items.len().saturating_sub(MOST_ITEMS))?;
    details(f, "  ", &entry.details)
}

fn mark(verdict: Option<Verdict>) -> String {
    verdict
        .map_or("-".into(), |verdict| badge(verdict, ["✓", "?", "×"][verdict as usize]).to_string())
}

fn more(f: &mut Formatter, count: usize) -> fmt::Result {
    if count == 0 { Ok(()) } else { writeln!(f, "  and {count} more; `--html` has them all") }
}

fn details(f: &mut Formatter, indent: &str, details: &[Detail]) -> fmt::Result {
    details.iter().try_for_each(|(label, text)| {
        write!(f, "{indent}{FAINT}{label}:{FAINT:#}")?;
        if !text.contains('\n') {
            return writeln!(f, " {}", inert(text));
        }
        writeln!(f)?;
        text.lines().try_for_each(|line| writeln!(f, "{indent}  {}", inert(line)))
    })
}

/// A column of figures is aligned to the right.
fn table(f: &mut Formatter, columns: &[&str], rows: &[Vec<Cell>]) -> fmt::Result {
    let heading: Vec<_> = columns.iter().map(Cell::of).collect();
    let padded = |column: usize, cell: &Cell| {
        let texts = || rows.iter().filter_map(|row| row.get(column)).map(|cell| inert(&cell.text));
        let width =
            texts().map(|text| text.chars().count()).fold(columns[column].len(), usize::max);
        let is_words = column == 0 || texts().any(|text| text.contains(char::is_alphabetic));
        let text = inert(&cell.text);
        let text = if is_words { format!("{text:width$}") } else { format!("{text:>width$}") };
        cell.verdict.map_or(text.clone(), |verdict| badge(verdict, &text).to_string())
    };
    [&heading].into_iter().chain(rows).try_for_each(|row| {
        let cells: Vec<_> =
            row.iter().enumerate().map(|(column, cell)| padded(column, cell)).collect();
        writeln!(f, "  {}", cells.join("  ").trim_end())
    })
}
