//! Sends one request to the endpoint, within bounds of time and memory. It follows no redirect.

use std::borrow::Cow;
use std::error::Error;
use std::time::Duration;

use byoo_contract::{Provider, SecretValue};
use byoo_sidecar::exporter::{Response, secret_header};
use byoo_wire::compression::Coding;
use byoo_wire::grpc;
use byoo_wire::transport::{Proxies, Tls, Transport, TransportError, describe};
use bytes::Bytes;
use http::header::CONTENT_ENCODING;
use http::{HeaderMap, HeaderValue};
use url::{Position, Url};

use super::answer::{Answer, LONGEST_REPLY};
use super::credential::{self, STAND_IN_KEY};
use super::parcel::Parcel;

/// A way to the endpoint under one credential, or none.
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
    pub fn new(
        provider: Provider,
        url: &Url,
        secret: Option<&SecretValue>,
        roots_pem: Option<&str>,
        proxies: &Proxies,
    ) -> Result<Self, TransportError> {
        let tls = Tls {
            roots_pem: roots_pem.map(Vec::from),
            identity: secret.and_then(credential::identity),
            ..Tls::default()
        };
        let transport = Transport { proxies: proxies.clone(), tls };
        let connection = match provider {
            Provider::ServiceNow => {
                Connection::Grpc(transport.grpc_channel(&url[..Position::AfterPort])?)
            }
            _ => Connection::Http(transport.http_client()?),
        };
        let mut headers = HeaderMap::new();
        if let Some((name, value)) = secret.and_then(|it| credential::header(provider, it)) {
            headers.extend(
                secret_header(name, &value)
                    .map(|value| (http::HeaderName::from_static(name), value)),
            );
        }
        let key = (provider == Provider::AzureMonitor).then(|| {
            let key = secret.and_then(|it| credential::field(it, "instrumentationKey"));
            serde_json::Value::from(key.unwrap_or_default()).to_string()
        });
        Ok(Self { connection, headers, key })
    }

    pub fn content_type<'a>(&self, parcel: &'a Parcel) -> &'a str {
        match self.connection {
            Connection::Http(_) => parcel.content_type(),
            Connection::Grpc(_) => "application/grpc",
        }
    }

    /// The body as it goes on the wire.
    pub fn seal(&self, parcel: &Parcel) -> Bytes {
        let body: Cow<'_, [u8]> = match (&self.key, str::from_utf8(&parcel.body)) {
            (Some(key), Ok(text)) => {
                text.replace(&format!("\"{STAND_IN_KEY}\""), key).into_bytes().into()
            }
            _ => parcel.body.as_slice().into(),
        };
        match self.connection {
            Connection::Http(_) => parcel.coding.compress(&body).into(),
            Connection::Grpc(_) => grpc::frame(&body, parcel.coding),
        }
    }

    /// Sends `parcel` with the `sealed` body.
    pub async fn send(&self, url: &Url, parcel: &Parcel, sealed: Bytes, limit: Duration) -> Answer {
        let mut headers = parcel.headers.clone();
        headers.extend(self.headers.clone());
        let exchange = async {
            match &self.connection {
                Connection::Grpc(channel) => {
                    match grpc::call(channel, url.path(), headers, parcel.coding, sealed).await {
                        // A status with a cause was made on this side.
                        Err(status) if status.source().is_some() => {
                            Answer::Broken(status.message().into())
                        }
                        result => Answer::Grpc(result),
                    }
                }
                Connection::Http(client) => {
                    if parcel.coding != Coding::Identity {
                        headers.insert(
                            CONTENT_ENCODING,
                            HeaderValue::from_static(parcel.coding.as_str()),
                        );
                    }
                    let request = client.request(parcel.method.clone(), url.clone());
                    fetch(request.headers(headers).body(sealed), LONGEST_REPLY).await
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
