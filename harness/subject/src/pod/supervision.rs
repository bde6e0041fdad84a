//! A pod whose collector runs under a supervisor, as it does in a cluster.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;

use byoo_contract::ports;
use byoo_wire::exposition::{Format, parse};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};

use super::Pod;
use crate::config_pipe::ConfigPipe;

/// What the supervisor has done so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct Supervision {
    /// How often it has written the secret files.
    pub extractions: u64,
    /// How often it has restarted its collector.
    pub restarts: u64,
}

impl Pod {
    /// Reads our own supervisor's metrics. Of a user's sidecar, all that is sure is how often its
    /// collector has read its config.
    pub async fn supervision(&self) -> Option<Supervision> {
        if let Some(readers) = self.pipe.as_ref().map(ConfigPipe::readers) {
            return Some(Supervision { extractions: readers, restarts: readers });
        }
        let page = self.get(ports::SUPERVISOR_METRICS, "/metrics").await?;
        let families = parse(&page, Format::Prometheus).ok()?;
        let mut counts = Supervision::default();
        for sample in families.iter().flat_map(|family| &family.samples) {
            match (&*sample.name, sample.label("operator"), sample.label("status")) {
                ("byoo_service_restart", ..) => counts.restarts = sample.value as u64,
                ("byoo_operation_status", Some("RunSecretsExtractor"), Some("success")) => {
                    counts.extractions = sample.value as u64;
                }
                _ => {}
            }
        }
        Some(counts)
    }

    /// Replaces the accounts secrets in one step, as the pod's secrets agent does.
    pub fn mount_secrets(&mut self, json: &str) -> io::Result<()> {
        self.undisturbed_since = None;
        let mut file = tempfile::NamedTempFile::new_in(self.folder())?;
        file.write_all(json.as_bytes())?;
        // An image's user is not ours. The pod's folder is within a private one.
        file.as_file().set_permissions(Permissions::from_mode(0o644))?;
        file.persist(&self.flags.accounts_secrets)?;
        Ok(())
    }

    /// Sends SIGKILL to the supervisor's collector, and says whether there was one.
    pub fn kill_collector(&mut self) -> io::Result<bool> {
        self.undisturbed_since = None;
        // In an image it is no descendant of ours, so it is known by its arguments. A supervisor
        // and a container's keeper have those too.
        let config = self.config_path().display().to_string();
        let collector = |process: fs::DirEntry| {
            let words = fs::read_to_string(process.path().join("cmdline")).ok()?;
            let is_other = words.contains("--otel-config-path") || words.contains("--keeper");
            let id = Pid::from_raw(process.file_name().to_str()?.parse().ok()?);
            id.filter(|_| words.contains(&config) && !is_other)
        };
        let ids: Vec<_> = fs::read_dir("/proc")?.flatten().filter_map(collector).collect();
        let results: Vec<_> = ids.into_iter().map(|id| kill_process(id, Signal::KILL)).collect();
        if results.contains(&Ok(())) {
            return Ok(true);
        }
        if results.contains(&Err(Errno::PERM)) { Err(Errno::PERM.into()) } else { Ok(false) }
    }

    /// Whether a sidecar's collector has been restarted or is gone, though no step asked for that.
    pub(super) async fn has_lost_collector(&mut self) -> bool {
        let Some(readers) = self.undisturbed_since.take() else { return false };
        let listeners = self.listeners();
        let is_closed = match listeners.http.or(listeners.grpc) {
            Some(port) => self.network.connect(port).await.is_err(),
            None => false,
        };
        let was_restarted = self.pipe.as_ref().is_some_and(|pipe| pipe.readers() > readers);
        self.is_running() && (was_restarted || is_closed)
    }
}
