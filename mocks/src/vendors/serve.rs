//! The path that every request takes, whoever the provider is.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;
use std::time::SystemTime;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::response::Response;
use byoo_contract::Signal;
use byoo_wire::compression::{Coding, DecompressError};
use byoo_wire::grpc::{self, Code};
use bytes::Bytes;
use http::request::Parts;
use http_body_util::BodyExt;

use super::account::Account;
use super::intake::{Batch, MIB, Rejected, Rejection, Request, Route};
use super::reply::Reply;
use super::{Effect, Exchange, Record, Refusal};
use crate::gateway::Peer;

/// The most that a mock holds of one body, as sent or decompressed, whatever the vendor allows.
const LARGEST_BODY: usize = 64 * MIB;

pub(super) async fn handle(
    State(account): State<Arc<Account>>,
    Extension(peer): Extension<Peer>,
    parts: Parts,
    body: Body,
) -> Response {
    // A sender that broke off gets no answer, and nothing of its request is known.
    let Ok(body) = receive(body).await else { return peer.reset().await };
    let named = parts.uri.host().or_else(|| {
        let authority = parts.headers.get(http::header::HOST)?.to_str().ok()?;
        authority.split(':').next()
    });
    let request = Request {
        parts: &parts,
        host: account.address.checks_host.then(|| named.unwrap_or_default()),
        base: &account.address.path,
        now: account.clock.unwrap_or_else(SystemTime::now),
    };
    let (response, fault) = {
        let _serving = account.serving.read();
        let (response, exchange) = Handler { account: &account, peer: &peer, request }.serve(&body);
        let fault = exchange.fault;
        account.log(exchange);
        (response, fault)
    };
    if let Some(Effect::SlowReply(wait)) = fault {
        tokio::time::sleep(wait).await;
    }
    match response {
        Some(response) => response,
        None => peer.reset().await,
    }
}

/// The body, or as much as shows that it is too large.
async fn receive(mut body: Body) -> Result<Bytes, axum::Error> {
    let mut bytes = Vec::new();
    while bytes.len() <= LARGEST_BODY
        && let Some(frame) = body.frame().await
    {
        bytes.extend_from_slice(frame?.data_ref().map_or(&[], |data| data));
    }
    Ok(bytes.into())
}

struct Handler<'a> {
    account: &'a Account,
    peer: &'a Peer,
    request: Request<'a>,
}

/// What could be read of a request.
struct Decoded {
    signal: Option<Signal>,
    routed: bool,
    decompressed: usize,
    batch: Batch,
}

impl Handler<'_> {
    /// The response, unless the connection is to be reset, and the entry for the log.
    fn serve(&self, body: &Bytes) -> (Option<Response>, Exchange) {
        let Decoded { signal, routed, decompressed, mut batch } = self.read(body);
        let items = count_items(&batch.records);
        let fault = self.peer.admission.bad_certificate.map(Effect::Certificate).or_else(|| {
            let arrival = self.account.arrival(self.request.host.unwrap_or_default(), signal);
            (items > 0).then(|| self.account.faults.on_request(arrival, decompressed))?
        });
        let mut hasher = DefaultHasher::new();
        hasher.write(body);
        let (body_hash, bytes) = (hasher.finish(), body.len());
        let mut exchange = Exchange {
            body_hash,
            bytes,
            plain_bytes: decompressed,
            items,
            ..Exchange::new(signal, fault)
        };

        let reconnects = fault.is_some_and(Effect::is_on_connections)
            && self.peer.admission.bad_certificate.is_none();
        if reconnects || fault == Some(Effect::Reset) {
            let refusal = Refusal { reason: "connection reset".into(), retryable: true };
            self.refuse(batch.records, refusal, &mut exchange);
            return (None, exchange);
        }
        let intake = &self.account.intake;
        let (mut reply, retry_after) = match self.check(&mut batch, routed, fault) {
            Ok(()) => (self.store(batch, &mut exchange), None),
            Err(rejection) => {
                let reason = format!("{} {}", rejection.status, rejection.message);
                let refusal = Refusal { reason, retryable: intake.is_retryable(rejection.status) };
                self.refuse(batch.records, refusal, &mut exchange);
                (intake.refuse(&self.request, &rejection), rejection.retry_after)
            }
        };
        match fault {
            Some(Effect::LoseReply) => return (None, exchange),
            Some(Effect::ReplySize(size)) => reply.pad(size as usize),
            _ => {}
        }
        exchange.status = Some(reply.status);
        let (response, wait) = reply.send(retry_after);
        exchange.retry_after = wait;
        (Some(response), exchange)
    }

    /// Decodes before any other check, so that the sink learns which items a refusal held.
    fn read(&self, body: &Bytes) -> Decoded {
        let mut decoded =
            Decoded { signal: None, routed: false, decompressed: 0, batch: Batch::default() };
        let mut readable = None;
        let batch = self.route().and_then(|route| {
            (decoded.signal, decoded.routed) = (route.signal, true);
            let plain = self.decompress(&route, body)?;
            decoded.decompressed = plain.len();
            readable = Some(plain.clone());
            let batch = (route.decode)(&self.request, &plain);
            if body.len() > route.largest_sent || plain.len() > route.largest {
                return Ok(Batch {
                    violation: Some(Rejection::plain(413)),
                    ..batch.unwrap_or_default()
                });
            }
            batch
        });
        let readable = readable.unwrap_or_else(|| self.decompress_unrouted(body));
        self.account.sink.received(self.request.parts, &readable);
        decoded.batch = batch
            .unwrap_or_else(|violation| Batch { violation: Some(violation), ..Batch::default() });
        decoded.signal =
            decoded.signal.or_else(|| decoded.batch.records.first().map(Record::signal));
        decoded
    }

    fn route(&self) -> Result<Route, Rejection> {
        let address = &self.account.address;
        if (address.demands_tls || self.account.credentials.is_tls()) && !self.peer.encrypted {
            return Err(Rejection::new(400, "plain HTTP was sent to an HTTPS port"));
        }
        let ours = |host: &str| address.hosts.iter().any(|own| own.eq_ignore_ascii_case(host));
        if !self.request.host.is_none_or(ours) {
            return Err(Rejection::plain(421));
        }
        self.account.intake.route(&self.request)
    }

    /// A request that the vendor will not read may still carry something that it should not.
    fn decompress_unrouted(&self, body: &Bytes) -> Bytes {
        let plain = if self.request.is_grpc() {
            grpc::unframe(&self.request.parts.headers, body, LARGEST_BODY).ok()
        } else {
            let coding = Coding::from_header(self.request.header("content-encoding").unwrap_or(""));
            let plain = coding.and_then(|coding| coding.decompress(body, LARGEST_BODY).ok());
            plain.map(|plain| plain.into_owned().into())
        };
        plain.unwrap_or_else(|| body.clone())
    }

    fn decompress(&self, route: &Route, body: &Bytes) -> Result<Bytes, Rejection> {
        if body.len() > LARGEST_BODY {
            return Err(Rejection::plain(413));
        }
        // Somewhat past the vendor's limit, to learn what a request that is too large held.
        let limit = LARGEST_BODY.min(route.largest * 2);
        if self.request.is_grpc() {
            let message = grpc::unframe(&self.request.parts.headers, body, limit);
            return message.map_err(|status| match status.code() {
                Code::ResourceExhausted => Rejection::plain(413),
                _ => Rejection::malformed(status.message()),
            });
        }
        let coding = Coding::from_header(self.request.header("content-encoding").unwrap_or(""));
        let coding = coding.filter(|coding| route.codings.contains(coding));
        let coding = coding.ok_or_else(|| Rejection::new(415, "unsupported content encoding"))?;
        match coding.decompress(body, limit) {
            Ok(Cow::Borrowed(_)) => Ok(body.clone()),
            Ok(Cow::Owned(plain)) => Ok(plain.into()),
            Err(DecompressError::TooLarge { .. }) => Err(Rejection::plain(413)),
            Err(error) => Err(Rejection::malformed(error)),
        }
    }

    /// Decides whether any of `batch` may be stored.
    fn check(
        &self,
        batch: &mut Batch,
        routed: bool,
        fault: Option<Effect>,
    ) -> Result<(), Rejection> {
        let intake = &self.account.intake;
        match fault {
            Some(Effect::Status { status, retry_after }) => {
                return Err(Rejection { retry_after, ..Rejection::plain(status) });
            }
            Some(Effect::SizeLimit(_)) => return Err(Rejection::plain(413)),
            Some(Effect::RevokeKey) => return Err(intake.unauthorized(&self.request)),
            Some(Effect::PartialSuccess(count)) => reject_last(batch, count.get() as usize),
            _ => {}
        }
        let shown = |secret: &_| intake.admits(&self.request, batch, secret);
        if routed && !self.account.credentials.admits(self.peer.certificate.as_deref(), shown) {
            return Err(intake.unauthorized(&self.request));
        }
        if let Some(violation) = batch.violation.take() {
            return Err(violation);
        }
        let rejected =
            |index| batch.rejected.binary_search_by_key(&index, |item| item.index).is_ok();
        let kept = batch.records.iter().enumerate().filter(|&(index, _)| !rejected(index));
        intake.commit(&mut kept.map(|(_, record)| record))
    }

    fn store(&self, batch: Batch, exchange: &mut Exchange) -> Reply {
        let Batch { mut records, rejected, .. } = batch;
        let reply = self.account.intake.accept(&self.request, records.len(), &rejected);
        if !rejected.is_empty() {
            let mut slots: Vec<_> = records.into_iter().map(Some).collect();
            for run in rejected.chunk_by(|a, b| a.message == b.message) {
                let lost =
                    run.iter().filter_map(|item| slots.get_mut(item.index)?.take()).collect();
                let reason = format!("{} {}", reply.status, run[0].message);
                self.refuse(lost, Refusal { reason, retryable: run[0].retryable }, exchange);
            }
            records = slots.into_iter().flatten().collect();
        }
        exchange.stored = count_items(&records);
        if !records.is_empty() {
            self.account.sink.stored(records);
        }
        reply
    }

    fn refuse(&self, records: Vec<Record>, refusal: Refusal, exchange: &mut Exchange) {
        if !records.is_empty() {
            self.account.sink.refused(records, &refusal);
        }
        exchange.refusal.get_or_insert(refusal);
    }
}

fn count_items(records: &[Record]) -> usize {
    records.iter().filter(|record| !record.is_bookkeeping()).count()
}

/// The last records, because Splunk can only reject the end of a request.
fn reject_last(batch: &mut Batch, count: usize) {
    let records = batch.records.iter().enumerate().rev();
    let chosen = records.filter(|(_, record)| !record.is_bookkeeping()).take(count);
    batch.rejected.extend(chosen.map(|(index, _)| Rejected {
        index,
        code: None,
        message: "rejected by a fault",
        retryable: false,
    }));
    batch.rejected.sort_by_key(|item| item.index);
    batch.rejected.dedup_by_key(|item| item.index);
}
