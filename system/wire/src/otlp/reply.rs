//! What an OTLP server answers.

use byoo_contract::Signal;
use prost::Message;

use super::json::{self, JsonError};
use super::{Invalid, proto};

/// The two encodings of an OTLP/HTTP body.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    /// Binary protobuf, which gRPC uses too.
    #[default]
    Protobuf,
    /// OTLP/JSON.
    Json,
}

impl Encoding {
    /// The encoding that a `Content-Type` names, whatever its parameters.
    pub fn from_content_type(value: &str) -> Option<Self> {
        let media_type = value.split(';').next()?.trim();
        [Self::Protobuf, Self::Json]
            .into_iter()
            .find(|encoding| encoding.content_type().eq_ignore_ascii_case(media_type))
    }

    /// The value of `Content-Type`.
    pub const fn content_type(self) -> &'static str {
        match self {
            Self::Protobuf => "application/x-protobuf",
            Self::Json => "application/json",
        }
    }
}

/// The reply to an accepted export. The default is complete success.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    /// How many items the server will not store. They must not be sent again.
    pub rejected: i64,
    /// Why, or with nothing rejected, a warning.
    pub message: String,
}

// The three signals' replies are one message on the wire; only their JSON keys differ.
impl Reply {
    /// The reply as a body.
    pub fn encode(&self, signal: Signal, encoding: Encoding) -> Vec<u8> {
        let partial_success = (*self != Self::default()).then(|| proto::ExportLogsPartialSuccess {
            rejected_log_records: self.rejected,
            error_message: self.message.clone(),
        });
        let bytes = proto::ExportLogsServiceResponse { partial_success }.encode_to_vec();
        match encoding {
            Encoding::Protobuf => bytes,
            Encoding::Json => json::reply_from_protobuf(signal, &bytes).unwrap_or_default(),
        }
    }

    /// Reads a body. An empty one is complete success in either encoding.
    pub fn decode(signal: Signal, encoding: Encoding, body: &[u8]) -> Result<Self, JsonError> {
        let bytes = match encoding {
            Encoding::Json if !body.is_empty() => &json::reply_to_protobuf(signal, body)?,
            _ => body,
        };
        let reply = proto::ExportLogsServiceResponse::decode(bytes);
        let partial = reply.map_err(|_| Invalid::Malformed)?.partial_success.unwrap_or_default();
        Ok(Self { rejected: partial.rejected_log_records, message: partial.error_message })
    }
}

/// `google.rpc.Status`, the body of an OTLP/HTTP refusal.
#[derive(Clone, PartialEq, Eq, Message)]
pub struct Status {
    /// A gRPC status code.
    #[prost(int32, tag = "1")]
    pub code: i32,
    /// What went wrong, for a developer.
    #[prost(string, tag = "2")]
    pub message: String,
}

impl Status {
    /// A status with this code and message.
    pub fn new(code: tonic::Code, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    /// The status as a body.
    pub fn to_body(&self, encoding: Encoding) -> Vec<u8> {
        let bytes = self.encode_to_vec();
        match encoding {
            Encoding::Protobuf => bytes,
            Encoding::Json => json::status_from_protobuf(&bytes).unwrap_or_default(),
        }
    }

    /// Reads a body.
    pub fn from_body(encoding: Encoding, body: &[u8]) -> Result<Self, JsonError> {
        let bytes = match encoding {
            Encoding::Json => &json::status_to_protobuf(body)?,
            Encoding::Protobuf => body,
        };
        Ok(Self::decode(bytes).map_err(|_| Invalid::Malformed)?)
    }
}

/// Whether OTLP/HTTP lets a client send a request again after this status.
pub fn is_retryable(status: http::StatusCode) -> bool {
    matches!(status.as_u16(), 429 | 502..=504)
}
