//! A summary for a pull request. Hosts cut a comment at about 65,000 characters, so it leaves
//! out what passed and stops each list early.

use std::fmt::{self, Display, Formatter};

use super::document::{Body, Document, Entry};
use crate::Verdict;

const MOST_ROWS: usize = 40;
const MOST_ENTRIES: usize = 10;
const LONGEST_EVIDENCE: usize = 1500;

/// The summary.
pub fn summary(document: &Document) -> impl Display {
    fmt::from_fn(move |f| {
        writeln!(
            f,
            "## byoo {}: {}\n",
            document.command,
            document.verdict.as_str().to_uppercase()
        )?;
        let facts: Vec<_> = document
            .facts
            .iter()
            .map(|(label, value)| format!("{label}: {}", text(value)))
            .collect();
        writeln!(f, "{}\n\n{}", text(&document.summary), facts.join(" · "))?;
        for section in &document.sections {
            let heading = |f: &mut Formatter| writeln!(f, "\n### {}\n", text(&section.heading));
            match &section.body {
                Body::List(lines) => {
                    heading(f)?;
                    first(f, MOST_ROWS, lines.iter().map(|line| format!("- {}", text(line))))?;
                }
                Body::Bars(bars) => {
                    heading(f)?;
                    first(
                        f,
                        MOST_ROWS,
                        bars.iter()
                            .map(|bar| format!("- {}: {}", text(&bar.label), text(&bar.caption))),
                    )?;
                }
                Body::Table(columns, rows) => {
                    heading(f)?;
                    writeln!(f, "| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()))?;
                    first(
                        f,
                        MOST_ROWS,
                        rows.iter().map(|row| {
                            let cells = row.iter().map(|cell| match cell.verdict {
                                Some(bad @ (Verdict::Fail | Verdict::Inconclusive)) => {
                                    format!("**{} ({bad})**", text(&cell.text))
                                }
                                _ => text(&cell.text),
                            });
                            format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
                        }),
                    )?;
                }
                Body::Entries(entries) if entries.iter().any(Entry::needs_attention) => {
                    heading(f)?;
                    first(
                        f,
                        MOST_ENTRIES,
                        entries.iter().filter(|it| it.needs_attention()).map(entry),
                    )?;
                }
                Body::Entries(_) => {}
            }
        }
        Ok(())
    })
}

fn first(f: &mut Formatter, most: usize, mut lines: impl Iterator<Item = String>) -> fmt::Result {
    lines.by_ref().take(most).try_for_each(|line| writeln!(f, "{line}"))?;
    match lines.count() {
        0 => Ok(()),
        more => writeln!(f, "\nAnd {more} more."),
    }
}

fn entry(entry: &Entry) -> String {
    let evidence = entry.evidence();
    let evidence = &evidence[..evidence.floor_char_boundary(LONGEST_EVIDENCE)];
    // A fence is closed only by one at least as long.
    let longest_run = evidence.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!(
        "**{}**: {}\n\n{fence}text\n{evidence}\n{fence}\n",
        text(&entry.name),
        text(&entry.summary)
    )
}

/// Keeps outside text from becoming markup or a new line.
fn text(outside: &str) -> String {
    let escape = |it: char| match it {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' | '$' | '!'
        | '@' => format!("\\{it}"),
        _ if it.is_control() => " ".into(),
        _ => it.into(),
    };
    outside.chars().map(escape).collect()
}
