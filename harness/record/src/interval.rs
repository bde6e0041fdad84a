//! A ratio with its uncertainty.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A ratio and its 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    /// The geometric mean.
    pub estimate: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// Student's t at 97.5%, with so many degrees of freedom.
pub(crate) fn student_t(freedom: usize) -> Option<f64> {
    const TABLE: [f64; 10] =
        [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];
    // Past the table, this is within 0.2% of the true value.
    Some(TABLE.get(freedom.checked_sub(1)?).copied().unwrap_or(1.96 + 2.4 / (freedom - 1) as f64))
}

impl Interval {
    /// From the ratios of two or more pairs. It works in logarithms, so that twice and half are
    /// equally far from no change.
    pub fn of(ratios: impl IntoIterator<Item = f64>) -> Option<Self> {
        let logarithms: Vec<_> = ratios.into_iter().map(f64::ln).collect();
        let pairs = logarithms.len() as f64;
        let t = student_t(logarithms.len().checked_sub(1)?)?;
        let mean = logarithms.iter().sum::<f64>() / pairs;
        let variance = logarithms.iter().map(|logarithm| (logarithm - mean).powi(2)).sum::<f64>()
            / (pairs - 1.0);
        let margin = t * (variance / pairs).sqrt();
        let [estimate, low, high] = [mean, mean - margin, mean + margin].map(f64::exp);
        margin.is_finite().then_some(Self { estimate, low, high })
    }

    /// The same ratio the other way up.
    #[must_use]
    pub fn inverse(self) -> Self {
        Self { estimate: self.estimate.recip(), low: self.high.recip(), high: self.low.recip() }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:.2}× ({:.2} to {:.2})", self.estimate, self.low, self.high))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_interval_holds_the_true_ratio_19_times_in_20() {
        let mut rng = SmallRng::seed_from_u64(1);
        let mut noise = || ((0..12).map(|_| rng.random::<f64>()).sum::<f64>() / 20.0 - 0.3).exp();
        for pairs in [2, 5, 20] {
            let intervals =
                (0..2000).map(|_| Interval::of((0..pairs).map(|_| 1.5 * noise())).unwrap());
            let held =
                intervals.filter(|interval| (interval.low..interval.high).contains(&1.5)).count();
            assert!((1870..1930).contains(&held), "{held} of 2000 with {pairs} pairs");
        }
        assert_eq!(Interval::of([1.5]), None);
    }
}
