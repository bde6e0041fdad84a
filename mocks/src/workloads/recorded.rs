//! Traffic that something else produced: an SDK, or a user's recording.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_wire::otlp::proto::AggregationTemporality::{Cumulative, Delta};
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Body, Item, MetricPoint, Point};

use super::{ID_KEY, NANOS_PER_SECOND, SERIES_KEY, Traffic, point_kind};

const NANOS_PER_MILLISECOND: u64 = 1_000_000;

/// Given items of one signal, each marked so that it can be recognised again.
pub struct Recorded {
    signal: Signal,
    /// The id of the first item.
    first: u32,
    items: Vec<Item>,
    places: Vec<Arc<str>>,
    previous: HashMap<u32, u32>,
    /// The points of each series, by their second.
    by_second: HashMap<(u32, u64), Vec<u32>>,
    /// And by their millisecond.
    by_millisecond: HashMap<(u32, u64), Vec<u32>>,
}

/// The newest point of one series.
#[derive(Clone, Copy)]
struct Latest {
    series: u32,
    id: u32,
    second: u64,
}

impl Recorded {
    /// Takes the items of `signal`, in order, and adds the marker attribute to each.
    pub fn new(signal: Signal, items: &[Item]) -> Self {
        Self::numbered_from(0, signal, items, &[])
    }

    /// The same, with ids from `first` on. `places` says where each of `items` is from.
    pub fn numbered_from(first: u32, signal: Signal, items: &[Item], places: &[Arc<str>]) -> Self {
        let own = items.iter().zip(places).filter(|(item, _)| item.signal() == signal);
        let places = own.map(|(_, place)| place.clone()).collect();
        let mut items: Vec<_> =
            items.iter().filter(|item| item.signal() == signal).cloned().collect();
        let mut previous = HashMap::new();
        let [mut by_second, mut by_millisecond] = <[HashMap<_, Vec<_>>; 2]>::default();
        let mut latest: HashMap<String, Latest> = HashMap::new();
        for (id, item) in (first..).zip(&mut items) {
            item.attributes_mut().retain(|pair| pair.key != ID_KEY && pair.key != SERIES_KEY);
            let (key, number) = if let Body::Point(point) = &item.body {
                let second = item.time_unix_nano() / NANOS_PER_SECOND;
                let identity = format!("{:?}", (&item.origin, &point.metric, item.attributes()));
                // Time that goes back is another recording of the same series.
                let earlier = latest.get(&identity).copied().filter(|last| last.second <= second);
                let series = earlier.map_or(id, |last| last.series);
                previous.extend(earlier.map(|last| (id, last.id)));
                by_second.entry((series, second)).or_default().push(id);
                let millisecond = item.time_unix_nano() / NANOS_PER_MILLISECOND;
                by_millisecond.entry((series, millisecond)).or_default().push(id);
                latest.insert(identity, Latest { series, id, second });
                (SERIES_KEY, series)
            } else {
                (ID_KEY, id)
            };
            let marker = attribute(key, text(number.to_string()));
            if let Body::Span(span) = &mut item.body {
                // Azure Monitor stores an event as a record of its own.
                for event in &mut span.events {
                    event.attributes.retain(|pair| pair.key != ID_KEY);
                    event.attributes.push(marker.clone());
                }
            }
            item.attributes_mut().push(marker);
        }
        Self { signal, first, items, places, previous, by_second, by_millisecond }
    }
}

impl Traffic for Recorded {
    fn signal(&self) -> Signal {
        self.signal
    }

    fn count(&self) -> u32 {
        self.first + self.items.len() as u32
    }

    fn item(&self, id: u32) -> Item {
        self.items[(id - self.first) as usize].clone()
    }

    fn source_line(&self, id: u32) -> Option<&str> {
        self.places.get((id - self.first) as usize).map(AsRef::as_ref)
    }

    fn kind(&self, id: u32) -> Cow<'_, str> {
        match &self.items[(id - self.first) as usize].body {
            Body::Log(_) => "log".into(),
            Body::Span(span) if span.events.is_empty() => "span".into(),
            Body::Span(_) => "span-with-event".into(),
            Body::Point(point) => {
                let (name, accumulates) = describe(point);
                point_kind(name, accumulates && self.previous(id).is_none())
            }
        }
    }

    fn previous(&self, id: u32) -> Option<u32> {
        self.previous.get(&id).copied()
    }

    fn point_at(&self, series: u32, unix_seconds: u64) -> Option<u32> {
        self.by_second.get(&(series, unix_seconds))?.first().copied()
    }

    fn points_near(&self, series: u32, unix_nanos: u64) -> &[u32] {
        // A whole second may be all that the provider kept of the time.
        let exact = self.by_millisecond.get(&(series, unix_nanos / NANOS_PER_MILLISECOND));
        let exact = exact.filter(|_| !unix_nanos.is_multiple_of(NANOS_PER_SECOND));
        exact
            .or(self.by_second.get(&(series, unix_nanos / NANOS_PER_SECOND)))
            .map_or(&[], Vec::as_slice)
    }
}

/// A point's kind, and whether its value includes its predecessors'.
fn describe(MetricPoint { metric, point }: &MetricPoint) -> (&'static str, bool) {
    match (point, metric.temporality) {
        (Point::Gauge(_), _) => ("gauge", false),
        (Point::Sum(_), Delta) => ("delta-sum", false),
        (Point::Sum(_), Cumulative) if metric.monotonic => ("cumulative-sum", true),
        (Point::Sum(_), _) => ("up-down-sum", false),
        (Point::Histogram(_), Delta) => ("delta-histogram", false),
        (Point::Histogram(_), _) => ("histogram", true),
        (Point::ExponentialHistogram(_), Delta) => ("delta-exponential-histogram", false),
        (Point::ExponentialHistogram(_), _) => ("exponential-histogram", true),
        (Point::Summary(_), _) => ("summary", true),
    }
}
