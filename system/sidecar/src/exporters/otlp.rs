//! `otlp_http` and `otlp_grpc`. A batch already is an export request, so there is little to do.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use byoo_contract::Signal;
use byoo_wire::compression::{Coding, Effort};
use byoo_wire::grpc::{self, Channel, Code, Status};
use byoo_wire::otlp::{self, Encoding, Reply, json};
use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use serde::Deserialize;
use url::Url;

use crate::config::{ConfigError, Node};
use crate::exporter::{
    Call, Defaults, Encoded, Encoder, Exporter, Request, Response, Vendor, Verdict, endpoint,
};
use crate::{Batch, splice};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct HttpSettings {
    endpoint: Option<String>,
    logs_endpoint: Option<String>,
    metrics_endpoint: Option<String>,
    traces_endpoint: Option<String>,
    encoding: EncodingName,
    compression: Compression,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GrpcSettings {
    endpoint: String,
    #[serde(default)]
    compression: Compression,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum EncodingName {
    #[default]
    Proto,
    Json,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Compression {
    #[default]
    Gzip,
    #[serde(alias = "")]
    None,
}

/// How a batch becomes a body, and back.
#[derive(Clone, Copy)]
struct Packing {
    signal: Signal,
    encoding: Encoding,
    coding: Coding,
    /// Whether the body is a gRPC message.
    framed: bool,
}

impl Packing {
    fn new(signal: Signal, encoding: Encoding, compression: Compression, framed: bool) -> Self {
        let coding = match compression {
            Compression::Gzip => Coding::Gzip,
            Compression::None => Coding::Identity,
        };
        Self { signal, encoding, coding, framed }
    }

    fn pack(self, batch: &Batch) -> Request {
        let plain: Bytes = match self.encoding {
            Encoding::Protobuf => batch.bytes.clone(),
            Encoding::Json => json::request_from_admitted(batch.signal, &batch.bytes).into(),
        };
        let effort = match self.coding {
            Coding::Gzip if self.signal != Signal::Metrics => Effort::suiting(&plain),
            _ => Effort::Medium,
        };
        let packed = self.coding.compress_with(effort, &plain);
        let body =
            if self.framed { grpc::frame_compressed(&packed, self.coding) } else { packed.into() };
        Request { body, items: batch.items, mark: 0, records: Vec::new() }
    }

    fn halve(self, request: &Request) -> Option<[Request; 2]> {
        let packed = request.body.get(if self.framed { grpc::PREFIX } else { 0 }..)?;
        let mut bytes = self.coding.decompress(packed, usize::MAX).ok()?.into_owned();
        if self.encoding == Encoding::Json {
            bytes = json::request_to_protobuf(self.signal, &bytes).ok()?;
        }
        let batch = Batch { signal: self.signal, bytes: bytes.into(), items: request.items };
        Some(splice::halve(batch)?.map(|half| self.pack(&half)))
    }

    /// What a success reply means. One that cannot be read still means that the server has the
    /// data, so sending it again would only duplicate it.
    fn read_reply(self, encoding: Encoding, body: &[u8]) -> Verdict {
        match Reply::decode(self.signal, encoding, body) {
            Ok(Reply { rejected: failed @ 1.., .. }) => Verdict::Partial {
                failed: failed as usize,
                retry: None,
                reason: "the destination rejected part of the request".into(),
            },
            _ => Verdict::Accepted,
        }
    }
}

impl Encoder for Packing {
    fn encode(&mut self, batch: &Batch) -> Encoded {
        Encoded { requests: vec![self.pack(batch)], dropped: Vec::new() }
    }
}

/// Builds `otlp_http`.
pub fn build_http(settings: &Node, signal: Signal) -> Result<Exporter, ConfigError> {
    let settings: HttpSettings = settings.read()?;
    let own = match signal {
        Signal::Logs => settings.logs_endpoint,
        Signal::Metrics => settings.metrics_endpoint,
        Signal::Traces => settings.traces_endpoint,
    };
    let own_key = format!("{}_endpoint", signal.lowercase());
    let url = match (own, settings.endpoint) {
        (Some(url), _) => endpoint(&own_key, &url)?,
        (None, Some(base)) => {
            let base = base.strip_suffix('/').unwrap_or(&base);
            endpoint("endpoint", base)?;
            endpoint("endpoint", &format!("{base}{}", otlp::http_path(signal)))?
        }
        (None, None) => {
            return Err(ConfigError::new(format!("it needs `endpoint` or `{own_key}`")));
        }
    };
    let encoding = match settings.encoding {
        EncodingName::Proto => Encoding::Protobuf,
        EncodingName::Json => Encoding::Json,
    };
    let packing = Packing::new(signal, encoding, settings.compression, false);
    let http = Http { url, packing, largest: Arc::new(AtomicUsize::new(usize::MAX)) };
    let encoder = Box::new(http.clone());
    Ok(Exporter { encoder, vendor: Box::new(http), defaults: Defaults::default() })
}

#[derive(Clone)]
struct Http {
    url: Url,
    packing: Packing,
    /// The size in bytes that the server has said no request may pass.
    largest: Arc<AtomicUsize>,
}

impl Encoder for Http {
    fn encode(&mut self, batch: &Batch) -> Encoded {
        let largest = self.largest.load(Relaxed);
        let (mut parts, mut encoded) = (vec![batch.clone()], Encoded::default());
        while let Some(part) = parts.pop() {
            match (part.bytes.len() > largest).then(|| splice::halve(part.clone())).flatten() {
                Some([first, second]) => parts.extend([second, first]),
                None => encoded.requests.push(self.packing.pack(&part)),
            }
        }
        encoded
    }
}

impl Http {
    /// Whether a refusal is about the request's size, though its status is not 413. The Collector's
    /// receiver says so under 400. Tempo says so under 429, and no wait would ever be enough.
    fn is_about_size(&self, response: &Response) -> bool {
        let text = String::from_utf8_lossy(&response.body);
        match response.status {
            StatusCode::BAD_REQUEST => text.contains("request body too large"),
            StatusCode::TOO_MANY_REQUESTS if text.contains("RATE_LIMITED: batch size") => {
                let burst = text
                    .split_once("burst: ")
                    .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
                self.largest.store(burst.filter(|&bytes| bytes > 0).unwrap_or(usize::MAX), Relaxed);
                true
            }
            _ => false,
        }
    }
}

impl Vendor for Http {
    fn address(&self, request: &Request) -> Call {
        let Packing { encoding, coding, .. } = self.packing;
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(encoding.content_type()));
        if coding != Coding::Identity {
            headers.insert(CONTENT_ENCODING, HeaderValue::from_static(coding.as_str()));
        }
        Call { method: Method::POST, url: self.url.clone(), headers, body: request.body.clone() }
    }

    fn classify(&self, _: &Request, response: &Response) -> Verdict {
        let content_type = response.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        match content_type.and_then(Encoding::from_content_type) {
            Some(encoding) if response.status.is_success() => {
                self.packing.read_reply(encoding, &response.body)
            }
            _ if self.is_about_size(response) => Verdict::TooLarge,
            _ => response.verdict(otlp::is_retryable(response.status)),
        }
    }

    fn halve(&self, request: &Request) -> Option<[Request; 2]> {
        self.packing.halve(request)
    }
}

/// An OTLP/gRPC server.
pub struct Grpc {
    authority: String,
    https: bool,
    packing: Packing,
}

impl Grpc {
    pub fn new(settings: &Node, signal: Signal) -> Result<Self, ConfigError> {
        let GrpcSettings { endpoint, compression } = settings.read()?;
        let uri = endpoint.strip_prefix("dns:///").unwrap_or(&endpoint).parse::<Uri>().ok();
        let uri = uri.filter(|uri| uri.port().is_some() && matches!(uri.path(), "" | "/"));
        let uri = uri.ok_or_else(|| ConfigError::at("endpoint", "expected `host:port`"))?;
        Ok(Self {
            authority: uri.authority().map(ToString::to_string).unwrap_or_default(),
            https: uri.scheme_str() == Some("https"),
            packing: Packing::new(signal, Encoding::Protobuf, compression, true),
        })
    }

    pub fn defaults() -> Defaults {
        Defaults { timeout: Duration::from_secs(5), ..Defaults::default() }
    }

    pub fn encoder(&self) -> Box<dyn Encoder> {
        Box::new(self.packing)
    }

    /// As in the Collector, only `tls.insecure` turns TLS off; `http://` does not.
    pub fn url(&self, insecure: bool) -> String {
        format!("{}://{}", if insecure && !self.https { "http" } else { "https" }, self.authority)
    }

    pub async fn export(
        &self,
        channel: &Channel,
        metadata: HeaderMap,
        request: &Request,
    ) -> Verdict {
        let Packing { signal, coding, .. } = self.packing;
        let path = otlp::grpc_path(signal);
        match grpc::call(channel, path, metadata, coding, request.body.clone()).await {
            Ok(reply) => self.packing.read_reply(Encoding::Protobuf, &reply),
            Err(status) => classify(&status),
        }
    }

    pub fn halve(&self, request: &Request) -> Option<[Request; 2]> {
        self.packing.halve(request)
    }
}

fn classify(status: &Status) -> Verdict {
    let after = grpc::retry_delay(status);
    // Only the message tells a size limit from a quota, which halving would only hammer.
    let about_size =
        ["large", "size"].iter().any(|word| status.message().to_lowercase().contains(word));
    // A status with a source is our own account of a failed connection, and safe to log.
    let detail = if status.source().is_some() { status.message() } else { "from the destination" };
    let reason = format!("gRPC {:?}: {detail}", status.code()).into();
    match status.code() {
        Code::ResourceExhausted | Code::OutOfRange if about_size && after.is_none() => {
            Verdict::TooLarge
        }
        Code::Unauthenticated | Code::PermissionDenied => Verdict::Unauthorized { reason },
        _ if grpc::is_retryable(status) => Verdict::Retry { after, reason },
        _ => Verdict::Refused { reason },
    }
}
