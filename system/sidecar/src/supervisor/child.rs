//! The collector's process.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;
use tokio::time::timeout;

use super::{Args, Error};

/// How long a collector may drain. It is a pod's usual grace period.
const DRAIN: Duration = Duration::from_secs(30);

/// What to run as the collector.
pub(super) struct Program {
    path: PathBuf,
    args: Vec<OsString>,
    /// Whether SIGHUP gives it new credentials without closing its ports.
    pub reloads_in_place: bool,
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
        Ok(Self { path, args: words, reloads_in_place: args.collector.is_none() })
    }

    pub fn spawn(&self) -> Result<Child, Error> {
        let child = Command::new(&self.path).args(&self.args).kill_on_drop(true).spawn();
        let child =
            child.map_err(|cause| Error::Collector { program: self.path.clone(), cause })?;
        tracing::info!(pid = child.id(), "Started the collector");
        Ok(Child(child))
    }
}

pub(super) struct Child(tokio::process::Child);

impl Child {
    /// Waits for the process to end, and says how it did.
    pub async fn exited(&mut self) -> String {
        self.0.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string())
    }

    pub fn reload(&self) {
        self.signal(Signal::HUP);
    }

    /// Asks the process to drain, and kills it if that takes too long.
    pub async fn stop(mut self) {
        self.signal(Signal::TERM);
        if timeout(DRAIN, self.0.wait()).await.is_err() {
            tracing::warn!("The collector did not stop within {DRAIN:?}, and is killed");
            self.0.kill().await.ok();
        }
    }

    fn signal(&self, signal: Signal) {
        // It fails only if the process has ended, which `exited` reports.
        if let Some(pid) = self.0.id().and_then(|id| Pid::from_raw(id as i32)) {
            kill_process(pid, signal).ok();
        }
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
