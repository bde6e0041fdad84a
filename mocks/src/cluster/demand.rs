//! What users ask of a workload. Its own telemetry and the platform's are both derived from this.

use std::time::Duration;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::Profile;

const APPS: [&str; 3] = ["usd-composer", "usd-explorer", "usd-viewer"];

/// The demand of one window.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Demand {
    /// Inference requests, in order of arrival.
    pub requests: Vec<Request>,
    /// Streaming sessions, in order of their start.
    pub sessions: Vec<Session>,
}

/// One inference request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Request {
    /// The time to its first token.
    pub prefill: Duration,
    /// How many tokens it generates.
    pub tokens: u32,
    /// Whether it ends in an error.
    pub failed: bool,
}

/// One streaming session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Session {
    /// The Kit application that it streams.
    pub app: &'static str,
    /// How long it lasted, unless it is still open.
    pub length: Option<Duration>,
}

impl Request {
    /// The time from arrival to the last token.
    pub fn latency(&self) -> Duration {
        self.prefill + Duration::from_millis(12) * self.tokens
    }
}

impl Demand {
    /// Seeded requests, and sessions in a fixed pattern so that scenarios can state their totals.
    ///
    /// Session `n`, counted from 1, takes the next of three applications in turn. Every fourth is
    /// still open; the others lasted `n` minutes.
    pub fn new(requests: u32, sessions: u32, seed: u64) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let request = |_| Request {
            prefill: Duration::from_millis(rng.random_range(20..120)),
            tokens: rng.random_range(8..400),
            failed: rng.random_ratio(1, 10),
        };
        let session = |(number, app): (u32, _)| Session {
            app,
            length: (!number.is_multiple_of(4)).then(|| Duration::from_mins(number.into())),
        };
        Self {
            requests: (0..requests).map(request).collect(),
            sessions: (1..=sessions).zip(APPS.into_iter().cycle()).map(session).collect(),
        }
    }

    pub(super) fn usual_for(profile: Profile, seed: u64) -> Self {
        match profile {
            Profile::Inference | Profile::Release => Self::new(10 + (seed % 50) as u32, 0, seed),
            Profile::Streaming => Self::new(0, 4, seed),
            Profile::Training | Profile::Idle | Profile::CrashLoop => Self::default(),
        }
    }
}
