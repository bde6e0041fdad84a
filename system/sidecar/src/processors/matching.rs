//! The settings with which processors choose keys and metrics by name.

use regex::Regex;
use serde::Deserialize;

use crate::config::ConfigError;

/// A regular expression in a setting. It matches anywhere in a text unless it is anchored.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = ConfigError;

    fn try_from(text: String) -> Result<Self, ConfigError> {
        Regex::new(&text).map(Self).map_err(ConfigError::new)
    }
}

/// How the names in a setting are compared.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchType {
    #[default]
    Strict,
    Regexp,
}

/// A set of metric names.
pub enum Names {
    Listed(Vec<String>),
    Matching(regex::bytes::RegexSet),
}

impl Names {
    pub fn new(match_type: MatchType, names: Vec<String>) -> Result<Self, ConfigError> {
        match match_type {
            MatchType::Strict => Ok(Self::Listed(names)),
            MatchType::Regexp => {
                regex::bytes::RegexSet::new(names).map(Self::Matching).map_err(ConfigError::new)
            }
        }
    }

    /// Whether the set has the name of this `Metric`.
    pub fn has_metric(&self, metric: &[u8]) -> bool {
        let name = byoo_wire::protobuf::child(metric, 1);
        match self {
            Self::Listed(names) => names.iter().any(|listed| listed.as_bytes() == name),
            Self::Matching(patterns) => patterns.is_match(name),
        }
    }
}
