//! A probe's record for a terminal: what to fix first, and the verdicts last.

use std::fmt::{self, Display, Formatter};

use byoo_record::Verdict;
use byoo_record::report::terminal::{FAINT, HEADING, badge, inert};

use super::{level_name, totals, word};
use crate::record::{CheckRecord, LaneRecord, Level, Outcome, ProbeRecord};

/// A finding shows this many of its requests.
const MOST_EXCHANGES: usize = 3;

/// The whole report.
pub fn text(probe: &ProbeRecord) -> impl Display {
    fmt::from_fn(move |f| {
        writeln!(f, "{HEADING}{} {}{HEADING:#}", probe.provider, inert(&probe.endpoint))?;
        findings(f, probe)?;
        if probe.dry_run { plan(f, probe) } else { verdicts(f, probe) }
    })
}

/// Each failed or open check, once for all the signals that it ended the same way for.
fn findings(f: &mut Formatter<'_>, probe: &ProbeRecord) -> fmt::Result {
    let mut found: Vec<(&CheckRecord, Vec<&str>)> = Vec::new();
    for lane in &probe.lanes {
        for check in lane.checks.iter().filter(|it| is_finding(it)) {
            match found
                .iter_mut()
                .find(|(it, _)| (&it.id, &it.detail) == (&check.id, &check.detail))
            {
                Some((_, signals)) => signals.push(lane.signal.lowercase()),
                None => found.push((check, vec![lane.signal.lowercase()])),
            }
        }
    }
    found.sort_by_key(|(check, _)| check.level);
    found.iter().try_for_each(|(check, signals)| finding(f, check, &signals.join(", ")))
}

/// A check that an earlier failure kept from running is only counted.
fn is_finding(check: &CheckRecord) -> bool {
    check.outcome == Outcome::Fail
        || (check.outcome == Outcome::Inconclusive && !check.was_blocked())
}

fn finding(f: &mut Formatter<'_>, check: &CheckRecord, signals: &str) -> fmt::Result {
    let level = level_name(check.level);
    let colour =
        if check.level == Level::Must { check.outcome.verdict() } else { Verdict::Inconclusive };
    writeln!(
        f,
        "\n{} {HEADING}{}{HEADING:#} ({level}) for {signals}",
        badge(colour, check.outcome),
        check.id
    )?;
    let mut line =
        |label: &str, text: &str| writeln!(f, "  {FAINT}{label:<8}{FAINT:#}{}", inert(text));
    line("rule", &check.rule)?;
    line("found", &check.detail)?;
    for exchange in &check.exchanges[check.exchanges.len().saturating_sub(MOST_EXCHANGES)..] {
        line("sent", &exchange.request)?;
        line("got", exchange.reply.as_deref().unwrap_or_default())?;
    }
    if check.outcome == Outcome::Fail {
        line("effect", &check.consequence)?;
        line("fix", &check.fix)?;
    }
    line("source", &check.source)
}

fn verdicts(f: &mut Formatter<'_>, probe: &ProbeRecord) -> fmt::Result {
    let width = probe.lanes.iter().map(|lane| lane.host.len()).max().unwrap_or_default().max(4);
    writeln!(
        f,
        "\n{HEADING}{:width$}  signal   works with BYOO  conforms  checks{HEADING:#}",
        "host"
    )?;
    for lane in &probe.lanes {
        let answer = |verdict, width: usize| badge(verdict, format!("{:width$}", word(verdict)));
        let (works, conforms) = (answer(lane.works, 15), answer(lane.conforms, 8));
        let (host, signal) = (inert(&lane.host), lane.signal.lowercase());
        writeln!(f, "{host:width$}  {signal:7}  {works}  {conforms}  {}", tally(lane))?;
    }
    writeln!(f)?;
    for lane in &probe.lanes {
        if let Some(counts) = &lane.ledger {
            let (found, all) = (counts.delivered, counts.acknowledged);
            writeln!(
                f,
                "Read back {found} of {all} acknowledged items of {}.",
                lane.signal.lowercase()
            )?;
        }
    }
    let unread =
        probe.lanes.iter().filter(|it| it.ledger.is_none()).map(|it| it.signal.lowercase());
    let unread = unread.collect::<Vec<_>>().join(", ");
    if !unread.is_empty() {
        writeln!(f, "Storage was not checked for {unread}: see --readback-cmd and --query-url.")?;
    }
    let verdict = badge(probe.verdict, probe.verdict);
    writeln!(
        f,
        "{verdict}: {} in {:.1} s, marked byoo_probe={}",
        totals(probe),
        probe.seconds,
        probe.marker
    )
}

fn tally(lane: &LaneRecord) -> String {
    let words = [
        (Outcome::Pass, "passed"),
        (Outcome::Fail, "failed"),
        (Outcome::Inconclusive, "open"),
        (Outcome::Skipped, "skipped"),
    ];
    let counts = words.into_iter().filter_map(|(outcome, word)| {
        let count = lane.checks.iter().filter(|check| check.outcome == outcome).count();
        (count > 0).then(|| format!("{count} {word}"))
    });
    counts.collect::<Vec<_>>().join(", ")
}

fn plan(f: &mut Formatter<'_>, probe: &ProbeRecord) -> fmt::Result {
    for lane in probe.lanes.iter().filter(|lane| lane.requests > 0) {
        writeln!(f, "\n{HEADING}{}{HEADING:#}", lane.signal.lowercase())?;
        for check in &lane.checks {
            for exchange in &check.exchanges {
                writeln!(f, "  {FAINT}{:<23}{FAINT:#}{}", check.id, inert(&exchange.request))?;
            }
        }
    }
    writeln!(f, "\nNothing was sent. A healthy endpoint would get {}.", totals(probe))
}
