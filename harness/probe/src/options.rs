//! What to probe, and how.

use std::path::PathBuf;
use std::time::Duration;

use byoo_subject::Subject;
use byoo_wire::transport::{Proxies, TransportError};

use crate::readback::Readback;
use crate::record::Level;
use crate::target::Target;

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
    /// If there are any, the only ids or groups that are checked beyond the first request.
    pub only: Vec<String>,
    /// The sustained traffic to send, if any.
    pub load: Option<Load>,
    /// The folder in which failed requests are saved, if they are.
    pub keep: Option<PathBuf>,
    /// The mildest failure that fails the run.
    pub fail_on: Level,
    /// Whether to look for a size limit beyond what BYOO usually sends.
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

/// Sustained traffic, for each signal.
#[derive(Debug, Clone, Copy)]
pub struct Load {
    pub(crate) rate: u32,
    pub(crate) time: Duration,
    pub(crate) sidecars: u32,
}

impl Load {
    /// Limit: items of one signal under `--load`. Past it: exit code 2.
    const MOST_ITEMS: f64 = 100_000.0;
    /// Limit: `--load-rate`. Past it: exit code 2.
    const MOST_RATE: u32 = 10_000;
    /// Limit: `--load-sidecars`. Past it: exit code 2.
    const MOST_SIDECARS: u32 = 10;
    /// Limit: `--load-for`. Past it: exit code 2.
    const LONGEST: Duration = Duration::from_mins(10);

    /// `rate` items a second for `time`, shared among `sidecars`, if that is within the caps.
    pub fn new(rate: u32, time: Duration, sidecars: u32) -> Result<Self, &'static str> {
        let items = f64::from(rate) * time.as_secs_f64();
        let fits = (1..=Self::MOST_SIDECARS).contains(&sidecars)
            && rate <= Self::MOST_RATE
            && time <= Self::LONGEST
            && (1.0..=Self::MOST_ITEMS).contains(&items);
        let caps = "a load is 1 to 100,000 items, at up to 10,000 a second from 1 to 10 sidecars, for up to 10 minutes";
        fits.then_some(Self { rate, time, sidecars }).ok_or(caps)
    }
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
    pub(crate) fn local(why: impl std::fmt::Display) -> Self {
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
            only: Vec::new(),
            load: None,
            keep: None,
            fail_on: Level::Must,
            large: false,
            dry_run: false,
            timeout: None,
            pause: Duration::from_millis(100),
            proxies: Proxies::default(),
        }
    }
}
