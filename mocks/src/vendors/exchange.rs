//! The log of what a vendor was asked, and what it answered.

use std::time::{Duration, Instant};

use byoo_contract::Signal;

use super::{Effect, Refusal};

/// One request, or one connection that got no further. It never holds a credential.
#[derive(Debug, Clone, PartialEq)]
pub struct Exchange {
    /// When the vendor decided on it, which is before the sender can have heard.
    pub at: Instant,
    /// Its method and path, without the query. None for a connection.
    pub request: Option<String>,
    /// The signal that it carried or was addressed to.
    pub signal: Option<Signal>,
    /// The reply's HTTP status, or the one that its gRPC code stands for. None without a reply.
    pub status: Option<u16>,
    /// The fault that acted on it. With a bad certificate, a status means that the sender did
    /// not check.
    pub fault: Option<Effect>,
    /// Why it was refused, in whole or in part.
    pub refusal: Option<Refusal>,
    /// The wait that the reply asked for, counted from `at`.
    pub retry_after: Option<Duration>,
    /// Equal for two requests with the same body. Zero for a connection.
    pub body_hash: u64,
    /// The size of the body as sent.
    pub bytes: usize,
    /// Its size once decompressed, which is what vendors limit.
    pub plain_bytes: usize,
    /// The records in it, without an exporter's bookkeeping.
    pub items: usize,
    /// How many of those were stored.
    pub stored: usize,
}

impl Exchange {
    /// One that begins now, and has no reply yet.
    pub fn new(signal: Option<Signal>, fault: Option<Effect>) -> Self {
        Self {
            at: Instant::now(),
            request: None,
            signal,
            status: None,
            fault,
            refusal: None,
            retry_after: None,
            body_hash: 0,
            bytes: 0,
            plain_bytes: 0,
            items: 0,
            stored: 0,
        }
    }
}
