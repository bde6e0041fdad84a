//! An OTLP receiver that keeps what a real application sends.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::response::{IntoResponse, Response};
use byoo_contract::Signal;
use byoo_wire::compression::Coding;
use byoo_wire::grpc;
use byoo_wire::otlp::{self, Encoding};
use bytes::Bytes;
use http::request::Parts;
use http::{StatusCode, header};
use parking_lot::Mutex;

/// The Collector's limits over HTTP and over gRPC.
const LARGEST_REQUEST: [usize; 2] = [20 << 20, 4 << 20];
/// Limit: bytes of a program's telemetry, as OTLP/JSON. Past it: inconclusive.
const LARGEST_RECORDING: usize = 64 << 20;

/// What an application has sent.
#[derive(Debug, Default)]
pub struct Captured {
    /// Each request that held an item, as a line of OTLP/JSON.
    pub recording: String,
    /// Why the first request that a collector would refuse was refused.
    pub refusal: Option<String>,
    /// Whether requests were left out for want of room.
    pub overflowed: bool,
}

/// Takes OTLP over HTTP and gRPC. Clones share what it took.
#[derive(Clone, Default)]
pub struct Capture(Arc<Mutex<Captured>>);

impl Capture {
    /// What serves both protocols.
    pub fn router(&self) -> Router {
        let limit = DefaultBodyLimit::max(LARGEST_RECORDING);
        Router::new().fallback(receive).layer(limit).with_state(self.clone())
    }

    /// Takes what has come so far.
    pub fn take(&self) -> Captured {
        std::mem::take(&mut self.0.lock())
    }

    fn keep(
        &self,
        request: &Parts,
        body: &Bytes,
        is_grpc: bool,
        encoding: Encoding,
    ) -> Result<(), String> {
        let (path, largest) = (request.uri.path(), LARGEST_REQUEST[usize::from(is_grpc)]);
        let usual = if is_grpc { otlp::grpc_path } else { otlp::http_path };
        let signal = Signal::ALL.iter().copied().find(|&signal| path == usual(signal));
        let signal = signal.ok_or_else(|| format!("{path} is no path of OTLP"))?;
        let plain = if is_grpc {
            grpc::unframe(&request.headers, body, largest)
                .map_err(|status| status.message().to_owned())?
        } else {
            let named =
                request.headers.get(header::CONTENT_ENCODING).and_then(|name| name.to_str().ok());
            let coding = Coding::from_header(named.unwrap_or_default())
                .ok_or("its compression is unknown")?;
            coding.decompress(body, largest).map_err(|error| error.to_string())?.into_owned().into()
        };
        let protobuf = match encoding {
            Encoding::Json => otlp::json::request_to_protobuf(signal, &plain)
                .map_err(|error| error.to_string())?,
            Encoding::Protobuf => plain.into(),
        };
        let json = otlp::json::request_from_protobuf(signal, &protobuf)
            .map_err(|error| error.to_string())?;
        let captured = &mut *self.0.lock();
        captured.overflowed |= captured.recording.len() + json.len() >= LARGEST_RECORDING;
        if !captured.overflowed
            && otlp::decode_items(signal, &protobuf).is_ok_and(|items| !items.is_empty())
        {
            captured.recording.extend([&*String::from_utf8_lossy(&json), "\n"]);
        }
        Ok(())
    }
}

async fn receive(State(capture): State<Capture>, request: Parts, body: Bytes) -> Response {
    if request.method == http::Method::GET {
        // It stands in for the health check too.
        return StatusCode::OK.into_response();
    }
    let media = request.headers.get(header::CONTENT_TYPE).and_then(|media| media.to_str().ok());
    let is = |start| media.is_some_and(|media| media.starts_with(start));
    let encoding = if is("application/json") { Encoding::Json } else { Encoding::Protobuf };
    let kept = capture.keep(&request, &body, is("application/grpc"), encoding);
    if let Err(why) = &kept {
        capture.0.lock().refusal.get_or_insert_with(|| why.clone());
    }
    match kept {
        kept if is("application/grpc") => {
            grpc::response(kept.map(|()| &[][..]).map_err(grpc::Status::invalid_argument))
                .into_response()
        }
        Ok(()) => {
            let reply = otlp::Reply::default().encode(Signal::Logs, encoding);
            ([(header::CONTENT_TYPE, encoding.content_type())], reply).into_response()
        }
        Err(why) => (StatusCode::BAD_REQUEST, why).into_response(),
    }
}
