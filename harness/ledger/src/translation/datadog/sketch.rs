//! A histogram's interval as a sketch. Where in its bucket a sender puts an observation is its
//! own choice, so only what the histogram states is checked.

use byoo_wire::otlp::proto::exponential_histogram_data_point::Buckets;
use byoo_wire::otlp::proto::{ExponentialHistogramDataPoint, HistogramDataPoint};

use crate::translation::bins::Bins;
use crate::translation::expected::Translation;
use crate::translation::limitations::datadog::{BUCKETS, EMPTY_INTERVAL, NOT_FINITE};
use crate::translation::pattern::{Want, Wants, wants};

/// The observations since the point before.
pub struct Interval {
    bins: Bins,
    sum: f64,
    /// The size of the numbers that `sum` was worked out from.
    scale: f64,
    min: Option<f64>,
    max: Option<f64>,
    /// Whether `min` and `max` are this interval's own, not those of a longer time.
    has_own_extremes: bool,
}

impl Interval {
    pub fn explicit(
        point: &HistogramDataPoint,
        last: Option<&HistogramDataPoint>,
        is_delta: bool,
    ) -> Self {
        let last = last.filter(|last| {
            last.count <= point.count && last.explicit_bounds == point.explicit_bounds
        });
        let earlier =
            |index| last.and_then(|last| last.bucket_counts.get(index)).copied().unwrap_or(0);
        let counts = point.bucket_counts.iter().enumerate();
        let counts = counts.map(|(index, count)| count.saturating_sub(earlier(index)));
        let edges = running_total(point.explicit_bounds.iter().copied().zip(counts));
        Self {
            bins: Bins {
                edges,
                total: point.count - last.map_or(0, |last| last.count),
                rounding: 0,
            },
            sum: point.sum() - last.map_or(0.0, HistogramDataPoint::sum),
            scale: point.sum(),
            min: point.min,
            max: point.max,
            has_own_extremes: is_delta,
        }
    }

    pub fn exponential(point: &ExponentialHistogramDataPoint) -> Self {
        let bound = |index: i64| (index as f64 * (-f64::from(point.scale)).exp2()).exp2();
        // Each bucket's inner and outer bound, and its count.
        let side = |side: &Option<Buckets>| -> Vec<_> {
            let buckets =
                side.iter().flat_map(|side| (i64::from(side.offset)..).zip(&side.bucket_counts));
            buckets.map(|(index, &count)| (bound(index), bound(index + 1), count)).collect()
        };
        let negative = side(&point.negative).into_iter().rev();
        let negative = negative.flat_map(|(inner, outer, count)| [(-outer, 0), (-inner, count)]);
        let positive = side(&point.positive).into_iter();
        let positive = positive.flat_map(|(inner, outer, count)| [(inner, 0), (outer, count)]);
        let edges = running_total(negative.chain([(0.0, point.zero_count)]).chain(positive));
        Self {
            bins: Bins { edges, total: point.count, rounding: 1 },
            sum: point.sum(),
            scale: point.sum(),
            min: point.min,
            max: point.max,
            has_own_extremes: true,
        }
    }

    /// The sketch's fields, if it can have any.
    pub fn fields(&self, out: &mut Translation) -> Option<Wants> {
        let count = self.bins.total;
        if count == 0 || !self.sum.is_finite() {
            out.note(if count == 0 { EMPTY_INTERVAL } else { NOT_FINITE });
            return None;
        }
        out.note(BUCKETS);
        let extreme = |stated: Option<f64>| match stated {
            Some(stated) if self.has_own_extremes => Want::number(stated),
            _ => Want::Within(self.min.unwrap_or(f64::MIN)..=self.max.unwrap_or(f64::MAX)),
        };
        Some(wants([
            ("count", Want::is(count)),
            ("sum", Want::about(self.sum, self.scale)),
            ("avg", Want::about(self.sum / count as f64, self.scale)),
            ("min", extreme(self.min)),
            ("max", extreme(self.max)),
            ("bins", Want::Bins(self.bins.clone())),
        ]))
    }
}

fn running_total(buckets: impl Iterator<Item = (f64, u64)>) -> Vec<(f64, u64)> {
    let add = |total: &mut u64, (edge, count)| {
        *total = total.saturating_add(count);
        Some((edge, *total))
    };
    buckets.scan(0, add).collect()
}
