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

/// How much of a section of entries is shown. The rest is counted.
#[derive(Clone, Copy)]
struct Limits {
    /// Entries with all their evidence.
    in_full: usize,
    /// Entries in any form.
    entries: usize,
    /// Items of one entry.
    items: usize,
}

const BRIEF: Limits = Limits { in_full: 5, entries: 20, items: 5 };
const UNLIMITED: Limits = Limits { in_full: usize::MAX, entries: usize::MAX, items: usize::MAX };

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
    fmt::from_fn(|f| in_full(f, &super::case::entry(case), 4 * BRIEF.items))
}

/// What needs attention, with the verdict on the last line.
pub fn text(document: &Document) -> impl Display {
    render(document, false)
}

/// The same with every list and entry whole, and each case that did not pass.
pub fn verbose(document: &Document) -> impl Display {
    render(document, true)
}

fn render(document: &Document, is_verbose: bool) -> impl Display {
    let is_shown = move |entry: &&Entry| {
        entry.is_listed() || is_verbose && entry.needs_attention() && entry.has_evidence()
    };
    fmt::from_fn(move |f| {
        let mut left_out = Vec::new();
        for (index, section) in document.sections.iter().enumerate() {
            let heading = format!("{HEADING}{}{HEADING:#}\n", inert(&section.heading));
            let most = if is_verbose { usize::MAX } else { section.brief_length };
            match &section.body {
                Body::List(lines) if most == 0 => {
                    left_out.push(format!("{} ({})", section.heading.to_lowercase(), lines.len()));
                    continue;
                }
                Body::List(lines) => {
                    f.write_str(&heading)?;
                    lines
                        .iter()
                        .take(most)
                        .try_for_each(|line| writeln!(f, "  {}", inert(line)))?;
                    more(f, lines.len().saturating_sub(most))?;
                }
                Body::Table(columns, rows) => {
                    f.write_str(&heading)?;
                    table(f, columns, rows)?;
                }
                Body::Entries(all) if all.iter().any(|entry| is_shown(&entry)) => {
                    // The first line is the first failure.
                    f.write_str(if index == 0 { "" } else { &heading })?;
                    let limits = if is_verbose { UNLIMITED } else { BRIEF };
                    entries(f, all.iter().filter(is_shown).collect(), limits)?;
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
        if !left_out.is_empty() {
            writeln!(f, "{FAINT}`--verbose` adds: {}{FAINT:#}", inert(&left_out.join(", ")))?;
        }
        let facts = document.facts.iter().map(|(label, value)| format!("{label} {}", inert(value)));
        writeln!(f, "{FAINT}{}{FAINT:#}", facts.collect::<Vec<_>>().join(", "))?;
        let verdict = badge(document.verdict, document.verdict.as_str().to_uppercase());
        writeln!(f, "{verdict}: {}", inert(&document.summary))
    })
}

/// What needs attention comes first, so that no limit hides it behind what does not.
fn entries(f: &mut Formatter, mut all: Vec<&Entry>, limits: Limits) -> fmt::Result {
    all.sort_by_key(|entry| !entry.needs_attention());
    for (index, entry) in all.iter().take(limits.entries).enumerate() {
        if index < limits.in_full && entry.has_evidence() {
            f.write_str(if index == 0 { "" } else { "\n" })?;
            in_full(f, entry, limits.items)?;
        } else {
            let is_after_full = index == limits.in_full && all[index - 1].has_evidence();
            f.write_str(if is_after_full { "\n" } else { "" })?;
            let (name, headline) = (inert(&entry.name), inert(entry.headline()));
            writeln!(f, "  {} {name}: {headline}", mark(entry.verdict))?;
        }
    }
    more(f, all.len().saturating_sub(limits.entries))
}

fn in_full(f: &mut Formatter, entry: &Entry, most_items: usize) -> fmt::Result {
    let status = match entry.verdict {
        Some(verdict) => badge(verdict, verdict.as_str().to_uppercase()).to_string(),
        None => {
            badge(Verdict::Inconclusive, entry.label.unwrap_or("note").to_uppercase()).to_string()
        }
    };
    let (name, summary) = (inert(&entry.name), inert(&entry.summary));
    writeln!(f, "{}", format!("{status} {HEADING}{name}{HEADING:#}  {summary}").trim_end())?;
    for item in entry.items.iter().take(most_items) {
        writeln!(f, "  {} {}", mark(item.verdict), inert(&item.text))?;
        details(f, "      ", &item.details)?;
    }
    more(f, entry.items.len().saturating_sub(most_items))?;
    details(f, "  ", &entry.details)
}

fn mark(verdict: Option<Verdict>) -> String {
    verdict
        .map_or("-".into(), |verdict| badge(verdict, ["✓", "?", "×"][verdict as usize]).to_string())
}

fn more(f: &mut Formatter, count: usize) -> fmt::Result {
    if count == 0 { Ok(()) } else { writeln!(f, "  and {count} more; `--verbose` shows them all") }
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
