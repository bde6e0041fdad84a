//! Fits the number of running cases to the machine, and notices when the harness runs short anyway.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use byoo_checks::Shortage;
use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use sysinfo::System;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::task::AbortOnDropHandle;

/// The most that one case holds: its servers, pipes, and both ends of a few dozen connections.
const DESCRIPTORS_PER_CASE: u64 = 80;
/// What the rest of the process holds.
const SPARE_DESCRIPTORS: u64 = 32;
/// A real Collector and its case, with a light load.
const MEMORY_PER_CASE: u64 = 128 << 20;

const TICK: Duration = Duration::from_millis(100);
/// A little less than the shortest default timeout of any exporter.
const STALL: Duration = Duration::from_secs(4);

fn descriptor_limit() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// Waits until the process has room for one more case, however many runners and jobs it has.
pub async fn admit() -> Option<SemaphorePermit<'static>> {
    static ROOM: LazyLock<Semaphore> = LazyLock::new(|| {
        let memory = System::new().ok().map(|mut system| {
            system.refresh_memory();
            let in_cgroup = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
            system.total_memory().min(in_cgroup)
        });
        let by_memory = memory.filter(|&bytes| bytes > 0).unwrap_or(u64::MAX) / MEMORY_PER_CASE;
        let by_descriptors =
            descriptor_limit().saturating_sub(SPARE_DESCRIPTORS) / DESCRIPTORS_PER_CASE;
        Semaphore::new(by_memory.min(by_descriptors).clamp(1, 1 << 16) as usize)
    });
    ROOM.acquire().await.ok()
}

/// Notes each time that the harness's tasks are held up, or its descriptors run out.
#[derive(Debug)]
pub struct Watchdog {
    state: Arc<Mutex<State>>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Debug)]
struct State {
    last_tick: Instant,
    /// Each with the time at which it ended.
    shortages: Vec<(Instant, Shortage)>,
}

impl Watchdog {
    pub fn start() -> Self {
        let state =
            Arc::new(Mutex::new(State { last_tick: Instant::now(), shortages: Vec::new() }));
        let shared = state.clone();
        let task = tokio::spawn(async move {
            loop {
                tokio::time::sleep(TICK).await;
                shared.lock().tick();
            }
        });
        Self { state, _task: AbortOnDropHandle::new(task) }
    }

    /// The worst shortage since a case `began`.
    pub fn worst_since(&self, began: Instant) -> Option<Shortage> {
        let mut state = self.state.lock();
        // After a stall, the case may have woken before the watchdog has.
        if state.last_tick.elapsed() >= STALL {
            state.tick();
        }
        let overlapping = state.shortages.iter().filter(|(ended, _)| *ended > began);
        let within_case = overlapping.filter_map(|&(ended, shortage)| match shortage {
            Shortage::Time(stall) => {
                Some(stall.min(ended - began)).filter(|&part| part >= STALL).map(Shortage::Time)
            }
            Shortage::Descriptors => Some(shortage),
        });
        within_case.max()
    }
}

impl State {
    fn tick(&mut self) {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.last_tick, now);
        if gap >= STALL {
            self.shortages.push((now, Shortage::Time(gap)));
        }
        let is_short = match std::fs::read_dir("/proc/self/fd") {
            Ok(open) => open.count() as u64 + 4 >= descriptor_limit(),
            Err(error) => error.raw_os_error() == Some(rustix::io::Errno::MFILE.raw_os_error()),
        };
        if is_short {
            self.shortages.push((now, Shortage::Descriptors));
        }
    }
}
