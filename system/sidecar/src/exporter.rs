//! What an exporter supplies. Sending, retrying and counting are the queue's job.
//!
//! The queue also takes the settings that every exporter shares (`timeout`, `retry_on_failure`,
//! `sending_queue`, `tls`, `headers`, `auth` and `proxy_url`), so an exporter never sees them.

use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::header::RETRY_AFTER;
use http::{HeaderMap, Method, StatusCode};
use url::Url;

use crate::Batch;
pub use crate::config::secret_header;
use crate::config::{ConfigError, http_url};

/// An exporter for one signal. It is built again, from fresh secrets, on SIGHUP.
pub struct Exporter {
    /// Turns batches into requests.
    pub encoder: Box<dyn Encoder>,
    /// Knows where requests go and what replies mean.
    pub vendor: Box<dyn Vendor>,
    /// How the queue treats it where the configuration is silent.
    pub defaults: Defaults,
}

/// An exporter's own defaults for the shared settings.
#[derive(Debug, Clone, Copy)]
pub struct Defaults {
    /// How long one attempt may take.
    pub timeout: Duration,
    /// The wait before the first retry.
    pub first_retry: Duration,
    /// Whether the vendor needs requests in order, and so one at a time, retries included.
    pub ordered: bool,
}

impl Default for Defaults {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            first_retry: Duration::from_secs(5),
            ordered: false,
        }
    }
}

/// Turns batches into a vendor's format.
pub trait Encoder: Send {
    /// Called once for each batch, in order of arrival.
    fn encode(&mut self, batch: &Batch) -> Encoded;

    /// Whether it remembers earlier batches. If so it outlives a SIGHUP, and must hold no secret.
    fn is_stateful(&self) -> bool {
        false
    }
}

/// What became of a batch. An item in no request and not dropped needed no sending, and counts
/// as sent.
#[derive(Debug, Default)]
pub struct Encoded {
    /// What to send.
    pub requests: Vec<Request>,
    /// How many items cannot be sent, by reason. They count as failed.
    pub dropped: Vec<(usize, &'static str)>,
}

/// A body that waits in the queue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// The bytes to send, already compressed.
    pub body: Bytes,
    /// How many of the batch's items they stand for.
    pub items: usize,
    /// The exporter's own note, such as which intake the body is for, or a hash of the key in it.
    pub mark: u64,
    /// Where the body can be cut. Empty if the format shows that itself, as OTLP does.
    pub records: Vec<Record>,
}

/// One of a vendor's records in an uncompressed body.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// Its place.
    pub bytes: std::ops::Range<u32>,
    /// How many items it stands for. An item that gives several records counts in the first.
    pub items: u32,
}

/// A vendor's HTTP interface.
pub trait Vendor: Send + Sync {
    /// Addresses one attempt at a request, with the current credentials.
    fn address(&self, request: &Request) -> Call;

    /// Says what a reply means. A failed connection or a timeout is always retried.
    fn classify(&self, request: &Request, response: &Response) -> Verdict;

    /// Cuts a request that was too large in two, or gives nothing if it holds one record.
    fn halve(&self, request: &Request) -> Option<[Request; 2]>;

    /// A call to make once at start-up. If it is refused, that is logged.
    fn greeting(&self) -> Option<Call> {
        None
    }
}

/// An HTTP request. The configuration's `headers` and `auth` are added to it.
#[derive(Debug, Clone)]
pub struct Call {
    /// The method.
    pub method: Method,
    /// The address.
    pub url: Url,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
}

/// An HTTP reply.
#[derive(Debug, Clone, Default)]
pub struct Response {
    /// The status.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// The start of the body, up to [`Response::MAX_BODY`] bytes.
    pub body: Bytes,
}

impl Response {
    /// Limit: a vendor's reply over HTTP. Past it: the rest is not read.
    pub const MAX_BODY: usize = 1 << 20;

    /// The wait that `Retry-After` asks for, in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
        value.parse().map(Duration::from_secs).ok().or_else(|| {
            let date = httpdate::parse_http_date(value).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default())
        })
    }

    /// The usual reading of a status: 2xx is accepted, 401 and 403 refuse the credential, 413 is
    /// too large, and anything else is retried or refused as `retryable` says.
    pub fn verdict(&self, retryable: bool) -> Verdict {
        let reason = format!("HTTP {}", self.status).into();
        match self.status {
            status if status.is_success() => Verdict::Accepted,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Verdict::Unauthorized { reason },
            StatusCode::PAYLOAD_TOO_LARGE => Verdict::TooLarge,
            _ if retryable => Verdict::Retry { after: self.retry_after(), reason },
            _ => Verdict::Refused { reason },
        }
    }
}

/// What a reply means. Reasons are logged, so they must not quote the vendor, which may echo a
/// credential.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// Everything was stored.
    Accepted,
    /// Some items failed for good, those in `retry` should be sent again, and the rest were stored.
    Partial {
        /// How many failed for good.
        failed: usize,
        /// A smaller request to send after a wait.
        retry: Option<Request>,
        /// Why.
        reason: Cow<'static, str>,
    },
    /// Send the same request again.
    Retry {
        /// No sooner than this.
        after: Option<Duration>,
        /// Why.
        reason: Cow<'static, str>,
    },
    /// Send it in halves.
    TooLarge,
    /// The credential was refused and nothing was stored. Send it again only with a newer one.
    Unauthorized {
        /// Why.
        reason: Cow<'static, str>,
    },
    /// Never send it again.
    Refused {
        /// Why.
        reason: Cow<'static, str>,
    },
}

/// Stands for the scheme that an endpoint lacks. Nothing can be sent to it.
pub(crate) const NO_SCHEME: &str = "no-scheme";

/// Reads the setting `key` as a vendor's URL. As in the Collector, one without a scheme fails each
/// export rather than the start, so that it does not take the other signals with it.
pub fn endpoint(key: &str, text: &str) -> Result<Url, ConfigError> {
    let lacks_scheme =
        !text.is_empty() && Url::parse(text) == Err(url::ParseError::RelativeUrlWithoutBase);
    let marked = Url::parse(&format!("{NO_SCHEME}://{text}")).ok().filter(|_| lacks_scheme);
    marked.map_or_else(|| http_url(key, text), Ok)
}
