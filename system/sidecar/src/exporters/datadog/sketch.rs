//! Histograms as Datadog's sketches: bins that are each 1/64 wider than the one before.

use std::collections::BTreeMap;

use byoo_wire::datadog::Dogsketch;
use byoo_wire::otlp::proto::exponential_histogram_data_point::Buckets;

use crate::exporters::translate::Point;

const GROWTH: f64 = 1.0 + 1.0 / 64.0;
/// The key of the value 1. It puts the smallest value above zero, about 1e-9, at key 1.
const BIAS: i32 = 1338;
const LAST_KEY: i32 = i16::MAX as i32 - 1;
/// The most that one bin can count.
const FULL_BIN: u64 = u16::MAX as u64;
/// The most bins that one sketch may need.
const MOST_BINS: u64 = 65_536;

const MALFORMED: &str = "the histogram's buckets and bounds do not match";
const TOO_LARGE: &str = "the histogram is beyond the range of a Datadog sketch";

fn key_of(value: f64) -> i32 {
    if value.abs() < value_of(1) {
        return 0;
    }
    let key = (value.abs().ln() / GROWTH.ln()).round_ties_even() + f64::from(BIAS);
    (key as i32).clamp(1, LAST_KEY) * value.signum() as i32
}

fn value_of(key: i32) -> f64 {
    GROWTH.powi(key.abs() - BIAS) * f64::from(key.signum())
}

/// The sketch of a point with explicit buckets that covers one interval, unless it is empty.
///
/// `limits` are the least and greatest values ever seen, where the interval's own are unknown.
pub fn from_explicit(
    point: &Point<'_>,
    limits: (Option<f64>, Option<f64>),
) -> Result<Option<Dogsketch>, &'static str> {
    let buckets: Vec<(f64, f64, u64)> = if point.counts.is_empty() {
        let (min, max) =
            (point.min.unwrap_or(f64::NEG_INFINITY), point.max.unwrap_or(f64::INFINITY));
        vec![(min, max, point.count)]
    } else if point.counts.len() == point.bounds.len() + 1 {
        let lower = [f64::NEG_INFINITY].into_iter().chain(point.bounds.iter().copied());
        let upper = point.bounds.iter().copied().chain([f64::INFINITY]);
        lower.zip(upper).zip(&point.counts).map(|((low, high), n)| (low, high, *n)).collect()
    } else {
        return Err(MALFORMED);
    };
    if !buckets.iter().all(|(lower, upper, _)| lower <= upper) {
        return Err(MALFORMED);
    }
    let filled: Vec<_> = buckets.into_iter().filter(|(.., count)| *count > 0).collect();
    let (Some(&(lowest, ..)), Some(&(_, highest, _))) = (filled.first(), filled.last()) else {
        return Ok(None);
    };
    let mut bins = BTreeMap::new();
    for (lower, upper, count) in filled {
        // An open bucket, or one that starts at zero, is taken to sit on its other bound.
        let range = match (lower, upper) {
            (f64::NEG_INFINITY, f64::INFINITY) => {
                let mean = point.sum.unwrap_or_default() / count as f64;
                (mean, mean)
            }
            (_, f64::INFINITY) => (lower, lower),
            (f64::NEG_INFINITY | 0.0, _) => (upper, upper),
            range => range,
        };
        spread(&mut bins, range, count);
    }
    let bound = |index: f64, key: Option<&i32>| match key {
        Some(&key) if index.is_infinite() => value_of(key),
        _ => index,
    };
    let min = bound(lowest, bins.keys().next()).max(limits.0.unwrap_or(f64::NEG_INFINITY));
    let max = bound(highest, bins.keys().next_back()).min(limits.1.unwrap_or(f64::INFINITY));
    finish(point, bins, (min, max)).map(Some)
}

/// Shares `count` among the bins from `lower` to `upper` by their widths, in whole observations,
/// rounding as the Datadog Agent does.
fn spread(bins: &mut BTreeMap<i32, u64>, (lower, upper): (f64, f64), count: u64) {
    let mut add = |key, n: u64| {
        let bin = bins.entry(key).or_insert(0_u64);
        *bin = bin.saturating_add(n);
    };
    let (mut key, mut left, mut carried) = (key_of(lower), count, 0.0);
    let mut start = value_of(key);
    for next in key + 1..=key_of(upper) {
        let end = value_of(next);
        let share = (end - start) / (upper - lower) * count as f64;
        if share > 1.0 {
            carried += share.fract();
        }
        let mut whole = share as u64;
        if carried > 1.0 {
            (whole, carried) = (whole.saturating_add(1), carried - 1.0);
        }
        if whole >= left {
            break;
        }
        if whole > 0 {
            add(key, whole);
            (key, start, left) = (next, end, left - whole);
        }
    }
    add(key, left);
}

/// The sketch of a point with exponential buckets that covers one interval, unless it is empty.
pub fn from_exponential(point: &Point<'_>) -> Result<Option<Dogsketch>, &'static str> {
    if !(-10..=20).contains(&point.scale) {
        return Err(TOO_LARGE);
    }
    let log_base = (-f64::from(point.scale)).exp2() * std::f64::consts::LN_2;
    let mut shares = BTreeMap::new();
    if point.zero_count > 0 {
        shares.insert(0, point.zero_count as f64);
    }
    for (buckets, sign) in [(&point.positive, 1), (&point.negative, -1)] {
        share_out(buckets, log_base, point.count == 1, |key, share| {
            *shares.entry(key.max(0) * sign).or_insert(0.0) += share;
        })?;
    }
    let (Some(&first), Some(&last)) = (shares.keys().next(), shares.keys().next_back()) else {
        return Ok(None);
    };
    // Rounding the running total, and not each share, keeps the count exact.
    let (mut exact, mut placed) = (0.0, 0);
    let bins = shares.into_iter().map(|(key, share)| {
        exact += share;
        let before = std::mem::replace(&mut placed, f64::round(exact) as u64);
        (key, placed - before)
    });
    // The middle of a bin, in the sense that makes the relative error least.
    let middle = |key| value_of(key) * 2.0 * GROWTH.sqrt() / (1.0 + GROWTH);
    let extremes = match point.sum {
        Some(only) if point.count == 1 => (only, only),
        _ => (middle(first), middle(last)),
    };
    finish(point, bins, extremes).map(Some)
}

/// Gives `add` each bin's part of each bucket, by how much of the bucket it overlaps. A `lone`
/// observation goes whole to the bin at its bucket's middle.
fn share_out(
    buckets: &Buckets,
    log_base: f64,
    lone: bool,
    mut add: impl FnMut(i32, f64),
) -> Result<(), &'static str> {
    let offset = f64::from(BIAS) + 0.5;
    let position = |log: f64| (log / GROWTH.ln() + offset).floor();
    let edge = |key: i32| ((f64::from(key) - offset) * GROWTH.ln()).exp();
    let indexes = (i64::from(buckets.offset)..).map(|index| index as f64);
    for (index, &count) in indexes.zip(&buckets.bucket_counts).filter(|(_, count)| **count > 0) {
        let (log_lower, log_upper) = (index * log_base, (index + 1.0) * log_base);
        let (lower, upper) = (log_lower.exp(), log_upper.exp());
        if position(log_upper) > f64::from(LAST_KEY) {
            return Err(TOO_LARGE);
        } else if lone || position(log_upper) < 1.0 {
            let middle = 2.0 * lower * upper / (lower + upper);
            add(position(middle.ln()) as i32, count as f64);
            continue;
        }
        for key in position(log_lower).max(0.0) as i32..=position(log_upper) as i32 {
            let start = if key == 0 { lower } else { edge(key).max(lower) };
            let overlap = edge(key + 1).min(upper) - start;
            if overlap > 0.0 {
                add(key, overlap / (upper - lower) * count as f64);
            }
        }
    }
    Ok(())
}

/// Lays out `bins`. The point's own least and greatest values win over the `estimated` ones.
fn finish(
    point: &Point<'_>,
    bins: impl IntoIterator<Item = (i32, u64)>,
    estimated: (f64, f64),
) -> Result<Dogsketch, &'static str> {
    let sum = point.sum.unwrap_or_default();
    let mut sketch = Dogsketch {
        ts: (point.time / 1_000_000_000) as i64,
        cnt: point.count as i64,
        min: point.min.unwrap_or(estimated.0),
        max: point.max.unwrap_or(estimated.1),
        avg: sum / point.count as f64,
        sum,
        ..Dogsketch::default()
    };
    for (key, count) in bins {
        if sketch.k.len() as u64 + count / FULL_BIN > MOST_BINS {
            return Err(TOO_LARGE);
        }
        let full = std::iter::repeat_n(FULL_BIN, (count / FULL_BIN) as usize);
        for part in [count % FULL_BIN].into_iter().chain(full).filter(|part| *part > 0) {
            sketch.k.push(key);
            sketch.n.push(part as u32);
        }
    }
    Ok(sketch)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn total(sketch: Option<Dogsketch>) -> u64 {
        sketch.map_or(0, |sketch| sketch.n.iter().copied().map(u64::from).sum())
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]

        #[test]
        fn every_observation_lands_in_a_bin(
            counts in prop::collection::vec(0..200_000_u64, 5),
            scale in -2..12,
            offset in -40..40,
        ) {
            let mut point = Point::default();
            point.count = counts.iter().sum();
            (point.bounds, point.counts) = (vec![-3.0, 0.0, 0.25, 1e6], counts.clone());
            (point.scale, point.negative) = (scale, Buckets { offset, bucket_counts: counts });
            prop_assert_eq!(total(from_explicit(&point, (None, None)).unwrap()), point.count);
            prop_assert_eq!(total(from_exponential(&point).unwrap()), point.count);
        }
    }

    #[test]
    fn a_count_that_would_take_gigabytes_of_bins_is_refused() {
        let mut point = Point::default();
        (point.bounds, point.counts) = (vec![1.0], vec![u64::MAX, 0]);
        assert_eq!(from_explicit(&point, (None, None)), Err(TOO_LARGE));
    }
}
