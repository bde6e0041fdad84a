//! Whether a candidate costs more than its baseline, from measurements taken in pairs.

use byoo_record::{Comparison, Finding, Interval, Measurement, Outcome, Verdict};

const LEAST_ROUNDS: usize = 6;
/// The rise in CPU or bytes per item that must never pass.
const REGRESSION: f64 = 1.10;
/// A rise smaller than this passes, however certain it is.
const TOLERATED: f64 = 1.05;
/// Each look at a growing sample is another chance of error, so an interval must clear the other
/// hypothesis by this much.
const MARGIN: f64 = 0.02;
/// A noisy figure fails only if its whole interval is above this.
const NOISY_LIMIT: f64 = 1.5;

struct Cost {
    name: &'static str,
    of: fn(&Measurement) -> f64,
    is_noisy: bool,
}

const COSTS: [Cost; 4] = [
    Cost { name: "CPU per item", of: |round| round.items_per_cpu_second.recip(), is_noisy: false },
    Cost {
        name: "the size of an item on the wire",
        of: |round| round.wire_bytes_per_item,
        is_noisy: false,
    },
    Cost { name: "peak memory", of: |round| round.peak_memory_bytes as f64, is_noisy: true },
    Cost { name: "latency", of: |round| round.latency_ms.p90, is_noisy: true },
];

impl Cost {
    fn verdict(&self, ratio: Option<Interval>) -> Verdict {
        match ratio {
            Some(ratio) if self.is_noisy && ratio.low > NOISY_LIMIT => Verdict::Fail,
            _ if self.is_noisy => Verdict::Pass,
            Some(ratio) if ratio.estimate > TOLERATED && ratio.low > 1.0 + MARGIN => Verdict::Fail,
            Some(ratio) if ratio.estimate <= TOLERATED && ratio.high < REGRESSION - MARGIN => {
                Verdict::Pass
            }
            _ => Verdict::Inconclusive,
        }
    }
}

/// Each cost that is surely higher, or not yet known to be no higher.
pub fn judge_cost(Comparison { baseline, candidate, .. }: &Comparison) -> Vec<Finding> {
    let rounds = candidate.len();
    let judge = |cost: &Cost| {
        let ratio = Interval::of(
            baseline.iter().zip(candidate).map(|(old, new)| (cost.of)(new) / (cost.of)(old)),
        );
        let times = ratio.map_or("an unknown multiple of".into(), |ratio| ratio.to_string());
        let message = format!("{} is {times} the baseline's, over {rounds} rounds", cost.name);
        match cost.verdict(ratio.filter(|_| rounds >= LEAST_ROUNDS)) {
            Verdict::Pass => None,
            Verdict::Fail => Some(Finding::new(Outcome::CostsMore, message)),
            Verdict::Inconclusive => {
                Some(Finding::new(Outcome::TooNoisy, message + "; use a quieter machine"))
            }
        }
    };
    COSTS.iter().filter_map(judge).collect()
}

/// Whether more rounds would change the verdict.
pub fn is_undecided(comparison: &Comparison) -> bool {
    judge_cost(comparison).iter().map(|finding| finding.verdict).max()
        == Some(Verdict::Inconclusive)
}

#[cfg(test)]
mod tests {
    use byoo_record::Latency;
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn costing([cpu, bytes, memory, latency]: [f64; 4]) -> Measurement {
        Measurement {
            items_per_cpu_second: cpu.recip(),
            wire_bytes_per_item: bytes,
            peak_memory_bytes: (memory * 1e6) as u64,
            latency_ms: Latency { p90: latency, ..Latency::default() },
            ..Measurement::default()
        }
    }

    /// The outcomes if one of the four costs has these ratios, and the rest do not change.
    fn outcomes(which: usize, ratios: &[f64]) -> Vec<Outcome> {
        let round = |&ratio: &f64| {
            costing(std::array::from_fn(|index| if index == which { ratio } else { 1.0 }))
        };
        let comparison = Comparison::of(
            vec![costing([1.0; 4]); ratios.len()],
            ratios.iter().map(round).collect(),
        );
        judge_cost(&comparison).iter().map(|finding| finding.outcome).collect()
    }

    #[test]
    fn a_cost_is_decided_only_when_its_interval_is() {
        for steady in [0, 1] {
            assert_eq!(outcomes(steady, &[0.98, 1.02].repeat(3)), []);
            assert_eq!(outcomes(steady, &[1.08, 1.12].repeat(3)), [Outcome::CostsMore]);
            assert_eq!(outcomes(steady, &[8.3; 6]), [Outcome::CostsMore]);
            assert_eq!(outcomes(steady, &[0.9, 1.35].repeat(3)), [Outcome::TooNoisy]);
        }
        for noisy in [2, 3] {
            assert_eq!(outcomes(noisy, &[1.0, 2.5].repeat(3)), []);
            assert_eq!(outcomes(noisy, &[1.7, 2.0].repeat(3)), [Outcome::CostsMore]);
        }
        assert_eq!(outcomes(0, &[1.0; 5]), [Outcome::TooNoisy; 2]);
    }

    #[test]
    fn with_noise_of_4_percent_a_round_a_tenth_more_cpu_fails_and_the_same_passes() {
        let mut rng = SmallRng::seed_from_u64(1);
        let mut verdicts = |rise: f64| {
            let mut counts = [0; 3];
            for _ in 0..1000 {
                let mut so_far = Comparison::default();
                while so_far.candidate.len() < 25 && is_undecided(&so_far) {
                    let noise = ((0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0) * 0.04;
                    so_far.baseline.push(costing([1.0; 4]));
                    so_far.candidate.push(costing([rise * noise.exp(), 1.0, 1.0, 1.0]));
                }
                counts
                    [judge_cost(&so_far).first().map_or(0, |finding| finding.verdict as usize)] +=
                    1;
            }
            counts
        };
        let ([_, _, false_alarms], [missed, _, caught]) = (verdicts(1.0), verdicts(1.1));
        assert!(
            false_alarms < 10 && missed <= 2 && caught >= 900,
            "{false_alarms} {missed} {caught}"
        );
    }
}
