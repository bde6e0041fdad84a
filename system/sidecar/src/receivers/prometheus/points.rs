//! Writes a metric's readings as OTLP data points.

use byoo_wire::exposition::Kind;
use byoo_wire::protobuf::{WireType, Writer};
use indexmap::IndexMap;

use super::cache::Reading;
use super::request::size;
use super::series::{Part, put_attribute};

const NO_RECORDED_VALUE: u64 = 1;

/// Appends the points that `readings` make, and counts them.
pub(super) fn put_points(out: &mut Vec<u8>, kind: Kind, readings: &[Reading]) -> usize {
    if readings.iter().all(|reading| reading.series.part == Part::Value) {
        for reading in readings {
            put_number(out, reading, None);
        }
        return readings.len();
    }
    let mut points: IndexMap<&[u8], Parts> = IndexMap::new();
    for reading in readings {
        points.entry(&reading.series.attributes).or_default().add(reading);
    }
    let put = |parts: Parts| match kind {
        Kind::Histogram => parts.put_histogram(out),
        Kind::Summary => parts.put_summary(out),
        _ => parts.main.map(|value| put_number(out, value, parts.created)),
    };
    points.into_values().filter_map(put).count()
}

/// The series that make up one point.
#[derive(Default)]
struct Parts<'a> {
    /// The value, or the count.
    main: Option<&'a Reading<'a>>,
    sum: Option<f64>,
    created: Option<f64>,
    bounds: Vec<(f64, &'a Reading<'a>)>,
}

impl<'a> Parts<'a> {
    fn add(&mut self, reading: &'a Reading) {
        match reading.series.part {
            Part::Value | Part::Count => self.main = Some(reading),
            Part::Sum => self.sum = reading.value,
            Part::Created => self.created = reading.value,
            Part::Bound(bound) => self.bounds.push((bound, reading)),
            Part::Resource(_) => {}
        }
    }

    /// Prometheus's buckets are cumulative, and OTLP's are not. Falling counts make no point.
    fn put_histogram(mut self, out: &mut Vec<u8>) -> Option<()> {
        let count = self.main?;
        self.bounds.sort_by(|a, b| a.0.total_cmp(&b.0));
        let finite = || self.bounds.iter().filter(|(bound, _)| *bound != f64::INFINITY);
        let mut below = 0.0;
        let mut buckets = Vec::new();
        for reading in finite().map(|(_, it)| *it).chain([count]) {
            let total = count.value.and(reading.value).unwrap_or_default();
            if total.is_nan() || total < below {
                return None;
            }
            buckets.put_number(WireType::Fixed64, (total - below) as u64);
            below = total;
        }
        out.put_message(1, |out| {
            self.put_totals(out, count, 10);
            out.put_bytes(6, buckets);
            out.put_message(7, |out| {
                finite().for_each(|(bound, _)| out.put_number(WireType::Fixed64, bound.to_bits()));
            });
            for reading in self.bounds.iter().map(|(_, it)| *it).chain([count]) {
                put_exemplar(out, 8, reading);
            }
        });
        Some(())
    }

    fn put_summary(mut self, out: &mut Vec<u8>) -> Option<()> {
        let count = self.main?;
        self.bounds.sort_by(|a, b| a.0.total_cmp(&b.0));
        out.put_message(1, |out| {
            self.put_totals(out, count, 8);
            for (quantile, reading) in &self.bounds {
                out.put_message(6, |out| {
                    out.put_double(1, *quantile);
                    out.put_double(2, reading.value.unwrap_or_default());
                });
            }
        });
        Some(())
    }

    fn put_totals(&self, out: &mut Vec<u8>, count: &Reading, flags_field: u32) {
        put_identity(out, count, self.created);
        let Some(count) = count.value else {
            return out.put_varint(flags_field, NO_RECORDED_VALUE);
        };
        out.put_fixed64(4, count as u64);
        if let Some(sum) = self.sum {
            out.put_double(5, sum);
        }
    }
}

fn put_number(out: &mut Vec<u8>, reading: &Reading, created: Option<f64>) {
    out.put_message_near(1, size(reading), |out| {
        put_identity(out, reading, created);
        match reading.value {
            Some(value) => out.put_double(4, value),
            None => out.put_varint(8, NO_RECORDED_VALUE),
        }
        put_exemplar(out, 5, reading);
    });
}

/// Appends a point's times and attributes. `created` is in seconds.
fn put_identity(out: &mut Vec<u8>, reading: &Reading, created: Option<f64>) {
    if let Some(seconds) = created {
        let whole = (seconds as u64).saturating_mul(1_000_000_000);
        out.put_fixed64(2, whole.saturating_add((seconds.fract() * 1e9) as u64));
    }
    out.put_fixed64(3, nanoseconds(reading.unix_ms));
    out.extend_from_slice(&reading.series.attributes);
}

fn put_exemplar(out: &mut Vec<u8>, field: u32, reading: &Reading) {
    let Some(exemplar) = reading.exemplar else { return };
    out.put_message(field, |out| {
        out.put_fixed64(2, nanoseconds(exemplar.timestamp_ms.unwrap_or(reading.unix_ms)));
        out.put_double(3, exemplar.value);
        for (name, value) in &exemplar.labels {
            match (&**name, hex::decode(&**value)) {
                ("trace_id", Ok(id)) if id.len() == 16 => out.put_bytes(5, id),
                ("span_id", Ok(id)) if id.len() == 8 => out.put_bytes(4, id),
                _ => put_attribute(out, 7, name, value),
            }
        }
    });
}

fn nanoseconds(unix_ms: i64) -> u64 {
    u64::try_from(unix_ms).unwrap_or_default().saturating_mul(1_000_000)
}
