//! Takes the readings at each end of a case's traffic.

mod usage;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use byoo_ledger::Progress;
use byoo_record::Measurement;
use tokio::sync::{Mutex, MutexGuard};

use self::usage::Usage;
use super::Stage;
use crate::scenario::Case;

/// A schedule counts as kept if sending took at most this much longer than planned.
const LEEWAY: f64 = 1.1;

/// A measurement in progress.
pub struct Gauge {
    /// The subject's process group and folder. Without one, the harness is the subject.
    subject: Option<(u32, PathBuf)>,
    progress: Arc<Progress>,
    is_paced: bool,
    start_up: Duration,
    before: [Usage; 2],
}

impl Gauge {
    /// Makes a measured case wait until no other is running.
    pub async fn take_turn(case: &Case) -> Option<MutexGuard<'static, ()>> {
        static TURN: Mutex<()> = Mutex::const_new(());
        if case.scenario.is_measured() { Some(TURN.lock().await) } else { None }
    }

    /// Starts on a stage whose pod is ready, if its case is measured.
    pub fn on(stage: &Stage<'_>) -> Option<Self> {
        let pod = stage.pod.as_ref().filter(|_| stage.case.scenario.is_measured())?;
        let (group, folder, start_up) = pod.last_start()?;
        let workload = &stage.case.scenario.workload;
        let is_paced = workload.send.rate.is_some() || workload.exposes.is_some();
        let gauge = Self::new(Some((group, folder)), stage.ledger.progress(), is_paced)?;
        Some(Self { start_up, ..gauge })
    }

    pub(crate) fn new(
        subject: Option<(u32, PathBuf)>,
        progress: &Arc<Progress>,
        is_paced: bool,
    ) -> Option<Self> {
        progress.start_stopwatch();
        let (progress, before) = (progress.clone(), Default::default());
        let gauge = Self { subject, progress, is_paced, start_up: Duration::ZERO, before };
        Some(Self { before: gauge.read()?, ..gauge })
    }

    /// The subject's usage, then the harness's.
    fn read(&self) -> Option<[Usage; 2]> {
        let harness = Usage::of_this_process()?;
        let of = |(group, folder): &(u32, PathBuf)| Usage::of_subject(*group, folder);
        Some([self.subject.as_ref().map_or(Some(harness), of)?, harness])
    }

    /// Ends once everything has arrived. It gives nothing if the subject's process has gone.
    pub fn finish(self, stage: &Stage<'_>) -> Option<Measurement> {
        let exchanges = stage.endpoints.iter().flat_map(|it| it.vendor.exchanges());
        self.finish_with(exchanges.map(|exchange| exchange.bytes).sum(), || {
            stage.ledger.close().counts.delivered
        })
    }

    pub(crate) fn finish_with(
        self,
        wire_bytes: usize,
        delivered: impl FnOnce() -> u64,
    ) -> Option<Measurement> {
        let after = self.read()?;
        let [subject, harness] = [0, 1].map(|index| after[index].since(self.before[index]));
        let (items, stopwatch) = (delivered(), self.progress.stopwatch()?);
        let (planned, took) = stopwatch.sending();
        if items == 0 || subject.running.is_zero() || took.is_zero() {
            return None;
        }
        // Without a schedule, the load is always less than was wanted.
        let fell_short = !self.is_paced || took > planned.mul_f64(LEEWAY);
        let was_busy = harness.running + harness.starved > took / 2;
        Some(Measurement {
            items,
            items_per_second: (items as f64 / took.as_secs_f64()).round(),
            cpu_seconds: subject.running.as_secs_f64(),
            items_per_cpu_second: (items as f64 / subject.running.as_secs_f64()).round(),
            latency_ms: stopwatch.latency(),
            peak_memory_bytes: subject.peak_memory,
            wire_bytes_per_item: wire_bytes as f64 / items as f64,
            start_up_ms: self.start_up.as_millis() as f64,
            harness_cpu_seconds: harness.running.as_secs_f64(),
            harness_was_the_limit: self.subject.is_some() && fell_short && was_busy,
        })
    }
}
