//! Exponential histograms as Prometheus' native histograms.

use byoo_wire::otlp::proto::exponential_histogram_data_point::Buckets;
use byoo_wire::remote_write::{BucketSpan, Histogram, STALE_NAN_BITS};

use crate::exporters::translate::Point;

const COARSEST: i32 = -4;
const FINEST: i32 = 8;

/// The histogram for `point`, or `None` if its buckets are wider than any that Prometheus has.
pub fn histogram(point: &Point<'_>, timestamp: i64) -> Option<Histogram> {
    if point.scale < COARSEST {
        return None;
    }
    let merges = (point.scale - FINEST).clamp(0, 63);
    let (positive_spans, positive_deltas) = layout(&point.positive, merges);
    let (negative_spans, negative_deltas) = layout(&point.negative, merges);
    let (count, sum) = if point.stale {
        (STALE_NAN_BITS, f64::from_bits(STALE_NAN_BITS))
    } else {
        (point.count, point.sum.unwrap_or(f64::NAN))
    };
    Some(Histogram {
        count: Some(count),
        sum,
        schema: point.scale.min(FINEST),
        zero_threshold: if point.zero_threshold == 0.0 { 1e-128 } else { point.zero_threshold },
        zero_count: Some(point.zero_count),
        negative_spans,
        negative_deltas,
        positive_spans,
        positive_deltas,
        reset_hint: 0,
        timestamp,
    })
}

/// The runs of buckets that hold something, after merging neighbours `merges` times over.
fn layout(buckets: &Buckets, merges: i32) -> (Vec<BucketSpan>, Vec<i64>) {
    // OTLP numbers a bucket by its lower bound, and Prometheus by its upper one.
    let indexes = (i64::from(buckets.offset)..).map(|index| (index >> merges) + 1);
    let (mut spans, mut deltas) = (Vec::<BucketSpan>::new(), Vec::<i64>::new());
    let (mut next_index, mut last_count) = (0, 0_i64);
    for (index, &count) in indexes.zip(&buckets.bucket_counts).filter(|(_, count)| **count > 0) {
        let count = count as i64;
        if let Some(delta) = deltas.last_mut().filter(|_| index < next_index) {
            (*delta, last_count) = (delta.wrapping_add(count), last_count.wrapping_add(count));
            continue;
        }
        match spans.last_mut() {
            Some(span) if index == next_index => span.length += 1,
            _ => spans.push(BucketSpan { offset: (index - next_index) as i32, length: 1 }),
        }
        deltas.push(count.wrapping_sub(last_count));
        (next_index, last_count) = (index + 1, count);
    }
    (spans, deltas)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(offset: i32, counts: &[u64], merges: i32) -> (Vec<(i32, u32)>, Vec<i64>) {
        let (spans, deltas) = layout(&Buckets { offset, bucket_counts: counts.into() }, merges);
        (spans.iter().map(|span| (span.offset, span.length)).collect(), deltas)
    }

    #[test]
    fn empty_buckets_become_gaps() {
        assert_eq!(runs(-3, &[0, 4, 6, 0, 0, 1], 0), (vec![(-1, 2), (2, 1)], vec![4, 2, -5]));
    }

    #[test]
    fn a_finer_scale_than_prometheus_has_is_merged() {
        assert_eq!(runs(-1, &[1, 2, 3, 0, 0, 4, 5], 1), (vec![(0, 2), (1, 1)], vec![1, 4, 4]));
    }
}
