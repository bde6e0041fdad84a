//! A request that is ready to go, and the attempts that the Collector would make at it.

use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_wire::transport::ConnectFailure;
use bytes::Bytes;
use bytesize::ByteSize;
use url::Url;

use crate::answer::Answer;
use crate::client::Client;
use crate::payload::Payload;
use crate::target::{Target, shown};

/// The Collector retries for five minutes. The probe makes this many retries, within seconds.
const RETRIES: u32 = 4;
/// The longest `Retry-After` that is waited for.
pub const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub struct Request {
    pub client: Client,
    pub url: Url,
    pub payload: Payload,
    /// As it goes on the wire.
    pub body: Bytes,
    pub has_wrong_secret: bool,
}

pub struct Attempt {
    pub answer: Answer,
    pub took: Duration,
}

/// How a signal's requests are attempted.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub target: &'a Target,
    pub signal: Signal,
    pub timeout: Duration,
    /// The wait before the first retry, which doubles for each later one. Without it, none is made.
    pub first_retry: Option<Duration>,
    pub dry_run: bool,
}

impl Request {
    /// Attempts it until the answer is one that the Collector does not retry, or retries run out.
    pub async fn run(&self, policy: Policy<'_>) -> Vec<Attempt> {
        if policy.dry_run {
            return vec![Attempt { answer: Answer::NotSent, took: Duration::ZERO }];
        }
        let mut attempts = Vec::new();
        loop {
            let started = Instant::now();
            let sent = self.client.send(policy.target, &self.url, &self.payload, self.body.clone());
            let answer = tokio::time::timeout(policy.timeout, sent).await;
            let answer = answer.unwrap_or(Answer::Late(policy.timeout));
            let wait = policy.wait_after(&answer, attempts.len() as u32);
            attempts.push(Attempt { answer, took: started.elapsed() });
            let Some(wait) = wait else { return attempts };
            tokio::time::sleep(wait).await;
        }
    }

    pub fn describe(&self) -> String {
        let Payload { method, coding, content, .. } = &self.payload;
        let (url, content_type) =
            (shown(self.url.as_str()), self.client.content_type(&self.payload));
        let size = ByteSize(self.body.len() as u64).display().si();
        format!("{method} {url} ({content_type}, {}, {size}): {content}", coding.as_str())
    }
}

impl Policy<'_> {
    pub fn collector_retries(&self, answer: &Answer) -> bool {
        answer.is_retried(self.target.protocol(), self.signal)
    }

    fn wait_after(&self, answer: &Answer, retries_made: u32) -> Option<Duration> {
        let most = match answer {
            Answer::Late(_) => 1,
            Answer::Broken(ConnectFailure::Unreachable | ConnectFailure::Closed, _) => RETRIES,
            // A handshake that has failed would fail again.
            Answer::Broken(..) => 0,
            _ if self.collector_retries(answer) => RETRIES,
            _ => 0,
        };
        let asked = answer.throttle().unwrap_or_default();
        let backoff = self.first_retry?.mul_f64(rand::random_range(0.5..1.5)) * (1 << retries_made);
        (retries_made < most && asked <= LONGEST_WAIT).then(|| backoff.max(asked))
    }
}
