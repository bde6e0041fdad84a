//! A request before it has an address, a credential or its compression.

use byoo_wire::compression::{Coding, Effort};
use http::header::{CONTENT_ENCODING, CONTENT_TYPE, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method};

/// A field number that none of the protobuf formats has.
pub const UNKNOWN_FIELD: u32 = 4093;

pub const JSON: &str = "application/json";
pub const PROTOBUF: &str = "application/x-protobuf";

/// Whether a header belongs to one connection, or to one coding of the body.
fn is_per_request(name: &str) -> bool {
    name.ends_with("-encoding")
        || ["connection", "content-length", "grpc-timeout", "host", "te"].contains(&name)
}

#[derive(Debug, Clone)]
pub struct Payload {
    pub method: Method,
    /// It counts only for Datadog, whose hosts each have several intakes.
    pub path: Option<String>,
    pub headers: HeaderMap,
    pub coding: Coding,
    /// By default that which comes nearest to the size of the Collector's requests.
    pub effort: Effort,
    pub body: Vec<u8>,
    /// Whether the body is to be damaged once it is compressed.
    pub is_corrupt: bool,
    /// What the body holds, in words.
    pub content: String,
}

impl Payload {
    pub fn new(content_type: &'static str, coding: Coding, body: Vec<u8>) -> Self {
        Self::with_headers(&HeaderMap::new(), coding, body).with_type(content_type)
    }

    /// Takes apart a request that an exporter made.
    pub fn from_request(path: &str, headers: &HeaderMap, body: &[u8]) -> Option<Self> {
        let coding = headers.get(CONTENT_ENCODING).map_or(Ok(""), HeaderValue::to_str);
        let coding = Coding::from_header(coding.ok()?)?;
        let body = coding.decompress(body, usize::MAX).ok()?.into_owned();
        Some(Self { path: Some(path.into()), ..Self::with_headers(headers, coding, body) })
    }

    /// Leaves out the credential, whose headers are marked as sensitive.
    pub fn with_headers(all: &HeaderMap, coding: Coding, body: Vec<u8>) -> Self {
        let kept = all
            .iter()
            .filter(|(name, value)| !value.is_sensitive() && !is_per_request(name.as_str()));
        let mut headers: HeaderMap =
            kept.map(|(name, value)| (name.clone(), value.clone())).collect();
        let agent = HeaderValue::from_static(concat!("byoo-probe/", env!("CARGO_PKG_VERSION")));
        headers.entry(USER_AGENT).or_insert(agent);
        Self {
            method: Method::POST,
            path: None,
            headers,
            coding,
            body,
            effort: Effort::High,
            is_corrupt: false,
            content: String::new(),
        }
    }

    #[must_use]
    pub fn with_type(mut self, content_type: &'static str) -> Self {
        self.headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        self
    }

    /// The same request with another body.
    #[must_use]
    pub fn with_body(&self, content: impl Into<String>, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), content: content.into(), ..self.clone() }
    }

    pub fn content_type(&self) -> &str {
        self.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn is_json(&self) -> bool {
        self.content_type().contains("json")
    }
}
