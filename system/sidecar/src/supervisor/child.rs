//! The collector's process.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;
use tokio::time::timeout;

use super::guard::Guard;
use super::{Args, Error};
use crate::collector::INVALID_CONFIG;

/// How long a collector may drain. It is a pod's usual grace period.
const DRAIN: Duration = Duration::from_secs(30);

/// What to run as the collector.
pub(super) struct Program {
    path: PathBuf,
    args: Vec<OsString>,
    /// Whether it is ours, which reads new credentials on SIGHUP without closing its ports.
    pub is_embedded: bool,
}

impl Program {
    pub fn new(args: &Args) -> Result<Self, Error> {
        let (path, mut words) = match &args.collector {
            Some(path) => (path.clone(), Vec::new()),
            None => (std::env::current_exe()?, vec![OsString::from("collector")]),
        };
        words.extend(args.collector_args.iter().cloned());
        let is_config =
            |word: &OsString| word.to_string_lossy().split('=').next() == Some("--config");
        if !words.iter().any(is_config) {
            words.extend(["--config".into(), args.flags.config_path.clone().into()]);
        }
        Ok(Self { path, args: words, is_embedded: args.collector.is_none() })
    }

    pub fn spawn(&self) -> Result<Child, Error> {
        let guard = Guard::start()?;
        let child = Command::new(&self.path).args(&self.args).process_group(guard.group()).spawn();
        let child =
            child.map_err(|cause| Error::Collector { program: self.path.clone(), cause })?;
        tracing::info!(pid = child.id(), "Started the collector");
        Ok(Child { process: child, guard })
    }
}

pub(super) struct Child {
    process: tokio::process::Child,
    guard: Guard,
}

impl Child {
    /// Waits for the process to end, and says how it did.
    pub async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.process.wait().await
    }

    pub fn reload(&self) {
        self.signal(Signal::HUP);
    }

    /// Asks the process to drain, and kills it if that takes too long. What it started is killed.
    pub async fn stop(mut self) {
        self.signal(Signal::TERM);
        if timeout(DRAIN, self.process.wait()).await.is_err() {
            tracing::warn!("The collector did not stop within {DRAIN:?}, and is killed");
            self.process.kill().await.ok();
        }
        self.guard.end_group().await;
    }

    fn signal(&self, signal: Signal) {
        // It fails only if the process has ended, which `exited` reports.
        if let Some(pid) = self.process.id().and_then(|id| Pid::from_raw(id as i32)) {
            kill_process(pid, signal).ok();
        }
    }
}

/// Tells a collector that can never start from one that has crashed.
pub(super) struct FirstStarts {
    is_embedded: bool,
    /// How many starts have failed, while all have.
    failures: Option<u32>,
}

impl FirstStarts {
    /// Another collector's exit code does not say whether its config is at fault, so it is tried
    /// this often.
    const MOST_FAILURES: u32 = 4;
    const STARTED_AFTER: Duration = Duration::from_secs(10);

    pub fn of(program: &Program) -> Self {
        Self { is_embedded: program.is_embedded, failures: Some(0) }
    }

    pub fn succeeded(&mut self) {
        self.failures = None;
    }

    /// Notes that the collector died, and says whether to give up. One that was killed, or that
    /// has ever run, is always started again.
    pub fn are_hopeless(&mut self, status: ExitStatus, lifetime: Duration) -> bool {
        let has_failed = status.code().is_some() && lifetime < Self::STARTED_AFTER;
        self.failures = self.failures.filter(|_| has_failed).map(|count| count + 1);
        self.failures.is_some_and(|count| {
            if self.is_embedded {
                status.code() == Some(INVALID_CONFIG.into())
            } else {
                count >= Self::MOST_FAILURES
            }
        })
    }
}

/// The waits before restarts. They double while the collector keeps dying young.
#[derive(Default)]
pub(super) struct Backoff(Duration);

impl Backoff {
    const SHORTEST: Duration = Duration::from_millis(100);
    const LONGEST: Duration = Duration::from_secs(30);
    const HEALTHY_RUN: Duration = Duration::from_mins(1);

    pub fn after_running(&mut self, lifetime: Duration) -> Duration {
        let doubled = if lifetime < Self::HEALTHY_RUN { self.0 * 2 } else { Duration::ZERO };
        self.0 = doubled.clamp(Self::SHORTEST, Self::LONGEST);
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_a_cap_and_start_over_after_a_long_run() {
        let mut backoff = Backoff::default();
        let mut wait = |seconds| backoff.after_running(Duration::from_secs(seconds)).as_millis();
        assert_eq!([wait(0), wait(0), wait(59)], [100, 200, 400]);
        assert_eq!((0..20).map(|_| wait(0)).last(), Some(30_000));
        assert_eq!(wait(60), 100);
    }
}
