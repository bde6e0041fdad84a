//! A request before it has an address, a credential or its compression.

use byoo_wire::compression::Coding;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method};

use super::credential;

pub const JSON: &str = "application/json";
pub const PROTOBUF: &str = "application/x-protobuf";

/// The headers that belong to one connection or one coding of the body.
const NOT_KEPT: [&str; 9] = [
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "grpc-accept-encoding",
    "grpc-encoding",
    "grpc-timeout",
    "host",
    "te",
];

#[derive(Debug, Clone)]
pub struct Parcel {
    pub method: Method,
    /// Set for Datadog, whose hosts each have several intakes.
    pub path: Option<String>,
    pub headers: HeaderMap,
    pub coding: Coding,
    pub body: Vec<u8>,
    /// What the body holds, in words.
    pub content: String,
}

impl Parcel {
    pub fn new(content_type: &'static str, coding: Coding, body: Vec<u8>) -> Self {
        Self::with_headers(HeaderMap::new(), coding, body).typed(content_type)
    }

    /// Takes apart a request that an exporter made.
    pub fn unwrap(headers: &HeaderMap, body: &[u8]) -> Option<Self> {
        let coding = headers.get(CONTENT_ENCODING).map_or(Ok(""), HeaderValue::to_str);
        let coding = Coding::from_header(coding.ok()?)?;
        let body = coding.decompress(body, usize::MAX).ok()?.into_owned();
        Some(Self::with_headers(headers.clone(), coding, body))
    }

    pub fn with_headers(mut headers: HeaderMap, coding: Coding, body: Vec<u8>) -> Self {
        for name in NOT_KEPT.into_iter().chain(credential::HEADERS) {
            headers.remove(name);
        }
        let agent = HeaderValue::from_static(concat!("byoo-probe/", env!("CARGO_PKG_VERSION")));
        headers.entry(USER_AGENT).or_insert(agent);
        Self { method: Method::POST, path: None, headers, coding, body, content: String::new() }
    }

    #[must_use]
    pub fn typed(mut self, content_type: &'static str) -> Self {
        self.headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        self
    }

    /// The same request with another body.
    #[must_use]
    pub fn holding(&self, content: impl Into<String>, body: impl Into<Vec<u8>>) -> Self {
        let (method, path, headers) =
            (self.method.clone(), self.path.clone(), self.headers.clone());
        Self {
            method,
            path,
            headers,
            coding: self.coding,
            body: body.into(),
            content: content.into(),
        }
    }

    pub fn content_type(&self) -> &str {
        self.headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default()
    }

    pub fn is_json(&self) -> bool {
        self.content_type().contains("json")
    }
}
