//! A gate as a document and as text. Both give the reasons first.

use std::fmt::{self, Display, Formatter};

use byoo_compat::queries::{Impact, Query, Unparsed};
use byoo_record::Verdict;
use byoo_record::report::bench;
use byoo_record::report::document::{Body, Cell, Document, Entry};
use byoo_record::report::terminal::{FAINT, HEADING, badge, inert, section};

use crate::gate::reasons::counted;
use crate::gate::record::{GateRecord, JudgedChange, Symptom};

/// The terminal names this many metrics or cases of one entry, and counts the rest.
const MOST_NAMED: usize = 6;
/// It shows this many entries of a section that does not fail.
const MOST_PASSING: usize = 15;

/// The document.
pub fn document(gate: &GateRecord) -> Document {
    let mut document = Document {
        command: "gate",
        verdict: gate.verdict,
        summary: gate.reasons.first().map(|it| it.message.clone()).unwrap_or_default(),
        facts: vec![
            ("baseline", gate.baseline.clone()),
            ("candidate", gate.candidate.clone()),
            ("seed", gate.seed.to_string()),
        ],
        sections: Vec::new(),
    };
    let reasons = gate.reasons.iter().enumerate().map(|(index, it)| Entry {
        name: format!(
            "{} #{}",
            it.part,
            gate.reasons[..=index].iter().filter(|other| other.part == it.part).count()
        ),
        verdict: Some(it.verdict),
        summary: it.message.clone(),
        ..Entry::default()
    });
    document.add("Reasons", Body::Entries(reasons.collect()));
    let symptoms = |all: &[Symptom], verdict| {
        Body::Entries(all.iter().map(|it| symptom(it, verdict)).collect())
    };
    let changes = |is_addition| {
        let chosen =
            gate.changes.iter().filter(|it| it.change.difference.kind.is_addition() == is_addition);
        Body::Entries(chosen.map(change).collect())
    };
    document.add("Worse", symptoms(&gate.delivery.worse, Verdict::Fail));
    document.add("Changed telemetry", changes(false));
    let unparsed = gate
        .unparsed
        .iter()
        .map(|Unparsed { query, why }| [&place(query), &query.text, why].map(Cell::of).into());
    document.add(
        "Queries not checked in full",
        Body::Table(vec!["Where", "Query", "Why"], unparsed.collect()),
    );
    gate.throughput.iter().for_each(|run| bench::add_to(&mut document, run));
    document.add("Added telemetry", changes(true));
    for (heading, all) in passing_symptoms(gate) {
        document.add(heading, symptoms(all, Verdict::Pass));
    }
    for (heading, lines) in notes(gate) {
        document.add(heading, Body::List(lines));
    }
    document
}

fn passing_symptoms(gate: &GateRecord) -> [(&'static str, &[Symptom]); 3] {
    let it = &gate.delivery;
    [
        ("Better", &it.better),
        ("Findings in only one of three runs", &it.unrepeated),
        ("On both sides", &it.shared),
    ]
}

fn notes(gate: &GateRecord) -> [(&'static str, Vec<String>); 3] {
    let unrepeated = gate.unrepeated_changes.iter().map(|it| format!("{it}, at {}", it.place()));
    [
        ("New deprecation warnings", gate.delivery.new_deprecations.clone()),
        ("Changes in only one of three runs", unrepeated.collect()),
        ("Accepted, but not seen", gate.unused_acceptances.clone()),
    ]
}

fn place(query: &Query) -> String {
    if query.place.is_empty() {
        query.file.clone()
    } else {
        format!("{}: {}", query.file, query.place)
    }
}

fn effect(impact: &Impact) -> String {
    match &impact.through[..] {
        [] => impact.effect.clone(),
        rules => format!("{}, through {}", impact.effect, rules.join(" and ")),
    }
}

fn symptom(Symptom { finding, cases, replay }: &Symptom, verdict: Verdict) -> Entry {
    let outcome = finding.outcome.to_string();
    let sort = [Some(&outcome), finding.kind.as_ref(), finding.field.as_ref()];
    let details = [
        ("cases", Some(cases.join(", "))),
        ("last hop", finding.last_hop.clone()),
        ("example", finding.example.clone()),
        ("replay", Some(replay.clone())),
    ];
    Entry {
        name: sort.into_iter().flatten().cloned().collect::<Vec<_>>().join(": "),
        verdict: Some(verdict),
        summary: finding.message.clone(),
        details: details.into_iter().filter_map(|(label, text)| Some((label, text?))).collect(),
        ..Entry::default()
    }
}

fn change(it: &JudgedChange) -> Entry {
    let mut details = vec![("metrics", it.change.metrics.join(", ")), ("at", it.change.place())];
    if let Some(accepted) = &it.accepted {
        details
            .extend([("reason", accepted.reason.clone()), ("upstream", accepted.upstream.clone())]);
    }
    for impact in &it.impacts {
        details.push(("affects", format!("{}: {}", place(&impact.query), effect(impact))));
        details.push(("query", impact.query.text.clone()));
        details.extend(impact.suggestion.clone().map(|it| ("suggested", it)));
    }
    Entry {
        name: it.change.to_string(),
        verdict: Some(it.verdict),
        summary: format!(
            "{}; affects {}",
            it.change.difference.kind,
            counted(it.impacts.len(), "query", "queries")
        ),
        details,
        ..Entry::default()
    }
}

/// The first few of `names`.
fn some(names: &[String]) -> String {
    let first = inert(&names[..names.len().min(MOST_NAMED)].join(", "));
    match names.len().saturating_sub(MOST_NAMED) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// A query on one line.
fn flat(query: &str) -> String {
    inert(&query.lines().map(str::trim).collect::<Vec<_>>().join(" "))
}

fn brief(f: &mut Formatter, heading: &str, lines: impl Iterator<Item = String>) -> fmt::Result {
    let mut lines: Vec<_> = lines.collect();
    if let more @ 1.. = lines.len().saturating_sub(MOST_PASSING) {
        lines.truncate(MOST_PASSING);
        lines.push(format!("and {more} more; `--html` has them all"));
    }
    section(f, heading, lines)
}

/// The text for a terminal.
pub fn text(gate: &GateRecord) -> impl Display {
    fmt::from_fn(move |f| {
        let verdict = badge(gate.verdict, gate.verdict.as_str().to_uppercase());
        writeln!(f, "{verdict} {HEADING}{} → {}{HEADING:#}", gate.baseline, gate.candidate)?;
        for it in &gate.reasons {
            let mark = ["✓", "?", "×"][it.verdict as usize];
            writeln!(f, "  {} {}: {}", badge(it.verdict, mark), it.part, inert(&it.message))?;
        }
        writeln!(f)?;
        section(f, "Worse", gate.delivery.worse.iter().map(worse))?;
        let (added, changed): (Vec<_>, Vec<_>) =
            gate.changes.iter().partition(|it| it.change.difference.kind.is_addition());
        section(f, "Changed telemetry", changed.into_iter().map(changed_text))?;
        let unparsed = gate.unparsed.iter().map(|it| {
            format!(
                "{}: {}\n      {FAINT}{}{FAINT:#}",
                inert(&place(&it.query)),
                flat(&it.why),
                flat(&it.query.text)
            )
        });
        section(f, "Queries not checked in full", unparsed)?;
        section(f, "Throughput", gate.throughput.iter().flat_map(bench::lines))?;
        let added = added.iter().map(|it| {
            format!("{} {FAINT}at {}{FAINT:#}", inert(&it.change.to_string()), it.change.place())
        });
        brief(f, "Added telemetry", added)?;
        for (heading, all) in passing_symptoms(gate) {
            let line = |it: &Symptom| {
                let more = if it.cases.len() > 1 {
                    format!(" and {} more", it.cases.len() - 1)
                } else {
                    String::new()
                };
                format!(
                    "{} {FAINT}({}{more}){FAINT:#}",
                    inert(&it.finding.message),
                    it.cases[..1.min(it.cases.len())].concat()
                )
            };
            brief(f, heading, all.iter().map(line))?;
        }
        for (heading, lines) in notes(gate) {
            brief(f, heading, lines.iter().map(|it| inert(it)))?;
        }
        if gate.changes.iter().any(|it| it.verdict == Verdict::Fail) {
            writeln!(
                f,
                "To accept changes that upstream meant: `--write-accept FILE`, fill it in, then `--accept FILE`."
            )?;
        }
        let cases = counted(gate.cases.len(), "case", "cases");
        writeln!(f, "{verdict}: {cases} on each side in {:.1} s, seed {}", gate.seconds, gate.seed)
    })
}

fn worse(it: &Symptom) -> impl Display {
    fmt::from_fn(move |f| {
        write!(
            f,
            "{} {}\n      in: {}",
            badge(Verdict::Fail, "×"),
            inert(&it.finding.message),
            some(&it.cases)
        )?;
        let mut details = symptom(it, Verdict::Fail).details.into_iter().skip(1);
        details.try_for_each(|(label, text)| write!(f, "\n      {label}: {}", inert(&text)))
    })
}

fn changed_text(it: &JudgedChange) -> impl Display {
    fmt::from_fn(move |f| {
        let mark = badge(it.verdict, if it.accepted.is_some() { "✓" } else { "×" });
        write!(
            f,
            "{mark} {}: {}",
            some(&it.change.metrics),
            inert(&it.change.difference.to_string())
        )?;
        write!(f, "\n      {FAINT}at {}{FAINT:#}", it.change.place())?;
        if let Some(accepted) = &it.accepted {
            write!(
                f,
                "\n      accepted: {} ({})",
                flat(&accepted.reason),
                flat(&accepted.upstream)
            )?;
        }
        for impact in &it.impacts {
            write!(
                f,
                "\n      {HEADING}{}{HEADING:#}: {}",
                inert(&place(&impact.query)),
                inert(&effect(impact))
            )?;
            write!(f, "\n        - {}", flat(&impact.query.text))?;
            impact.suggestion.iter().try_for_each(|it| write!(f, "\n        + {}", flat(it)))?;
        }
        Ok(())
    })
}
