//! What the providers that speak OTLP share.

use byoo_contract::Signal;
use byoo_wire::compression::Coding;
use byoo_wire::otlp::{self, Encoding, Status};
use bytes::Bytes;

use crate::vendors::OtlpRequest;
use crate::vendors::intake::{Batch, Decode, JSON, PROTOBUF, Rejected, Rejection, Request, Route};
use crate::vendors::reply::{Reply, grpc_code};

pub(super) const CODINGS: &[Coding] = &[Coding::Identity, Coding::Gzip];

/// The signal whose standard path the request is for.
pub(super) fn signal(request: &Request) -> Option<Signal> {
    Signal::ALL.iter().copied().find(|&signal| request.path() == Some(otlp::http_path(signal)))
}

fn encoding(request: &Request) -> Encoding {
    if request.is(JSON) { Encoding::Json } else { Encoding::Protobuf }
}

/// Takes each signal at its standard path.
pub(super) fn route(request: &Request, largest: usize) -> Result<Route, Rejection> {
    let signal = signal(request).ok_or_else(|| Rejection::plain(404))?;
    body_route(request, Some(signal), largest, decode_by_path)
}

/// Takes a posted body in either encoding.
pub(super) fn body_route(
    request: &Request,
    signal: Option<Signal>,
    largest: usize,
    decode: Decode,
) -> Result<Route, Rejection> {
    request.require_post()?;
    if !request.is(PROTOBUF) && !request.is(JSON) {
        return Err(Rejection::plain(415));
    }
    Ok(Route { signal, codings: CODINGS, largest_sent: largest, largest, decode })
}

pub(super) fn decode_by_path(request: &Request, body: &[u8]) -> Result<Batch, Rejection> {
    decode(request, signal(request).ok_or_else(|| Rejection::plain(404))?, body)
}

pub(in crate::vendors) fn decode(
    request: &Request,
    signal: Signal,
    body: &[u8],
) -> Result<Batch, Rejection> {
    let body = match encoding(request) {
        Encoding::Json => {
            otlp::json::request_to_protobuf(signal, body).map_err(Rejection::malformed)?.into()
        }
        Encoding::Protobuf => Bytes::copy_from_slice(body),
    };
    let items = otlp::validate(signal, &body).map_err(Rejection::malformed)?;
    let undecoded = (items > 0).then_some(OtlpRequest { signal, items, body });
    Ok(Batch { undecoded, ..Batch::default() })
}

pub(in crate::vendors) fn accept(
    request: &Request,
    signal: Option<Signal>,
    rejected: &[Rejected],
) -> Reply {
    let message = rejected.first().map(|item| item.message).unwrap_or_default().to_owned();
    let reply = otlp::Reply { rejected: rejected.len() as i64, message };
    let encoding = encoding(request);
    Reply::new(200, encoding.content_type(), reply.encode(signal.unwrap_or(Signal::Logs), encoding))
}

pub(super) fn refuse(request: &Request, rejection: &Rejection) -> Reply {
    let code = grpc_code(rejection.status, rejection.retry_after);
    let encoding = encoding(request);
    let body = Status::new(code, &rejection.message).to_body(encoding);
    Reply::new(rejection.status, encoding.content_type(), body)
}

/// The specification's table, kept apart from the one that senders use so as to check it.
pub(super) fn is_retryable(status: u16) -> bool {
    matches!(status, 429 | 502 | 503 | 504)
}
