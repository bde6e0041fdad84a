//! A pod whose subject runs under `byoo sidecar`, as it does in a cluster.

use std::io::{self, Write};

use byoo_contract::ports;
use byoo_renderer::Flags;
use byoo_subject::{Subject, own_command};
use byoo_wire::exposition::{Format, parse};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::process::Command;

use super::Pod;

/// What the supervisor has done so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct Supervision {
    /// How often it has written the secret files.
    pub extractions: u64,
    /// How often it has restarted its collector.
    pub restarts: u64,
}

impl Pod {
    /// The command of the sidecar container. A supervisor is given no telemetries, so that it
    /// keeps the config with the overlay.
    pub(super) fn command(&self, subject: &Subject) -> io::Result<Command> {
        let collector = subject.command(&self.config_path())?;
        if !self.is_supervised {
            return Ok(collector);
        }
        let flags = Flags {
            config_path: self.config_path(),
            telemetries: String::new(),
            ..self.flags.clone()
        };
        let mut sidecar = own_command("sidecar")?;
        sidecar.args(flags.to_args());
        if *subject != Subject::Embedded {
            let collector = collector.as_std();
            sidecar
                .arg("--collector")
                .arg(collector.get_program())
                .arg("--")
                .args(collector.get_args());
            sidecar.envs(collector.get_envs().filter_map(|(name, value)| Some((name, value?))));
        }
        Ok(sidecar)
    }

    /// Replaces the accounts secrets in one step, as the pod's secrets agent does.
    pub fn mount_secrets(&self, json: &str) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.folder.path())?;
        file.write_all(json.as_bytes())?;
        file.persist(&self.flags.accounts_secrets)?;
        Ok(())
    }

    /// Reads the supervisor's metrics.
    pub async fn supervision(&self) -> Option<Supervision> {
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

    /// Sends SIGKILL to the collector that the supervisor started last, and to nothing else.
    pub fn kill_collector(&self) -> io::Result<()> {
        let log = self.log();
        let id = log.rsplit_once("Started the collector pid=").and_then(|it| it.1.lines().next());
        let pid = id.and_then(|it| it.parse().ok()).and_then(Pid::from_raw);
        // The log is the subject's too, so the id counts only if it is in the pod's own group.
        let group = self.processes.last().and_then(|it| Pid::from_raw(it.id() as i32));
        let pid =
            pid.filter(|&pid| group.is_some() && rustix::process::getpgid(Some(pid)).ok() == group);
        Ok(kill_process(
            pid.ok_or_else(|| io::Error::other("no collector is running"))?,
            Signal::KILL,
        )?)
    }

    /// Opens a connection to the OTLP/HTTP port, and leaves it idle as an SDK does between exports.
    pub async fn idle_connection(&self) -> io::Result<TcpStream> {
        let mut connection = TcpStream::connect((self.address.ip(), ports::OTLP_HTTP)).await?;
        connection.write_all(b"GET / HTTP/1.1\r\nHost: sidecar\r\n\r\n").await?;
        connection.readable().await?;
        Ok(connection)
    }
}
