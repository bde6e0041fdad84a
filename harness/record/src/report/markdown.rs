//! A summary for a pull request. Hosts cut a comment at about 65,000 characters, so it leaves
//! out what passed and stops each list early.

use std::fmt::{self, Display};

use super::document::{Bar, Body, Cell, Document, Entry, inert};
use crate::Verdict;

const MOST_ROWS: usize = 40;
const MOST_ENTRIES: usize = 10;
const LONGEST_EVIDENCE: usize = 1500;

/// The summary.
pub fn summary(document: &Document) -> impl Display {
    fmt::from_fn(move |f| {
        let verdict = document.verdict.as_str().to_uppercase();
        writeln!(f, "## byoo {}: {verdict}\n\n{}\n", document.command, text(&document.summary))?;
        if !document.not_checked.is_empty() {
            writeln!(f, "Not checked:\n")?;
            document.not_checked.iter().try_for_each(|line| writeln!(f, "- {}", text(line)))?;
            writeln!(f)?;
        }
        let facts = document.facts.iter().map(|(label, value)| format!("{label}: {}", text(value)));
        writeln!(f, "{}", facts.collect::<Vec<_>>().join(" · "))?;
        for section in &document.sections {
            let bar = |bar: &Bar| format!("- {}: {}", text(&bar.label), text(&bar.caption));
            let (most, lines): (_, Vec<_>) = match &section.body {
                Body::List(lines) => {
                    (MOST_ROWS, lines.iter().map(|line| format!("- {}", text(line))).collect())
                }
                Body::Bars(bars) => (MOST_ROWS, bars.iter().map(bar).collect()),
                Body::Table(columns, rows) => (MOST_ROWS + 1, table(columns, rows)),
                Body::Entries(all) => (
                    MOST_ENTRIES,
                    all.iter().filter(|entry| entry.is_listed()).map(entry).collect(),
                ),
            };
            if !lines.is_empty() {
                let shown = lines[..most.min(lines.len())].join("\n");
                writeln!(f, "\n### {}\n\n{}", text(&section.heading), shown.trim_end())?;
            }
            if lines.len() > most {
                writeln!(f, "\nAnd {} more.", lines.len() - most)?;
            }
        }
        Ok(())
    })
}

fn table(columns: &[&str], rows: &[Vec<Cell>]) -> Vec<String> {
    let cell = |cell: &Cell| match cell.verdict.filter(|&verdict| verdict != Verdict::Pass) {
        Some(verdict) => format!("**{} ({verdict})**", text(&cell.text)),
        None => text(&cell.text),
    };
    let row =
        |row: &Vec<Cell>| format!("| {} |", row.iter().map(cell).collect::<Vec<_>>().join(" | "));
    let heading = format!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
    [heading].into_iter().chain(rows.iter().map(row)).collect()
}

fn entry(entry: &Entry) -> String {
    let (name, headline) = (text(&entry.name), text(entry.headline()));
    if !entry.has_evidence() {
        return format!("- **{name}** ({}): {headline}\n", entry.status());
    }
    let evidence = entry.evidence();
    let evidence = &evidence[..evidence.floor_char_boundary(LONGEST_EVIDENCE)];
    // A fence is closed only by one at least as long.
    let longest_run = evidence.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("**{name}**: {headline}\n\n{fence}text\n{evidence}\n{fence}\n")
}

/// Keeps outside text from becoming markup or a new line.
fn text(outside: &str) -> String {
    let escape = |letter| {
        if r"\`*_[]<>|&~#$!@".contains(letter) {
            format!("\\{letter}")
        } else {
            String::from(letter)
        }
    };
    inert(&outside.replace(['\n', '\t'], " ")).chars().map(escape).collect()
}
