//! Which items a probabilistic sampler keeps, and what it writes on them, by its specification.

use byoo_contract::named_enum;
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Body, Item};
use schemars::JsonSchema;
use serde::Deserialize;

/// Thresholds and randomness have 56 bits.
const RANGE: u64 = 1 << 56;
/// The hashing mode has 14.
const BUCKETS: u64 = 1 << 14;

/// A sampler of logs and spans that fails closed. Items must bring no sampling state of their own.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sampling {
    /// How many in a hundred it keeps.
    percentage: f32,
    /// Where its randomness comes from.
    #[serde(default)]
    mode: Mode,
    /// The seed of `hash_seed`.
    #[serde(default)]
    seed: u32,
}

named_enum! {
    /// How a sampler decides.
    #[derive(Default)]
    pub enum Mode {
        /// By a seeded hash of the trace id.
        #[default]
        HashSeed = "hash_seed",
        /// By the last 7 bytes of the trace id.
        Proportional = "proportional",
        /// The same, for items that no sampler has seen yet.
        Equalizing = "equalizing",
    }
}

impl Sampling {
    /// The item as it leaves the sampler, if it does.
    pub fn apply(&self, mut item: Item) -> Option<Item> {
        let trace_id = match &item.body {
            Body::Log(log) => &log.trace_id,
            Body::Span(span) => &span.trace_id,
            Body::Point(_) => return Some(item),
        };
        let (randomness, threshold) = (self.randomness(trace_id)?, self.threshold());
        if randomness < threshold {
            return None;
        }
        let digits = format!("{threshold:014x}");
        let threshold = &digits[..digits.trim_end_matches('0').len().max(1)];
        // A hash cannot be read off the trace id, so it is written down for later samplers.
        let randomness = (self.mode == Mode::HashSeed).then(|| format!("{randomness:014x}"));
        if let Body::Span(span) = &mut item.body {
            let randomness = randomness.map(|digits| format!("rv:{digits};")).unwrap_or_default();
            let separator = if span.trace_state.is_empty() { "" } else { "," };
            span.trace_state.insert_str(0, &format!("ot={randomness}th:{threshold}{separator}"));
        } else {
            let attributes = item.attributes_mut();
            attributes
                .extend(randomness.map(|digits| attribute("sampling.randomness", text(digits))));
            attributes.push(attribute("sampling.threshold", text(threshold)));
        }
        Some(item)
    }

    fn randomness(&self, trace_id: &[u8]) -> Option<u64> {
        let id = u128::from_be_bytes(trace_id.try_into().ok()?);
        if self.mode != Mode::HashSeed {
            return (id != 0).then_some(id as u64 % RANGE);
        }
        let fnv = |hash: u32, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = u64::from(self.seed.to_le_bytes().iter().chain(trace_id).fold(0x811c_9dc5, fnv));
        let (bucket, spare) = (hash % BUCKETS, hash >> 18);
        (id != 0).then_some((BUCKETS - 1 - bucket) << 42 | (spare ^ spare << 10) << 14 | bucket)
    }

    /// The least randomness that is kept.
    fn threshold(&self) -> u64 {
        let percentage = self.percentage.clamp(0.0, 100.0);
        if self.mode == Mode::HashSeed {
            return (BUCKETS - (percentage * (BUCKETS as f32 / 100.0)) as u64) << 42;
        }
        let ratio = f64::from(percentage) / 100.0;
        let exact = RANGE - (ratio * RANGE as f64).round() as u64;
        // Four hex digits are kept, after any leading `0` or `f`.
        let leading = |share: f64| (-(share.log2().floor() + 1.0) / 4.0) as u32;
        let shift = 4 * (10 - leading(ratio.min(1.0 - ratio)).min(10));
        (exact + ((1 << shift) >> 1)) >> shift << shift
    }
}
