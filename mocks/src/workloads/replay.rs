//! Makes recorded telemetry recent enough to replay.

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
            Body::Point(it) => match &mut it.point {
                Point::Gauge(it) | Point::Sum(it) => {
                    vec![&mut it.start_time_unix_nano, &mut it.time_unix_nano]
                }
                Point::Histogram(it) => vec![&mut it.start_time_unix_nano, &mut it.time_unix_nano],
                Point::ExponentialHistogram(it) => {
                    vec![&mut it.start_time_unix_nano, &mut it.time_unix_nano]
                }
                Point::Summary(it) => vec![&mut it.start_time_unix_nano, &mut it.time_unix_nano],
            },
        };
        // Zero means that the time is not known.
        times
            .into_iter()
            .filter(|time| **time != 0)
            .for_each(|time| *time = time.saturating_add(lag));
    }
    items
}
