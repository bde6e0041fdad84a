//! Sends one request to the endpoint, within bounds of time and memory. It follows no redirect.

use std::borrow::Cow;
use std::error::Error;
use std::time::Duration;

use byoo_contract::SecretValue;
use byoo_sidecar::exporter::Response;
use byoo_wire::compression::Coding;
use byoo_wire::grpc;
use byoo_wire::transport::{Proxies, Tls, Transport, TransportError, describe};
use bytes::Bytes;
use http::header::CONTENT_ENCODING;
use http::{HeaderMap, HeaderValue};
use url::{Position, Url};

use crate::answer::{Answer, LONGEST_REPLY};
use crate::credential::{self, STAND_IN_KEY};
use crate::payload::Payload;
use crate::target::Protocol;

/// The most that one reading of stored items may give.
pub const LONGEST_READBACK: usize = 64 << 20;

/// A connection to the endpoint under one credential, or none.
#[derive(Clone)]
pub struct Client {
    connection: Connection,
    headers: HeaderMap,
    /// Azure's key, which goes in the body.
    key: Option<String>,
}

#[derive(Clone)]
enum Connection {
    Http(reqwest::Client),
    Grpc(grpc::Channel),
}

impl Client {
    /// `headers` carry `secret`, unless it is a certificate or Azure's key.
    pub fn new(
        protocol: Protocol,
        url: &Url,
        secret: Option<&SecretValue>,
        headers: HeaderMap,
        roots_pem: Option<&str>,
        proxies: &Proxies,
    ) -> Result<Self, TransportError> {
        let tls = Tls {
            roots_pem: roots_pem.map(Vec::from),
            identity: secret.and_then(credential::identity),
            ..Tls::default()
        };
        let transport = Transport { proxies: proxies.clone(), tls };
        let connection = if protocol == Protocol::OtlpGrpc {
            Connection::Grpc(transport.grpc_channel(&url[..Position::AfterPort])?)
        } else {
            Connection::Http(transport.http_client()?)
        };
        let key = (protocol == Protocol::Azure).then(|| {
            let key = secret.and_then(|it| credential::field(it, "instrumentationKey"));
            serde_json::Value::from(key.unwrap_or_default()).to_string()
        });
        Ok(Self { connection, headers, key })
    }

    pub fn content_type<'a>(&self, payload: &'a Payload) -> &'a str {
        match self.connection {
            Connection::Http(_) => payload.content_type(),
            Connection::Grpc(_) => "application/grpc",
        }
    }

    /// The body as it goes on the wire.
    pub fn wire_body(&self, payload: &Payload) -> Bytes {
        let body: Cow<'_, [u8]> = match (&self.key, str::from_utf8(&payload.body)) {
            (Some(key), Ok(text)) => {
                text.replace(&format!("\"{STAND_IN_KEY}\""), key).into_bytes().into()
            }
            _ => payload.body.as_slice().into(),
        };
        let mut packed = payload.coding.compress(&body);
        if payload.is_corrupt {
            // The format's own header stays.
            packed.iter_mut().skip(11).for_each(|byte| *byte = 0xff);
        }
        match self.connection {
            Connection::Http(_) => packed.into(),
            Connection::Grpc(_) => grpc::frame_compressed(&packed, payload.coding),
        }
    }

    /// Sends `payload` with this `body`.
    pub async fn send(&self, url: &Url, payload: &Payload, body: Bytes, limit: Duration) -> Answer {
        let mut headers = payload.headers.clone();
        headers.extend(self.headers.clone());
        let exchange = async {
            match &self.connection {
                Connection::Grpc(channel) => {
                    match grpc::call(channel, url.path(), headers, payload.coding, body).await {
                        // A status with a cause was made on this side.
                        Err(status) if status.source().is_some() => {
                            Answer::Broken(status.message().into())
                        }
                        result => Answer::Grpc(result),
                    }
                }
                Connection::Http(client) => {
                    if payload.coding != Coding::Identity {
                        headers.insert(
                            CONTENT_ENCODING,
                            HeaderValue::from_static(payload.coding.as_str()),
                        );
                    }
                    let request = client.request(payload.method.clone(), url.clone());
                    fetch(request.headers(headers).body(body), LONGEST_REPLY).await
                }
            }
        };
        tokio::time::timeout(limit, exchange).await.unwrap_or(Answer::Late(limit))
    }
}

/// Makes a request, and stops reading once the reply's body has passed `limit` bytes.
pub async fn fetch(request: reqwest::RequestBuilder, limit: usize) -> Answer {
    let read = async {
        let mut response = request.send().await?;
        let mut body = Vec::new();
        while body.len() <= limit
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        let (status, headers) = (response.status(), response.headers().clone());
        Ok(Response { status, headers, body: body.into() })
    };
    let broken = |error: reqwest::Error| Answer::Broken(describe(&error.without_url()));
    read.await.map_or_else(broken, Answer::Http)
}
