//! A vendor's answer, and its form over HTTP or gRPC.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axum::response::{IntoResponse, Response};
use byoo_wire::grpc::{self, Code};
use http::{HeaderValue, StatusCode, header};
use prost::encoding::{WireType, encode_key, encode_varint};

use super::intake::{JSON, PROTOBUF};

pub(super) const GRPC: &str = "application/grpc";

/// A field number that no reply message uses.
const PADDING_FIELD: u32 = 1000;

pub(super) struct Reply {
    /// An HTTP status, which over gRPC becomes the code that means the same.
    pub status: u16,
    pub content_type: &'static str,
    /// Over gRPC, the response message or the text of an error.
    pub body: Vec<u8>,
    /// Whether `Retry-After` is a date, not a number of seconds.
    pub dates_retries: bool,
}

impl Reply {
    pub fn new(status: u16, content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, content_type, body: body.into(), dates_retries: false }
    }

    pub fn json(status: u16, body: &serde_json::Value) -> Self {
        Self::new(status, JSON, body.to_string())
    }

    pub fn text(status: u16, line: &str) -> Self {
        Self::new(status, "text/plain; charset=utf-8", format!("{line}\n"))
    }

    /// Adds `size` bytes that leave the body valid, but only once it is read to the end.
    pub fn pad(&mut self, size: usize) {
        if matches!(self.content_type, PROTOBUF | GRPC) {
            encode_key(PADDING_FIELD, WireType::LengthDelimited, &mut self.body);
            encode_varint(size as u64, &mut self.body);
            self.body.resize(self.body.len() + size, b' ');
        } else {
            self.body = [vec![b' '; size], std::mem::take(&mut self.body)].concat();
        }
        if self.status == 204 {
            self.status = 200;
        }
    }

    /// The response, and the wait that it really asks for, as HTTP has only whole seconds.
    pub fn send(self, retry_after: Option<Duration>) -> (Response, Option<Duration>) {
        if self.content_type == GRPC {
            return (self.over_grpc(retry_after), retry_after);
        }
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response =
            (status, [(header::CONTENT_TYPE, self.content_type)], self.body).into_response();
        let Some(wait) = retry_after else { return (response, None) };
        let whole = |time: Duration| time.as_secs() + u64::from(time.subsec_nanos() > 0);
        let (value, wait) = if self.dates_retries {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            let then = Duration::from_secs(whole(now + wait));
            (httpdate::fmt_http_date(UNIX_EPOCH + then), then.saturating_sub(now))
        } else {
            (whole(wait).to_string(), Duration::from_secs(whole(wait)))
        };
        let value = HeaderValue::try_from(value).ok();
        response.headers_mut().extend(value.map(|value| (header::RETRY_AFTER, value)));
        (response, Some(wait))
    }

    fn over_grpc(self, retry_after: Option<Duration>) -> Response {
        let code = grpc_code(self.status, retry_after);
        let message = || String::from_utf8_lossy(&self.body);
        let outcome = match retry_after {
            _ if code == Code::Ok => Ok(&self.body[..]),
            Some(wait) => Err(grpc::status_with_delay(code, message(), wait)),
            None => Err(grpc::Status::new(code, message())),
        };
        grpc::response(outcome).into_response()
    }
}

/// The code that is retryable exactly when `status` is over OTLP/HTTP.
pub(super) fn grpc_code(status: u16, retry_after: Option<Duration>) -> Code {
    match status {
        200 => Code::Ok,
        400 | 415 => Code::InvalidArgument,
        401 => Code::Unauthenticated,
        403 => Code::PermissionDenied,
        404 | 405 | 501 => Code::Unimplemented,
        413 if retry_after.is_none() => Code::ResourceExhausted,
        429 if retry_after.is_some() => Code::ResourceExhausted,
        429 | 502 | 503 => Code::Unavailable,
        504 => Code::DeadlineExceeded,
        500 => Code::Internal,
        _ => Code::Unknown,
    }
}
