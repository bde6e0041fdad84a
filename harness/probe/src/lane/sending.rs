//! Paces a lane's requests, backs off when asked to, and keeps each exchange as evidence.

use std::time::{Duration, Instant};

use byoo_contract::{Provider, SecretValue};
use byoo_wire::compression::Coding;
use bytes::Bytes;
use bytesize::ByteSize;
use url::Url;

use super::Lane;
use crate::answer::Answer;
use crate::client::Client;
use crate::credential::Credential;
use crate::parcel::{PROTOBUF, Parcel};
use crate::record::Exchange;
use crate::rule::Shortfall;
use crate::target::{Protocol, shown};
use crate::{Probe, ProbeError};

/// How often a request is sent again to a busy endpoint, and the bounds of the wait before it.
const RETRIES: usize = 2;
const SHORTEST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

fn unclear(why: impl std::fmt::Display) -> Shortfall {
    Shortfall::Inconclusive(why.to_string())
}

impl<'a> Lane<'a> {
    /// Checks the endpoint's certificate against `roots` from now on.
    pub fn trust(&mut self, roots: Option<&'a str>) -> Result<(), ProbeError> {
        let target = &self.probe.target;
        self.roots = roots;
        self.client = self.connect(target.provider, Some(&target.secret))?;
        Ok(())
    }

    /// A client that acts as `provider`'s, unless the endpoint is malformed.
    fn connect(
        &self,
        provider: Provider,
        secret: Option<&SecretValue>,
    ) -> Result<Option<Client>, ProbeError> {
        let Probe { target, proxies, .. } = self.probe;
        let Ok(url) = target.url(self.signal) else { return Ok(None) };
        Ok(Some(Client::new(provider, &target.route(&url), secret, self.roots, proxies)?))
    }

    pub async fn send(&mut self, parcel: &Parcel) -> Result<Answer, Shortfall> {
        self.send_as(Credential::Good, parcel, |body| body).await
    }

    /// Sends `parcel`, with what `tamper` makes of its body as that goes on the wire.
    pub async fn send_as(
        &mut self,
        credential: Credential,
        parcel: &Parcel,
        tamper: fn(Bytes) -> Bytes,
    ) -> Result<Answer, Shortfall> {
        let provider = self.probe.target.provider;
        let client = match credential {
            Credential::Good => Ok(self.client.clone()),
            Credential::Missing => self.connect(provider, None),
            Credential::Wrong => self.connect(provider, Some(&self.impostor)),
        };
        self.send_with(client.map_err(unclear)?, parcel, tamper).await
    }

    /// Whether the port answers an empty request in gRPC though HTTP is wanted, or the reverse.
    pub async fn speaks_other_protocol(&mut self) -> bool {
        let (provider, content) = match self.protocol {
            Protocol::OtlpGrpc => (Provider::OtelCollector, "nothing, over plain HTTP"),
            _ => (Provider::ServiceNow, "nothing, over gRPC"),
        };
        let parcel = Parcel::new(PROTOBUF, Coding::Identity, Vec::new()).holding(content, []);
        let client = self.connect(provider, None).ok().flatten();
        let answer = self.send_with(client, &parcel, |body| body).await;
        matches!(answer, Ok(Answer::Http(_) | Answer::Grpc(_)))
    }

    async fn send_with(
        &mut self,
        client: Option<Client>,
        parcel: &Parcel,
        tamper: fn(Bytes) -> Bytes,
    ) -> Result<Answer, Shortfall> {
        if let Some(why) = &self.blocked {
            return Err(unclear(format!("not finished, as {why}")));
        }
        let mut url = self.probe.target.url(self.signal).map_err(unclear)?;
        if let Some(path) = &parcel.path {
            url.set_path(path);
        }
        let url = self.probe.target.route(&url);
        let client = client.ok_or_else(|| unclear("there is no URL"))?;
        let body = tamper(client.seal(parcel));
        let mut retries = 0..RETRIES;
        loop {
            let answer = self.attempt(&client, &url, parcel, body.clone()).await;
            match answer.throttle() {
                Some(wait) if wait <= LONGEST_WAIT && retries.next().is_some() => {
                    self.next_request += wait.max(SHORTEST_WAIT);
                }
                // Without a word about when to come back, a 503 is just the endpoint's answer.
                Some(wait) if answer.status() != Some(503) || !wait.is_zero() => {
                    self.blocked = Some("the endpoint asked for less traffic".into());
                    return Err(unclear(format!("the endpoint is busy: {answer}")));
                }
                _ => {
                    if matches!(answer, Answer::Late(_)) {
                        self.blocked = Some("the endpoint stopped answering".into());
                    }
                    return Ok(answer);
                }
            }
        }
    }

    async fn attempt(
        &mut self,
        client: &Client,
        url: &Url,
        parcel: &Parcel,
        body: Bytes,
    ) -> Answer {
        let bytes = body.len() as u64;
        let request = format!(
            "{} {} ({}, {}, {}): {}",
            parcel.method,
            shown(url.as_str()),
            client.content_type(parcel),
            parcel.coding.as_str(),
            ByteSize(bytes).display().si(),
            parcel.content
        );
        (self.requests, self.bytes) = (self.requests + 1, self.bytes + bytes);
        if self.probe.dry_run {
            self.exchanges.push(Exchange { request, bytes, reply: None, seconds: 0.0 });
            return Answer::NotSent;
        }
        tokio::time::sleep_until(self.next_request.into()).await;
        let (started, limit) =
            (Instant::now(), self.probe.timeout.unwrap_or(self.protocol.timeout()));
        let answer = client.send(url, parcel, body, limit).await;
        let (reply, seconds) =
            (self.quote(&answer.in_full(self.signal)), started.elapsed().as_secs_f64());
        self.exchanges.push(Exchange { request, bytes, reply: Some(reply), seconds });
        self.next_request = Instant::now() + self.probe.pause;
        answer
    }
}
