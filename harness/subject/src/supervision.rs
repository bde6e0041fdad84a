//! A pod whose subject runs under `byoo sidecar`, as it does in a cluster.

use std::io;

use byoo_contract::ports;
use byoo_wire::exposition::{Format, parse};
use rustix::process::{Pid, Signal, kill_process};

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

    /// Sends SIGKILL to the supervisor's collector, and to nothing else.
    pub fn kill_collector(&self) -> io::Result<()> {
        let no_collector = || io::Error::other("no collector is running");
        let supervisor = self.group().ok_or_else(no_collector)?;
        let children =
            std::fs::read_to_string(format!("/proc/{supervisor}/task/{supervisor}/children"))?;
        // Our supervisor starts a guard process before the collector.
        let child =
            children.split_whitespace().last().and_then(|id| Pid::from_raw(id.parse().ok()?));
        Ok(kill_process(child.ok_or_else(no_collector)?, Signal::KILL)?)
    }
}
