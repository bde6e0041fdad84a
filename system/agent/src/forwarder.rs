//! The `fluentbit-logs` container: it tails a workload's log files into the collector.
//!
//! As with Fluent Bit's defaults, a line becomes a record's body, with its time and nothing else.

mod cri;
mod tail;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use byoo_wire::otlp::proto::{
    AnyValue, ExportLogsServiceRequest, LogRecord, ResourceLogs, ScopeLogs, any_value,
};
use byoo_wire::transport::{describe, install_crypto_provider};
use prost::Message;

pub use self::cri::LONGEST_LINE;
use self::tail::Tails;
use crate::pod::Selection;

const TIMEOUT: Duration = Duration::from_secs(30);

/// Why lines could not be forwarded. They are kept for the next try.
#[derive(Debug, thiserror::Error)]
pub enum ForwardError {
    /// A log file cannot be read.
    #[error("cannot read container logs: {0}")]
    Read(#[from] io::Error),
    /// The collector did not answer.
    #[error("cannot reach the collector: {}", describe(.0))]
    Send(#[from] reqwest::Error),
    /// The collector said no.
    #[error("the collector answered {0}")]
    Refused(StatusCode),
}

/// Follows the selected files of one node.
pub struct Forwarder {
    tails: Tails,
    http: reqwest::Client,
    url: String,
    unsent: Vec<LogRecord>,
}

impl Forwarder {
    /// `folder` is the node's `/var/log/containers`, and `url` the collector's `/v1/logs`.
    pub fn new(folder: PathBuf, selection: Selection, url: String) -> Result<Self, ForwardError> {
        // The collector is in the same pod, so there is neither a proxy nor TLS.
        install_crypto_provider();
        let http =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT).build()?;
        Ok(Self { tails: Tails::new(folder, selection), http, url, unsent: Vec::new() })
    }

    /// Sends every whole line that has been written since the last call, and says how many.
    pub async fn flush(&mut self) -> Result<usize, ForwardError> {
        let mut sent = 0;
        loop {
            if self.unsent.is_empty() {
                self.tails.read(&mut |line| {
                    self.unsent.push(LogRecord {
                        time_unix_nano: line.unix_nanos,
                        body: Some(AnyValue {
                            value: Some(any_value::Value::StringValue(line.text)),
                        }),
                        ..LogRecord::default()
                    });
                })?;
            }
            if self.unsent.is_empty() {
                return Ok(sent);
            }
            self.send().await?;
            sent += std::mem::take(&mut self.unsent).len();
        }
    }

    async fn send(&self) -> Result<(), ForwardError> {
        let scope_logs =
            vec![ScopeLogs { log_records: self.unsent.clone(), ..ScopeLogs::default() }];
        let resource_logs = vec![ResourceLogs { scope_logs, ..ResourceLogs::default() }];
        let body = ExportLogsServiceRequest { resource_logs }.encode_to_vec();
        let request =
            self.http.post(&self.url).header(CONTENT_TYPE, "application/x-protobuf").body(body);
        let status = request.send().await?.status();
        if status.is_success() { Ok(()) } else { Err(ForwardError::Refused(status)) }
    }
}
