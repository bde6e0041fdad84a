//! The path that every request takes, whoever the provider is.

use std::hash::{DefaultHasher, Hasher};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::SystemTime;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::response::Response;
use bytes::Bytes;
use http::request::Parts;
use http_body_util::BodyExt;

use super::account::Account;
use super::decode::{Decoded, LARGEST_BODY, decode, decompress_unrouted};
use super::intake::{Batch, Rejected, Rejection, Request, Route};
use super::{Effect, Exchange, Record, Refusal};
use crate::gateway::Peer;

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

impl Handler<'_> {
    /// The response, unless the connection is to be reset, and the entry for the log.
    fn serve(&self, body: &Bytes) -> (Option<Response>, Exchange) {
        let Decoded { signal, routed, plain, mut batch } = self.read(body);
        let decompressed = plain.map_or(0, |plain| plain.len());
        self.account.sink.settle_signals(&mut batch.records);
        let items = count_items(&batch.records) + batch.undecoded_items();
        let fault = self.peer.admission.bad_certificate.map(Effect::Certificate).or_else(|| {
            let arrival = self.account.arrival(self.request.host.unwrap_or_default(), signal);
            (items > 0).then(|| self.account.faults.on_request(arrival, decompressed))?
        });
        if fault.is_some() {
            batch = batch.decoded();
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(body);
        let (body_hash, bytes) = (hasher.finish(), body.len());
        let Parts { method, uri, .. } = self.request.parts;
        let mut exchange = Exchange {
            request: Some(format!("{method} {}", uri.path())),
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
            Ok(()) if let Some(Effect::PartialRefusal { status, retry_after, .. }) = fault => {
                let received = batch.records.len();
                let rejection = Rejection { retry_after, received, ..Rejection::plain(status) };
                self.store(batch, status, &mut exchange);
                (intake.refuse(&self.request, &rejection), retry_after)
            }
            Ok(()) => {
                let received = batch.records.len() + batch.undecoded_items();
                let reply = intake.accept(&self.request, received, &batch.rejected);
                self.store(batch, reply.status, &mut exchange);
                (reply, None)
            }
            Err(rejection) => {
                let batch = batch.decoded();
                let rejection = Rejection { received: batch.records.len(), ..rejection };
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
        let decoded = match self.route() {
            Ok(route) => decode(&*self.account.intake, &self.request, &route, body),
            Err(rejection) => Decoded { batch: Batch::refused(rejection), ..Decoded::default() },
        };
        let readable =
            decoded.plain.clone().unwrap_or_else(|| decompress_unrouted(&self.request, body));
        self.account.sink.received(self.request.parts, &readable);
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
            Some(Effect::PartialSuccess(count)) => reject_last(batch, count, false),
            Some(Effect::PartialRefusal { status, unstored, .. }) => {
                reject_last(batch, unstored, intake.is_retryable(status));
            }
            _ => {}
        }
        let shown = |secret: &_| intake.admits(&self.request, batch, secret);
        if routed && !self.account.credentials.admits(self.peer.certificate.as_deref(), shown) {
            return Err(intake.unauthorized(&self.request));
        }
        if let Some(violation) = batch.violation.take() {
            return Err(violation);
        }
        intake.commit(&mut batch.kept())
    }

    fn store(&self, batch: Batch, status: u16, exchange: &mut Exchange) {
        let Batch { mut records, rejected, undecoded, .. } = batch;
        if let Some(request) = undecoded {
            exchange.stored = request.items;
            return self.account.sink.stored_otlp(&request);
        }
        if !rejected.is_empty() {
            let mut slots: Vec<_> = records.into_iter().map(Some).collect();
            for run in rejected.chunk_by(|a, b| a.message == b.message) {
                let lost =
                    run.iter().filter_map(|item| slots.get_mut(item.index)?.take()).collect();
                let reason = format!("{status} {}", run[0].message);
                self.refuse(lost, Refusal { reason, retryable: run[0].retryable }, exchange);
            }
            records = slots.into_iter().flatten().collect();
        }
        exchange.stored = count_items(&records);
        if !records.is_empty() {
            self.account.sink.stored(records);
        }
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
fn reject_last(batch: &mut Batch, count: NonZeroU32, retryable: bool) {
    let records = batch.records.iter().enumerate().rev();
    let chosen = records.filter(|(_, record)| !record.is_bookkeeping()).take(count.get() as usize);
    batch.rejected.extend(chosen.map(|(index, _)| Rejected {
        index,
        code: None,
        message: "rejected by a fault",
        retryable,
    }));
    batch.rejected.sort_by_key(|item| item.index);
    batch.rejected.dedup_by_key(|item| item.index);
}
