//! The `datadog` exporter. Each signal has an intake of its own, and metrics have two.

mod deltas;
mod logs;
mod metrics;
mod naming;
mod resource;
mod sketch;
mod span_tags;
mod traces;
mod units;

use std::time::Duration;

use byoo_contract::Signal;
use byoo_wire::compression::{Coding, Effort};
use byoo_wire::datadog::{
    API_KEY_HEADER, LOGS_PATH, SERIES_PATH, SKETCHES_PATH, TRACES_PATH, VALIDATE_PATH,
};
use bytes::Bytes;
use http::{HeaderMap, Method};
use serde::Deserialize;
use serde::de::IgnoredAny;
use url::Url;

use super::translate::{Format, Packer};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::exporter::{
    Call, Defaults, Encoded, Encoder, Exporter, Request, Response, Vendor, Verdict, endpoint,
    secret_header,
};

/// The limit is 512,000 bytes as sent, which this keeps to however little compression gains.
const METRICS: Format =
    Format { effort: Effort::Medium, ..Format::protobuf(Coding::Deflate, 500_000) };
const TRACES: Format = Format::protobuf(Coding::Gzip, 3_200_000);
const LOGS: Format = Format {
    content_type: "application/json",
    coding: Coding::Gzip,
    effort: Effort::Low,
    is_array: true,
    most_bytes: 5_000_000,
    most_records: 1000,
    largest_record: 5_000_000,
};

/// Marks a request for the sketches intake.
const SKETCHES: u64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    api: Api,
    hostname: Option<String>,
    logs: Intake,
    metrics: Metrics,
    traces: Intake,
    /// Cloud metadata is never looked up, and host metadata is never sent.
    #[serde(rename = "host_metadata")]
    _host_metadata: IgnoredAny,
    #[serde(rename = "hostname_detection_timeout")]
    _hostname_detection_timeout: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Api {
    site: Option<String>,
    key: String,
    fail_on_invalid_key: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Intake {
    endpoint: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Metrics {
    endpoint: Option<String>,
    sums: metrics::Sums,
}

pub fn build(settings: &Node, signal: Signal) -> Result<Exporter, ConfigError> {
    let Settings { api, hostname, logs, metrics, traces, .. } = settings.read()?;
    ConfigError::unless(!api.key.trim().is_empty(), "api::key", "must not be empty")?;
    ConfigError::unless(
        !api.fail_on_invalid_key,
        "api::fail_on_invalid_key",
        "is not implemented",
    )?;
    let mut headers = HeaderMap::new();
    headers.insert(API_KEY_HEADER, secret_header("api::key", api.key.trim())?);

    let site = api.site.as_deref().unwrap_or("datadoghq.com").trim();
    let url = |explicit: Option<&String>, subdomain: &str, path: &str| match explicit {
        Some(base) => endpoint("endpoint", &format!("{}{path}", base.trim_end_matches('/'))),
        None => endpoint("api::site", &format!("https://{subdomain}.{site}{path}")),
    };
    let api_url = |path| url(metrics.endpoint.as_ref(), "api", path);
    let (format, main) = match signal {
        Signal::Logs => (LOGS, url(logs.endpoint.as_ref(), "http-intake.logs", LOGS_PATH)?),
        Signal::Metrics => (METRICS, api_url(SERIES_PATH)?),
        Signal::Traces => (TRACES, url(traces.endpoint.as_ref(), "trace.agent", TRACES_PATH)?),
    };
    let (sketches, validation) = (api_url(SKETCHES_PATH)?, api_url(VALIDATE_PATH)?);

    let host = hostname.or_else(|| sysinfo::System::host_name().ok()).unwrap_or_default();
    Ok(Exporter {
        encoder: Box::new(Translator { host, metrics: metrics::Translator::new(metrics.sums) }),
        vendor: Box::new(Intakes { format, main, sketches, validation, headers }),
        defaults: Defaults {
            timeout: Duration::from_secs(15),
            first_retry: Duration::from_secs(1),
            ordered: false,
        },
    })
}

struct Translator {
    /// The host of whatever names none.
    host: String,
    metrics: metrics::Translator,
}

impl Encoder for Translator {
    fn encode(&mut self, batch: &Batch) -> Encoded {
        match batch.signal {
            Signal::Logs => {
                let mut packer = Packer::new(LOGS, 0);
                logs::translate(&batch.bytes, &self.host, &mut packer);
                packer.finish()
            }
            Signal::Traces => {
                let mut packer = Packer::with_preamble(TRACES, 0, traces::preamble(&self.host));
                traces::translate(&batch.bytes, &self.host, &mut packer);
                packer.finish()
            }
            Signal::Metrics => {
                let (series, sketches) = (Packer::new(METRICS, 0), Packer::new(METRICS, SKETCHES));
                let mut packers = metrics::Packers { series, sketches };
                self.metrics.translate(&batch.bytes, &self.host, &mut packers);
                let (mut encoded, sketches) = (packers.series.finish(), packers.sketches.finish());
                encoded.requests.extend(sketches.requests);
                encoded.dropped.extend(sketches.dropped);
                encoded
            }
        }
    }

    fn is_stateful(&self) -> bool {
        true
    }
}

struct Intakes {
    format: Format,
    main: Url,
    sketches: Url,
    validation: Url,
    headers: HeaderMap,
}

impl Vendor for Intakes {
    fn address(&self, request: &Request) -> Call {
        let url = if request.mark == SKETCHES { &self.sketches } else { &self.main };
        self.format.post(request, url, self.headers.clone())
    }

    fn classify(&self, _: &Request, response: &Response) -> Verdict {
        response.verdict(matches!(response.status.as_u16(), 408 | 429 | 500..))
    }

    fn halve(&self, request: &Request) -> Option<[Request; 2]> {
        self.format.halve(request)
    }

    fn greeting(&self) -> Option<Call> {
        let (url, headers) = (self.validation.clone(), self.headers.clone());
        Some(Call { method: Method::GET, url, headers, body: Bytes::new() })
    }
}

/// An id as Datadog holds it: its last eight bytes as a number, or 0 if there is none.
fn low_bits(id: &[u8]) -> u64 {
    id.last_chunk().copied().map_or(0, u64::from_be_bytes)
}
