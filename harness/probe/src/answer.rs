//! What came back for a request, and what BYOO would make of it.

use std::fmt::{self, Display};
use std::time::Duration;

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::is_retryable;
use byoo_sidecar::exporter::Response;
use byoo_wire::grpc::{self, Code};
use byoo_wire::otlp::{self, Encoding};
use byoo_wire::transport::ConnectFailure;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use serde_json::Value;

use crate::protocol::Protocol;

/// The most that the Collector reads of a reply.
/// Limit: an endpoint's reply. Past it: `reply.body` fails.
pub const LONGEST_REPLY: usize = 64 * 1024;

#[derive(Debug, Clone)]
pub enum Answer {
    /// Its body ends one chunk past [`LONGEST_REPLY`], if it is that long.
    Http(Response),
    Grpc(Result<Bytes, grpc::Status>),
    /// The connection failed, in this way and with these words.
    Broken(ConnectFailure, String),
    /// A 307 or 308 to this origin, which the user has not named.
    Elsewhere(String),
    /// No whole reply came in this time.
    Late(Duration),
    /// This is a dry run.
    NotSent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Accepted,
    /// The status is a success, but the body says that so many items were not kept.
    Partial(i64),
    /// It was refused as the sender's fault, and is not sent again.
    Refused,
    /// It was put down to the server or the network, or it was redirected.
    Failed,
}

impl Answer {
    pub fn http(&self) -> Option<&Response> {
        if let Self::Http(response) = self { Some(response) } else { None }
    }

    pub fn status(&self) -> Option<u16> {
        self.http().map(|response| response.status.as_u16())
    }

    pub fn code(&self) -> Option<Code> {
        if let Self::Grpc(Err(status)) = self { Some(status.code()) } else { None }
    }

    /// The media type, in lower case and without parameters.
    pub fn media_type(&self) -> String {
        let value =
            self.http().and_then(|response| response.headers.get(CONTENT_TYPE)?.to_str().ok());
        value
            .and_then(|text| text.split(';').next())
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase()
    }

    pub fn body(&self) -> &[u8] {
        match self {
            Self::Http(Response { body, .. }) | Self::Grpc(Ok(body)) => body,
            _ => &[],
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(self.body()).unwrap_or_default()
    }

    /// The OTLP encoding that the body claims to be in.
    pub fn encoding(&self) -> Option<Encoding> {
        match self {
            Self::Grpc(_) => Some(Encoding::Protobuf),
            _ => Encoding::from_content_type(&self.media_type()),
        }
    }

    /// The wait that the endpoint asks for, if it says that it is busy.
    pub fn throttle(&self) -> Option<Duration> {
        match self {
            Self::Http(it) if matches!(it.status.as_u16(), 429 | 503) => {
                Some(it.retry_after().unwrap_or_default())
            }
            Self::Grpc(Err(status)) => grpc::retry_delay(status),
            _ => None,
        }
    }

    /// Whether it asks for less traffic. A 503 does only if it says when to come back.
    pub fn is_busy(&self) -> bool {
        self.throttle().is_some_and(|wait| self.status() != Some(503) || !wait.is_zero())
    }

    /// Whether the real Collector would send the request again.
    pub fn is_retried(&self, protocol: Protocol, signal: Signal) -> bool {
        match self {
            Self::Http(response) => protocol.collector_retries(signal, response.status.as_u16()),
            Self::Grpc(result) => result.as_ref().is_err_and(grpc::is_retryable),
            Self::Broken(..) | Self::Late(_) => true,
            Self::Elsewhere(_) | Self::NotSent => false,
        }
    }

    /// What it means by the provider's protocol.
    pub fn disposition(&self, provider: Provider, signal: Signal) -> Disposition {
        match self {
            Self::NotSent => Disposition::Accepted,
            Self::Broken(..) | Self::Elsewhere(_) | Self::Late(_) => Disposition::Failed,
            Self::Grpc(Err(status)) if grpc::is_retryable(status) => Disposition::Failed,
            Self::Grpc(Err(_)) => Disposition::Refused,
            Self::Http(Response { status, .. }) if !status.is_success() => {
                let is_final = status.is_client_error() && !is_retryable(provider, status.as_u16());
                if is_final { Disposition::Refused } else { Disposition::Failed }
            }
            Self::Http(_) | Self::Grpc(Ok(_)) => {
                match self.rejected(Protocol::of(provider), signal) {
                    0 => Disposition::Accepted,
                    count => Disposition::Partial(count),
                }
            }
        }
    }

    fn rejected(&self, protocol: Protocol, signal: Signal) -> i64 {
        let json = self.json();
        let errors = json["errors"].as_array().map_or(0, Vec::len) as i64;
        match protocol {
            Protocol::OtlpHttp | Protocol::OtlpGrpc => (self.encoding())
                .and_then(|encoding| otlp::Reply::decode(signal, encoding, self.body()).ok())
                .map_or(0, |reply| reply.rejected),
            Protocol::Azure => {
                let count = |key: &str| json[key].as_i64().unwrap_or_default();
                let missing = count("itemsReceived").saturating_sub(count("itemsAccepted"));
                missing.max(errors).max((self.status() == Some(206)).into())
            }
            Protocol::Datadog => errors,
            Protocol::Hec => {
                json["code"].as_i64().is_some_and(|code| ![0, 24, 25].contains(&code)).into()
            }
            Protocol::RemoteWrite => 0,
        }
    }

    /// All that the endpoint said. It may hold anything, a credential included.
    pub fn in_full(&self, signal: Signal) -> String {
        let status = || otlp::Status::from_body(Encoding::Protobuf, self.body()).ok();
        let words = match (self, self.encoding()) {
            (Self::Grpc(Err(status)), _) => status.message().into(),
            (Self::Broken(_, why) | Self::Elsewhere(why), _) => why.clone(),
            (Self::Http(it), _) if it.status.is_redirection() => (it.headers.get("location"))
                .map_or(String::new(), |to| crate::target::shown(to.to_str().unwrap_or_default())),
            (Self::Http(it), Some(Encoding::Protobuf)) if !it.status.is_success() => {
                status().map_or_else(|| self.lossy(), |status| status.message)
            }
            (_, Some(Encoding::Protobuf)) => {
                otlp::Reply::decode(signal, Encoding::Protobuf, self.body()).map_or_else(
                    |_| self.lossy(),
                    |reply| match reply.rejected {
                        0 => reply.message,
                        count => format!("{count} rejected, {}", reply.message),
                    },
                )
            }
            _ => self.lossy(),
        };
        let heading = format!("{self} {}", self.media_type());
        let colon = if words.trim().is_empty() { "" } else { ": " };
        format!("{}{colon}{}", heading.trim_end(), words.trim())
    }

    fn lossy(&self) -> String {
        String::from_utf8_lossy(self.body()).into_owned()
    }
}

/// The status alone, which is safe to print.
impl Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Http(response) => write!(f, "HTTP {}", response.status.as_u16()),
            Self::Grpc(result) => {
                write!(
                    f,
                    "gRPC {:?}",
                    result.as_ref().map_or_else(grpc::Status::code, |_| Code::Ok)
                )
            }
            Self::Elsewhere(_) => f.write_str("a redirect to another origin"),
            Self::Broken(..) => f.write_str("a failed connection"),
            Self::Late(limit) => write!(f, "no whole reply within {limit:?}"),
            Self::NotSent => f.write_str("nothing"),
        }
    }
}
