//! What to probe, and how.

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
            fail_on: Level::Must,
            large: false,
            dry_run: false,
            timeout: None,
            pause: Duration::from_millis(100),
            proxies: Proxies::default(),
        }
    }
}
