//! The checks on what a sidecar says, and on the size of what it sends.

use byoo_record::{Finding, Outcome};
use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{History, matched_nothing};

/// Text that must be part of a message.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Saying {
    /// The text, in any letter case.
    saying: String,
}

impl Saying {
    fn is_in(&self, text: &str) -> bool {
        text.to_lowercase().contains(&self.saying.to_lowercase())
    }

    pub fn judge_log(&self, log: &str) -> Vec<Finding> {
        let message = || format!("the subject never printed `{}`", self.saying);
        Vec::from_iter((!self.is_in(log)).then(|| Finding::new(Outcome::NotPrinted, message())))
    }

    pub fn judge_refusal(&self, refusal: Option<&str>) -> Vec<Finding> {
        match refusal {
            Some(text) if self.is_in(text) => Vec::new(),
            Some(text) => {
                vec![Finding::new(Outcome::OtherRefusal, format!("the renderer said: {text}"))]
            }
            None => vec![Finding::new(Outcome::Rendered, "the renderer wrote a config")],
        }
    }
}

/// A limit on each request that a vendor gets.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestSize {
    /// The largest body, once decompressed.
    #[schemars(with = "String")]
    at_most: ByteSize,
}

impl RequestSize {
    pub fn judge(&self, history: &History) -> Vec<Finding> {
        let exchanges = history.exchanges.iter().flat_map(|it| &it.1).filter(|it| it.items > 0);
        match exchanges.map(|it| it.plain_bytes as u64).max() {
            None => matched_nothing("no request had telemetry"),
            Some(largest) if largest <= self.at_most.0 => Vec::new(),
            Some(largest) => {
                vec![Finding::new(
                    Outcome::RequestTooLarge,
                    format!("a request had {largest} bytes"),
                )]
            }
        }
    }
}
