//! The `performance` and `relative` checks.

use byoo_contract::Period;
use byoo_record::{Finding, Interval, Measurement, Outcome, Ratios};
use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::Deserialize;

/// Floors and ceilings. With none, the case is only measured.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Performance {
    /// The fewest verified items per second.
    min_items_per_second: Option<u64>,
    /// The fewest verified items per second of the subject's CPU time.
    min_items_per_cpu_second: Option<u64>,
    /// The longest that the median item may take to reach its vendor.
    max_p50_latency: Option<Period>,
    /// The same for the 99th percentile.
    max_p99_latency: Option<Period>,
    /// The most that the subject may have resident.
    #[schemars(with = "Option<String>")]
    max_peak_memory: Option<ByteSize>,
    /// The most that vendors may be sent for each item.
    max_wire_bytes_per_item: Option<u64>,
    /// The longest that the subject may take to become healthy.
    max_start_up: Option<Period>,
}

impl Performance {
    pub fn judge(&self, measured: Option<&Measurement>) -> Vec<Finding> {
        let Some(it) = measured else { return vec![Finding::not_measured()] };
        let count = |limit: Option<u64>| limit.map(|it| it as f64);
        let millis = |limit: Option<Period>| limit.map(|it| it.0.as_secs_f64() * 1000.0);
        let bytes = self.max_peak_memory.map(|it| it.0 as f64);
        // What is limited, its value and limit, and whether a slow harness makes it look worse.
        let floors = [
            ("items per second", it.items_per_second, count(self.min_items_per_second), true),
            (
                "items per CPU-second",
                it.items_per_cpu_second,
                count(self.min_items_per_cpu_second),
                false,
            ),
        ];
        let ceilings = [
            ("ms of median latency", it.latency_ms.p50, millis(self.max_p50_latency), true),
            ("ms of p99 latency", it.latency_ms.p99, millis(self.max_p99_latency), true),
            ("bytes of peak memory", it.peak_memory_bytes as f64, bytes, true),
            (
                "bytes sent per item",
                it.wire_bytes_per_item,
                count(self.max_wire_bytes_per_item),
                false,
            ),
            ("ms to start", it.start_up_ms, millis(self.max_start_up), false),
        ];
        let too_low = floors.into_iter().filter(|row| row.2.is_some_and(|limit| row.1 < limit));
        let too_high = ceilings.into_iter().filter(|row| row.2.is_some_and(|limit| row.1 > limit));
        let finding = |(what, value, limit, depends_on_harness): (&str, f64, Option<f64>, bool)| {
            let message =
                format!("{value:.0} {what}, where the limit is {:.0}", limit.unwrap_or_default());
            if depends_on_harness && it.harness_was_the_limit {
                Finding::new(Outcome::HarnessLimited, message + ", but the harness was the limit")
            } else {
                Finding::new(Outcome::Performance, message)
            }
            .of_kind(what)
        };
        too_low.chain(too_high).map(finding).collect()
    }
}

/// Limits on the subject's figures as multiples of a baseline's.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Relative {
    /// For example 4, for a quarter of the CPU per item.
    min_items_per_cpu_second: Option<f64>,
    /// For example 0.25.
    max_peak_memory: Option<f64>,
    /// For example 1.2.
    max_wire_bytes: Option<f64>,
}

impl Relative {
    /// A limit is met or missed only if the whole confidence interval says so.
    pub fn judge(&self, ratios: Option<&Ratios>) -> Vec<Finding> {
        let Some(ratios) = ratios else {
            let message = "this check needs two rounds or more of `byoo bench --baseline SUBJECT`";
            return vec![Finding::new(Outcome::NoBaseline, message)];
        };
        let judge =
            |what: &str, ratio: Interval, limit: Option<f64>, holds: fn(f64, f64) -> bool| {
                let limit = limit?;
                let message =
                    format!("{what}: {ratio} the baseline's, where the limit is {limit}×");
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
                self.min_items_per_cpu_second,
                |a, b| a >= b,
            ),
            judge("peak memory", ratios.peak_memory, self.max_peak_memory, |a, b| a <= b),
            judge("bytes sent", ratios.wire_bytes, self.max_wire_bytes, |a, b| a <= b),
        ];
        findings.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use byoo_record::Verdict::{self, Fail, Inconclusive};

    use super::*;

    fn verdicts(findings: &[Finding]) -> Vec<Verdict> {
        findings.iter().map(|finding| finding.verdict).collect()
    }

    #[test]
    fn a_slow_harness_excuses_a_rate_but_not_a_cost() {
        let floors = Performance {
            min_items_per_second: Some(10),
            min_items_per_cpu_second: Some(10),
            ..Performance::default()
        };
        let measured = |rate, harness_was_the_limit| Measurement {
            items_per_second: rate,
            items_per_cpu_second: rate,
            harness_was_the_limit,
            ..Measurement::default()
        };
        assert_eq!(verdicts(&floors.judge(Some(&measured(10.0, true)))), []);
        assert_eq!(verdicts(&floors.judge(Some(&measured(9.0, false)))), [Fail, Fail]);
        assert_eq!(verdicts(&floors.judge(Some(&measured(9.0, true)))), [Inconclusive, Fail]);
        assert_eq!(verdicts(&floors.judge(None)), [Inconclusive]);
    }

    #[test]
    fn a_ratio_is_judged_by_its_whole_interval() {
        let same = Interval { estimate: 1.0, low: 0.9, high: 1.1 };
        let ratios = Ratios { items_per_cpu_second: same, peak_memory: same, wire_bytes: same };
        let limits = Relative {
            min_items_per_cpu_second: Some(4.0),
            max_peak_memory: Some(1.05),
            max_wire_bytes: Some(1.2),
        };
        assert_eq!(verdicts(&limits.judge(Some(&ratios))), [Fail, Inconclusive]);
        assert_eq!(verdicts(&limits.judge(None)), [Inconclusive]);
    }
}
