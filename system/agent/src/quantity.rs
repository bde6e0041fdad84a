//! Amounts of CPU and memory as Kubernetes spells them.

use std::fmt;
use std::str::FromStr;

use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

const SUFFIXES: &[(&str, f64)] = &[
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
    ("", 1.0),
];

/// An amount such as `500m` or `2Gi`. It prints as it was written.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Quantity {
    #[schemars(with = "serde_json::Value")]
    text: String,
    #[serde(skip)]
    value: f64,
}

impl Quantity {
    /// In cores or bytes.
    pub fn value(&self) -> f64 {
        self.value
    }
}

impl FromStr for Quantity {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let scaled = |&(suffix, scale): &(&str, f64)| {
            Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * scale)
        };
        let value =
            SUFFIXES.iter().find_map(scaled).filter(|number| number.is_finite() && *number >= 0.0);
        let value =
            value.ok_or_else(|| format!("`{text}` is not a quantity such as `500m` or `256Mi`"))?;
        Ok(Self { text: text.into(), value })
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrNumber;

        impl Visitor<'_> for TextOrNumber {
            type Value = Quantity;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a quantity such as `500m` or `256Mi`")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Quantity, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_u64<E: Error>(self, number: u64) -> Result<Quantity, E> {
                self.visit_str(&number.to_string())
            }

            fn visit_f64<E: Error>(self, number: f64) -> Result<Quantity, E> {
                self.visit_str(&number.to_string())
            }
        }

        deserializer.deserialize_any(TextOrNumber)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_scale_and_their_letter_case_matters() {
        let value = |text: &str| text.parse::<Quantity>().map(|quantity| quantity.value()).ok();
        assert_eq!(
            [value("500m"), value("1.5Ki"), value("2M"), value("3")],
            [0.5, 1536.0, 2e6, 3.0].map(Some)
        );
        assert_eq!([value("2gi"), value("-1"), value("inf"), value("")], [None; 4]);
    }
}
