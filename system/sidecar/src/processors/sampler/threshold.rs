//! OpenTelemetry's consistent sampling: an item is kept if its 56 random bits reach a threshold.

const RANGE: u64 = 1 << 56;
const DIGITS: u32 = 14;
pub const LEAST_PROBABILITY: f64 = 1.0 / RANGE as f64;
/// `hash_seed` mode decides by this many bits of a hash.
const HASH_BITS: u32 = 14;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Randomness(u64);

impl Randomness {
    /// Passes every threshold but [`Threshold::NEVER`].
    pub const HIGHEST: Self = Self(RANGE - 1);

    pub fn of_trace(id: &[u8; 16]) -> Self {
        Self(u128::from_be_bytes(*id) as u64 % RANGE)
    }

    /// FNV-1a of the seed and the bytes, spread over 56 bits in the Collector's layout.
    pub fn of_hash(bytes: &[u8], seed: u32) -> Self {
        let step = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
        let hash = u64::from(seed.to_le_bytes().iter().chain(bytes).fold(0x811c_9dc5, step));
        let mask = (1 << HASH_BITS) - 1;
        let (bucket, spare) = (hash & mask, hash >> (32 - HASH_BITS));
        Self((mask - bucket) << 42 | (spare ^ spare << 10) << HASH_BITS | bucket)
    }

    pub fn parse(text: &str) -> Option<Self> {
        Threshold::parse(text)
            .filter(|_| text.len() == DIGITS as usize)
            .map(|parsed| Self(parsed.0))
    }

    pub fn text(self) -> String {
        format!("{:014x}", self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Threshold(u64);

impl Threshold {
    pub const ALWAYS: Self = Self(0);
    pub const NEVER: Self = Self(RANGE);

    /// The threshold to `precision` hexadecimal digits, not counting leading `0`s or `f`s.
    pub fn for_probability(probability: f64, precision: u32) -> Option<Self> {
        if !(LEAST_PROBABILITY..1.0).contains(&probability) {
            return (probability == 1.0).then_some(Self::ALWAYS);
        }
        let leading = |fraction: f64| (1022 - (fraction.to_bits() >> 52).min(1022)) as u32 / 4;
        let digits = precision + leading(probability).max(leading(1.0 - probability));
        let unit = 1 << (4 * DIGITS.saturating_sub(digits));
        let exact = RANGE - (probability * RANGE as f64).round() as u64;
        Some(Self((exact + unit / 2) / unit * unit))
    }

    /// The threshold that keeps a whole number of hash buckets. The rounding is `f32`'s.
    pub fn for_hash_percentage(percentage: f32) -> Self {
        let buckets = (percentage * 163.84) as u64;
        Self(RANGE.saturating_sub(buckets << (56 - HASH_BITS)))
    }

    pub fn probability(self) -> f64 {
        (RANGE - self.0) as f64 / RANGE as f64
    }

    pub fn keeps(self, randomness: Randomness) -> bool {
        self.0 <= randomness.0
    }

    pub fn parse(text: &str) -> Option<Self> {
        let missing = DIGITS.checked_sub(text.len().try_into().ok()?)?;
        let digits = u64::from_str_radix(text, 16).ok().filter(|_| !text.starts_with('+'))?;
        Some(Self(digits << (4 * missing)))
    }

    pub fn text(self) -> String {
        let digits = Randomness(self.0).text();
        digits[..digits.trim_end_matches('0').len().max(1)].to_owned()
    }
}
