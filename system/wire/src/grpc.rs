//! Unary gRPC calls as raw bytes, so that neither end has to decode a message to carry it.

use std::borrow::Cow;
use std::time::Duration;

use bytes::{BufMut, Bytes};
use http::header::{CONTENT_TYPE, TE};
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use tonic::body::Body;
pub use tonic::transport::Channel;
pub use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};
use tower::ServiceExt;

use crate::compression::{Coding, DecompressError};

/// The bytes before each message: a compression flag and a length.
pub const PREFIX: usize = 5;
/// The largest reply that [`call`] reads.
const MAX_REPLY: usize = 4 << 20;
const GRPC: HeaderValue = HeaderValue::from_static("application/grpc");
const HTTP_STATUS: &str = "byoo-http-status";
const ENCODING: &str = "grpc-encoding";

/// Whether a request's content type is gRPC's.
pub fn is_grpc(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_TYPE).is_some_and(|value| value.as_bytes().starts_with(GRPC.as_bytes()))
}

/// Compresses a message and puts its prefix on.
pub fn frame(message: &[u8], coding: Coding) -> Bytes {
    frame_compressed(&coding.compress(message), coding)
}

/// Puts the prefix on a message that is already in `coding`.
pub fn frame_compressed(content: &[u8], coding: Coding) -> Bytes {
    let mut body = Vec::with_capacity(PREFIX + content.len());
    body.put_u8((coding != Coding::Identity).into());
    body.put_u32(content.len() as u32);
    body.put_slice(content);
    body.into()
}

/// The one message in a call's `body`, decompressed, if it is within `limit` bytes.
pub fn unframe(headers: &HeaderMap, body: &Bytes, limit: usize) -> Result<Bytes, Status> {
    let Some((&[compressed @ (0 | 1), ref length @ ..], content)) =
        body.split_first_chunk::<PREFIX>()
    else {
        return Err(Status::internal("the call holds no gRPC message"));
    };
    if u32::from_be_bytes(*length) as usize != content.len() {
        return Err(Status::internal("a unary call must hold exactly one whole message"));
    }
    let coding = match headers.get(ENCODING).map(HeaderValue::as_bytes) {
        _ if compressed == 0 => Coding::Identity,
        Some(b"gzip") => Coding::Gzip,
        None | Some(b"identity") => {
            return Err(Status::internal(
                "the message is compressed, but grpc-encoding is not set",
            ));
        }
        Some(_) => return Err(Status::unimplemented("grpc-encoding must be gzip or identity")),
    };
    match coding.decompress(content, limit) {
        Ok(Cow::Borrowed(_)) => Ok(body.slice(PREFIX..)),
        Ok(Cow::Owned(message)) => Ok(message.into()),
        Err(error @ DecompressError::TooLarge { .. }) => {
            Err(Status::resource_exhausted(error.to_string()))
        }
        Err(error) => Err(Status::internal(error.to_string())),
    }
}

/// A server's answer to a call: a reply message or an error status.
pub fn response(outcome: Result<&[u8], Status>) -> Response<Body> {
    let message = match outcome {
        Ok(message) => message,
        Err(status) => return status.into_http(),
    };
    let mut trailers = HeaderMap::new();
    trailers.insert("grpc-status", HeaderValue::from_static("0"));
    let body = Full::new(frame(message, Coding::Identity));
    let mut response =
        Response::new(Body::new(body.with_trailers(std::future::ready(Some(Ok(trailers))))));
    response.headers_mut().insert(CONTENT_TYPE, GRPC);
    response
}

/// Calls the method at `path` with a message that [`frame`] prepared with `coding`, and returns
/// the reply message. A failure of the connection is `UNAVAILABLE` and has a `source`.
pub async fn call(
    channel: &Channel,
    path: &str,
    mut metadata: HeaderMap,
    coding: Coding,
    framed: Bytes,
) -> Result<Bytes, Status> {
    metadata.insert(CONTENT_TYPE, GRPC);
    metadata.insert(TE, HeaderValue::from_static("trailers"));
    if coding != Coding::Identity {
        metadata.insert(ENCODING, HeaderValue::from_static(coding.as_str()));
    }
    let request = Request::post(path).body(Body::new(Full::new(framed)));
    let mut request = request.map_err(|error| Status::invalid_argument(error.to_string()))?;
    *request.headers_mut() = metadata;

    let response = channel.clone().oneshot(request).await;
    let (head, body) = response.map_err(|error| unavailable(error.into()))?.into_parts();
    if let Some(status) = Status::from_header_map(&head.headers) {
        return if status.code() == Code::Ok { Ok(Bytes::new()) } else { Err(status) };
    }
    if head.status != StatusCode::OK {
        let mut status = Status::new(code_for(head.status), format!("HTTP status {}", head.status));
        status.metadata_mut().insert(HTTP_STATUS, head.status.as_u16().into());
        return Err(status);
    }
    let reply = Limited::new(body, MAX_REPLY + PREFIX).collect().await.map_err(|error| {
        if error.is::<http_body_util::LengthLimitError>() {
            Status::internal(format!("the reply is larger than {MAX_REPLY} bytes"))
        } else {
            unavailable(error)
        }
    })?;
    match reply.trailers().and_then(Status::from_header_map) {
        None => Err(unavailable("the reply ended without a gRPC status".into())),
        Some(status) if status.code() != Code::Ok => Err(status),
        Some(_) => unframe(&head.headers, &reply.to_bytes(), MAX_REPLY),
    }
}

/// Whether [`call`] made `status` from a plain HTTP reply.
pub fn is_from_http(status: &Status) -> bool {
    status.metadata().contains_key(HTTP_STATUS)
}

fn unavailable(error: tower::BoxError) -> Status {
    let mut status = Status::unavailable(crate::transport::describe(&*error));
    status.set_source(error.into());
    status
}

/// gRPC's table for a reply that came from a proxy and so has no status of its own.
fn code_for(status: StatusCode) -> Code {
    match status.as_u16() {
        400 => Code::Internal,
        401 => Code::Unauthenticated,
        403 => Code::PermissionDenied,
        404 => Code::Unimplemented,
        429 | 502..=504 => Code::Unavailable,
        _ => Code::Unknown,
    }
}

/// A status that carries `RetryInfo`.
pub fn status_with_delay(code: Code, message: impl Into<String>, delay: Duration) -> Status {
    Status::with_error_details(code, message, ErrorDetails::with_retry_info(Some(delay)))
}

/// The delay in a status's `RetryInfo`, if it has one.
pub fn retry_delay(status: &Status) -> Option<Duration> {
    status.get_details_retry_info().map(|info| info.retry_delay.unwrap_or_default())
}

/// Whether OTLP lets a client make a call again after this status.
pub fn is_retryable(status: &Status) -> bool {
    match status.code() {
        Code::Cancelled
        | Code::DeadlineExceeded
        | Code::Aborted
        | Code::OutOfRange
        | Code::Unavailable
        | Code::DataLoss => true,
        Code::ResourceExhausted => retry_delay(status).is_some(),
        _ => false,
    }
}
