//! The grounds for a gate's verdict, in a sentence each.

use std::collections::BTreeSet;

use byoo_compat::snapshot::View;
use byoo_record::{CaseRecord, Verdict};

use super::delivery::{Runs, lone_failures};
use super::record::{FindingGroup, GateRecord, Part, Reason};

/// A number with its noun.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// A reason that is given only if `count` is above zero.
fn note(part: Part, count: usize, one: &str, many: &str) -> Option<Reason> {
    (count > 0).then(|| Reason { verdict: Verdict::Pass, part, message: counted(count, one, many) })
}

/// What the findings of the two sides give.
pub fn of_delivery(GateRecord { delivery, cases, .. }: &GateRecord, part: Part) -> Vec<Reason> {
    let cases_in = |groups: &[FindingGroup]| {
        groups.iter().flat_map(|group| &group.cases).collect::<BTreeSet<_>>().len()
    };
    let (verdict, message) = match delivery.worse.first() {
        Some(FindingGroup { finding, cases, .. }) => {
            let worse = counted(cases_in(&delivery.worse), "case", "cases");
            (Verdict::Fail, format!("{worse} got worse, first {}: {}", cases[0], finding.message))
        }
        None => {
            (Verdict::Pass, format!("none of {} got worse", counted(cases.len(), "case", "cases")))
        }
    };
    let notes = [
        (&delivery.better, "got better"),
        (&delivery.shared, "had findings that both sides share"),
        (&delivery.unrepeated, "had a finding in only one of three runs"),
    ];
    let notes = notes.map(|(groups, what)| {
        note(part, cases_in(groups), &format!("case {what}"), &format!("cases {what}"))
    });
    let warnings = delivery.new_deprecations.len();
    let warnings = note(part, warnings, "new deprecation warning", "new deprecation warnings");
    [Some(Reason { verdict, part, message })]
        .into_iter()
        .chain(notes)
        .chain([warnings])
        .flatten()
        .collect()
}

/// Why the runs of these cases do not clear the candidate, whether or not any got worse.
pub(super) fn of_unjudged(cases: &[(&str, &Runs)], part: Part) -> Vec<Reason> {
    let unjudged = cases.iter().filter(|it| it.1.candidate_has_no_verdict());
    let (on_both, on_candidate): (Vec<_>, Vec<_>) = unjudged.partition(|it| it.1.never_began());
    let names =
        |all: Vec<&(&str, &Runs)>| -> Vec<String> { all.iter().map(|it| it.0.into()).collect() };
    let failures = lone_failures(cases).map(|(name, it)| format!("{name}: {}", it.message));
    let unjudged = [
        (names(on_both), "ran on neither side"),
        (names(on_candidate), "reached no verdict on the candidate"),
        (failures.collect(), "failed once on the candidate in a way that the baseline never did"),
    ];
    let reasons = unjudged.into_iter().filter_map(|(all, what)| {
        let first = all.first()?;
        let message = format!("{} {what}, first {first}", counted(all.len(), "case", "cases"));
        Some(Reason { verdict: Verdict::Inconclusive, part, message })
    });
    reasons.collect()
}

/// That the baseline stored nothing in `view` or, without one, anywhere.
pub fn of_nothing_stored(view: Option<&View>) -> Reason {
    let place = view.map_or("any provider".into(), View::to_string);
    let message = format!("there is no telemetry of the baseline's at {place} to compare with");
    Reason { verdict: Verdict::Inconclusive, part: Part::Compatibility, message }
}

/// What the changes in telemetry give.
pub fn of_telemetry(GateRecord { changes, queries, unparsed, .. }: &GateRecord) -> Vec<Reason> {
    let part = Part::Compatibility;
    let reason = |verdict, message| Reason { verdict, part, message };
    let open: Vec<_> = changes.iter().filter(|judged| judged.verdict == Verdict::Fail).collect();
    let how_many = counted(open.len(), "change in telemetry is", "changes in telemetry are");
    let accepted = changes.iter().filter(|judged| judged.accepted.is_some()).count();
    let breaking = changes.iter().filter(|judged| !judged.impacts.is_empty());
    let affected = breaking.clone().flat_map(|judged| &judged.impacts).map(|impact| &impact.query);
    let affected = affected.collect::<BTreeSet<_>>().len();
    let mut effect =
        format!("the changes affect {affected} of {}", counted(*queries, "query", "queries"));
    if !unparsed.is_empty() {
        effect = format!("{effect}; {} could not be checked in full", unparsed.len());
    }
    let worst = breaking.map(|judged| judged.verdict).fold(Verdict::Pass, Verdict::max);
    let reasons = [
        open.first()
            .map(|first| format!("{how_many} not accepted, first {}", first.change))
            .map(|message| reason(Verdict::Fail, message)),
        changes.is_empty().then(|| reason(Verdict::Pass, "the telemetry is the same".into())),
        note(part, accepted, "change is accepted", "changes are accepted"),
        note(part, changes.len() - open.len() - accepted, "change only adds", "changes only add"),
        (*queries > 0).then(|| reason(worst, effect)),
    ];
    reasons.into_iter().flatten().collect()
}

/// What the measurement of both sides gives.
pub fn of_throughput(measured: &CaseRecord) -> Reason {
    let ratios = measured.compared.as_ref().and_then(|it| it.ratios);
    let message =
        match (measured.findings.iter().find(|it| it.verdict == measured.verdict()), ratios) {
            (Some(finding), _) => finding.message.clone(),
            (None, Some(it)) => {
                format!("CPU per item is {} the baseline's", it.items_per_cpu_second.inverse())
            }
            (None, None) => "nothing could be measured".into(),
        };
    Reason { verdict: measured.verdict(), part: Part::Throughput, message }
}
