//! Makes recorded telemetry recent enough to replay.

use byoo_wire::otlp::proto::Exemplar;
use byoo_wire::otlp::{Body, Item, Point};

/// Vendors refuse old data, so every time moves on by the same whole number of seconds.
pub fn shift_to(now_seconds: u64, mut items: Vec<Item>) -> Vec<Item> {
    const SECOND: u64 = 1_000_000_000;
    let latest = |item: &Item| match &item.body {
        Body::Log(log) => log.time_unix_nano.max(log.observed_time_unix_nano),
        _ => item.time_unix_nano(),
    };
    let newest = items.iter().map(latest).max().unwrap_or(0) / SECOND;
    let lag = now_seconds.saturating_sub(newest + 1) * SECOND;
    for item in &mut items {
        let times = match &mut item.body {
            Body::Log(log) => vec![&mut log.time_unix_nano, &mut log.observed_time_unix_nano],
            Body::Span(span) => {
                let events = span.events.iter_mut().map(|event| &mut event.time_unix_nano);
                events
                    .chain([&mut span.start_time_unix_nano, &mut span.end_time_unix_nano])
                    .collect()
            }
            Body::Point(metric) => times_of(&mut metric.point),
        };
        // Zero means that the time is not known.
        times
            .into_iter()
            .filter(|time| **time != 0)
            .for_each(|time| *time = time.saturating_add(lag));
    }
    items
}

/// A point's times. Its exemplars move with it, or a store would file them under another sample.
fn times_of(point: &mut Point) -> Vec<&mut u64> {
    let (own, exemplars): (_, &mut [Exemplar]) = match point {
        Point::Gauge(data) | Point::Sum(data) => {
            ([&mut data.start_time_unix_nano, &mut data.time_unix_nano], &mut data.exemplars)
        }
        Point::Histogram(data) => {
            ([&mut data.start_time_unix_nano, &mut data.time_unix_nano], &mut data.exemplars)
        }
        Point::ExponentialHistogram(data) => {
            ([&mut data.start_time_unix_nano, &mut data.time_unix_nano], &mut data.exemplars)
        }
        Point::Summary(data) => {
            ([&mut data.start_time_unix_nano, &mut data.time_unix_nano], &mut [])
        }
    };
    exemplars.iter_mut().map(|exemplar| &mut exemplar.time_unix_nano).chain(own).collect()
}
