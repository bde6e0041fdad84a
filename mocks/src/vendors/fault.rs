//! The ways in which a vendor can be made to misbehave.

mod config;

use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use byoo_contract::{Provider, Signal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::config::FaultConfig;
pub use crate::pki::BadCertificate;

/// One misbehaviour, and when it applies. With neither `lasts` nor `requests` it never ends.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "FaultConfig", into = "FaultConfig")]
pub struct Fault {
    /// Which of a scenario's vendors it is meant for. All of them, if unset.
    pub provider: Option<Provider>,
    /// The name of the only endpoint that it is meant for.
    pub endpoint: Option<String>,
    /// The only signal that it affects.
    pub signal: Option<Signal>,
    /// What goes wrong.
    pub effect: Effect,
    /// Which request from now is the first that it affects, counting from 1.
    pub on_request: NonZeroU64,
    /// How long it lasts, from the first request that it affects.
    pub lasts: Option<Duration>,
    /// How many requests, or attempts to connect, it affects.
    pub requests: Option<NonZeroU64>,
}

/// What a [`Fault`] does to a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Refuses it with this HTTP status, or the gRPC code that means the same.
    Status {
        /// From 300 to 599.
        status: u16,
        /// The wait that the reply asks for. HTTP rounds it up to whole seconds.
        retry_after: Option<Duration>,
    },
    /// Rejects its last so many records for good, and stores the others.
    PartialSuccess(NonZeroU32),
    /// Stores all but its last so many records, and yet refuses it as a whole.
    PartialRefusal {
        /// From 300 to 599.
        status: u16,
        /// The wait that the reply asks for.
        retry_after: Option<Duration>,
        /// How many records are not stored.
        unstored: NonZeroU32,
    },
    /// Stores it, then resets the connection.
    LoseReply,
    /// Stores it, then waits this long to reply.
    SlowReply(Duration),
    /// Stores it, and pads a valid reply to at least this many bytes.
    ReplySize(u64),
    /// Resets the connection and stores nothing.
    Reset,
    /// Resets open connections and refuses new ones.
    RefuseConnections,
    /// Resets open connections and shows new ones a bad certificate.
    Certificate(BadCertificate),
    /// Refuses it as too large if it decompresses to more bytes than this.
    SizeLimit(u64),
    /// Refuses its credential.
    RevokeKey,
}

impl Fault {
    /// A fault that starts at once and never ends.
    pub fn new(effect: Effect) -> Self {
        let (provider, endpoint, signal, lasts, requests) = Default::default();
        Self { provider, endpoint, signal, effect, on_request: NonZeroU64::MIN, lasts, requests }
    }

    /// The same, with its length and its `Retry-After` divided by `factor`.
    #[must_use]
    pub fn shortened(&self, factor: u32) -> Self {
        let shorten = |time: Option<Duration>| time?.checked_div(factor);
        let mut fault = Self { lasts: shorten(self.lasts), ..self.clone() };
        if let Effect::Status { retry_after, .. } | Effect::PartialRefusal { retry_after, .. } =
            &mut fault.effect
        {
            *retry_after = shorten(*retry_after);
        }
        fault
    }
}

/// Its effect, in a scenario's words.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = serde_json::to_value(Self { signal: self.signal, ..Self::new(self.effect) });
        let keys = keys.unwrap_or_default();
        let words = keys.as_object().into_iter().flatten().map(|(key, value)| match value {
            Value::Bool(_) => key.clone(),
            Value::String(text) => format!("{key} {text}"),
            _ => format!("{key} {value}"),
        });
        f.write_str(&words.collect::<Vec<_>>().join(", "))
    }
}

impl Effect {
    /// The wait that its reply asks for.
    pub fn retry_after(self) -> Option<Duration> {
        match self {
            Self::Status { retry_after, .. } | Self::PartialRefusal { retry_after, .. } => {
                retry_after
            }
            _ => None,
        }
    }

    /// Whether it acts on connections rather than on requests.
    pub fn is_on_connections(self) -> bool {
        matches!(self, Self::RefuseConnections | Self::Certificate(_))
    }
}
