//! Paces a signal's requests, and keeps each exchange as evidence.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use byoo_contract::{SecretValue, Signal};
use byoo_subject::Secrets;
use byoo_wire::transport::{Tls, Transport};
use futures::StreamExt;
use http::HeaderMap;
use tokio::time::{Instant, sleep_until};

use crate::answer::{Answer, Disposition};
use crate::client::Client;
use crate::encoder;
use crate::options::{Probe, ProbeError};
use crate::payload::Payload;
use crate::protocol::Protocol;
use crate::record::Exchange;
use crate::request::{Attempt, LONGEST_WAIT, Policy, Request};
use crate::rule::{NotPassed, unclear};
use crate::target::hide_in;

/// The most of a reply that a record holds.
const LONGEST_QUOTE: usize = 300;

/// The evidence for one check.
#[derive(Clone, Default)]
pub struct Transcript {
    pub exchanges: Vec<Exchange>,
    /// The request that shows a failure best: the last that was not accepted, or else the last.
    pub request: Option<Arc<Request>>,
    has_refusal: bool,
}

/// Which connection and credential a request goes with.
#[derive(Clone, Copy, PartialEq)]
pub enum Via<'a> {
    /// The registered secret, on the connection that is kept open.
    Usual,
    NoSecret,
    WrongSecret(&'a SecretValue),
    /// gRPC for HTTP or the reverse, with no secret.
    OtherProtocol,
    /// No secret, and no trust in any certificate.
    NoTrust,
}

pub struct Sender<'a> {
    /// Why no more requests are sent.
    pub blocked: Option<String>,
    pub transcript: Transcript,
    /// The answers at which the Collector would have dropped a request that was not at fault.
    pub drops: Vec<String>,
    pub first_drop: Transcript,
    /// Whether a request may have been stored and yet sent again.
    pub has_resent: bool,
    /// The longest that a request took to be accepted.
    pub slowest: Duration,
    pub requests: u64,
    pub bytes: u64,
    pub policy: Policy<'a>,
    options: &'a Probe,
    /// The authority that the endpoint's certificate is checked against, if not the system's.
    roots: Option<&'a str>,
    client: Option<Client>,
    secrets: Secrets,
    next_request: Instant,
}

impl<'a> Sender<'a> {
    pub fn new(options: &'a Probe, signal: Signal, timeout: Duration) -> Self {
        let Probe { target, pause, dry_run, .. } = options;
        let mut secrets = Secrets::default();
        secrets.add(&target.secret);
        target.url(signal).iter().for_each(|url| hide_in(url, &mut secrets));
        options.readback.hide_in(&mut secrets);
        let timeout = options.timeout.unwrap_or(timeout);
        let first_retry = Some((*pause * 3).max(Duration::from_millis(5)));
        Self {
            blocked: None,
            transcript: Transcript::default(),
            drops: Vec::new(),
            first_drop: Transcript::default(),
            has_resent: false,
            slowest: Duration::ZERO,
            requests: 0,
            bytes: 0,
            policy: Policy { target, signal, timeout, first_retry, dry_run: *dry_run },
            options,
            roots: None,
            client: None,
            secrets,
            next_request: Instant::now(),
        }
    }

    /// Checks the endpoint's certificate against `roots` from now on.
    pub fn trust(&mut self, roots: Option<&'a str>) -> Result<(), ProbeError> {
        self.roots = roots;
        self.client = self.connect(Via::Usual)?;
        Ok(())
    }

    /// A new client, unless the endpoint is malformed.
    fn connect(&self, via: Via<'_>) -> Result<Option<Client>, ProbeError> {
        let Policy { target, signal, .. } = self.policy;
        let Ok(url) = target.url(signal) else { return Ok(None) };
        let (protocol, secret) = match (via, target.protocol()) {
            (Via::Usual, usual) => (usual, Some(&target.secret)),
            (Via::WrongSecret(secret), usual) => (usual, Some(secret)),
            (Via::NoSecret | Via::NoTrust, usual) => (usual, None),
            (Via::OtherProtocol, Protocol::OtlpGrpc) => (Protocol::OtlpHttp, None),
            (Via::OtherProtocol, _) => (Protocol::OtlpGrpc, None),
        };
        let credentials = match secret {
            Some(secret) => {
                encoder::build(target, signal, secret).map_err(ProbeError::local)?.credentials()
            }
            None => HeaderMap::new(),
        };
        let url = target.route(&url);
        let roots_pem = self.roots.filter(|_| via != Via::NoTrust).map(Vec::from);
        let tls = Tls { roots_pem, no_system_roots: via == Via::NoTrust, ..Tls::default() };
        let transport = Transport { proxies: self.options.proxies.clone(), tls };
        Ok(Some(Client::new(protocol, &url, secret, credentials, transport)?))
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact(text)
    }

    /// Outside text as a record may hold it: short, and with no credential.
    pub fn quote(&self, text: &str) -> String {
        let mut text = self.redact(text);
        if text.len() > LONGEST_QUOTE {
            text.truncate(text.floor_char_boundary(LONGEST_QUOTE));
            text.push('…');
        }
        text
    }

    pub fn disposition(&self, answer: &Answer) -> Disposition {
        answer.disposition(self.policy.target.provider, self.policy.signal)
    }

    pub fn is_accepted(&self, answer: &Answer) -> bool {
        self.disposition(answer) == Disposition::Accepted
    }

    pub fn prepare(&self, via: Via<'_>, payload: Payload) -> Result<Arc<Request>, NotPassed> {
        let Policy { target, signal, .. } = self.policy;
        let mut url = target.url(signal).map_err(unclear)?;
        if let (Protocol::Datadog, Some(path)) = (target.protocol(), &payload.path) {
            url.set_path(path);
        }
        let client = if via == Via::Usual {
            self.client.clone()
        } else {
            self.connect(via).map_err(unclear)?
        };
        let client = client.ok_or_else(|| unclear("there is no URL"))?;
        let (url, body) = (target.route(&url), client.wire_body(&payload));
        let has_wrong_secret = matches!(via, Via::WrongSecret(_));
        Ok(Arc::new(Request { client, url, payload, body, has_wrong_secret }))
    }

    /// Sends a request as the Collector would, with retries, and gives the last answer.
    pub async fn send(&mut self, request: &Arc<Request>) -> Result<Answer, NotPassed> {
        self.send_by(self.policy, request).await
    }

    /// Makes one attempt.
    pub async fn send_once(&mut self, request: &Arc<Request>) -> Result<Answer, NotPassed> {
        self.send_by(Policy { first_retry: None, ..self.policy }, request).await
    }

    async fn send_by(
        &mut self,
        policy: Policy<'a>,
        request: &Arc<Request>,
    ) -> Result<Answer, NotPassed> {
        self.take_turn().await?;
        let attempts = request.run(policy).await;
        self.record(request, attempts)
    }

    /// Starts each request when it is due, with so many `at_once`. Once one has failed for good,
    /// no more are started, and those have no answer.
    pub async fn send_together(
        &mut self,
        requests: &[(Duration, Arc<Request>)],
        at_once: usize,
    ) -> Result<Vec<Option<Answer>>, NotPassed> {
        self.take_turn().await?;
        let (start, has_failed) = (Instant::now(), Cell::new(false));
        let is_accepted = |attempts: &[Attempt]| {
            attempts.last().is_some_and(|last| self.is_accepted(&last.answer))
        };
        let runs = requests.iter().enumerate().map(async |(index, (due, request))| {
            if !has_failed.get() && !self.policy.dry_run && !due.is_zero() {
                sleep_until(start + *due).await;
            }
            let attempts =
                if has_failed.get() { Vec::new() } else { request.run(self.policy).await };
            has_failed.set(has_failed.get() || !is_accepted(&attempts));
            (index, attempts)
        });
        let mut runs: Vec<_> =
            futures::stream::iter(runs).buffer_unordered(at_once).collect().await;
        // A report shows a check's last exchanges, so the failures go last.
        runs.sort_by_key(|(_, attempts)| !is_accepted(attempts));
        let mut answers = vec![None; requests.len()];
        for (index, attempts) in runs.into_iter().filter(|(_, attempts)| !attempts.is_empty()) {
            answers[index] = Some(self.record(&requests[index].1, attempts)?);
        }
        Ok(answers)
    }

    /// Notes that a request got `answer` through no fault of its own.
    pub fn note_sporadic(&mut self, answer: &Answer) {
        // `record` has noted a request to slow down already.
        if !self.policy.collector_retries(answer) && !answer.is_busy() {
            self.note_drop(answer);
        }
    }

    fn note_drop(&mut self, answer: &Answer) {
        if self.drops.is_empty() {
            self.first_drop = self.transcript.clone();
        }
        self.drops.push(answer.to_string());
    }

    async fn take_turn(&self) -> Result<(), NotPassed> {
        if let Some(why) = &self.blocked {
            return Err(unclear(format!("not finished, as {why}")));
        }
        if !self.policy.dry_run {
            sleep_until(self.next_request).await;
        }
        Ok(())
    }

    fn record(
        &mut self,
        request: &Arc<Request>,
        attempts: Vec<Attempt>,
    ) -> Result<Answer, NotPassed> {
        let (bytes, mut last) = (request.body.len() as u64, Answer::NotSent);
        for Attempt { answer, took } in attempts {
            self.has_resent |= !matches!(last, Answer::NotSent) && !last.is_busy();
            let reply =
                (!self.policy.dry_run).then(|| self.quote(&answer.in_full(self.policy.signal)));
            let seconds = took.as_secs_f64();
            self.transcript.exchanges.push(Exchange {
                request: request.describe(),
                bytes,
                reply,
                seconds,
            });
            (self.requests, self.bytes) = (self.requests + 1, self.bytes + bytes);
            if self.is_accepted(&answer) {
                self.slowest = self.slowest.max(took);
            }
            last = answer;
        }
        let is_refused = !self.is_accepted(&last);
        if is_refused || !self.transcript.has_refusal {
            (self.transcript.request, self.transcript.has_refusal) =
                (Some(request.clone()), is_refused);
        }
        if last.is_busy() && !self.policy.collector_retries(&last) {
            self.note_drop(&last);
        }
        let asked = last.throttle().unwrap_or_default();
        if asked > LONGEST_WAIT {
            self.blocked = Some("the endpoint asked for less traffic".into());
            return Err(unclear(format!("the endpoint is busy: {last}")));
        }
        self.next_request = Instant::now() + asked.max(self.options.pause);
        Ok(last)
    }
}
