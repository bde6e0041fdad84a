//! The items that a probe sends: marked as a probe's, enriched as BYOO would, and numbered.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use byoo_contract::EnrichmentKey::{self, TaskId, ZoneName};
use byoo_contract::Signal;
use byoo_mocks::workloads::{
    Generated, ID_KEY, Kinds, SERIES_KEY, Traffic, UnknownKind, basic_kind_names,
};
use byoo_wire::otlp::proto::number_data_point::Value::AsDouble;
use byoo_wire::otlp::value::{self, Value, any, attribute, text};
use byoo_wire::otlp::{Body, Item, Origin, Point};

use crate::protocol::BATCH_ITEMS;

/// The attribute that holds the run's marker.
pub const MARKER_KEY: &str = "byoo_probe";
/// The name of the service, the host, and whatever else BYOO would name.
pub const NAME: &str = "byoo-probe";

/// The text in each log record and span of a batch: about as much as a short prompt.
const PROMPT_BYTES: usize = 600;
const PROMPT_KEY: &str = "gen_ai.prompt";
/// The kind of log record or span that has a long prompt as an attribute, and its length.
const LONG_PROMPT: (&str, usize) = ("long-prompt", 16 << 10);
/// A log record that BYOO would cut into chunks, if that were on.
const UNCHUNKED_BYTES: usize = 512 << 10;
/// BYOO's default size of a log chunk, and how many fit in one of its requests.
const CHUNK_BYTES: usize = 262_144;
const CHUNKS: i64 = 3;

/// The ids of the items that go out together.
pub type IdRange = Range<u32>;

#[derive(Clone)]
struct Entry {
    item: Item,
    kind: &'static str,
}

/// One signal's items.
#[derive(Clone)]
pub struct TestItems {
    signal: Signal,
    marker: String,
    /// Random, so that the ids of another signal or another run cannot pass for these.
    first_id: u32,
    kinds: Vec<&'static str>,
    generated: Arc<Generated>,
    /// Log records whose bodies serve as text.
    texts: Arc<Generated>,
    origin: Arc<Origin>,
    entries: Vec<Entry>,
    points: HashMap<(u32, u64), u32>,
}

impl TestItems {
    pub fn new(signal: Signal, marker: &str) -> Result<Self, UnknownKind> {
        let (kinds, now) = (basic_kind_names(signal), jiff::Timestamp::now().as_second() as u64);
        // With four points for each kind, each kind is one series.
        let generated =
            Generated::new(signal, 4 * kinds.len() as u32, &Kinds::Basic, rand::random(), now)?;
        let mut origin = Origin::clone(&generated.item(0).origin);
        origin.resource.attributes =
            [("service.name", NAME), ("host.name", NAME), (MARKER_KEY, marker)]
                .map(|(key, value)| attribute(key, text(value)))
                .into();
        let texts = Generated::new(Signal::Logs, u32::MAX, &Kinds::Typical, rand::random(), now)?;
        Ok(Self {
            signal,
            marker: marker.into(),
            first_id: rand::random_range(1000..4000) * 1_000_000 + signal as u32 * 300_000,
            kinds,
            generated: Arc::new(generated),
            texts: Arc::new(texts.with_body_bytes(Some(PROMPT_BYTES))),
            origin: Arc::new(origin),
            entries: Vec::new(),
            points: HashMap::new(),
        })
    }

    pub fn marker(&self) -> &str {
        &self.marker
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        let own = (self.signal != Signal::Metrics).then_some(LONG_PROMPT.0);
        self.kinds.iter().copied().chain(own).collect()
    }

    pub fn metric_name(&self, id: u32) -> &str {
        if let Body::Point(point) = &self.entry(id).item.body { &point.metric.name } else { "" }
    }

    pub fn get(&self, ids: IdRange) -> impl Iterator<Item = Item> {
        ids.map(|id| self.item(id))
    }

    /// One everyday item.
    pub fn one(&mut self) -> IdRange {
        self.adding(|items| items.add_kind(0, 1))
    }

    /// An item of each of these kinds. A series gets two points, so that it has a difference.
    pub fn of_kinds(&mut self, names: &[&str]) -> IdRange {
        let count = if self.signal == Signal::Metrics { 2 } else { 1 };
        let kinds: Vec<_> =
            (0..self.kinds.len()).filter(|&index| names.contains(&self.kinds[index])).collect();
        self.adding(|items| {
            for kind in kinds {
                items.add_kind(kind, count);
            }
            if names.contains(&LONG_PROMPT.0) {
                let mut item = items.generate(0, 0);
                item.attributes_mut().push(attribute(PROMPT_KEY, text(items.prose(LONG_PROMPT.1))));
                items.add(item, LONG_PROMPT.0, 0);
            }
        })
    }

    /// BYOO's largest batch. Logs and spans hold a prompt, and points are spread over `series`.
    pub fn batch(&mut self, series: u32) -> IdRange {
        if self.signal == Signal::Metrics {
            return self.gauges("batch", series, BATCH_ITEMS, -i64::from(BATCH_ITEMS / series - 1));
        }
        self.adding(|items| {
            (0..BATCH_ITEMS).for_each(|_| items.add_with_text("batch", PROMPT_BYTES));
        })
    }

    /// `count` everyday items for a load of `rate` a second, which for points is also their series.
    pub fn stream(&mut self, rate: u32, count: u32) -> IdRange {
        if self.signal == Signal::Metrics {
            return self.gauges("load", rate, count, 0);
        }
        self.adding(|items| (0..count).for_each(|_| items.add(items.generate(0, 0), "load", 0)))
    }

    /// One long log record, whole.
    pub fn unchunked(&mut self) -> IdRange {
        self.adding(|items| items.add_with_text("unchunked", UNCHUNKED_BYTES))
    }

    /// One point a second for each of so many `series`, from `first_second` after the probe's start.
    fn gauges(
        &mut self,
        kind: &'static str,
        series: u32,
        count: u32,
        first_second: i64,
    ) -> IdRange {
        let first = self.count();
        self.adding(|items| {
            for index in 0..count {
                let mut item = items.generate(0, 0);
                if let Body::Point(whole) = &mut item.body
                    && let Point::Gauge(point) = &mut whole.point
                {
                    let nanos = (first_second + i64::from(index / series)) * 1_000_000_000;
                    point.time_unix_nano = point.time_unix_nano.saturating_add_signed(nanos);
                    point.start_time_unix_nano = 0;
                    point.value = Some(AsDouble(f64::from(rand::random::<u16>()) / 8.0));
                }
                items.add(item, kind, first + index % series);
            }
        })
    }

    /// Adds a log record with so many `bytes` in its body, or a span with them in a prompt.
    fn add_with_text(&mut self, kind: &'static str, bytes: usize) {
        let (mut item, prose) = (self.generate(0, 0), text(self.prose(bytes)));
        if let Body::Log(log) = &mut item.body {
            log.body = Some(any(prose));
        } else {
            item.attributes_mut().push(attribute(PROMPT_KEY, prose));
        }
        self.add(item, kind, 0);
    }

    /// New text that compresses no better than real prose.
    fn prose(&self, bytes: usize) -> String {
        let mut prose = String::new();
        while prose.len() < bytes {
            if let Body::Log(log) = self.texts.item(rand::random_range(..u32::MAX)).body {
                prose.push_str(&value::to_text(value::of(log.body.as_ref())));
            }
        }
        // It ends in full stops, as a store may trim white space.
        prose.truncate(prose.floor_char_boundary(bytes - 1));
        let stops = ".".repeat(bytes - prose.len());
        prose + &stops
    }

    /// The chunks of one long log record.
    pub fn chunks(&mut self) -> IdRange {
        let id = format!("{:032x}", rand::random::<u128>());
        self.adding(|items| {
            for index in 0..CHUNKS {
                let mut item = items.generate(0, 0);
                let facts = [
                    ("id", text(&id)),
                    ("index", Value::IntValue(index)),
                    ("count", Value::IntValue(CHUNKS)),
                    ("offset_bytes", Value::IntValue(index * CHUNK_BYTES as i64)),
                    ("original_size_bytes", Value::IntValue(CHUNKS * CHUNK_BYTES as i64)),
                    ("final", Value::BoolValue(index == CHUNKS - 1)),
                ];
                if let Body::Log(log) = &mut item.body {
                    log.body = Some(any(text(items.prose(CHUNK_BYTES))));
                    log.attributes
                        .extend(facts.map(|(key, it)| attribute(format!("log.chunk.{key}"), it)));
                }
                items.add(item, "chunk", 0);
            }
        })
    }

    fn adding(&mut self, fill: impl FnOnce(&mut Self)) -> IdRange {
        let first = self.count();
        fill(self);
        first..self.count()
    }

    fn add_kind(&mut self, kind: usize, count: u32) {
        let series = self.count();
        for steps_back in (0..count).rev() {
            self.add(self.generate(kind, steps_back), self.kinds[kind], series);
        }
    }

    /// A new log record or span, or the point that is `steps_back` from its series' newest.
    fn generate(&self, kind: usize, steps_back: u32) -> Item {
        let round = match self.signal {
            Signal::Metrics => 3 - steps_back,
            Signal::Logs | Signal::Traces => self.entries.len() as u32,
        };
        self.generated.item(round * self.kinds.len() as u32 + kind as u32)
    }

    fn add(&mut self, mut item: Item, kind: &'static str, series: u32) {
        let id = self.count();
        let (key, number) = if let Body::Point(point) = &mut item.body {
            let metric = Arc::make_mut(&mut point.metric);
            metric.name = format!("{MARKER_KEY}.{}", kind.replace('-', "_"));
            self.points.insert((series, item.time_unix_nano() / 1_000_000_000), id);
            (SERIES_KEY, series)
        } else {
            (ID_KEY, id)
        };
        if let Body::Span(span) = &mut item.body {
            // A store that keeps events apart from their span would list its id twice.
            span.events
                .iter_mut()
                .for_each(|event| event.attributes.retain(|pair| pair.key != ID_KEY));
        }
        item.origin = self.origin.clone();
        let attributes = item.attributes_mut();
        attributes.retain(|pair| pair.key != key);
        let marks = [(key, &*number.to_string()), (MARKER_KEY, &self.marker)];
        // As for a function on Kubernetes.
        let enriched = EnrichmentKey::ALL.iter().filter(|key| !matches!(key, TaskId | ZoneName));
        let value = |key| if key == EnrichmentKey::Origin { "nvcf-byoo" } else { NAME };
        let added = marks.into_iter().chain(enriched.map(|&key| (key.as_str(), value(key))));
        attributes.extend(added.map(|(key, value)| attribute(key, text(value))));
        self.entries.push(Entry { item, kind });
    }

    fn entry(&self, id: u32) -> &Entry {
        &self.entries[(id - self.first_id) as usize]
    }

    /// `id`, if it is that of a log record or span here.
    pub fn record_id(&self, id: u32) -> Option<u32> {
        (self.signal != Signal::Metrics && (self.first_id..self.count()).contains(&id))
            .then_some(id)
    }

    /// The number by which item `id` shows in a request: its own, or its series'.
    pub fn mark(&self, id: u32) -> u32 {
        let series = value::find(self.entry(id).item.attributes(), SERIES_KEY);
        value::to_text(series).parse().unwrap_or(id)
    }
}

impl Traffic for TestItems {
    fn signal(&self) -> Signal {
        self.signal
    }

    fn count(&self) -> u32 {
        self.first_id + self.entries.len() as u32
    }

    fn item(&self, id: u32) -> Item {
        self.entry(id).item.clone()
    }

    fn kind(&self, id: u32) -> Cow<'_, str> {
        self.entry(id).kind.into()
    }

    fn previous(&self, id: u32) -> Option<u32> {
        (id > self.mark(id) && self.mark(id - 1) == self.mark(id)).then(|| id - 1)
    }

    fn point_at(&self, series: u32, unix_seconds: u64) -> Option<u32> {
        self.points.get(&(series, unix_seconds)).copied()
    }
}
