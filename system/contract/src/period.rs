//! Lengths of time as configuration files spell them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::SignedDuration;
use jiff::fmt::friendly::{Spacing, SpanPrinter};
use serde::{Deserialize, Serialize};

/// A length of time such as `400ms` or `1m30s`. It prints in a form that Go reads too.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct Period(pub Duration);

/// Text that is not a length of time.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a length of time such as `400ms` or `1m30s`")]
pub struct PeriodError(String);

/// Go's limit, about 292 years. It also keeps deadline arithmetic from overflowing.
const LONGEST: Duration = Duration::from_nanos(i64::MAX as u64);

impl FromStr for Period {
    type Err = PeriodError;

    fn from_str(text: &str) -> Result<Self, PeriodError> {
        if text == "0" {
            return Ok(Self::default());
        }
        let signed = text.parse::<SignedDuration>().ok();
        let length = signed
            .and_then(|duration| duration.try_into().ok())
            .filter(|duration| *duration <= LONGEST);
        length.map(Self).ok_or_else(|| PeriodError(text.into()))
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&SpanPrinter::new().spacing(Spacing::None).unsigned_duration_to_string(&self.0))
    }
}

impl TryFrom<String> for Period {
    type Error = PeriodError;

    fn try_from(text: String) -> Result<Self, PeriodError> {
        text.parse()
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_spellings_round_trip() {
        for text in ["1ns", "400ms", "1m30s", "2h"] {
            assert_eq!(text.parse::<Period>().unwrap().to_string(), text);
        }
    }

    proptest::proptest! {
        #[test]
        fn any_length_reads_back(nanos in 0..=i64::MAX as u64) {
            let period = Period(Duration::from_nanos(nanos));
            proptest::prop_assert_eq!(period.to_string().parse(), Ok(period));
        }
    }

    #[test]
    fn a_bare_number_or_a_negative_length_is_refused() {
        assert!("5".parse::<Period>().is_err());
        assert!("-1s".parse::<Period>().is_err());
    }
}
