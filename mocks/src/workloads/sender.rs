//! A workload's OTLP client. It sends each request once and says what became of it.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::time::Duration;

use byoo_contract::launch::Environment;
use byoo_contract::{Signal, named_enum};
use byoo_wire::compression::Coding;
use byoo_wire::transport::{Transport, TransportError, describe};
use byoo_wire::{grpc, otlp};
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};

/// Longer than an SDK waits, so that a busy machine is not mistaken for a lost reply.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);

named_enum! {
    /// How OTLP/HTTP bodies are written.
    #[derive(Default)]
    pub enum Encoding {
        /// Binary protobuf.
        #[default]
        Protobuf = "protobuf",
        /// OTLP/JSON.
        Json = "json",
    }
}

/// What became of an export request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    /// The sidecar took all of it.
    Acknowledged,
    /// The sidecar took none of it, for this reason.
    Refused(String),
    /// The sidecar may have taken any of it.
    Indeterminate(String),
}

/// Why a workload's variables give no client.
#[derive(Debug, thiserror::Error)]
pub enum SenderError {
    /// The protocol is not one that the sidecar speaks.
    #[error("{variable} is `{value}`, not `http` or `grpc`")]
    Protocol {
        /// The variable's name.
        variable: String,
        /// Its value.
        value: String,
    },
    /// The endpoint is unusable.
    #[error(transparent)]
    Transport(#[from] TransportError),
}

enum Route {
    Http(reqwest::Client, String),
    Grpc(grpc::Channel),
}

/// Sends each signal where the `OTEL_EXPORTER_OTLP_<SIGNAL>_*` variables say.
pub struct Sender {
    routes: BTreeMap<Signal, Route>,
    encoding: Encoding,
    coding: Coding,
}

impl Sender {
    /// Reads a workload's variables. It must be called inside a Tokio runtime.
    pub fn from_env(
        env: &Environment,
        encoding: Encoding,
        gzip: bool,
    ) -> Result<Self, SenderError> {
        // The sidecar is in the same pod, and speaks no TLS.
        let transport = Transport::plain();
        let mut routes = BTreeMap::new();
        for &signal in Signal::ALL {
            let Some(url) = env.get(&format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")) else {
                continue;
            };
            let variable = format!("OTEL_EXPORTER_OTLP_{signal}_PROTOCOL");
            let route = match env.get(&variable).map_or("http", String::as_str) {
                "http" => Route::Http(transport.http_client()?, url.clone()),
                "grpc" => Route::Grpc(transport.grpc_channel(url)?),
                value => return Err(SenderError::Protocol { value: value.into(), variable }),
            };
            routes.insert(signal, route);
        }
        Ok(Self { routes, encoding, coding: if gzip { Coding::Gzip } else { Coding::Identity } })
    }

    /// Sends one export request, given as protobuf.
    pub async fn send(&self, signal: Signal, request: Vec<u8>) -> Reply {
        let exchange = async {
            match self.routes.get(&signal) {
                Some(Route::Http(client, url)) => self.post(client, url, signal, request).await,
                Some(Route::Grpc(channel)) => self.call(channel, signal, &request).await,
                None => Reply::Refused(format!("the workload was given no endpoint for {signal}")),
            }
        };
        let timed_out = |_| Reply::Indeterminate(format!("no reply within {REPLY_TIMEOUT:?}"));
        tokio::time::timeout(REPLY_TIMEOUT, exchange).await.unwrap_or_else(timed_out)
    }

    async fn post(
        &self,
        client: &reqwest::Client,
        url: &str,
        signal: Signal,
        request: Vec<u8>,
    ) -> Reply {
        let (encoding, body) = match self.encoding {
            Encoding::Protobuf => (otlp::Encoding::Protobuf, request),
            Encoding::Json => {
                (otlp::Encoding::Json, otlp::json::request_from_admitted(signal, &request))
            }
        };
        let post = client.post(url).header(CONTENT_TYPE, encoding.content_type());
        let post = match self.coding {
            Coding::Identity => post.body(body),
            coding => post.header(CONTENT_ENCODING, coding.as_str()).body(coding.compress(&body)),
        };
        let response = match post.send().await {
            Ok(response) => response,
            Err(error) if error.is_connect() => return Reply::Refused(describe(&error)),
            Err(error) => return Reply::Indeterminate(describe(&error)),
        };
        let status = response.status();
        match response.bytes().await {
            Ok(body) if status.is_success() => read_success(signal, encoding, &body),
            Err(error) if status.is_success() => Reply::Indeterminate(describe(&error)),
            body => {
                let details = otlp::Status::from_body(encoding, &body.unwrap_or_default());
                Reply::Refused(format!(
                    "{status}: {}",
                    details.map(|details| details.message).unwrap_or_default()
                ))
            }
        }
    }

    async fn call(&self, channel: &grpc::Channel, signal: Signal, request: &[u8]) -> Reply {
        let (path, framed) = (otlp::grpc_path(signal), grpc::frame(request, self.coding));
        match grpc::call(channel, path, http::HeaderMap::new(), self.coding, framed).await {
            Ok(body) => read_success(signal, otlp::Encoding::Protobuf, &body),
            Err(status) if is_refused_connection(&status) => {
                Reply::Refused(status.message().into())
            }
            // A status with a cause was made on this side, when the connection failed.
            Err(status) if status.source().is_some() => {
                Reply::Indeterminate(status.message().into())
            }
            Err(status) => Reply::Refused(format!("{:?}: {}", status.code(), status.message())),
        }
    }
}

fn is_refused_connection(error: &(dyn Error + 'static)) -> bool {
    let mut causes = std::iter::successors(Some(error), |error| (*error).source());
    causes.any(|cause| {
        cause
            .downcast_ref::<io::Error>()
            .is_some_and(|cause| cause.kind() == io::ErrorKind::ConnectionRefused)
    })
}

fn read_success(signal: Signal, encoding: otlp::Encoding, body: &[u8]) -> Reply {
    match otlp::Reply::decode(signal, encoding, body) {
        Ok(reply) if reply.rejected == 0 => Reply::Acknowledged,
        // OTLP does not say which items were rejected.
        Ok(reply) => {
            Reply::Indeterminate(format!("{} rejected: {}", reply.rejected, reply.message))
        }
        Err(error) => Reply::Indeterminate(format!("the reply cannot be read: {error}")),
    }
}
