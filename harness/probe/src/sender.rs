//! Paces a signal's requests, backs off when asked to, and keeps each exchange as evidence.

use std::time::{Duration, Instant};

use byoo_contract::{SecretValue, Signal};
use byoo_subject::Secrets;
use byoo_wire::compression::Coding;
use bytes::Bytes;
use bytesize::ByteSize;
use http::HeaderMap;

use crate::answer::Answer;
use crate::client::Client;
use crate::encoder;
use crate::options::{Probe, ProbeError};
use crate::payload::{PROTOBUF, Payload};
use crate::record::Exchange;
use crate::rule::NotPassed;
use crate::target::{Protocol, hide_in, shown};

/// The most of a reply that a record holds.
const LONGEST_QUOTE: usize = 300;
/// How often a request is sent again to a busy endpoint, and the bounds of the wait before it.
const RETRIES: usize = 2;
const SHORTEST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

fn unclear(why: impl std::fmt::Display) -> NotPassed {
    NotPassed::Inconclusive(why.to_string())
}

pub struct Sender<'a> {
    /// Why no more requests are sent.
    pub blocked: Option<String>,
    /// The evidence for the check at hand.
    pub exchanges: Vec<Exchange>,
    pub requests: u64,
    pub bytes: u64,
    options: &'a Probe,
    signal: Signal,
    /// The authority that the endpoint's certificate is checked against, if not the system's.
    roots: Option<&'a str>,
    client: Option<Client>,
    timeout: Duration,
    secrets: Secrets,
    next_request: Instant,
}

impl<'a> Sender<'a> {
    pub fn new(options: &'a Probe, signal: Signal, timeout: Duration) -> Self {
        let mut secrets = Secrets::default();
        secrets.add(&options.target.secret);
        options.target.url(signal).iter().for_each(|url| hide_in(url, &mut secrets));
        options.readback.hide_in(&mut secrets);
        let (blocked, exchanges, requests, bytes, roots, client) = Default::default();
        let (timeout, next_request) = (options.timeout.unwrap_or(timeout), Instant::now());
        Self {
            blocked,
            exchanges,
            requests,
            bytes,
            options,
            signal,
            roots,
            client,
            timeout,
            secrets,
            next_request,
        }
    }

    /// Checks the endpoint's certificate against `roots` from now on.
    pub fn trust(&mut self, roots: Option<&'a str>) -> Result<(), ProbeError> {
        let target = &self.options.target;
        self.roots = roots;
        self.client = self.connect(target.protocol(), Some(&target.secret))?;
        Ok(())
    }

    /// A client that speaks `protocol`, unless the endpoint is malformed.
    fn connect(
        &self,
        protocol: Protocol,
        secret: Option<&SecretValue>,
    ) -> Result<Option<Client>, ProbeError> {
        let Probe { target, proxies, .. } = self.options;
        let Ok(url) = target.url(self.signal) else { return Ok(None) };
        let exporter = secret.map(|secret| encoder::build(target, self.signal, secret)).transpose();
        let headers = exporter
            .map_err(ProbeError::local)?
            .map_or_else(HeaderMap::new, |exporter| exporter.credentials());
        Ok(Some(Client::new(protocol, &target.route(&url), secret, headers, self.roots, proxies)?))
    }

    /// Outside text as a record may hold it: short, and with no credential.
    pub fn quote(&self, text: &str) -> String {
        let mut text = self.secrets.redact(text);
        if text.len() > LONGEST_QUOTE {
            text.truncate(text.floor_char_boundary(LONGEST_QUOTE));
            text.push('…');
        }
        text
    }

    pub async fn send(&mut self, payload: &Payload) -> Result<Answer, NotPassed> {
        self.send_with(self.client.clone(), payload).await
    }

    /// Sends `payload` with another secret, or with none.
    pub async fn send_as(
        &mut self,
        secret: Option<&SecretValue>,
        payload: &Payload,
    ) -> Result<Answer, NotPassed> {
        let client = self.connect(self.options.target.protocol(), secret).map_err(unclear)?;
        self.send_with(client, payload).await
    }

    /// Whether the port answers an empty request in gRPC though HTTP is wanted, or the reverse.
    pub async fn speaks_other_protocol(&mut self) -> bool {
        let (protocol, content) = if self.options.target.protocol() == Protocol::OtlpGrpc {
            (Protocol::OtlpHttp, "nothing, over plain HTTP")
        } else {
            (Protocol::OtlpGrpc, "nothing, over gRPC")
        };
        let payload = Payload::new(PROTOBUF, Coding::Identity, Vec::new()).with_body(content, []);
        let answer = self.send_with(self.connect(protocol, None).ok().flatten(), &payload).await;
        matches!(answer, Ok(Answer::Http(_) | Answer::Grpc(_)))
    }

    async fn send_with(
        &mut self,
        client: Option<Client>,
        payload: &Payload,
    ) -> Result<Answer, NotPassed> {
        if let Some(why) = &self.blocked {
            return Err(unclear(format!("not finished, as {why}")));
        }
        let mut url = self.options.target.url(self.signal).map_err(unclear)?;
        if let (Protocol::Datadog, Some(path)) = (self.options.target.protocol(), &payload.path) {
            url.set_path(path);
        }
        let url = self.options.target.route(&url);
        let client = client.ok_or_else(|| unclear("there is no URL"))?;
        let body = client.wire_body(payload);
        let mut retries = 0..RETRIES;
        loop {
            let answer = self.attempt(&client, &url, payload, body.clone()).await;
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
        url: &url::Url,
        payload: &Payload,
        body: Bytes,
    ) -> Answer {
        let bytes = body.len() as u64;
        let request = format!(
            "{} {} ({}, {}, {}): {}",
            payload.method,
            shown(url.as_str()),
            client.content_type(payload),
            payload.coding.as_str(),
            ByteSize(bytes).display().si(),
            payload.content
        );
        (self.requests, self.bytes) = (self.requests + 1, self.bytes + bytes);
        if self.options.dry_run {
            self.exchanges.push(Exchange { request, bytes, reply: None, seconds: 0.0 });
            return Answer::NotSent;
        }
        tokio::time::sleep_until(self.next_request.into()).await;
        let (started, limit) = (Instant::now(), self.timeout);
        let answer = client.send(url, payload, body, limit).await;
        let (reply, seconds) =
            (self.quote(&answer.in_full(self.signal)), started.elapsed().as_secs_f64());
        self.exchanges.push(Exchange { request, bytes, reply: Some(reply), seconds });
        self.next_request = Instant::now() + self.options.pause;
        answer
    }
}
