//! One attempt at a request, over HTTP or gRPC.

use std::sync::Arc;
use std::time::Duration;

use byoo_wire::grpc::Channel;
use byoo_wire::transport::{describe, send_following};
use http::HeaderMap;
use http::header::{HOST, USER_AGENT};

use super::Shared;
use crate::config::ConfigError;
use crate::exporter::{Call, NO_SCHEME, Request, Response, Vendor, Verdict};
use crate::exporters::otlp::Grpc;

const AGENT: &str = concat!("byoo-collector/", env!("CARGO_PKG_VERSION"));

/// What is at the far end.
pub enum Remote {
    Http(Box<dyn Vendor>),
    Grpc(Grpc),
}

/// A remote with its connections and credentials.
pub struct Link {
    client: Client,
    headers: HeaderMap,
    timeout: Duration,
}

enum Client {
    Http(reqwest::Client, Box<dyn Vendor>),
    Grpc(Channel, Grpc),
}

impl Link {
    /// Reads the TLS files. It makes no connection yet.
    pub fn new(remote: Remote, shared: &Shared) -> Result<Self, ConfigError> {
        let transport = shared.transport()?;
        let mut headers = shared.headers.clone();
        let client = match remote {
            Remote::Http(vendor) => Client::Http(
                transport.http_builder()?.user_agent(AGENT).build().map_err(ConfigError::new)?,
                vendor,
            ),
            Remote::Grpc(remote) => {
                headers.remove(HOST);
                headers.entry(USER_AGENT).or_insert(http::HeaderValue::from_static(AGENT));
                Client::Grpc(transport.grpc_channel(&remote.url(shared.is_insecure()))?, remote)
            }
        };
        Ok(Self { client, headers, timeout: shared.timeout })
    }

    pub async fn attempt(&self, request: &Request) -> Verdict {
        let outcome = match &self.client {
            Client::Http(client, vendor) => {
                let response = self.call(client, vendor.address(request)).await;
                response.map(|response| vendor.classify(request, &response))
            }
            Client::Grpc(channel, remote) => {
                let export = remote.export(channel, self.headers.clone(), request);
                tokio::time::timeout(self.timeout, export).await.map_err(|error| error.to_string())
            }
        };
        outcome.unwrap_or_else(|reason| Verdict::Retry { after: None, reason: reason.into() })
    }

    pub fn halve(&self, request: &Request) -> Option<[Request; 2]> {
        match &self.client {
            Client::Http(_, vendor) => vendor.halve(request),
            Client::Grpc(_, remote) => remote.halve(request),
        }
    }

    /// Makes the vendor's start-up call, if it has one.
    pub async fn greet(self: Arc<Self>, exporter: String) {
        let Client::Http(client, vendor) = &self.client else { return };
        let Some(call) = vendor.greeting() else { return };
        let reason = match self.call(client, call).await {
            Ok(response) if response.status.is_success() => return,
            Ok(response) => format!("HTTP {}", response.status),
            Err(reason) => reason,
        };
        tracing::warn!(exporter, reason, "The destination did not confirm the credential");
    }

    async fn call(&self, client: &reqwest::Client, call: Call) -> Result<Response, String> {
        if call.url.scheme() == NO_SCHEME {
            return Err("the endpoint does not start with http:// or https://".into());
        }
        let request = client.request(call.method, call.url).headers(call.headers);
        let request = request.headers(self.headers.clone()).body(call.body).timeout(self.timeout);
        // A URL may hold a credential.
        let reply = async { send_following(client, request.build()?, |_| None).await };
        let mut reply = reply.await.map_err(|error| describe(&error.without_url()))?;
        // The status has settled the matter, so a body that stalls or breaks is not a failure.
        let mut body = Vec::new();
        while body.len() < Response::MAX_BODY
            && let Ok(Some(chunk)) = reply.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
        body.truncate(Response::MAX_BODY);
        let headers = std::mem::take(reply.headers_mut());
        Ok(Response { status: reply.status(), headers, body: body.into() })
    }
}
