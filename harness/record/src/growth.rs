//! How fast a subject's memory grows, with the uncertainty of that.

use std::f64::consts::PI;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::interval::student_t;
use crate::timeline::Reading;

/// The share of a soak in which caches and pools fill.
const WARM_UP: f64 = 1.0 / 3.0;
/// Neighbouring readings are not independent, so the line is fitted to the means of this many
/// stretches. A garbage collector's cycles then cancel within a stretch, or widen the interval.
const STRETCHES: usize = 8;
/// An allocator can hand out about this much before the kernel sees any change.
const RESOLUTION: f64 = 256.0 * 1024.0;

/// Bytes a minute, with a 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Growth {
    /// The slope of the fitted line.
    pub estimate: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// The mean of a stretch, with less weight towards its ends. A cycle that the stretch cuts in two
/// then moves it far less than it would a plain mean.
fn centre(stretch: &[Reading], figure: fn(&Reading) -> f64) -> f64 {
    let weight = |index: usize| (PI * (index as f64 + 0.5) / stretch.len() as f64).sin().powi(2);
    let weighted = stretch.iter().enumerate().map(|(index, one)| weight(index) * figure(one));
    weighted.sum::<f64>() / (0..stretch.len()).map(weight).sum::<f64>()
}

impl Growth {
    /// Fits the readings of a soak, after its warm-up. It gives nothing if there are too few.
    pub fn of(readings: &[Reading]) -> Option<Self> {
        let (began, ended) = (readings.first()?.seconds, readings.last()?.seconds);
        let warm = began + (ended - began) * WARM_UP;
        let readings = &readings[readings.partition_point(|reading| reading.seconds < warm)..];
        if readings.len() < STRETCHES {
            return None;
        }
        let boundary = |index: usize| index * readings.len() / STRETCHES;
        let centres: [_; STRETCHES] = std::array::from_fn(|index| {
            let stretch = &readings[boundary(index)..boundary(index + 1)];
            let minutes = centre(stretch, |reading| reading.seconds / 60.0);
            (minutes, centre(stretch, |reading| reading.memory_bytes as f64))
        });
        let mean_minutes = centres.iter().map(|(x, _)| x).sum::<f64>() / STRETCHES as f64;
        let mean_bytes = centres.iter().map(|(_, y)| y).sum::<f64>() / STRETCHES as f64;
        let offsets = centres.map(|(minutes, bytes)| (minutes - mean_minutes, bytes - mean_bytes));
        let spread: f64 = offsets.iter().map(|(x, _)| x * x).sum();
        let estimate = offsets.iter().map(|(x, y)| x * y).sum::<f64>() / spread;
        let residue: f64 = offsets.iter().map(|(x, y)| (y - estimate * x).powi(2)).sum();
        let freedom = STRETCHES - 2;
        let margin = student_t(freedom)? * (residue / freedom as f64 / spread).sqrt()
            + RESOLUTION / ((ended - warm) / 60.0);
        margin.is_finite().then_some(Self {
            estimate,
            low: estimate - margin,
            high: estimate + margin,
        })
    }
}

impl fmt::Display for Growth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [estimate, low, high] =
            [self.estimate, self.low, self.high].map(|bytes| bytes / f64::from(1 << 20));
        f.pad(&format!("{estimate:.2} MiB/min ({low:.2} to {high:.2})"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: f64 = (1 << 20) as f64;

    /// The growth in ten minutes of readings, given the MiB at each second.
    fn growth(mebibytes: impl Fn(f64) -> f64) -> Growth {
        let reading = |second: u32| Reading {
            seconds: second.into(),
            memory_bytes: (mebibytes(second.into()) * MIB) as u64,
            queue_size: None,
        };
        Growth::of(&(0..600).map(reading).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn warm_up_is_no_leak_and_a_steady_rise_is() {
        assert!(growth(|second| 50.0 + second.min(150.0)).high < 0.1 * MIB);
        let leak = growth(|second| 50.0 + second / 30.0);
        assert!(leak.low > 1.9 * MIB && leak.high < 2.1 * MIB, "{leak}");
    }

    #[test]
    fn a_sawtooth_is_no_leak_and_hides_none() {
        for period in [3.0, 7.0, 20.0, 33.0, 60.0, 120.0, 170.0] {
            for phase in 0..10 {
                let tooth =
                    |second: f64| 40.0 * (second / period + f64::from(phase) / 10.0).fract();
                let steady = growth(|second| 100.0 + tooth(second));
                assert!(steady.low < MIB, "{period} s: {steady}");
                assert!(period > 20.0 || steady.high < MIB, "{period} s: {steady}");
                let leak = growth(|second| 100.0 + tooth(second) + second / 30.0);
                assert!(leak.high > MIB, "{period} s: {leak}");
            }
        }
    }

    #[test]
    fn a_short_soak_cannot_show_a_small_limit() {
        let flat = |tenth: u32| Reading { seconds: f64::from(tenth) / 10.0, ..Reading::default() };
        let readings: Vec<_> = (0..30).map(flat).collect();
        assert!(Growth::of(&readings).unwrap().high > MIB);
        assert_eq!(Growth::of(&readings[..9]), None);
    }
}
