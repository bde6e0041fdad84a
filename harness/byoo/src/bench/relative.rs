//! The `relative` check, which needs two subjects.

use byoo_record::{Finding, Interval, Outcome, Ratios};
use byoo_scenario::check::Relative;

/// A limit is met or missed only if the whole confidence interval says so.
pub fn judge(check: &Relative, ratios: Option<&Ratios>) -> Vec<Finding> {
    let Some(ratios) = ratios else { return vec![Finding::no_baseline()] };
    let judge = |what: &str, ratio: Interval, limit: Option<f64>, holds: fn(f64, f64) -> bool| {
        let limit = limit?;
        let message = format!("{what}: {ratio} the baseline's, where the limit is {limit}×");
        match [ratio.low, ratio.high].map(|end| holds(end, limit)) {
            [true, true] => None,
            [false, false] => Some(Finding::new(Outcome::Relative, message).of_kind(what)),
            _ => Some(Finding::new(Outcome::TooNoisy, message + "; run more rounds")),
        }
    };
    let findings = [
        judge(
            "items per CPU-second",
            ratios.items_per_cpu_second,
            check.min_items_per_cpu_second,
            |a, b| a >= b,
        ),
        judge("peak memory", ratios.peak_memory, check.max_peak_memory, |a, b| a <= b),
        judge("bytes sent", ratios.wire_bytes, check.max_wire_bytes, |a, b| a <= b),
    ];
    findings.into_iter().flatten().collect()
}
