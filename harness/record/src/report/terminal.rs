//! The report for a terminal. It always has colour codes; the stream that prints it strips them
//! when it is piped or `NO_COLOR` is set.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};

use super::run as totals;
use crate::{CaseRecord, Counts, Finding, RunRecord, Verdict};

/// The style of a heading.
pub const HEADING: Style = Style::new().bold();
/// The style of what matters least.
pub const FAINT: Style = Style::new().dimmed();

/// A case shows this many findings, and counts the rest.
const MOST_FINDINGS: usize = 8;
/// A run shows this many cases in full, and names the rest.
const MOST_CASES: usize = 10;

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

/// Outside text, with the control characters that could drive a terminal spelled out.
pub fn inert(text: &str) -> String {
    let spell = |it: char| {
        if it.is_control() && it != '\t' { it.escape_debug().to_string() } else { it.into() }
    };
    text.chars().map(spell).collect()
}

/// A whole run: failures first, and the verdict last.
pub fn run(run: &RunRecord) -> impl Display {
    fmt::from_fn(move |f| {
        let mut open: Vec<_> = run.cases.iter().filter(|it| it.verdict != Verdict::Pass).collect();
        open.sort_by_key(|it| std::cmp::Reverse(it.verdict));
        for it in open.iter().take(MOST_CASES) {
            writeln!(f, "{}", case(it))?;
        }
        let brief = open.iter().skip(MOST_CASES).map(|it| {
            let first = it.open_findings().next();
            format!(
                "{} {}: {}",
                badge(it.verdict, it.verdict),
                it.name,
                inert(first.map_or("", |it| &it.message))
            )
        });
        section(f, "More that did not pass", brief)?;
        let known = totals::known_causes(run).into_iter();
        section(
            f,
            "Known findings",
            known.map(|(cause, cases)| format!("{} {FAINT}({cases}){FAINT:#}", inert(cause))),
        )?;
        section(f, "Known findings that have gone", totals::gone(run).map(|line| inert(&line)))?;
        let not_carried =
            totals::not_carried(run).into_iter().map(|((provider, name, reason), items)| {
                format!("{provider}: {name} ({items}). {FAINT}{reason}{FAINT:#}")
            });
        section(f, "Not representable", not_carried)?;
        section(f, "Overlay", &run.overlay)?;
        matrix(f, run)?;
        section(f, "Measured", super::bench::lines(run).iter().map(|line| inert(line)))?;
        let (subject, seed, network) = (&run.subject, run.seed, totals::network(run));
        writeln!(f, "{FAINT}subject {subject}, seed {seed}, network {network}{FAINT:#}")?;
        writeln!(
            f,
            "{}: {}",
            badge(run.verdict, run.verdict.as_str().to_uppercase()),
            totals::summary(run)
        )
    })
}

/// One case that did not pass.
pub fn case(case: &CaseRecord) -> impl Display {
    fmt::from_fn(move |f| {
        let verdict = badge(case.verdict, case.verdict.as_str().to_uppercase());
        writeln!(f, "{verdict} {HEADING}{}{HEADING:#}  {}", case.name, inert(&case.title))?;
        let open: Vec<_> = case.open_findings().collect();
        let mut last_place = None;
        for it in open.iter().take(MOST_FINDINGS) {
            if let Some(at) = it.at.as_ref().filter(|&at| last_place != Some(at)) {
                at.to_string().lines().try_for_each(|line| writeln!(f, "  {}", inert(line)))?;
                last_place = Some(at);
            }
            finding(f, it)?;
        }
        if open.len() > MOST_FINDINGS {
            writeln!(
                f,
                "  and {} more findings; `--format json` has them all",
                open.len() - MOST_FINDINGS
            )?;
        }
        if case.ledger != Counts::default() {
            writeln!(f, "  ledger: {}", counts(case.ledger))?;
        }
        if !case.log_tail.is_empty() {
            writeln!(f, "  the subject's last lines:")?;
        }
        case.log_tail
            .iter()
            .try_for_each(|line| writeln!(f, "    {FAINT}{}{FAINT:#}", inert(line)))?;
        case.kept.iter().try_for_each(|folder| writeln!(f, "  kept in: {folder}"))?;
        writeln!(f, "  replay: {}", case.replay)
    })
}

fn finding(f: &mut Formatter, finding: &Finding) -> fmt::Result {
    writeln!(f, "  {} {}", badge(finding.verdict, "×"), inert(&finding.message))?;
    let details =
        [("ids", &finding.ids), ("last hop", &finding.last_hop), ("example", &finding.example)];
    details.iter().try_for_each(|(label, text)| {
        text.iter().try_for_each(|text| writeln!(f, "      {label}: {}", inert(text)))
    })
}

/// The counts that are not zero.
pub fn counts(counts: Counts) -> String {
    let fields = serde_json::to_value(counts).unwrap_or_default();
    let nonzero = fields.as_object().into_iter().flatten().filter(|(_, count)| **count != 0);
    nonzero.map(|(fate, count)| format!("{count} {fate}")).collect::<Vec<_>>().join(", ")
}

/// A heading over indented lines, or nothing if there are none.
pub fn section(
    f: &mut Formatter,
    heading: &str,
    lines: impl IntoIterator<Item: Display>,
) -> fmt::Result {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_none() {
        return Ok(());
    }
    writeln!(f, "{HEADING}{heading}{HEADING:#}")?;
    lines.try_for_each(|line| writeln!(f, "  {line}"))?;
    writeln!(f)
}

fn matrix(f: &mut Formatter, run: &RunRecord) -> fmt::Result {
    let rows = totals::matrix(run);
    if rows.len() < 2 {
        return Ok(());
    }
    writeln!(
        f,
        "{HEADING}{:16}{:>12}{:>12}{:>12}{HEADING:#}",
        "Cases passed", "logs", "metrics", "traces"
    )?;
    for row in rows {
        write!(f, "  {:14}", row[0].text)?;
        for cell in &row[1..] {
            let text = format!("{:>12}", cell.text);
            match cell.verdict {
                Some(worst) => write!(f, "{}", badge(worst, text))?,
                None => write!(f, "{FAINT}{text}{FAINT:#}")?,
            }
        }
        writeln!(f)?;
    }
    writeln!(f)
}
