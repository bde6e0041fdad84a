//! The collector's own traces: one span for each request that an exporter sees through.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use byoo_contract::Signal;
use byoo_wire::compression::Coding;
use byoo_wire::grpc::{self, Channel};
use byoo_wire::otlp::value::{self, Value};
use byoo_wire::otlp::{Body, Item, Origin, encode_items, grpc_path, proto};
use byoo_wire::transport::{Proxies, Transport, TransportError};
use http::HeaderMap;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::config::{ConfigError, Node, http_url, take_headers};

/// The OpenTelemetry SDK's defaults.
const INTERVAL: Duration = Duration::from_secs(5);
const MAX_WAITING: usize = 2048;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Protocol {
    Grpc,
}

/// Each destination's address and headers.
pub struct Settings(Vec<(String, HeaderMap)>);

impl Settings {
    pub fn read(mut node: Node) -> Result<Self, ConfigError> {
        let processors = match node.take("processors").unwrap_or_default() {
            Node::List(processors) => processors,
            Node::Null => Vec::new(),
            _ => return Err(ConfigError::at("processors", "expected a list")),
        };
        node.finish()?;
        let destinations = processors.into_iter().enumerate().map(|(index, processor)| {
            destination(processor).map_err(|error| error.within(index).within("processors"))
        });
        destinations.collect::<Result<_, _>>().map(Self)
    }

    pub fn start(self, resource: &[(String, String)]) -> Result<Tracer, TransportError> {
        if self.0.is_empty() {
            return Ok(Tracer::default());
        }
        let transport = Transport { proxies: Proxies::from_env(), ..Transport::default() };
        let connect = |(url, headers): (String, _)| Ok((transport.grpc_channel(&url)?, headers));
        let destinations =
            self.0.into_iter().map(connect).collect::<Result<_, TransportError>>()?;
        let mut origin = Origin::default();
        origin.resource.attributes =
            resource.iter().map(|(key, text)| value::attribute(key, value::text(text))).collect();
        let spans = Spans { origin: origin.into(), destinations, waiting: Mutex::default() };
        let tracer = Tracer(Some(spans.into()));
        let periodic = tracer.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(INTERVAL).await;
                periodic.flush(INTERVAL).await;
            }
        });
        Ok(tracer)
    }
}

fn destination(mut node: Node) -> Result<(String, HeaderMap), ConfigError> {
    for key in ["batch", "exporter", "otlp"] {
        let inner = node.take(key).unwrap_or_default();
        std::mem::replace(&mut node, inner).finish()?;
    }
    node.take_as::<Option<Protocol>>("protocol")?;
    let url: String = node.take_as("endpoint")?;
    let url = if url.contains("://") { url } else { format!("https://{url}") };
    http_url("endpoint", &url)?;
    let headers = take_headers(&mut node)?;
    node.finish().map(|()| (url, headers))
}

/// Records spans, if the configuration says where to send them.
#[derive(Clone, Default)]
pub struct Tracer(Option<Arc<Spans>>);

struct Spans {
    origin: Arc<Origin>,
    destinations: Vec<(Channel, HeaderMap)>,
    waiting: Mutex<Vec<Item>>,
}

impl Tracer {
    /// Records an export that began at `start` and has just ended.
    pub fn export(&self, name: &str, start: SystemTime, sent: usize, failed: usize) {
        let Some(spans) = &self.0 else { return };
        let nanos =
            |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let count = |key, items| value::attribute(key, Value::IntValue(items as i64));
        let code = proto::status::StatusCode::Error.into();
        let span = proto::Span {
            trace_id: rand::random::<[u8; 16]>().into(),
            span_id: rand::random::<[u8; 8]>().into(),
            name: name.into(),
            kind: proto::span::SpanKind::Internal.into(),
            start_time_unix_nano: nanos(start) as u64,
            end_time_unix_nano: nanos(SystemTime::now()) as u64,
            attributes: vec![count("items.sent", sent), count("items.failed", failed)],
            status: (failed > 0).then(|| proto::Status { code, message: String::new() }),
            ..proto::Span::default()
        };
        let mut waiting = spans.waiting.lock();
        if waiting.len() < MAX_WAITING {
            waiting.push(Item { origin: spans.origin.clone(), body: Body::Span(span) });
        }
    }

    /// Sends the waiting spans, once. They are diagnostics, so a failure is only logged.
    pub async fn flush(&self, limit: Duration) {
        let Some(spans) = &self.0 else { return };
        let request = encode_items(Signal::Traces, std::mem::take(&mut *spans.waiting.lock()));
        for (channel, headers) in spans.destinations.iter().filter(|_| !request.is_empty()) {
            let (path, body) = (grpc_path(Signal::Traces), grpc::frame(&request, Coding::Identity));
            let call = grpc::call(channel, path, headers.clone(), Coding::Identity, body);
            if !matches!(tokio::time::timeout(limit, call).await, Ok(Ok(_))) {
                tracing::info!("The collector's own traces could not be exported");
            }
        }
    }
}
