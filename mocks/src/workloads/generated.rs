//! Bulk traffic. Each item is a pure function of the seed and its id, so none has to be kept.

mod content;
mod everyday_logs;
mod layout;
mod logs;
mod origins;
mod points;
mod sample;
mod spans;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Body, Item, Origin, encode_items};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use self::content::Content;
use self::everyday_logs::EverydayLogs;
use self::layout::Layout;
use super::vocabulary::Vocabulary;
use super::{ID_KEY, NANOS_PER_SECOND, Traffic};

/// How long ago the first item happened.
const AGE_SECONDS: u64 = 60;

/// Which kinds of item to generate.
#[derive(Debug, Clone, Default)]
pub enum Kinds {
    /// Everyday items that every provider carries.
    #[default]
    Typical,
    /// Each type of body, span and metric in turn, without extreme sizes, numbers or resources.
    Basic,
    /// Every kind, in turn. Together they set every field of OTLP.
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

/// The names of the kinds in [`Kinds::Basic`].
pub fn basic_kind_names(signal: Signal) -> Vec<&'static str> {
    let count = match signal {
        Signal::Logs => logs::BASIC,
        Signal::Traces => spans::BASIC,
        Signal::Metrics => points::BASIC,
    };
    kind_names(signal)[..count].into()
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
    /// Items per second, if their times follow the clock.
    rate: Option<NonZeroU32>,
    /// The origin of each chosen kind.
    origins: Vec<Arc<Origin>>,
    vocabulary: Vocabulary,
    series: Layout,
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
        let basic = basic_kind_names(signal).len();
        let chosen = |&(index, name): &(usize, &str)| match kinds {
            Kinds::Typical => index < typical,
            Kinds::Basic => index < basic,
            Kinds::Every => true,
            Kinds::Named(names) => names.iter().any(|wanted| wanted.eq_ignore_ascii_case(name)),
        };
        let kinds: Vec<_> = kind_names(signal).into_iter().enumerate().filter(chosen).collect();
        if kinds.is_empty() {
            return Err(UnknownKind(signal));
        }
        let vocabulary = Vocabulary::new(seed);
        let content =
            &mut Content { rng: SmallRng::seed_from_u64(!seed), vocabulary: &vocabulary, round: 0 };
        let origins = origins::of_kinds(kinds.iter().map(|kind| kind.1), content);
        let series = Layout::new(signal, count, &kinds, now_seconds, content);
        Ok(Self {
            signal,
            count,
            seed,
            now_seconds,
            series,
            kinds,
            body_bytes: None,
            rate: None,
            origins,
            vocabulary,
        })
    }

    /// Makes each text log body about this long.
    #[must_use]
    pub fn with_body_bytes(self, body_bytes: Option<usize>) -> Self {
        Self { body_bytes, ..self }
    }

    /// Has the times advance as the clock does while items are sent at `rate`. Those of a long
    /// stream would otherwise grow too old for its vendor.
    #[must_use]
    pub fn paced(mut self, rate: Option<NonZeroU32>) -> Self {
        if let Some(rate) = rate {
            self.series.pace(rate.get(), self.now_seconds.saturating_sub(AGE_SECONDS));
        }
        Self { rate, ..self }
    }

    fn content(&self, key: u32, round: usize) -> Content<'_> {
        let rng =
            SmallRng::seed_from_u64(self.seed ^ u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        Content { rng, vocabulary: &self.vocabulary, round }
    }

    /// The place of an item's kind among the chosen ones.
    fn place(&self, id: u32) -> usize {
        match self.signal {
            Signal::Metrics => self.series.place(id),
            Signal::Logs | Signal::Traces => id as usize % self.kinds.len(),
        }
    }

    /// A timestamp in the last minute, to the millisecond, which every provider keeps.
    fn time(&self, id: u32) -> u64 {
        let id = u64::from(id);
        let millis = self.rate.map_or(id % 59_000, |rate| id * 1000 / u64::from(rate.get()));
        self.now_seconds.saturating_sub(AGE_SECONDS) * NANOS_PER_SECOND + millis * 1_000_000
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
        let (place, time) = (self.place(id), self.time(id));
        let (kind, marker) = (self.kinds[place].0, || attribute(ID_KEY, text(id.to_string())));
        let content = || self.content(id, id as usize / self.kinds.len());
        let body = match self.signal {
            Signal::Logs => {
                Body::Log(logs::make(kind, marker(), time, self.body_bytes, &mut content()))
            }
            Signal::Traces => Body::Span(spans::make(kind, marker(), time, &mut content())),
            Signal::Metrics => {
                let series = self.series.series_of(id);
                Body::Point(self.series.make(id, self.content(series, self.series.round(id))))
            }
        };
        Item { origin: self.origins[place].clone(), body }
    }

    fn request(&self, ids: Range<u32>) -> Vec<u8> {
        let is_everyday = self.signal == Signal::Logs && matches!(self.kinds[..], [(0, _)]);
        if !is_everyday {
            return encode_items(self.signal, ids.map(|id| self.item(id)));
        }
        let mut writer = EverydayLogs::new(&self.origins[0], ids.len(), self.body_bytes);
        for id in ids {
            writer.add(id, self.time(id), &mut self.content(id, id as usize));
        }
        writer.finish()
    }

    fn has_unique_keys(&self) -> bool {
        true
    }

    fn kind(&self, id: u32) -> Cow<'_, str> {
        match self.signal {
            Signal::Metrics => self.series.kind(id),
            Signal::Logs | Signal::Traces => self.kinds[self.place(id)].1.into(),
        }
    }

    fn previous(&self, id: u32) -> Option<u32> {
        self.series.previous(id)
    }

    fn point_at(&self, series: u32, unix_seconds: u64) -> Option<u32> {
        self.series.point_at(series, unix_seconds).filter(|&id| id < self.count)
    }
}
