//! Reads the subject's memory and queue while a case waits, for its timeline and for soaks.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::Signal;
use byoo_ledger::Progress;
use byoo_record::{Growth, Moment, Reading};
use byoo_scenario::Plan;
use byoo_subject::Pod;

use crate::exporter_metrics::ExporterMetrics;
use crate::usage::Processes;

/// Most built-in cases are over before their first reading, and so pay for none.
const INTERVAL: Duration = Duration::from_secs(1);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(50);
/// A short soak is read more often, so that it has this many readings.
const READINGS_IN_A_SOAK: u32 = 100;
/// Finding the subject's processes costs more than reading them.
const LOOK_FOR_PROCESSES: Duration = Duration::from_secs(2);
const MOST_IN_A_RECORD: usize = 200;

/// How far a soak has come.
#[derive(Debug, Clone, Copy)]
pub struct SoakStatus<'a> {
    /// The case's name.
    pub case: &'a str,
    /// How much of its schedule it has sent. A case that ends early is reported as complete.
    pub elapsed: Duration,
    /// How long it is to send.
    pub planned: Duration,
    /// Its totals.
    pub totals: Moment,
    /// The subject's memory.
    pub memory_bytes: u64,
}

/// Is told of each soak's status, about once a second.
pub type SoakObserver = Arc<dyn Fn(SoakStatus) + Send + Sync>;

/// The readings of one case.
pub struct Sampler<'a> {
    plan: &'a Plan,
    progress: Arc<Progress>,
    pub observer: Option<SoakObserver>,
    interval: Duration,
    next: Option<Instant>,
    processes: Option<(Instant, Processes)>,
    /// Each process that has been the collector.
    collectors: Vec<PathBuf>,
    readings: Vec<Reading>,
    /// How many items had been sent at the last reading.
    sent: u64,
    /// How many readings there were when that count last rose.
    readings_under_load: usize,
}

impl<'a> Sampler<'a> {
    pub fn new(plan: &'a Plan, progress: Arc<Progress>) -> Self {
        let soak = plan.case.scenario.workload.send.soak();
        let is_quick = plan.timing.scales() || !plan.case.is_built_in && soak.is_none();
        let usual = if is_quick { INTERVAL / 4 } else { INTERVAL };
        let interval = soak.map_or(usual, |soak| soak / READINGS_IN_A_SOAK);
        Self {
            plan,
            progress,
            observer: None,
            interval: interval.clamp(SHORTEST_INTERVAL, usual),
            next: None,
            processes: None,
            collectors: Vec::new(),
            readings: Vec::new(),
            sent: 0,
            readings_under_load: 0,
        }
    }

    fn due(&mut self) -> Instant {
        *self.next.get_or_insert_with(|| Instant::now() + self.interval)
    }

    /// Takes readings until `work` is done.
    pub async fn during<T>(&mut self, pod: Option<&Pod>, work: impl Future<Output = T>) -> T {
        let sampling = async {
            loop {
                tokio::time::sleep_until(self.due().into()).await;
                self.sample_if_due(pod).await;
            }
        };
        tokio::select! {
            biased;
            output = work => output,
            output = sampling => output,
        }
    }

    /// For a loop that polls.
    pub async fn sample_if_due(&mut self, pod: Option<&Pod>) {
        if Instant::now() < self.due() {
            return;
        }
        self.next = Some(Instant::now() + self.interval);
        let Some((pod, memory_bytes)) = pod.and_then(|pod| Some((pod, self.memory(pod)?))) else {
            return;
        };
        let (seconds, scenario) =
            (self.progress.seconds_at(Instant::now()), &self.plan.case.scenario);
        let soak = scenario.workload.send.soak();
        let mut reading = Reading { seconds, memory_bytes, queue_size: None };
        // Serving its page costs the subject CPU, and in other cases its queue stays empty.
        if soak.is_some() || !scenario.steps.is_empty() {
            let metrics = tokio::time::timeout(INTERVAL, ExporterMetrics::read(pod)).await;
            reading.queue_size = metrics.ok().flatten().and_then(|metrics| metrics.queue_size);
        }
        self.readings.push(reading);
        let totals = self.progress.now();
        if std::mem::replace(&mut self.sent, totals.sent) < totals.sent {
            self.readings_under_load = self.readings.len();
        }
        self.tell_observer(false);
    }

    fn tell_observer(&self, has_ended: bool) {
        let (case, totals) = (&self.plan.case, self.progress.now());
        let send = &case.scenario.workload.send;
        let (Some(observer), Some(planned), Some(rate)) = (&self.observer, send.soak(), send.rate)
        else {
            return;
        };
        let signals = Signal::ALL.iter().filter(|&&signal| case.scenario.attaches(signal)).count();
        let scheduled = Duration::from_secs(totals.sent) / rate.get() / signals.max(1) as u32;
        observer(SoakStatus {
            case: &case.name,
            elapsed: if has_ended { planned } else { scheduled },
            planned,
            totals,
            memory_bytes: self.readings.last().map_or(0, |reading| reading.memory_bytes),
        });
    }

    fn memory(&mut self, pod: &Pod) -> Option<u64> {
        let recent = self.processes.as_ref().filter(|(at, _)| at.elapsed() < LOOK_FOR_PROCESSES);
        if let Some(memory) = recent.and_then(|(_, processes)| processes.memory()) {
            return Some(memory);
        }
        let find = if self.plan.needs.measurement { Processes::all_of } else { Processes::of };
        let (_, processes) = self.processes.insert((Instant::now(), find(pod)));
        self.collectors.extend(processes.largest().filter(|new| !self.collectors.contains(new)));
        processes.memory()
    }

    /// How fast memory has grown so far, in a soak. A collector that was replaced took what it
    /// had leaked with it, so then there is no answer.
    pub fn growth(&self) -> Option<Growth> {
        self.plan.case.scenario.workload.send.soak()?;
        let is_the_first = self.collectors.iter().all(|process| process.exists());
        Growth::of(&self.readings[..self.readings_under_load]).filter(|_| is_the_first)
    }

    /// The readings, as few as a record keeps.
    pub fn finish(self) -> Vec<Reading> {
        self.tell_observer(true);
        Reading::thinned(&self.readings, MOST_IN_A_RECORD)
    }
}
