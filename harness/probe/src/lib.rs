//! Grades a live endpoint: whether BYOO works with it, and whether it follows its protocol.
//!
//! Each signal is a [`lane`] of its own, in which the [`checks`] run in order. They draw marked
//! items from the [`stock`], have an [`encoder`] turn them into the requests that BYOO would send,
//! and judge each [`answer`]. Only the [`client`] and the read-back ever reach the network.

mod answer;
mod checks;
mod client;
mod credential;
mod encoder;
mod lane;
mod parcel;
mod readback;
pub mod record;
mod recorder;
pub mod report;
mod rule;
mod stock;
mod target;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use byoo_record::Verdict;
use byoo_subject::Subject;
use byoo_wire::transport::{Proxies, TransportError};

pub use self::checks::RULES;
use self::lane::Lane;
pub use self::readback::{Query, Readback};
use self::record::{Level, ProbeRecord};
pub use self::rule::Rule;
pub use self::target::{Redirection, Target};

/// The pause between a signal's requests.
const USUAL_PAUSE: Duration = Duration::from_millis(100);

/// What to probe, and how.
pub struct Probe {
    /// The endpoint, as it would be registered.
    pub target: Target,
    /// Whose requests are sent as the valid traffic.
    pub subject: Subject,
    /// How to see what was stored.
    pub readback: Readback,
    /// The ids, or groups of ids, that are not checked.
    pub skip: Vec<String>,
    /// The mildest failure that fails the run.
    pub fail_on: Level,
    /// Whether checks may send more than 5 MB.
    pub large: bool,
    /// Whether requests are only listed.
    pub dry_run: bool,
    /// How long one request may take, in place of the time that BYOO gives it.
    pub timeout: Option<Duration>,
    /// The pause between a signal's requests.
    pub pause: Duration,
    /// The proxies that requests go through.
    pub proxies: Proxies,
}

/// Why a probe gave no grade.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    /// A certificate or key that was given cannot be used.
    #[error(transparent)]
    Tls(#[from] TransportError),
    /// Something on this machine failed.
    #[error("{0}")]
    Local(String),
}

impl ProbeError {
    fn local(why: impl std::fmt::Display) -> Self {
        Self::Local(why.to_string())
    }
}

impl Probe {
    /// A probe of `target` with the usual settings, and no proxy.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            subject: Subject::Embedded,
            readback: Readback::default(),
            skip: Vec::new(),
            fail_on: Level::Must,
            large: false,
            dry_run: false,
            timeout: None,
            pause: USUAL_PAUSE,
            proxies: Proxies::default(),
        }
    }

    /// Runs every check that applies, for all signals side by side.
    pub async fn run(&self) -> Result<ProbeRecord, ProbeError> {
        let started = Instant::now();
        // Letters and digits alone, which no vendor rewrites in a tag or label.
        let marker = format!("probe{:012x}", rand::random::<u64>() >> 16);
        let lanes = self.target.signals.iter().map(async |&signal| {
            let mut lane = Lane::open(self, signal, &marker).await?;
            checks::run(&mut lane).await;
            Ok::<_, ProbeError>(lane.close())
        });
        let lanes = futures::future::try_join_all(lanes).await?;
        Ok(ProbeRecord {
            verdict: lanes
                .iter()
                .map(|it| it.verdict(self.fail_on))
                .max()
                .unwrap_or(Verdict::Inconclusive),
            provider: self.target.provider,
            endpoint: target::shown(&self.target.endpoint),
            subject: self.subject.to_string(),
            marker,
            fail_on: self.fail_on,
            dry_run: self.dry_run,
            seconds: started.elapsed().as_secs_f64(),
            lanes,
        })
    }
}
