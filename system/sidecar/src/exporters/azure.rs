//! The `azuremonitor` exporter, for Application Insights' ingestion API.

mod call;
mod envelope;
mod logs;
mod metrics;
mod spans;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use byoo_contract::Signal;
use byoo_wire::compression::{Coding, Effort};
use http::HeaderMap;
use serde::Deserialize;
use url::Url;

use self::envelope::Envelopes;
use super::translate::{Format, Log, Metric, Packer, Span, resources};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::exporter::{
    Call, Defaults, Encoded, Encoder, Exporter, Request, Response, Vendor, Verdict, endpoint,
};

const FORMAT: Format = Format {
    content_type: "application/x-json-stream",
    coding: Coding::Gzip,
    effort: Effort::Medium,
    is_array: false,
    most_bytes: 4 << 20,
    most_records: 1024,
    largest_record: 4 << 20,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    connection_string: String,
    /// The older setting. It is used only without a connection string, with the global endpoint.
    #[serde(default)]
    instrumentation_key: String,
    #[serde(default)]
    spaneventsenabled: bool,
}

pub fn build(settings: &Node, _: Signal) -> Result<Exporter, ConfigError> {
    const SETTING: &str = "connection_string";
    let mut settings: Settings = settings.read()?;
    // The Collector's exporter also prefers this variable to either setting.
    let from_environment = std::env::var("APPLICATIONINSIGHTS_CONNECTION_STRING").ok();
    if let Some(preferred) = from_environment.filter(|text| !text.is_empty()) {
        settings.connection_string = preferred;
    }
    let part = |name: &str| {
        let pairs = settings.connection_string.split(';').filter_map(|pair| pair.split_once('='));
        let value =
            pairs.filter(|(key, _)| key.trim() == name).map(|entry| entry.1.trim()).next_back();
        let value = value.filter(|value| !value.is_empty());
        value.ok_or_else(|| ConfigError::at(SETTING, format_args!("{name} is required")))
    };
    let (key, url) = match (&*settings.connection_string, &*settings.instrumentation_key) {
        ("", key) if !key.is_empty() => (key, "https://dc.services.visualstudio.com/"),
        _ => (part("InstrumentationKey")?, part("IngestionEndpoint")?),
    };
    let (key, mut url) = (Key::new(key), endpoint(SETTING, url)?);
    url.set_path(&format!("{}/v2.1/track", url.path().trim_end_matches('/')));
    Ok(Exporter {
        encoder: Box::new(Translator { key: key.clone(), all_events: settings.spaneventsenabled }),
        vendor: Box::new(Ingestion { key, url }),
        defaults: Defaults::default(),
    })
}

/// The credential, which is inside every envelope.
#[derive(Clone)]
struct Key {
    opening: String,
    /// Marks the requests that were made with this key.
    hash: u64,
}

impl Key {
    fn new(key: &str) -> Self {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(key);
        Self { opening: envelope::opening(key), hash }
    }
}

struct Translator {
    key: Key,
    /// Whether span events other than exceptions are sent.
    all_events: bool,
}

impl Encoder for Translator {
    fn encode(&mut self, batch: &Batch) -> Encoded {
        let effort = if batch.signal == Signal::Metrics { Effort::High } else { FORMAT.effort };
        let mut packer = Packer::new(Format { effort, ..FORMAT }, self.key.hash);
        for resource in resources(&batch.bytes) {
            for scope in resource.scopes() {
                let mut envelopes = Envelopes::new(&self.key.opening, &resource.attributes, &scope);
                let (envelopes, packer) = (&mut envelopes, &mut packer);
                scope.items().for_each(|item| match batch.signal {
                    Signal::Logs => logs::translate(&Log::read(item), envelopes, packer),
                    Signal::Metrics => metrics::translate(&Metric::read(item), envelopes, packer),
                    Signal::Traces => {
                        spans::translate(&Span::read(item), self.all_events, envelopes, packer);
                    }
                });
            }
        }
        packer.finish()
    }
}

struct Ingestion {
    key: Key,
    url: Url,
}

#[derive(Deserialize)]
struct Reply {
    errors: Vec<ItemError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ItemError {
    index: usize,
    status_code: u16,
    message: Option<String>,
}

/// 439 is the service's old status for a spent quota.
fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 439 | 500 | 502..=504)
}

impl Vendor for Ingestion {
    fn address(&self, request: &Request) -> Call {
        // The key may have been rotated while the request waited.
        let with_current_key = || {
            FORMAT.rewrite(request, |_, old, out| {
                out.extend_from_slice(self.key.opening.as_bytes());
                out.extend_from_slice(envelope::after_opening(old));
            })
        };
        let renewed = (request.mark != self.key.hash).then(with_current_key).flatten();
        FORMAT.post(renewed.as_ref().unwrap_or(request), &self.url, HeaderMap::new())
    }

    fn classify(&self, request: &Request, response: &Response) -> Verdict {
        let reply = serde_json::from_slice::<Reply>(&response.body);
        let errors = reply.map(|reply| reply.errors).unwrap_or_default();
        // Only the message tells a wrong key from a malformed envelope.
        let is_about_key = !errors.is_empty()
            && errors
                .iter()
                .all(|error| error.message.as_deref() == Some("Invalid instrumentation key"));
        let transient: BTreeMap<_, _> =
            (errors.iter().filter(|error| error.index < request.records.len()))
                .map(|error| (error.index, is_transient(error.status_code)))
                .collect();
        // When nothing is accepted, the status is only that of the first envelope.
        let is_mixed = transient.values().any(|is_transient| *is_transient)
            && transient.values().any(|is_transient| !is_transient);
        match response.status.as_u16() {
            400 if is_about_key => {
                Verdict::Unauthorized { reason: "HTTP 400 for the instrumentation key".into() }
            }
            206 if transient.is_empty() => {
                Verdict::Refused { reason: "HTTP 206 that names no envelope".into() }
            }
            status if status == 206 || is_mixed => {
                let lost = transient.iter().filter(|(_, transient)| !**transient);
                Verdict::Partial {
                    failed: lost.map(|(index, _)| request.records[*index].items as usize).sum(),
                    retry: FORMAT.select(request, |index| transient.get(&index) == Some(&true)),
                    reason: "some envelopes were refused".into(),
                }
            }
            status => response.verdict(is_transient(status)),
        }
    }

    fn halve(&self, request: &Request) -> Option<[Request; 2]> {
        FORMAT.halve(request)
    }
}
