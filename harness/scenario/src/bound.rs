//! Limits on a count.

use byoo_contract::named_enum;
use schemars::JsonSchema;
use serde::Deserialize;

/// A number (at most so many), `any`, or `{ min, max }`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a count, `any`, or `{ min: …, max: … }`"
)]
pub enum Bound {
    /// At most so many.
    AtMost(u64),
    /// No limit.
    Any(Unlimited),
    /// Both ends included.
    Between {
        /// The fewest.
        #[serde(default)]
        min: u64,
        /// The most.
        max: Option<u64>,
    },
}

named_enum! {
    /// The word `any`.
    pub enum Unlimited {
        /// No limit.
        Any = "any",
    }
}

impl Default for Bound {
    fn default() -> Self {
        Self::AtMost(0)
    }
}

impl Bound {
    /// The fewest allowed.
    pub fn min(self) -> u64 {
        if let Self::Between { min, .. } = self { min } else { 0 }
    }

    /// The most allowed.
    pub fn max(self) -> u64 {
        match self {
            Self::AtMost(max) | Self::Between { max: Some(max), .. } => max,
            Self::Any(_) | Self::Between { max: None, .. } => u64::MAX,
        }
    }
}
