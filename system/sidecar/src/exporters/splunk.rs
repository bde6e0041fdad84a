//! The `splunk_hec` exporter.

mod events;

use std::time::Duration;

use byoo_contract::Signal;
use byoo_wire::compression::{Coding, Effort};
use http::HeaderMap;
use http::header::AUTHORIZATION;
use serde::Deserialize;
use url::Url;

use super::translate::{Format, Packer};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::exporter::{
    Call, Defaults, Encoded, Encoder, Exporter, Request, Response, Vendor, Verdict, endpoint,
    secret_header,
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    endpoint: String,
    token: String,
    source: String,
    sourcetype: String,
    index: String,
    disable_compression: bool,
}

pub fn build(settings: &Node, signal: Signal) -> Result<Exporter, ConfigError> {
    if signal != Signal::Logs {
        return Err(ConfigError::new("only logs are implemented for this exporter"));
    }
    let settings: Settings = settings.read()?;
    let mut url = endpoint("endpoint", &settings.endpoint)?;
    if url.path() == "/" {
        url.set_path("/services/collector");
    }
    ConfigError::unless(!settings.token.is_empty(), "token", "must not be empty")?;
    let authorization = secret_header("token", &format!("Splunk {}", settings.token))?;
    let format = Format {
        content_type: "application/json",
        coding: if settings.disable_compression { Coding::Identity } else { Coding::Gzip },
        effort: Effort::Low,
        is_array: false,
        most_bytes: 2 << 20,
        most_records: usize::MAX,
        largest_record: 5 << 20,
    };
    let envelope = ["unknown".into(), settings.source, settings.sourcetype, settings.index];
    let headers = HeaderMap::from_iter([(AUTHORIZATION, authorization)]);
    Ok(Exporter {
        encoder: Box::new(Events { format, envelope: envelope.map(Into::into) }),
        vendor: Box::new(Hec { format, url, headers }),
        defaults: Defaults { timeout: Duration::from_secs(10), ..Defaults::default() },
    })
}

struct Events {
    format: Format,
    envelope: events::Envelope<'static>,
}

impl Encoder for Events {
    fn encode(&mut self, batch: &Batch) -> Encoded {
        let mut packer = Packer::new(self.format, 0);
        events::translate(&batch.bytes, &self.envelope, &mut packer);
        packer.finish()
    }
}

struct Hec {
    format: Format,
    url: Url,
    headers: HeaderMap,
}

/// The part of an error reply that names the event at which indexing stopped.
#[derive(Deserialize)]
struct Stop {
    #[serde(rename = "invalid-event-number")]
    event: usize,
    #[serde(default)]
    code: u16,
}

/// The one code for which HEC counts events from 1.
const INCORRECT_INDEX: u16 = 7;

impl Vendor for Hec {
    fn address(&self, request: &Request) -> Call {
        self.format.post(request, &self.url, self.headers.clone())
    }

    fn classify(&self, request: &Request, response: &Response) -> Verdict {
        let status = response.status.as_u16();
        // HEC keeps the events before a bad one, and never reads those after it.
        if status == 400
            && let Ok(Stop { event, code }) = serde_json::from_slice(&response.body)
            && let event = event.saturating_sub((code == INCORRECT_INDEX).into())
            && event < request.records.len()
        {
            let retry = self.format.select(request, |index| index > event);
            return Verdict::Partial { failed: 1, retry, reason: "HEC refused an event".into() };
        }
        response.verdict(matches!(status, 408 | 409 | 429 | 500..))
    }

    fn halve(&self, request: &Request) -> Option<[Request; 2]> {
        self.format.halve(request)
    }
}
