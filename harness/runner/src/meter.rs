//! Measures what a case's traffic costs.

use std::sync::Arc;
use std::time::Duration;

use byoo_ledger::Progress;
use byoo_record::Measurement;
use byoo_scenario::Workload;
use byoo_subject::Pod;

use crate::usage::Usage;

/// A schedule counts as kept if sending took at most this much longer than planned.
const LEEWAY: f64 = 1.1;

/// A measurement in progress. Without a pod, the harness is the subject.
pub struct ResourceMeter {
    progress: Arc<Progress>,
    is_paced: bool,
    before: [Usage; 2],
}

/// The subject's usage, then the harness's.
fn read(pod: Option<&Pod>) -> Option<[Usage; 2]> {
    let harness = Usage::of_this_process()?;
    Some([pod.map_or(Some(harness), Usage::of_pod)?, harness])
}

impl ResourceMeter {
    /// Starts once the pod is ready.
    pub fn start(pod: Option<&Pod>, progress: &Arc<Progress>, workload: &Workload) -> Option<Self> {
        progress.record_latency();
        let is_paced = workload.send.rate.is_some() || workload.exposes.is_some();
        Some(Self { progress: progress.clone(), is_paced, before: read(pod)? })
    }

    /// Ends once everything has arrived. It gives nothing if the subject's process has gone.
    pub fn finish(
        self,
        pod: Option<&Pod>,
        wire_bytes: usize,
        delivered: impl FnOnce() -> u64,
    ) -> Option<Measurement> {
        let after = read(pod)?;
        let [subject, harness] = [0, 1].map(|index| after[index].since(self.before[index]));
        let (items, latency) = (delivered(), self.progress.latency()?);
        let (planned, took) = latency.sending();
        if items == 0 || subject.running.is_zero() || took.is_zero() {
            return None;
        }
        // Without a schedule, the load is always less than was wanted.
        let fell_short = !self.is_paced || took > planned.mul_f64(LEEWAY);
        let was_busy = harness.running + harness.starved > took / 2;
        // A subject that used a whole core, and more than the harness, was not kept waiting.
        let had_its_fill = subject.running > took.mul_f64(0.9).max(harness.running);
        Some(Measurement {
            items,
            items_per_second: (items as f64 / took.as_secs_f64()).round(),
            cpu_seconds: subject.running.as_secs_f64(),
            items_per_cpu_second: (items as f64 / subject.running.as_secs_f64()).round(),
            latency_ms: latency.percentiles(),
            peak_memory_bytes: subject.peak_memory,
            memory_growth_bytes_per_minute: None,
            wire_bytes_per_item: wire_bytes as f64 / items as f64,
            start_up_ms: pod.map_or(Duration::ZERO, Pod::start_up).as_millis() as f64,
            harness_cpu_seconds: harness.running.as_secs_f64(),
            harness_was_the_limit: pod.is_some() && fell_short && was_busy && !had_its_fill,
        })
    }
}
