//! Two subjects on one case, in rounds.

use std::time::{Duration, Instant};

use byoo_input::Located;
use byoo_record::{CaseRecord, Comparison, Finding, Outcome, Verdict};
use byoo_runner::Runner;
use byoo_scenario::{Case, Check};

use super::cost::{is_undecided, judge_cost};
use super::load::Load;
use super::relative;

const GATE_CASE: &str = "throughput/gate";
/// No round starts after this, which keeps the gate within two minutes.
const GATE_TIME: Duration = Duration::from_secs(105);

/// How the two subjects of a round share the machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounds {
    /// Each has it to itself, as rates and latencies need.
    InTurn,
    /// Both run at once, so that a change in its speed cancels out of their ratio.
    Together,
}

/// Measures `case` on both runners in rounds until there are `enough`, and judges its `relative`
/// checks. The record is the candidate's last, with the comparison added. Rounds end early if
/// either side fails the case.
pub async fn compare(
    baseline: &Runner,
    candidate: &Runner,
    case: &Case,
    rounds: Rounds,
    mut enough: impl FnMut(&Comparison) -> bool,
) -> CaseRecord {
    let began = Instant::now();
    let mut own = Load::default().applied_to(case);
    own.scenario.expect.retain(|check| !matches!(check.value, Check::Relative(_)));
    // Floors and ceilings are the candidate's to meet.
    let mut other = own.clone();
    other.scenario.expect.retain(|check| !matches!(check.value, Check::Performance(_)));
    let other = Load::default().applied_to(&other);

    let mut comparison = Comparison::default();
    let mut record = loop {
        // The order alternates, so that neither gains from going first.
        let is_swapped = !comparison.candidate.len().is_multiple_of(2);
        let mut sides = [(baseline, &other), (candidate, &own)];
        sides.rotate_left(is_swapped.into());
        let (first, second) = match rounds {
            Rounds::InTurn => {
                (sides[0].0.run_case(sides[0].1).await, sides[1].0.run_case(sides[1].1).await)
            }
            Rounds::Together => Runner::measure_together(sides).await,
        };
        let (old, mut new) =
            if is_swapped { (second.record, first.record) } else { (first.record, second.record) };
        new.findings.extend(judge_baseline(&old));
        let (Some(before), Some(after), Verdict::Pass) =
            (old.measured, new.measured, new.verdict())
        else {
            break new;
        };
        comparison.baseline.push(before);
        comparison.candidate.push(after);
        comparison = Comparison::of(comparison.baseline, comparison.candidate);
        if enough(&comparison) {
            break new;
        }
    };
    for Located { value, span } in &case.scenario.expect {
        if let Check::Relative(check) = value {
            let findings = relative::judge(check, comparison.ratios.as_ref());
            record
                .findings
                .extend(findings.into_iter().map(|finding| finding.at(case.source.excerpt(*span))));
        }
    }
    record.compared = Some(comparison);
    record.seconds = began.elapsed().as_millis() as f64 / 1000.0;
    record
}

/// Decides within two minutes whether the candidate costs more than the baseline.
/// Nothing else should run meanwhile.
pub async fn compare_for_gate(baseline: &Runner, candidate: &Runner) -> CaseRecord {
    let cases = crate::built_in::cases("throughput").unwrap_or_default();
    let Some(case) = cases.iter().find(|case| case.name == GATE_CASE) else {
        let findings = vec![Finding::not_measured()].into();
        return CaseRecord { findings, ..CaseRecord::default() };
    };
    let began = Instant::now();
    let enough = |so_far: &Comparison| !is_undecided(so_far) || began.elapsed() > GATE_TIME;
    let mut record = compare(baseline, candidate, case, Rounds::Together, enough).await;
    let mut findings = judge_cost(&record.compared.clone().unwrap_or_default());
    // A case that did not pass, or a cost that fails, is the reason for too few rounds.
    if record.verdict() != Verdict::Pass
        || findings.iter().any(|finding| finding.verdict == Verdict::Fail)
    {
        findings.retain(|finding| finding.verdict == Verdict::Fail);
    }
    record.findings.extend(findings);
    record
}

/// A baseline that did not pass its case is nothing to compare with.
pub fn judge_baseline(baseline: &CaseRecord) -> Vec<Finding> {
    let reasons = baseline.open_findings().map(|why| format!("the baseline: {}", why.message));
    reasons.map(|message| Finding::new(Outcome::BaselineFailed, message)).collect()
}
