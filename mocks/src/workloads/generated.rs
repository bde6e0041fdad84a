//! Bulk traffic. Each item is a pure function of the seed and its id, so none has to be kept.

mod logs;
mod points;
mod spans;

use std::borrow::Cow;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_wire::otlp::proto::{InstrumentationScope, KeyValue, Resource};
use byoo_wire::otlp::value::{Value, array, attribute, map, text};
use byoo_wire::otlp::{Body, Item, Origin};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::vocabulary::{self, Vocabulary};
use super::{ID_KEY, NANOS_PER_SECOND, Traffic};

const UNICODE: &str = "naïve 模型 🚀 \"quoted\" \\ <&> \u{2028}é";

/// Which kinds of item to generate.
#[derive(Debug, Clone, Default)]
pub enum Kinds {
    /// Everyday items that every provider carries.
    #[default]
    Typical,
    /// Every kind, in turn.
    Every,
    /// The kinds with these names, in turn. Names of other signals' kinds are passed over.
    Named(Vec<String>),
}

/// A list of names that leaves a signal with nothing to generate.
#[derive(Debug, thiserror::Error)]
#[error("none of these is a kind of {}", .0.lowercase())]
pub struct UnknownKind(Signal);

/// The name of every kind of item of `signal`.
pub fn kind_names(signal: Signal) -> Vec<&'static str> {
    match signal {
        Signal::Logs => logs::KINDS.iter().map(|kind| kind.0).collect(),
        Signal::Traces => spans::KINDS.iter().map(|kind| kind.0).collect(),
        Signal::Metrics => points::KINDS.iter().map(|kind| kind.name).collect(),
    }
}

/// Generated items of one signal.
pub struct Generated {
    signal: Signal,
    count: u32,
    seed: u64,
    now_seconds: u64,
    /// Each chosen kind's name and its index in the signal's table.
    kinds: Vec<(usize, &'static str)>,
    body_bytes: Option<usize>,
    origin: Arc<Origin>,
    vocabulary: Vocabulary,
    series: points::Layout,
}

impl Generated {
    /// `count` items whose timestamps end by `now_seconds`.
    pub fn new(
        signal: Signal,
        count: u32,
        kinds: &Kinds,
        seed: u64,
        now_seconds: u64,
    ) -> Result<Self, UnknownKind> {
        let typical = match signal {
            Signal::Logs => logs::TYPICAL,
            Signal::Traces => spans::TYPICAL,
            Signal::Metrics => points::TYPICAL,
        };
        let chosen = |&(index, name): &(usize, &str)| match kinds {
            Kinds::Typical => index < typical,
            Kinds::Every => true,
            Kinds::Named(names) => names.iter().any(|wanted| wanted.eq_ignore_ascii_case(name)),
        };
        let kinds: Vec<_> = kind_names(signal).into_iter().enumerate().filter(chosen).collect();
        if kinds.is_empty() {
            return Err(UnknownKind(signal));
        }
        let attributes = vocabulary::RESOURCE.map(|(key, value)| attribute(key, text(value)));
        let origin = Origin {
            resource: Resource { attributes: attributes.into(), ..Resource::default() },
            scope: InstrumentationScope {
                name: "inference".into(),
                version: "0.3.0".into(),
                ..InstrumentationScope::default()
            },
            ..Origin::default()
        };
        Ok(Self {
            signal,
            count,
            seed,
            now_seconds,
            series: points::Layout::new(signal, count, &kinds, now_seconds),
            kinds,
            body_bytes: None,
            origin: Arc::new(origin),
            vocabulary: Vocabulary::new(seed),
        })
    }

    /// Makes each text log body about this long.
    #[must_use]
    pub fn with_body_bytes(self, body_bytes: Option<usize>) -> Self {
        Self { body_bytes, ..self }
    }

    fn content(&self, key: u32) -> Content<'_> {
        let rng =
            SmallRng::seed_from_u64(self.seed ^ u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        Content { rng, vocabulary: &self.vocabulary }
    }

    fn kind_in_turn(&self, id: u32) -> (usize, &'static str) {
        self.kinds[id as usize % self.kinds.len()]
    }

    /// A timestamp in the last minute, to the millisecond, which every provider keeps.
    fn time(&self, id: u32) -> u64 {
        self.now_seconds.saturating_sub(60) * NANOS_PER_SECOND + u64::from(id % 59_000) * 1_000_000
    }
}

impl Traffic for Generated {
    fn signal(&self) -> Signal {
        self.signal
    }

    fn count(&self) -> u32 {
        self.count
    }

    fn item(&self, id: u32) -> Item {
        let (kind, time) = (self.kind_in_turn(id).0, self.time(id));
        let marker = || attribute(ID_KEY, text(id.to_string()));
        let body = match self.signal {
            Signal::Logs => {
                Body::Log(logs::make(kind, marker(), time, self.body_bytes, &mut self.content(id)))
            }
            Signal::Traces => Body::Span(spans::make(kind, marker(), time, &mut self.content(id))),
            Signal::Metrics => {
                Body::Point(self.series.make(id, &mut self.content(self.series.series_of(id))))
            }
        };
        Item { origin: self.origin.clone(), body }
    }

    fn kind(&self, id: u32) -> Cow<'_, str> {
        match self.signal {
            Signal::Metrics => self.series.kind(id),
            Signal::Logs | Signal::Traces => self.kind_in_turn(id).1.into(),
        }
    }

    fn previous(&self, id: u32) -> Option<u32> {
        self.series.previous(id)
    }

    fn point_at(&self, series: u32, unix_seconds: u64) -> Option<u32> {
        self.series.point_at(series, unix_seconds).filter(|&id| id < self.count)
    }
}

/// Turns an everyday item into one of some kind.
type Variation<T> = fn(&mut T, &mut Content);

/// The seeded source of one item's content.
struct Content<'a> {
    rng: SmallRng,
    vocabulary: &'a Vocabulary,
}

impl Content<'_> {
    fn word(&mut self) -> Value {
        text(self.vocabulary.word(&mut self.rng))
    }

    fn prose(&mut self, bytes: usize) -> String {
        self.vocabulary.prose(&mut self.rng, bytes)
    }

    fn integer(&mut self) -> Value {
        Value::IntValue(self.rng.random_range(1..4096))
    }

    /// A number with a fraction that prints exactly in decimal.
    fn fraction(&mut self) -> Value {
        Value::DoubleValue(f64::from(self.rng.random_range(0..4096_u32)) + 0.25)
    }

    fn bytes(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.rng.fill(&mut bytes[..]);
        bytes
    }

    fn model(&mut self) -> KeyValue {
        attribute("model", text(vocabulary::model(&mut self.rng)))
    }

    fn scalar_attributes(&mut self) -> [KeyValue; 3] {
        [
            attribute("batch.size", self.integer()),
            attribute("temperature", self.fraction()),
            attribute("cached", Value::BoolValue(true)),
        ]
    }

    fn nested_attributes(&mut self) -> [KeyValue; 2] {
        [
            attribute("stops", array([self.word(), self.word()])),
            attribute("limits", map([attribute("tokens", self.integer())])),
        ]
    }
}

#[cfg(test)]
mod tests {
    use byoo_wire::otlp::{decode_items, encode_items, value};

    use super::*;
    use crate::workloads::SERIES_KEY;

    const NOW: u64 = 1_800_000_000;

    fn every(signal: Signal, seed: u64) -> Generated {
        Generated::new(signal, 200, &Kinds::Every, seed, NOW).unwrap()
    }

    fn encoded(traffic: &Generated) -> Vec<u8> {
        encode_items(traffic.signal, (0..traffic.count).map(|id| traffic.item(id)))
    }

    #[test]
    fn content_follows_the_seed_and_survives_the_wire() {
        for &signal in Signal::ALL {
            let request = encoded(&every(signal, 1));
            assert_eq!(request, encoded(&every(signal, 1)));
            assert_ne!(request, encoded(&every(signal, 2)));
            let items = decode_items(signal, &request).unwrap();
            assert_eq!(items.len(), 200);
            assert_eq!(encode_items(signal, items), request);
        }
    }

    #[test]
    fn a_point_is_found_by_its_series_and_second() {
        for count in [1, 7, 200, 50_000] {
            let traffic = Generated::new(Signal::Metrics, count, &Kinds::Every, 1, NOW).unwrap();
            for id in 0..count {
                let item = traffic.item(id);
                let series = value::to_text(value::find(item.attributes(), SERIES_KEY));
                let second = item.time_unix_nano() / NANOS_PER_SECOND;
                assert!(second <= NOW);
                assert_eq!(traffic.point_at(series.parse().unwrap(), second), Some(id));
            }
        }
    }

    #[test]
    fn two_hundred_items_hold_every_kind() {
        for &signal in Signal::ALL {
            let traffic = every(signal, 1);
            for name in kind_names(signal) {
                assert!((0..200).any(|id| traffic.kind(id) == name), "{name}");
            }
        }
    }
}
