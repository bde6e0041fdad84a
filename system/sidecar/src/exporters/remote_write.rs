//! The `prometheus_remote_write` exporter, for version 1.0 of the protocol.

pub mod labels;
pub mod names;
mod native;
mod samples;
mod series;

use std::time::Duration;

use byoo_contract::Signal;
use byoo_wire::compression::Coding;
use byoo_wire::remote_write::{VERSION, VERSION_HEADER};
use http::{HeaderMap, HeaderValue};
use serde::Deserialize;
use url::Url;

use self::samples::Translator;
use super::translate::{Format, Packer};
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::exporter::{
    Call, Defaults, Encoded, Encoder, Exporter, Request, Response, Vendor, Verdict, endpoint,
};

const FORMAT: Format = Format::protobuf(Coding::Snappy, 3_000_000);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    endpoint: String,
}

pub fn build(settings: &Node, signal: Signal) -> Result<Exporter, ConfigError> {
    if signal != Signal::Metrics {
        return Err(ConfigError::new("remote write carries only metrics"));
    }
    let url = endpoint("endpoint", &settings.read::<Settings>()?.endpoint)?;
    Ok(Exporter {
        encoder: Box::<Translator>::default(),
        vendor: Box::new(Receiver { url }),
        defaults: Defaults {
            timeout: Duration::from_secs(5),
            first_retry: Duration::from_millis(50),
            ordered: true,
        },
    })
}

impl Encoder for Translator {
    fn encode(&mut self, batch: &Batch) -> Encoded {
        let mut packer = Packer::new(FORMAT, 0);
        self.translate(&batch.bytes, &mut packer);
        packer.finish()
    }

    fn is_stateful(&self) -> bool {
        true
    }
}

struct Receiver {
    url: Url,
}

impl Vendor for Receiver {
    fn address(&self, request: &Request) -> Call {
        let mut headers = HeaderMap::new();
        headers.insert(VERSION_HEADER, HeaderValue::from_static(VERSION));
        FORMAT.post(request, &self.url, headers)
    }

    fn classify(&self, _: &Request, response: &Response) -> Verdict {
        response.verdict(matches!(response.status.as_u16(), 429 | 500..))
    }

    fn halve(&self, request: &Request) -> Option<[Request; 2]> {
        FORMAT.halve(request)
    }
}
