//! `otlp`: takes OTLP over gRPC and HTTP.

mod grpc;
mod http;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::routing::post;
use byoo_contract::Signal;
use byoo_wire::otlp::{grpc_path, http_path};
use bytes::Bytes;
use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use http_body_util::BodyExt;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::{Intake, Receiver, Refusal};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::pipeline::Memory;
use crate::server::serve;

/// Limit: an HTTP request, as sent and decompressed, unless `max_request_body_size` is set.
/// Past it: 413.
const DEFAULT_HTTP_LIMIT: u32 = 20 << 20;
/// Limit: a gRPC message, as sent and decompressed, unless `max_recv_msg_size_mib` is set.
/// Past it: `RESOURCE_EXHAUSTED`.
const DEFAULT_GRPC_LIMIT: usize = 4 << 20;
/// Limit: items in a request. Past it: 413 or `RESOURCE_EXHAUSTED`.
const MAX_ITEMS: usize = 1_000_000;
/// Limit: requests that are arriving at once, besides the largest. Past it: 503 or `UNAVAILABLE`.
const MAX_ARRIVING: usize = 64 << 20;
/// How much of a refused body is read and discarded, so that its sender sees the refusal and not
/// a reset connection.
const MAX_DISCARDED: usize = 64 << 20;
/// How long a sender may stall in the middle of a body.
/// Limit: a pause within a request's body. Past it: 408.
const MAX_STALL: Duration = Duration::from_secs(30);
/// How long a sender is asked to wait when there is no room.
const BACK_OFF: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GrpcSettings {
    endpoint: Option<String>,
    max_recv_msg_size_mib: Option<u16>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HttpSettings {
    endpoint: Option<String>,
    max_request_body_size: Option<u32>,
}

struct Otlp {
    grpc: Option<GrpcSettings>,
    http: Option<HttpSettings>,
}

pub fn build(settings: &Node) -> Result<Box<dyn Receiver>, ConfigError> {
    let mut settings = settings.clone();
    let mut otlp = Otlp { grpc: None, http: None };
    for (protocol, node) in settings.take_entries("protocols")? {
        let read = match protocol.as_str() {
            "grpc" => node.read().map(|settings| otlp.grpc = Some(settings)),
            "http" => node.read().map(|settings| otlp.http = Some(settings)),
            _ => Err(ConfigError::new("expected `grpc` or `http`")),
        };
        read.map_err(|error| error.within(protocol).within("protocols"))?;
    }
    settings.finish()?;
    let any = otlp.grpc.is_some() || otlp.http.is_some();
    ConfigError::unless(any, "protocols", "at least one is needed")?;
    Ok(Box::new(otlp))
}

impl Receiver for Otlp {
    fn start(
        self: Box<Self>,
        intake: Intake,
        stop: CancellationToken,
    ) -> io::Result<BoxFuture<'static, ()>> {
        let arriving = Memory::default();
        let taken_by = |transport, limit| {
            let taken = Signal::ALL.iter().copied().filter(|signal| intake.takes(*signal));
            let route = |signal| {
                let (intake, arriving) = (intake.clone(), arriving.clone());
                Arc::new(Route { signal, transport, limit, intake, arriving })
            };
            taken.map(route).collect::<Vec<_>>()
        };
        let mut servers = Vec::new();
        if let Some(GrpcSettings { endpoint, max_recv_msg_size_mib }) = self.grpc {
            let limit = max_recv_msg_size_mib
                .filter(|mib| *mib > 0)
                .map_or(DEFAULT_GRPC_LIMIT, |mib| usize::from(mib) << 20);
            let mut router = Router::new().fallback(grpc::unknown_method);
            for route in taken_by("grpc", limit) {
                let path = grpc_path(route.signal);
                router = router.route(path, post(|call: Request| grpc::export(route, call)));
            }
            let endpoint = endpoint.as_deref().unwrap_or("localhost:4317");
            servers.push(serve(endpoint, router.with_state(()), stop.clone())?);
        }
        if let Some(HttpSettings { endpoint, max_request_body_size }) = self.http {
            let limit =
                max_request_body_size.filter(|size| *size > 0).unwrap_or(DEFAULT_HTTP_LIMIT);
            let mut router = Router::new();
            for route in taken_by("http", limit as usize) {
                let path = http_path(route.signal);
                router = router.route(path, post(|request: Request| http::export(route, request)));
            }
            servers.push(serve(endpoint.as_deref().unwrap_or("localhost:4318"), router, stop)?);
        }
        Ok(join_all(servers).map(drop).boxed())
    }
}

/// Why a request was not taken.
#[derive(Debug, thiserror::Error)]
enum Rejection {
    #[error("{0}")]
    Malformed(String),
    #[error("{0}")]
    Unsupported(&'static str),
    #[error("the request is larger than {0} {1}")]
    TooLarge(usize, &'static str),
    #[error("the request did not arrive in full")]
    Interrupted,
    #[error(transparent)]
    Busy(#[from] Refusal),
}

/// One signal on one port.
struct Route {
    signal: Signal,
    transport: &'static str,
    /// The largest message, before and after decompression.
    limit: usize,
    intake: Intake,
    arriving: Memory,
}

impl Route {
    /// Reads a body that is a message and `framing` bytes more.
    async fn read(&self, mut body: Body, framing: usize) -> Result<Bytes, Rejection> {
        let limit = self.limit + framing;
        let too_large = || Rejection::TooLarge(self.limit, "bytes");
        let declared = body.size_hint().lower() as usize;
        if declared > limit + MAX_DISCARDED {
            return Err(too_large());
        }
        let mut parts = if declared > limit { Err(too_large()) } else { Ok(Vec::new()) };
        let (mut size, mut held) = (0, self.arriving.hold(0));
        while size <= limit + MAX_DISCARDED && !body.is_end_stream() {
            let frame = match tokio::time::timeout(MAX_STALL, body.frame()).await {
                Ok(None) => break,
                Ok(Some(Ok(frame))) => frame,
                _ => return Err(Rejection::Interrupted),
            };
            let data = frame.into_data().unwrap_or_default();
            size += data.len();
            match &mut parts {
                _ if size > limit => parts = Err(too_large()),
                Ok(_) if self.arriving.held() > limit + MAX_ARRIVING => {
                    parts = Err(Refusal::Memory.into());
                }
                Ok(parts) => parts.push(data),
                Err(_) => {}
            }
            held.set(if parts.is_ok() { size } else { 0 });
        }
        Ok(match <[Bytes; 1]>::try_from(parts?) {
            Ok([whole]) => whole,
            Err(parts) => parts.concat().into(),
        })
    }

    async fn accept(&self, request: Bytes) -> Result<(), Rejection> {
        let batch = Batch::admit(self.signal, request);
        let batch = batch.map_err(|error| Rejection::Malformed(error.to_string()))?;
        if batch.items > MAX_ITEMS {
            return Err(Rejection::TooLarge(MAX_ITEMS, "items"));
        }
        // It may wait for room.
        let _held = self.arriving.hold(batch.bytes.len());
        Ok(self.intake.push(self.transport, batch).await?)
    }
}
