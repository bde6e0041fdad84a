//! The grounds for a gate's verdict, in a sentence each.

use std::collections::BTreeSet;

use byoo_compat::snapshot::View;
use byoo_record::{CaseRecord, Verdict};

use super::delivery::{Runs, lone_failures};
use super::record::{GateRecord, Part, Reason, Symptom};

/// A number with its noun.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// What the findings of the two sides give.
pub fn of_delivery(record: &GateRecord, part: Part) -> Vec<Reason> {
    let cases = |all: &[Symptom]| {
        counted(all.iter().flat_map(|it| &it.cases).collect::<BTreeSet<_>>().len(), "case", "cases")
    };
    let (it, mut reasons) = (&record.delivery, Vec::new());
    let mut add = |verdict, message| reasons.push(Reason { verdict, part, message });
    match it.worse.first() {
        Some(first) => add(
            Verdict::Fail,
            format!(
                "{} got worse, first {}: {}",
                cases(&it.worse),
                first.cases[0],
                first.finding.message
            ),
        ),
        None => add(
            Verdict::Pass,
            format!("none of {} got worse", counted(record.cases.len(), "case", "cases")),
        ),
    }
    let notes = [
        (&it.better, "got better"),
        (&it.shared, "had findings that both sides share"),
        (&it.unrepeated, "had a finding in only one of three runs"),
    ];
    for (symptoms, what) in notes.into_iter().filter(|it| !it.0.is_empty()) {
        add(Verdict::Pass, format!("{} {what}", cases(symptoms)));
    }
    if !it.new_deprecations.is_empty() {
        add(
            Verdict::Pass,
            counted(
                it.new_deprecations.len(),
                "new deprecation warning",
                "new deprecation warnings",
            ),
        );
    }
    reasons
}

/// Why the runs of these cases do not clear the candidate, whether or not any got worse.
pub(super) fn of_doubts(cases: &[(&str, &Runs)], part: Part) -> Vec<Reason> {
    let unjudged = cases.iter().filter(|it| it.1.candidate_has_no_verdict());
    let (on_both, on_candidate): (Vec<_>, Vec<_>) = unjudged.partition(|it| it.1.never_began());
    let names =
        |all: Vec<&(&str, &Runs)>| -> Vec<String> { all.iter().map(|it| it.0.into()).collect() };
    let failures = lone_failures(cases).map(|(name, it)| format!("{name}: {}", it.message));
    let doubts = [
        (names(on_both), "ran on neither side"),
        (names(on_candidate), "reached no verdict on the candidate"),
        (failures.collect(), "failed once on the candidate in a way that the baseline never did"),
    ];
    let reasons = doubts.into_iter().filter_map(|(all, what)| {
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
pub fn of_telemetry(record: &GateRecord) -> Vec<Reason> {
    let mut reasons = Vec::new();
    let mut add =
        |verdict, message| reasons.push(Reason { verdict, part: Part::Compatibility, message });
    let open: Vec<_> = record.changes.iter().filter(|it| it.verdict == Verdict::Fail).collect();
    let accepted = record.changes.iter().filter(|it| it.accepted.is_some()).count();
    let additions = record.changes.len() - open.len() - accepted;
    match open.first() {
        Some(first) => add(
            Verdict::Fail,
            format!(
                "{} not accepted, first {}",
                counted(open.len(), "change in telemetry is", "changes in telemetry are"),
                first.change
            ),
        ),
        None if record.changes.is_empty() => add(Verdict::Pass, "the telemetry is the same".into()),
        None => {}
    }
    if accepted > 0 {
        add(Verdict::Pass, counted(accepted, "change is accepted", "changes are accepted"));
    }
    if additions > 0 {
        add(Verdict::Pass, counted(additions, "change only adds", "changes only add"));
    }
    if record.queries > 0 {
        let impacts = record
            .changes
            .iter()
            .flat_map(|it| it.impacts.iter().map(|impact| (it.verdict, &impact.query)));
        let affected: BTreeSet<_> =
            impacts.clone().map(|(_, it)| (&it.file, &it.place, &it.text)).collect();
        let verdict = impacts.map(|it| it.0).max().unwrap_or_default();
        let doubt = match record.unparsed.len() {
            0 => String::new(),
            unparsed => format!("; {unparsed} could not be checked in full"),
        };
        add(
            verdict,
            format!(
                "the changes affect {} of {}{doubt}",
                affected.len(),
                counted(record.queries, "query", "queries")
            ),
        );
    }
    reasons
}

/// What the measurement of both sides gives.
pub fn of_throughput(measured: &CaseRecord) -> Reason {
    let ratios = measured.compared.as_ref().and_then(|it| it.ratios);
    let message = match (measured.findings.iter().find(|it| it.verdict == measured.verdict), ratios)
    {
        (Some(finding), _) => finding.message.clone(),
        (None, Some(it)) => {
            format!("CPU per item is {} the baseline's", it.items_per_cpu_second.inverse())
        }
        (None, None) => "nothing could be measured".into(),
    };
    Reason { verdict: measured.verdict, part: Part::Throughput, message }
}
