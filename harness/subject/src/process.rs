//! A child process that cannot outlive its owner.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

use crate::output::Output;
use crate::poller::Poller;
use crate::reaper;
use crate::secrets::Secrets;

/// How long Kubernetes lets a container run after SIGTERM.
/// Limit: a subject's stop after SIGTERM. Past it: it is killed, and the case fails.
pub const GRACE_PERIOD: Duration = Duration::from_secs(30);

/// How a process ended.
#[derive(Debug, Clone, Copy)]
pub struct Exit {
    /// Its status.
    pub status: ExitStatus,
    /// How long it ran on after SIGTERM, if it was sent one.
    pub after_sigterm: Option<Duration>,
    /// Whether it was still running when it was told to end.
    pub was_signalled: bool,
}

impl Exit {
    /// Whether it succeeded. A shell that does not `exec` its collector just dies of the signal.
    pub fn is_clean(&self) -> bool {
        self.status.success() || self.status.signal() == Some(Signal::TERM.as_raw())
    }
}

/// A running child, in a process group of its own. Dropping it kills the group.
pub struct Process {
    child: Child,
    group: Pid,
    output: Output,
    reader: JoinHandle<()>,
    terminated_at: Option<Instant>,
    was_killed: bool,
    exit: Option<Exit>,
}

impl Process {
    /// Starts `command`, collecting its output.
    pub fn spawn(command: Command) -> io::Result<Self> {
        Self::spawn_watched(command, &Secrets::default())
    }

    /// The same, and notes in `secrets` if it prints one.
    pub(crate) fn spawn_watched(mut command: Command, secrets: &Secrets) -> io::Result<Self> {
        let (from_child, to_parent) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(to_parent.try_clone()?).stderr(to_parent);
        let from_child = pipe::Receiver::from_owned_fd(from_child.into())?;
        command.envs([reaper::marker()?]);
        let child = command.process_group(0).kill_on_drop(true).spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id as i32));
        let group = group.ok_or_else(|| io::Error::other("the child has no process id"))?;
        reaper::watch(group)?;
        let output = Output::default();
        let reader = tokio::spawn(output.clone().collect(from_child, secrets.clone()));
        Ok(Self {
            child,
            group,
            output,
            reader,
            terminated_at: None,
            was_killed: false,
            exit: None,
        })
    }

    /// Its process id, which is also its group's.
    pub fn id(&self) -> u32 {
        self.group.as_raw_nonzero().get() as u32
    }

    /// What it has printed.
    pub fn log(&self) -> String {
        self.output.text()
    }

    /// Whether it has yet to exit.
    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// A dying process closes its sockets a little before it can be waited for. Its exit is then
    /// its own, whatever signal follows.
    fn is_exiting(&self) -> bool {
        const PF_EXITING: u64 = 0x4;
        let status =
            std::fs::read_to_string(format!("/proc/{}/stat", self.id())).unwrap_or_default();
        // The command's name, which may hold anything, ends at the last bracket.
        let flags = status.rsplit(')').next().and_then(|rest| rest.split_whitespace().nth(6));
        flags
            .and_then(|flags| flags.parse::<u64>().ok())
            .is_some_and(|flags| flags & PF_EXITING != 0)
    }

    /// Waits until it exits by itself. [`Self::stop`] then says how.
    pub async fn exited(&mut self) {
        self.child.wait().await.ok();
    }

    /// Its status once it has exited by itself, or nothing if it had to be stopped after `limit`.
    pub async fn finish_within(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        let mut poller = Poller::default();
        while self.is_running() && poller.wait_within(limit).await {}
        let exit = self.stop().await?;
        Ok((!exit.was_signalled).then_some(exit.status))
    }

    /// Sends SIGTERM, once, as the kubelet does.
    pub fn terminate(&mut self) {
        if self.terminated_at.is_none() && self.is_running() && !self.is_exiting() {
            self.terminated_at = Some(Instant::now());
            kill_process(self.group, Signal::TERM).ok();
        }
    }

    /// Sends SIGKILL to it and all that it started.
    pub fn kill(&mut self) {
        if self.exit.is_none() {
            self.was_killed |= self.is_running();
            kill_process_group(self.group, Signal::KILL).ok();
        }
    }

    /// Terminates it, and waits for it and all that it started. After the grace period it kills.
    pub async fn stop(&mut self) -> io::Result<Exit> {
        if let Some(exit) = self.exit {
            return Ok(exit);
        }
        self.terminate();
        let deadline = self.terminated_at.unwrap_or_else(Instant::now) + GRACE_PERIOD;
        let ended = async {
            self.child.wait().await.ok();
            // A wrapper script can leave its collector behind.
            kill_process_group(self.group, Signal::TERM).ok();
            (&mut self.reader).await.ok();
        };
        tokio::time::timeout_at(deadline.into(), ended).await.ok();
        self.kill();
        let after_sigterm = self.terminated_at.map(|at| at.elapsed());
        let was_signalled = self.was_killed || after_sigterm.is_some();
        let exit = Exit { status: self.child.wait().await?, after_sigterm, was_signalled };
        reaper::forget(self.group)?;
        Ok(*self.exit.insert(exit))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.reader.abort();
        if self.exit.is_none() {
            self.kill();
            reaper::forget(self.group).ok();
        }
    }
}
