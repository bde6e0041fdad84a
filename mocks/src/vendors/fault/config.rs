//! A fault as a scenario writes it.

use std::num::{NonZeroU32, NonZeroU64};

use byoo_contract::{Period, Provider, Signal};
use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BadCertificate, Effect, Fault};

/// The largest reply that a mock will build.
const LARGEST_REPLY: ByteSize = ByteSize::mib(256);

/// A vendor's misbehaviour. Give exactly one effect, such as `status`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "Fault")]
#[expect(clippy::struct_excessive_bools, reason = "each is a key in a scenario")]
pub(super) struct FaultConfig {
    /// The vendor that misbehaves. By default, all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<Provider>,
    /// The only endpoint that does: its `name`, or the `host:port` that a config sends to.
    #[serde(skip_serializing_if = "Option::is_none")]
    endpoint: Option<String>,
    /// The only signal that is affected.
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<Signal>,
    /// Refuse requests with this HTTP status, or the gRPC code that means the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    /// With `status`: ask the sender to wait this long.
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after: Option<Period>,
    /// Reject this many records of each request, and store the others. With `status`, the reply
    /// refuses the whole request all the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    partial_success: Option<NonZeroU32>,
    /// Store each request, then reset the connection.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    lose_reply: bool,
    /// Store each request, then wait this long to reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    slow_reply: Option<Period>,
    /// Store each request, and pad the reply to this size, such as `8MiB`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    reply_size: Option<ByteSize>,
    /// Reset the connection and store nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    reset: bool,
    /// Refuse connections.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    refuse_connections: bool,
    /// Show a bad certificate.
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate: Option<BadCertificate>,
    /// Refuse requests that decompress to more than this, such as `64KiB`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    size_limit: Option<ByteSize>,
    /// Refuse the tenant's credential.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    revoke_key: bool,
    /// Start at this request, counting from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    on_request: Option<NonZeroU64>,
    /// End this long after the first request that is affected.
    #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
    lasts: Option<Period>,
    /// End after this many requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    requests: Option<NonZeroU64>,
}

/// Why a fault as written makes no sense.
#[derive(Debug, thiserror::Error)]
pub(super) enum FaultError {
    #[error(
        "a fault needs exactly one of status, partial_success, lose_reply, slow_reply, \
         reply_size, reset, refuse_connections, certificate, size_limit and revoke_key"
    )]
    NotOneEffect,
    #[error("a fault's status is from 300 to 599, not {0}")]
    Status(u16),
    #[error("`retry_after` needs a `status`")]
    LoneRetryAfter,
    #[error("`reply_size` is at most {LARGEST_REPLY}")]
    ReplySize,
    #[error("a fault lasts `for` a time or for a number of `requests`, not both")]
    TwoEnds,
}

impl TryFrom<FaultConfig> for Fault {
    type Error = FaultError;

    fn try_from(config: FaultConfig) -> Result<Self, FaultError> {
        let retry_after = config.retry_after.map(|period| period.0);
        let effects = [
            match (config.status, config.partial_success) {
                (Some(status), Some(unstored)) => {
                    Some(Effect::PartialRefusal { status, retry_after, unstored })
                }
                (Some(status), None) => Some(Effect::Status { status, retry_after }),
                (None, rejected) => rejected.map(Effect::PartialSuccess),
            },
            config.lose_reply.then_some(Effect::LoseReply),
            config.slow_reply.map(|period| Effect::SlowReply(period.0)),
            config.reply_size.map(|size| Effect::ReplySize(size.0)),
            config.reset.then_some(Effect::Reset),
            config.refuse_connections.then_some(Effect::RefuseConnections),
            config.certificate.map(Effect::Certificate),
            config.size_limit.map(|size| Effect::SizeLimit(size.0)),
            config.revoke_key.then_some(Effect::RevokeKey),
        ];
        let mut effects = effects.into_iter().flatten();
        let (Some(effect), None) = (effects.next(), effects.next()) else {
            return Err(FaultError::NotOneEffect);
        };
        match effect {
            Effect::Status { status, .. } | Effect::PartialRefusal { status, .. }
                if !(300..600).contains(&status) =>
            {
                Err(FaultError::Status(status))
            }
            Effect::ReplySize(size) if size > LARGEST_REPLY.0 => Err(FaultError::ReplySize),
            _ if retry_after.is_some() && config.status.is_none() => {
                Err(FaultError::LoneRetryAfter)
            }
            _ if config.lasts.is_some() && config.requests.is_some() => Err(FaultError::TwoEnds),
            _ => Ok(Self {
                provider: config.provider,
                endpoint: config.endpoint,
                signal: config.signal,
                effect,
                on_request: config.on_request.unwrap_or(NonZeroU64::MIN),
                lasts: config.lasts.map(|period| period.0),
                requests: config.requests,
            }),
        }
    }
}

impl From<Fault> for FaultConfig {
    fn from(fault: Fault) -> Self {
        let mut config = Self {
            provider: fault.provider,
            endpoint: fault.endpoint,
            signal: fault.signal,
            on_request: Some(fault.on_request).filter(|request| request.get() > 1),
            lasts: fault.lasts.map(Period),
            requests: fault.requests,
            ..Self::default()
        };
        match fault.effect {
            Effect::Status { status, retry_after } => {
                (config.status, config.retry_after) = (Some(status), retry_after.map(Period));
            }
            Effect::PartialSuccess(records) => config.partial_success = Some(records),
            Effect::PartialRefusal { status, retry_after, unstored } => {
                (config.status, config.retry_after) = (Some(status), retry_after.map(Period));
                config.partial_success = Some(unstored);
            }
            Effect::LoseReply => config.lose_reply = true,
            Effect::SlowReply(wait) => config.slow_reply = Some(Period(wait)),
            Effect::ReplySize(size) => config.reply_size = Some(ByteSize(size)),
            Effect::Reset => config.reset = true,
            Effect::RefuseConnections => config.refuse_connections = true,
            Effect::Certificate(defect) => config.certificate = Some(defect),
            Effect::SizeLimit(size) => config.size_limit = Some(ByteSize(size)),
            Effect::RevokeKey => config.revoke_key = true,
        }
        config
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(yaml: &str) -> Result<Fault, String> {
        serde_saphyr::from_str(yaml).map_err(|error| error.to_string())
    }

    #[test]
    fn each_effect_reads_back_as_it_was_written() {
        for yaml in [
            "{ provider: splunk, status: 503, retry_after: 2s, for: 1s }",
            "{ partial_success: 3, requests: 1, on_request: 2 }",
            "{ status: 503, partial_success: 3, retry_after: 1s }",
            "{ lose_reply: true, signal: logs }",
            "{ slow_reply: 300ms }",
            "{ reply_size: 8MiB }",
            "{ reset: true }",
            "{ refuse_connections: true }",
            "{ certificate: Expired }",
            "{ size_limit: 64KiB }",
            "{ revoke_key: true }",
        ] {
            let fault = read(yaml).unwrap();
            assert_eq!(read(&serde_json::to_string(&fault).unwrap()), Ok(fault));
        }
    }

    #[test]
    fn a_fault_that_makes_no_sense_says_why() {
        for (yaml, cause) in [
            ("{ for: 1s }", "exactly one of"),
            ("{ status: 503, reset: true }", "exactly one of"),
            ("{ status: 200 }", "300 to 599"),
            ("{ status: 200, partial_success: 1 }", "300 to 599"),
            ("{ reset: true, retry_after: 1s }", "needs a `status`"),
            ("{ reply_size: 1GiB }", "at most 256"),
            ("{ status: 503, for: 1s, requests: 2 }", "not both"),
        ] {
            assert!(read(yaml).unwrap_err().contains(cause), "{yaml}");
        }
    }
}
