//! Turns a request's body into records.

use std::borrow::Cow;

use byoo_contract::Signal;
use byoo_wire::compression::{Coding, DecompressError};
use byoo_wire::grpc::{self, Code};
use bytes::Bytes;

use super::intake::{Batch, Intake, MIB, Rejection, Request, Route};
use super::record::Record;

/// The most that a mock holds of one body, as sent or decompressed, whatever the vendor allows.
/// Limit: a request to any mock. Past it: 413.
pub(super) const LARGEST_BODY: usize = 64 * MIB;

/// What could be read of a request.
#[derive(Default)]
pub(super) struct Decoded {
    pub signal: Option<Signal>,
    pub routed: bool,
    /// The body, if it could be decompressed.
    pub plain: Option<Bytes>,
    pub batch: Batch,
}

pub(super) fn decode(
    intake: &dyn Intake,
    request: &Request,
    route: &Route,
    body: &Bytes,
) -> Decoded {
    let plain = decompress(intake, request, route, body);
    let decompressed = plain.as_ref().map_or(0, Bytes::len);
    let batch = plain.clone().and_then(|plain| (route.decode)(request, &plain));
    let mut batch = batch.unwrap_or_else(Batch::refused);
    intake.adjust(&mut batch);
    if body.len() > route.largest_sent || decompressed > route.largest {
        batch.violation = Some(intake.too_large());
    }
    let of_first_record = batch.records.first().map(Record::signal);
    let signal =
        route.signal.or(of_first_record).or(batch.undecoded.as_ref().map(|all| all.signal));
    Decoded { signal, routed: true, plain: plain.ok(), batch }
}

fn decompress(
    intake: &dyn Intake,
    request: &Request,
    route: &Route,
    body: &Bytes,
) -> Result<Bytes, Rejection> {
    if body.len() > LARGEST_BODY {
        return Err(intake.too_large());
    }
    // Somewhat past the vendor's limit, to learn what a request that is too large held.
    let limit = LARGEST_BODY.min(route.largest * 2);
    if request.header("grpc-encoding") == Some("zstd")
        && route.codings.contains(&Coding::Zstd)
        && let [1, _, _, _, _, message @ ..] = &body[..]
    {
        let plain = Coding::Zstd.decompress(message, limit).map_err(Rejection::malformed)?;
        return Ok(plain.into_owned().into());
    }
    if request.is_grpc() {
        let message = grpc::unframe(&request.parts.headers, body, limit);
        return message.map_err(|status| match status.code() {
            Code::ResourceExhausted => intake.too_large(),
            _ => Rejection::malformed(status.message()),
        });
    }
    let coding = Coding::from_header(request.header("content-encoding").unwrap_or(""));
    let coding = coding.filter(|coding| route.codings.contains(coding));
    let coding = coding.ok_or_else(|| intake.unknown_coding())?;
    match coding.decompress(body, limit) {
        Ok(Cow::Borrowed(_)) => Ok(body.clone()),
        Ok(Cow::Owned(plain)) => Ok(plain.into()),
        Err(DecompressError::TooLarge { .. }) => Err(intake.too_large()),
        Err(error) => Err(Rejection::malformed(error)),
    }
}

/// A request that the vendor will not read may still carry something that it should not.
pub(super) fn decompress_unrouted(request: &Request, body: &Bytes) -> Bytes {
    let plain = if request.is_grpc() {
        grpc::unframe(&request.parts.headers, body, LARGEST_BODY).ok()
    } else {
        let coding = Coding::from_header(request.header("content-encoding").unwrap_or(""));
        let plain = coding.and_then(|coding| coding.decompress(body, LARGEST_BODY).ok());
        plain.map(|plain| plain.into_owned().into())
    };
    plain.unwrap_or_else(|| body.clone())
}
