//! Ends the collector when the sidecar ends, even by SIGKILL.
//!
//! A guard is a process that leads the collector's process group and reads a pipe from the
//! sidecar. The pipe closes however the sidecar ends, and the guard then kills its group. Unlike a
//! parent-death signal, that also reaches what a wrapper script has started.

use std::io;
use std::process::Stdio;

use rustix::process::{Pid, Signal, getpid, kill_process_group};
use tokio::process::{Child, Command};

/// The subcommand that must call [`serve`].
pub const SUBCOMMAND: &str = "sidecar-guard";

pub(super) struct Guard(Child);

impl Guard {
    pub fn start() -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        Ok(Self(command.arg(SUBCOMMAND).stdin(Stdio::piped()).process_group(0).spawn()?))
    }

    /// The process group that it leads.
    pub fn group(&self) -> i32 {
        self.0.id().map_or(0, u32::cast_signed)
    }

    /// Kills all that is in the group.
    pub async fn end_group(mut self) {
        if let Some(group) = Pid::from_raw(self.group()) {
            kill_process_group(group, Signal::KILL).ok();
        }
        self.0.wait().await.ok();
    }
}

/// Waits for standard input to close, and kills the process group that this process leads.
pub fn serve() -> io::Result<()> {
    io::copy(&mut io::stdin(), &mut io::sink()).ok();
    Ok(kill_process_group(getpid(), Signal::KILL)?)
}
