//! Two subjects on one case, in alternating rounds.

use std::time::{Duration, Instant};

use byoo_input::Located;
use byoo_record::{CaseRecord, Comparison, Finding, Outcome, Verdict};
use byoo_runner::Runner;
use byoo_scenario::{Case, Check};

use super::load::Load;
use super::relative;

const GATE_CASE: &str = "throughput/gate";
/// No round starts after this, which keeps the gate within two minutes.
const GATE_TIME: Duration = Duration::from_secs(105);
const GATE_LEAST_ROUNDS: usize = 6;
/// The rise in CPU per item that the gate must catch.
const REGRESSION: f64 = 1.10;
/// A rise smaller than this passes, however certain it is.
const TOLERATED: f64 = 1.05;

/// Whether CPU per item is surely no worse, surely worse, or not yet known.
fn gate_verdict(comparison: &Comparison) -> Verdict {
    let Some(ratios) =
        comparison.ratios.filter(|_| comparison.candidate.len() >= GATE_LEAST_ROUNDS)
    else {
        return Verdict::Inconclusive;
    };
    // Each look at a growing sample is another chance of error, so the interval must clear
    // the other hypothesis by a margin.
    match ratios.items_per_cpu_second.inverse() {
        cost if cost.estimate > TOLERATED && cost.low > 1.02 => Verdict::Fail,
        cost if cost.estimate <= TOLERATED && cost.high < REGRESSION - 0.02 => Verdict::Pass,
        _ => Verdict::Inconclusive,
    }
}

/// Measures `case` on both runners in rounds until there are `enough`, and judges its `relative`
/// checks. The record is the candidate's last, with the comparison added. Rounds end early if
/// either side fails the case.
pub async fn compare(
    baseline: &Runner,
    candidate: &Runner,
    case: &Case,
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
        // The order alternates, so that a drift in the machine favours neither.
        let (old, mut new) = if comparison.candidate.len().is_multiple_of(2) {
            (baseline.run_case(&other).await.record, candidate.run_case(&own).await.record)
        } else {
            let new = candidate.run_case(&own).await.record;
            (baseline.run_case(&other).await.record, new)
        };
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
                .extend(findings.into_iter().map(|it| it.at(case.source.excerpt(*span))));
        }
    }
    record.compared = Some(comparison);
    record.seconds = began.elapsed().as_millis() as f64 / 1000.0;
    record
}

/// Decides within two minutes whether the candidate needs more CPU per item than the baseline.
/// Nothing else should run meanwhile.
pub async fn compare_for_gate(baseline: &Runner, candidate: &Runner) -> CaseRecord {
    let cases = crate::built_in::cases("throughput").unwrap_or_default();
    let Some(case) = cases.iter().find(|case| case.name == GATE_CASE) else {
        let findings = vec![Finding::not_measured()].into();
        return CaseRecord { findings, ..CaseRecord::default() };
    };
    let began = Instant::now();
    let enough = |so_far: &Comparison| {
        gate_verdict(so_far) != Verdict::Inconclusive || began.elapsed() > GATE_TIME
    };
    let mut record = compare(baseline, candidate, case, enough).await;
    let finding = judge_cost(&record.compared.clone().unwrap_or_default());
    // A case that did not pass has its own reason for too few rounds.
    let passed = record.verdict() == Verdict::Pass;
    record.findings.extend(finding.filter(|finding| passed || finding.verdict == Verdict::Fail));
    record
}

/// A baseline that did not pass its case is nothing to compare with.
pub fn judge_baseline(baseline: &CaseRecord) -> Vec<Finding> {
    let reasons = baseline.open_findings().map(|why| format!("the baseline: {}", why.message));
    reasons.map(|message| Finding::new(Outcome::BaselineFailed, message)).collect()
}

/// Why the candidate's CPU per item does not pass the gate, if it does not.
pub fn judge_cost(comparison: &Comparison) -> Option<Finding> {
    let cost = comparison.ratios.map(|ratios| ratios.items_per_cpu_second.inverse().to_string());
    let (cost, rounds) =
        (cost.unwrap_or_else(|| "an unknown multiple of".into()), comparison.candidate.len());
    let message = format!("CPU per item is {cost} the baseline's, over {rounds} rounds");
    match gate_verdict(comparison) {
        Verdict::Pass => None,
        Verdict::Fail => Some(Finding::new(Outcome::CostsMore, message)),
        Verdict::Inconclusive => {
            Some(Finding::new(Outcome::TooNoisy, message + "; use a quieter machine"))
        }
    }
}

#[cfg(test)]
mod tests {
    use byoo_record::Measurement;

    use super::*;

    fn verdict(costs: &[f64]) -> Verdict {
        let costing = |cost: f64| Measurement {
            items_per_cpu_second: 1.0 / cost,
            peak_memory_bytes: 1,
            wire_bytes_per_item: 1.0,
            ..Measurement::default()
        };
        let candidate = costs.iter().map(|cost| costing(*cost)).collect();
        gate_verdict(&Comparison::of(vec![costing(1.0); costs.len()], candidate))
    }

    #[test]
    fn the_gate_decides_only_when_the_interval_does() {
        assert_eq!(verdict(&[0.98, 1.02].repeat(3)), Verdict::Pass);
        assert_eq!(verdict(&[1.08, 1.12].repeat(3)), Verdict::Fail);
        assert_eq!(verdict(&[0.8, 1.25].repeat(3)), Verdict::Inconclusive);
        assert_eq!(verdict(&[0.9, 1.35].repeat(3)), Verdict::Inconclusive);
        assert_eq!(verdict(&[1.0; 5]), Verdict::Inconclusive);
    }
}
