//! How demand turns into load, and load into heat.

use super::{Demand, Profile, Request, Session};

/// When every object was created, in seconds since the Unix epoch.
pub const CREATED: f64 = 1_767_225_600.0;
/// The worker's threads. With all of them busy for a whole window, load is 1.
pub const THREADS: f64 = 8.0;

const WINDOW_SECONDS: f64 = 30.0;
/// The share of a GPU that one open stream takes.
const LOAD_PER_STREAM: f64 = 0.3;
/// How much of the gap between temperature and load one window closes.
const WARMING: f64 = 0.6;

/// Everything that a workload has done, and how hard it is working.
#[derive(Debug, Clone, Default)]
pub struct Activity {
    pub requests: Vec<Request>,
    pub sessions: Vec<Session>,
    pub usage: Usage,
    /// From 0 to 1, over the last window.
    pub load: f64,
    /// From 0 to 1. It follows the load with a lag.
    pub heat: f64,
}

/// A stretch of running time.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    pub seconds: f64,
    /// The same time, weighted by load.
    pub busy_seconds: f64,
}

impl Usage {
    pub fn since(self, earlier: Self) -> Self {
        Self {
            seconds: self.seconds - earlier.seconds,
            busy_seconds: self.busy_seconds - earlier.busy_seconds,
        }
    }
}

impl Activity {
    pub fn live_through(&mut self, profile: Profile, demand: &Demand) {
        self.requests.extend(&demand.requests);
        self.sessions.extend(&demand.sessions);
        let serving = thread_seconds(&demand.requests) / (THREADS * WINDOW_SECONDS);
        let training = if profile == Profile::Training { 0.93 } else { 0.0 };
        self.load = (training + serving + self.open_sessions() * LOAD_PER_STREAM).min(1.0);
        self.heat += WARMING * (self.load - self.heat);
        self.usage.seconds += WINDOW_SECONDS;
        self.usage.busy_seconds += WINDOW_SECONDS * self.load;
    }

    pub fn open_sessions(&self) -> f64 {
        self.sessions.iter().filter(|session| session.length.is_none()).count() as f64
    }
}

/// The time that a worker's threads spend on these requests.
pub fn thread_seconds(requests: &[Request]) -> f64 {
    requests.iter().map(Request::latency).sum::<std::time::Duration>().as_secs_f64()
}
