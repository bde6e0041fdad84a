//! What differs from one provider to the next.

use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use byoo_contract::{SecretValue, Signal};
use byoo_wire::compression::Coding;
use http::request::Parts;
use http::{Method, header};

use super::reply::{GRPC, Reply};
use super::{OtlpRequest, Record};

pub(super) const JSON: &str = "application/json";
pub(super) const PROTOBUF: &str = "application/x-protobuf";
pub(super) const MIB: usize = 1 << 20;

/// One provider's rules. `serve` applies them, in the order in which they appear here.
pub(super) trait Intake: Send + Sync {
    /// A production-shaped endpoint with `label` in its host.
    fn endpoint(&self, label: &str) -> String;

    /// What the exporter puts before the endpoint's host, for each host that it calls.
    fn host_prefixes(&self) -> &'static [&'static str] {
        &[""]
    }

    /// The only signal that `host` takes, if it takes just one.
    fn signal_of(&self, _host: &str) -> Option<Signal> {
        None
    }

    /// Whether exporters also call it without telemetry.
    fn has_housekeeping(&self) -> bool {
        false
    }

    /// Which certificates its credential has.
    fn certificates(&self) -> Certificates {
        Certificates::default()
    }

    /// A new credential, without its certificates.
    fn issue(&self) -> SecretValue;

    /// Checks the method, path and content type, and says how to read the body.
    fn route(&self, request: &Request) -> Result<Route, Rejection>;

    /// Changes what was read of a body, before any rule is applied to it.
    fn adjust(&self, _batch: &mut Batch) {}

    /// The rejection of a body past the route's limit.
    fn too_large(&self) -> Rejection {
        Rejection::plain(413)
    }

    /// The rejection of a content encoding that the route does not take.
    fn unknown_coding(&self) -> Rejection {
        Rejection::new(415, "unsupported content encoding")
    }

    /// Whether the request shows `secret`. Its certificate has been checked.
    fn admits(&self, request: &Request, batch: &Batch, secret: &SecretValue) -> bool;

    /// The rejection when no credential matches.
    fn unauthorized(&self, request: &Request) -> Rejection;

    /// Checks records against those stored before, and remembers them if they pass.
    fn commit(&self, _records: &mut dyn Iterator<Item = &Record>) -> Result<(), Rejection> {
        Ok(())
    }

    /// The reply when `received` records were read, and all but `rejected` were stored.
    fn accept(&self, request: &Request, received: usize, rejected: &[Rejected]) -> Reply;

    /// The reply when nothing was stored.
    fn refuse(&self, request: &Request, rejection: &Rejection) -> Reply;

    /// Whether its protocol has the sender try again after `status`.
    fn is_retryable(&self, status: u16) -> bool;
}

/// The TLS material in a credential.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Certificates {
    /// `clientCert` and `clientKey`.
    pub client: bool,
    /// `caFile`, without which the server is not trusted.
    pub private_authority: bool,
}

/// All of a request but its body.
pub(super) struct Request<'a> {
    pub parts: &'a Parts,
    /// The host that it names, unless one socket stands for them all.
    pub host: Option<&'a str>,
    /// The endpoint's own path, without a trailing slash.
    pub base: &'a str,
    /// The vendor's time.
    pub now: SystemTime,
}

impl Request<'_> {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.parts.headers.get(name)?.to_str().ok()
    }

    /// Whether the header `name` is exactly `scheme` followed by `credential`.
    pub fn shows(&self, name: &str, scheme: &str, credential: Option<&str>) -> bool {
        let given = self.parts.headers.get(name).map(http::HeaderValue::as_bytes);
        let given = given.and_then(|given| given.strip_prefix(scheme.as_bytes()));
        given.is_some() && given == credential.map(str::as_bytes)
    }

    /// The path below the endpoint's.
    pub fn path(&self) -> Option<&str> {
        self.parts.uri.path().strip_prefix(self.base)
    }

    /// Whether the content type is `media`, with any parameters.
    pub fn is(&self, media: &str) -> bool {
        let given = self.header(header::CONTENT_TYPE.as_str()).unwrap_or_default();
        given.split(';').next().is_some_and(|given| given.trim().eq_ignore_ascii_case(media))
    }

    /// Whether the client speaks gRPC.
    pub fn is_grpc(&self) -> bool {
        self.parts.version == http::Version::HTTP_2
            && (self.is(GRPC) || self.is("application/grpc+proto"))
    }

    pub fn require_post(&self) -> Result<(), Rejection> {
        if self.parts.method == Method::POST {
            return Ok(());
        }
        Err(Rejection::new(405, "method not allowed"))
    }

    /// The times, in Unix nanoseconds, that are neither too old nor too far ahead.
    pub fn window(&self, oldest: Duration, ahead: Duration) -> RangeInclusive<u64> {
        let now = self.now.duration_since(UNIX_EPOCH).unwrap_or_default();
        let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        nanos(now.saturating_sub(oldest))..=nanos(now.saturating_add(ahead))
    }

    pub fn now_unix_nanos(&self) -> u64 {
        *self.window(Duration::ZERO, Duration::ZERO).start()
    }
}

/// Reads a decompressed body.
pub(super) type Decode = fn(&Request, &[u8]) -> Result<Batch, Rejection>;

/// How to read one request's body.
pub(super) struct Route {
    /// The signal that the path is for, if it is for one.
    pub signal: Option<Signal>,
    pub codings: &'static [Coding],
    /// The largest body, as sent.
    pub largest_sent: usize,
    /// The largest body, once decompressed.
    pub largest: usize,
    pub decode: Decode,
}

/// What a body holds.
#[derive(Default)]
pub(super) struct Batch {
    pub records: Vec<Record>,
    /// In place of `records`, while nothing has had to look at a single item.
    pub undecoded: Option<OtlpRequest>,
    /// The records that break a rule, in order.
    pub rejected: Vec<Rejected>,
    /// A broken rule for which the whole request is refused.
    pub violation: Option<Rejection>,
    /// Credentials that were in the body.
    pub keys: Vec<String>,
}

impl Batch {
    /// One of which nothing could be read.
    pub fn refused(rejection: Rejection) -> Self {
        Self { violation: Some(rejection), ..Self::default() }
    }

    /// Fills in `records`.
    pub fn decoded(mut self) -> Self {
        self.records.extend(self.undecoded.take().iter().flat_map(OtlpRequest::records));
        self
    }

    /// How many records it holds that have not been decoded.
    pub fn undecoded_items(&self) -> usize {
        self.undecoded.as_ref().map_or(0, |request| request.items)
    }

    /// The records that are not rejected.
    pub fn kept(&self) -> impl Iterator<Item = &Record> {
        let is_kept = |index| self.rejected.binary_search_by_key(&index, |one| one.index).is_err();
        self.records
            .iter()
            .enumerate()
            .filter_map(move |(index, record)| is_kept(index).then_some(record))
    }

    /// Rejects each record that breaks `rule`, under the vendor's `code`.
    pub fn validated(
        records: Vec<Record>,
        code: u16,
        rule: impl Fn(&Record) -> Option<&'static str>,
    ) -> Self {
        let check = |(index, record)| Some(Rejected::new(index, code, rule(record)?));
        let rejected = records.iter().enumerate().filter_map(check).collect();
        Self { records, rejected, ..Self::default() }
    }
}

/// One record that was not stored, though its neighbours may have been.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rejected {
    /// Its place in the request.
    pub index: usize,
    /// The vendor's code for the broken rule. None if a fault rejected it.
    pub code: Option<u16>,
    pub message: &'static str,
    /// Whether it broke no rule, and failed only because another record did.
    pub retryable: bool,
}

impl Rejected {
    pub fn new(index: usize, code: u16, message: &'static str) -> Self {
        Self { index, code: Some(code), message, retryable: false }
    }
}

/// Why a whole request is refused. The message never quotes a credential.
#[derive(Debug, Clone)]
pub(super) struct Rejection {
    pub status: u16,
    pub message: String,
    pub retry_after: Option<Duration>,
    /// How many records the request held, once it has been decoded.
    pub received: usize,
}

impl Rejection {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), retry_after: None, received: 0 }
    }

    /// `status` with its standard phrase.
    pub fn plain(status: u16) -> Self {
        let phrase =
            http::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
        Self::new(status, phrase.unwrap_or("Refused"))
    }

    pub fn malformed(error: impl std::fmt::Display) -> Self {
        Self::new(400, error.to_string())
    }
}

/// 32 random hexadecimal digits.
pub(super) fn random_token() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
