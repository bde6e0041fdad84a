//! `memory_limiter`: refuses new telemetry while too much is held.
//!
//! The Collector samples its heap. Here the bytes in batches and queues are counted exactly, so
//! the limit acts at once and lifts as soon as they leave.

use std::sync::Arc;

use byoo_contract::{Period, Signal};
use serde::Deserialize;

use super::Stage;
use crate::Batch;
use crate::config::{ConfigError, Node};
use crate::pipeline::{Consumer, Memory, Refusal};
use crate::telemetry::{Counter, Meter, noun};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Settings {
    check_interval: Period,
    limit_mib: u32,
    spike_limit_mib: u32,
    limit_percentage: u32,
    spike_limit_percentage: u32,
}

/// How many held bytes close the pipeline to new telemetry.
#[derive(Debug, Clone, Copy)]
pub struct Limit(usize);

pub fn build(settings: &Node, _: Signal, _: &Meter) -> Result<Stage, ConfigError> {
    let it: Settings = settings.read()?;
    ConfigError::unless(!it.check_interval.0.is_zero(), "check_interval", "it must be above zero")?;
    ConfigError::unless(it.limit_percentage <= 100, "limit_percentage", "it cannot be over 100")?;
    let (unit, limit, spike) = match it.limit_mib {
        0 => (total_memory()? / 100, it.limit_percentage, it.spike_limit_percentage),
        mib => (1 << 20, mib, it.spike_limit_mib),
    };
    if limit <= spike {
        return Err(ConfigError::new("it needs a limit, larger than its spike limit"));
    }
    let limit = unit * limit as usize;
    let spike = if spike == 0 { limit / 5 } else { unit * spike as usize };
    Ok(Stage::Limit(Limit(limit - spike)))
}

/// The container's memory limit, or the machine's memory.
fn total_memory() -> Result<usize, ConfigError> {
    let mut system = sysinfo::System::new().map_err(ConfigError::new)?;
    system.refresh_memory();
    Ok(system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) as usize)
}

/// Guards the next consumer.
pub struct Limiter {
    limit: Limit,
    memory: Memory,
    next: Arc<dyn Consumer>,
    accepted: Counter,
    refused: Counter,
}

impl Limiter {
    pub fn new(
        signal: Signal,
        limit: Limit,
        next: Arc<dyn Consumer>,
        memory: &Memory,
        meter: &Meter,
    ) -> Self {
        let name = |outcome| format!("otelcol_processor_memory_limiter_{outcome}_{}", noun(signal));
        Self {
            limit,
            memory: memory.clone(),
            next,
            accepted: meter.counter(&name("accepted"), "Items let through."),
            refused: meter.counter(&name("refused"), "Items refused for want of memory."),
        }
    }
}

impl Consumer for Limiter {
    fn has_room(&self, batch: &Batch) -> Result<(), Refusal> {
        if self.memory.held() >= self.limit.0 {
            self.refused.add(batch.items);
            return Err(Refusal::Memory);
        }
        self.next.has_room(batch)
    }

    fn consume(&self, batch: Batch) {
        self.accepted.add(batch.items);
        self.next.consume(batch);
    }

    fn flush(&self) {
        self.next.flush();
    }
}
