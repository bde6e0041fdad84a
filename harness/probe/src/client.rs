//! A connection to the endpoint under one credential, or none.

use std::borrow::Cow;
use std::error::Error;

use byoo_contract::SecretValue;
use byoo_sidecar::exporter::Response;
use byoo_wire::compression::Coding;
use byoo_wire::grpc;
use byoo_wire::transport::{
    ConnectFailure, Tls, Transport, TransportError, describe, redirect_target, send_following,
};
use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};
use url::{Position, Url};

use crate::answer::{Answer, LONGEST_REPLY};
use crate::credential::{self, STAND_IN_KEY};
use crate::payload::Payload;
use crate::protocol::Protocol;
use crate::target::Target;

#[derive(Clone)]
pub struct Client {
    /// The headers that carry the secret, unless it is a certificate or Azure's key.
    pub credentials: HeaderMap,
    pub has_secret: bool,
    pub has_identity: bool,
    pub has_own_roots: bool,
    connection: Connection,
    /// Azure's key, as a JSON string.
    key: Option<String>,
}

#[derive(Clone)]
enum Connection {
    Http(reqwest::Client),
    Grpc(grpc::Channel),
}

impl Client {
    pub fn new(
        protocol: Protocol,
        url: &Url,
        secret: Option<&SecretValue>,
        credentials: HeaderMap,
        transport: Transport,
    ) -> Result<Self, TransportError> {
        let tls = Tls { identity: secret.and_then(credential::identity), ..transport.tls };
        let (has_identity, has_own_roots) = (tls.identity.is_some(), tls.roots_pem.is_some());
        let transport = Transport { tls, ..transport };
        let connection = if protocol == Protocol::OtlpGrpc {
            Connection::Grpc(transport.grpc_channel(&url[..Position::AfterPort])?)
        } else {
            Connection::Http(transport.http_client()?)
        };
        let key = (protocol == Protocol::Azure).then(|| {
            let key = secret.and_then(|secret| credential::field(secret, "instrumentationKey"));
            serde_json::Value::from(key.unwrap_or_default()).to_string()
        });
        Ok(Self {
            credentials,
            has_secret: secret.is_some(),
            has_identity,
            has_own_roots,
            connection,
            key,
        })
    }

    pub fn is_grpc(&self) -> bool {
        matches!(self.connection, Connection::Grpc(_))
    }

    pub fn has_key_in_body(&self) -> bool {
        self.key.is_some()
    }

    pub fn content_type<'a>(&self, payload: &'a Payload) -> &'a str {
        if self.is_grpc() { "application/grpc" } else { payload.content_type() }
    }

    /// The headers of `payload`, with those that say how its body is coded.
    pub fn content_headers(&self, payload: &Payload) -> HeaderMap {
        let mut headers = payload.headers.clone();
        let mut encoding = CONTENT_ENCODING;
        if self.is_grpc() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
            encoding = http::HeaderName::from_static("grpc-encoding");
        }
        if payload.coding != Coding::Identity {
            headers.insert(encoding, HeaderValue::from_static(payload.coding.as_str()));
        }
        headers
    }

    /// The body as it goes on the wire.
    pub fn wire_body(&self, payload: &Payload) -> Bytes {
        let text =
            self.key.as_ref().and_then(|key| Some((key, str::from_utf8(&payload.body).ok()?)));
        let body: Cow<'_, [u8]> = match text {
            Some((key, text)) => {
                text.replace(&format!("\"{STAND_IN_KEY}\""), key).into_bytes().into()
            }
            None => payload.body.as_slice().into(),
        };
        let mut packed = payload.coding.compress_with(payload.effort, &body);
        if payload.is_corrupt {
            // The format's own header stays.
            packed.iter_mut().skip(11).for_each(|byte| *byte = 0xff);
        }
        if self.is_grpc() { grpc::frame_compressed(&packed, payload.coding) } else { packed.into() }
    }

    /// Makes one attempt, with the redirects that `target` allows.
    pub async fn send(&self, target: &Target, url: &Url, payload: &Payload, body: Bytes) -> Answer {
        let mut headers = self.content_headers(payload);
        headers.extend(self.credentials.clone());
        match &self.connection {
            Connection::Grpc(channel) => {
                let result = grpc::call(channel, url.path(), headers, payload.coding, body).await;
                // A status with a cause was made on this side.
                match result.as_ref().err().and_then(Error::source) {
                    Some(cause) => Answer::Broken(ConnectFailure::of(cause), describe(cause)),
                    None => Answer::Grpc(result),
                }
            }
            Connection::Http(client) => {
                let request = client.request(payload.method.clone(), url.clone());
                fetch(request.headers(headers).body(body), LONGEST_REPLY, |to| target.admit(&to))
                    .await
            }
        }
    }
}

/// Makes a request, and stops reading once the reply's body has passed `limit` bytes. `admit`
/// decides on redirects to another origin.
pub async fn fetch(
    request: reqwest::RequestBuilder,
    limit: usize,
    admit: impl Fn(Url) -> Option<Url>,
) -> Answer {
    let read = async {
        let (client, request) = request.build_split();
        let mut response = send_following(&client, request?, admit).await?;
        let elsewhere = redirect_target(&response).map(|url| url.origin());
        if let Some(origin) = elsewhere.filter(|origin| *origin != response.url().origin()) {
            return Ok(Answer::Elsewhere(origin.ascii_serialization()));
        }
        let mut body = Vec::new();
        while body.len() <= limit
            && let Some(chunk) = response.chunk().await?
        {
            body.extend_from_slice(&chunk);
        }
        let (status, headers) = (response.status(), response.headers().clone());
        Ok(Answer::Http(Response { status, headers, body: body.into() }))
    };
    read.await.unwrap_or_else(|error: reqwest::Error| {
        Answer::Broken(ConnectFailure::of(&error), describe(&error.without_url()))
    })
}
