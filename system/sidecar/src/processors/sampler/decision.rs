//! Whether an item is kept, whichever signal it is.

use serde::Deserialize;

use super::threshold::{Randomness, Threshold};

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    #[serde(alias = "")]
    HashSeed,
    Proportional,
    Equalizing,
}

/// What samplers write on an item, for later samplers and for backends that count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Marks {
    pub threshold: Option<Threshold>,
    pub randomness: Option<Randomness>,
}

impl Marks {
    /// Reads the two marks, each empty if absent. Gives nothing if either is malformed.
    pub fn parse(threshold: &str, randomness: &str) -> Option<Self> {
        let marks = Self {
            threshold: Threshold::parse(threshold),
            randomness: Randomness::parse(randomness),
        };
        let read = marks.threshold.is_some() || threshold.is_empty();
        (read && (marks.randomness.is_some() || randomness.is_empty())).then_some(marks)
    }
}

/// What a decision is made from.
pub struct Evidence<'a> {
    pub trace_id: Option<&'a [u8; 16]>,
    /// What `hash_seed` mode hashes.
    pub hashed: Option<&'a [u8]>,
    /// The marks that the item came with, unless they are malformed.
    pub marks: Option<Marks>,
    /// A threshold that the item itself asks for.
    pub priority: Option<Threshold>,
    /// The Collector marks a span that had nothing to hash with the highest randomness.
    pub marks_missing_randomness: bool,
}

pub enum Decision {
    Drop,
    /// Its marks are malformed or another sampler's, and stay as they are.
    Keep,
    /// Keep it, with these marks in place of any that it had.
    Mark(Marks),
}

pub enum Rule {
    Never,
    Hash { threshold: Threshold, seed: u32 },
    Equalizing(Threshold),
    Proportional { ratio: f64, precision: u32 },
}

impl Rule {
    pub fn new(mode: Mode, percentage: f32, precision: u32, seed: u32) -> Self {
        let percentage = percentage.min(100.0);
        let ratio = f64::from(percentage) / 100.0;
        match (mode, Threshold::for_probability(ratio, precision)) {
            (_, None) => Self::Never,
            (Mode::Proportional, _) => Self::Proportional { ratio, precision },
            (Mode::Equalizing, Some(threshold)) => Self::Equalizing(threshold),
            (Mode::HashSeed, _) => match Threshold::for_hash_percentage(percentage) {
                Threshold::NEVER => Self::Never,
                threshold => Self::Hash { threshold, seed },
            },
        }
    }

    pub fn decide(&self, evidence: &Evidence<'_>, fail_closed: bool) -> Decision {
        let (mut marks, mut written) = (evidence.marks, Marks::default());
        let randomness = match *self {
            Self::Never => Some(Randomness::HIGHEST),
            Self::Hash { seed, .. } => {
                // A hash cannot be reconciled with an earlier sampler's marks.
                marks = marks.filter(|marks| *marks == Marks::default());
                let hashed = evidence.hashed.map(|bytes| Randomness::of_hash(bytes, seed));
                let stand_in = evidence.marks_missing_randomness.then_some(Randomness::HIGHEST);
                written.randomness = hashed.or(stand_in);
                hashed
            }
            _ => marks
                .and_then(|found| found.randomness.or(evidence.trace_id.map(Randomness::of_trace))),
        };
        let mut earlier = marks.and_then(|marks| marks.threshold);
        let consistent = match (earlier, randomness) {
            (Some(threshold), Some(randomness)) if !threshold.keeps(randomness) => {
                earlier = None;
                false
            }
            _ => marks.is_some() && randomness.is_some(),
        };
        let threshold = match evidence.priority {
            Some(asked) => asked,
            None if consistent => self.threshold(earlier.unwrap_or(Threshold::ALWAYS)),
            None if fail_closed => Threshold::NEVER,
            None => Threshold::ALWAYS,
        };
        // A mark may lower the probability that an item stands for, but never raise it.
        written.threshold = Some(threshold).filter(|new| Some(*new) >= earlier);
        match marks {
            _ if !threshold.keeps(randomness.unwrap_or(Randomness::HIGHEST)) => Decision::Drop,
            None => Decision::Keep,
            Some(_) => Decision::Mark(written),
        }
    }

    fn threshold(&self, earlier: Threshold) -> Threshold {
        match *self {
            Self::Never => Threshold::NEVER,
            Self::Hash { threshold, .. } => threshold,
            Self::Equalizing(threshold) => threshold.max(earlier),
            Self::Proportional { ratio, precision } => {
                let probability = earlier.probability() * ratio;
                Threshold::for_probability(probability, precision).unwrap_or(Threshold::NEVER)
            }
        }
    }
}
