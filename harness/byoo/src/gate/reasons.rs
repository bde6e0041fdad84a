//! The grounds for a gate's verdict, in a sentence each.

use std::collections::BTreeSet;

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
    let unjudged = cases.iter().filter(|pair| pair.1.candidate_has_no_verdict());
    let (on_both, on_candidate): (Vec<_>, Vec<_>) = unjudged.partition(|pair| pair.1.never_began());
    let names = |all: Vec<&(&str, &Runs)>| -> Vec<String> {
        all.iter().map(|pair| pair.0.into()).collect()
    };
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

/// That some changes are not accepted, if any are `open`.
fn unaccepted(part: Part, what: &str, mut open: impl Iterator<Item = String>) -> Option<Reason> {
    let first = open.next()?;
    let how_many = counted(
        1 + open.count(),
        &format!("change in {what} is"),
        &format!("changes in {what} are"),
    );
    Some(Reason {
        verdict: Verdict::Fail,
        part,
        message: format!("{how_many} not accepted, first {first}"),
    })
}

fn passing(part: Part, message: &str) -> Reason {
    Reason { verdict: Verdict::Pass, part, message: message.into() }
}

/// What the changes in the stored items give.
pub fn of_content(record: &GateRecord) -> Vec<Reason> {
    let (part, changes) = (Part::Delivery, &record.content);
    let open = changes.iter().filter(|change| change.verdict == Verdict::Fail);
    let accepted = changes.iter().filter(|change| change.accepted.is_some()).count();
    let fixes = changes.iter().filter(|change| change.is_fix).count();
    let reasons = [
        unaccepted(
            part,
            "the stored items",
            open.map(|change| format!("{} in {}", change.cause, change.cases[0])),
        ),
        (changes.is_empty() && record.is_complete(part))
            .then(|| passing(part, "the stored items are the same")),
        note(
            part,
            accepted,
            "change in the stored items is accepted",
            "changes in the stored items are accepted",
        ),
        note(
            part,
            fixes,
            "change makes items what they should be",
            "changes make items what they should be",
        ),
    ];
    reasons.into_iter().flatten().collect()
}

/// What the changes in the settings give.
pub fn of_settings(record: &GateRecord, were_compared: bool) -> Vec<Reason> {
    let (part, changes) = (Part::Compatibility, &record.settings);
    let open = || changes.iter().filter(|change| change.verdict == Verdict::Fail);
    let accepted = changes.iter().filter(|change| change.accepted.is_some()).count();
    let reasons = [
        unaccepted(part, "the settings", open().map(ToString::to_string)),
        (changes.is_empty() && were_compared).then(|| passing(part, "the settings are the same")),
        note(
            part,
            accepted,
            "change in the settings is accepted",
            "changes in the settings are accepted",
        ),
        note(
            part,
            changes.len() - open().count() - accepted,
            "other setting differs",
            "other settings differ",
        ),
        note(
            part,
            record.feature_gates.len(),
            "feature gate has another default",
            "feature gates have another default",
        ),
    ];
    reasons.into_iter().flatten().collect()
}

/// What the changes in telemetry give.
pub fn of_telemetry(record: &GateRecord) -> Vec<Reason> {
    let (part, changes) = (Part::Compatibility, &record.changes);
    let open = || changes.iter().filter(|judged| judged.verdict == Verdict::Fail);
    let accepted = changes.iter().filter(|judged| judged.accepted.is_some()).count();
    let reasons = [
        unaccepted(part, "telemetry", open().map(|judged| judged.change.to_string())),
        (changes.is_empty() && record.is_complete(part))
            .then(|| passing(part, "the telemetry is the same")),
        note(part, accepted, "change is accepted", "changes are accepted"),
        note(
            part,
            changes.len() - open().count() - accepted,
            "change only adds",
            "changes only add",
        ),
        (record.queries > 0).then(|| of_queries(record)),
    ];
    reasons.into_iter().flatten().collect()
}

fn of_queries(
    GateRecord { changes, queries, unparsed, unseen_queries, .. }: &GateRecord,
) -> Reason {
    let breaking = changes.iter().filter(|judged| !judged.impacts.is_empty());
    let affected = breaking.clone().flat_map(|judged| &judged.impacts).map(|impact| &impact.query);
    let affected = affected.collect::<BTreeSet<_>>().len();
    let mut parts =
        vec![format!("the changes affect {affected} of {}", counted(*queries, "query", "queries"))];
    for (count, what) in [
        (unparsed.len(), "could not be checked in full"),
        (unseen_queries.len(), "read only metrics that were never seen"),
    ] {
        parts.extend((count > 0).then(|| format!("{count} {what}")));
    }
    let verdict = breaking.map(|judged| judged.verdict).fold(Verdict::Pass, Verdict::max);
    Reason { verdict, part: Part::Compatibility, message: parts.join("; ") }
}

/// What the measurement of both sides gives.
pub fn of_throughput(measured: &CaseRecord) -> Vec<Reason> {
    let reason = |verdict, message| Reason { verdict, part: Part::Throughput, message };
    match measured.compared.as_ref().and_then(|compared| compared.ratios) {
        _ if measured.verdict() != Verdict::Pass => measured
            .open_findings()
            .map(|finding| reason(finding.verdict, finding.message.clone()))
            .collect(),
        Some(ratios) => {
            let (cpu, bytes) = (ratios.items_per_cpu_second.inverse(), ratios.wire_bytes);
            vec![reason(
                Verdict::Pass,
                format!("CPU per item is {cpu} the baseline's, and bytes {bytes}"),
            )]
        }
        None => vec![reason(Verdict::Inconclusive, "nothing could be measured".into())],
    }
}
