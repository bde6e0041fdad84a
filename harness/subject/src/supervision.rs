//! A pod whose subject runs under `byoo sidecar`, as it does in a cluster.

use std::io;

use byoo_contract::ports;
use byoo_wire::exposition::{Format, parse};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::pod::Pod;

/// What the supervisor has done so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct Supervision {
    /// How often it has written the secret files.
    pub extractions: u64,
    /// How often it has restarted its collector.
    pub restarts: u64,
}

impl Pod {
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
        let group = self.group().and_then(|id| Pid::from_raw(id as i32));
        let pid =
            pid.filter(|&pid| group.is_some() && rustix::process::getpgid(Some(pid)).ok() == group);
        Ok(kill_process(
            pid.ok_or_else(|| io::Error::other("no collector is running"))?,
            Signal::KILL,
        )?)
    }

    /// Opens a connection to the OTLP/HTTP port, and leaves it idle as an SDK does between exports.
    pub async fn idle_connection(&self) -> io::Result<TcpStream> {
        let mut connection = TcpStream::connect((self.ip(), ports::OTLP_HTTP)).await?;
        connection.write_all(b"GET / HTTP/1.1\r\nHost: sidecar\r\n\r\n").await?;
        connection.readable().await?;
        Ok(connection)
    }
}
