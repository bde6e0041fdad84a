//! The pipeline's one representation of telemetry.

use byoo_contract::Signal;
use byoo_wire::otlp::{self, Invalid};
use bytes::Bytes;

/// An OTLP export request in protobuf. It is well formed, its strings are UTF-8 and no singular
/// field occurs twice, so readers need no checks. A list's elements may have other fields
/// between them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Batch {
    /// Which of the three requests this is.
    pub signal: Signal,
    /// The request.
    pub bytes: Bytes,
    /// How many log records, spans or data points it holds.
    pub items: usize,
}

impl Batch {
    /// Validates a request.
    pub fn admit(signal: Signal, request: impl Into<Bytes>) -> Result<Self, Invalid> {
        let (bytes, items) = otlp::admit(signal, request.into())?;
        Ok(Self { signal, bytes, items })
    }
}
