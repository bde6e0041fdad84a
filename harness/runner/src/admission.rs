//! Starts more cases while the machine has time to spare.
//!
//! A case needs CPU to start its subject, and then mostly waits. A fixed number of them either
//! leaves the machine idle while they wait, or starves them while they start.

use std::time::{Duration, Instant};

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

/// Long enough for the case that was admitted last to show in the load.
const TICK: Duration = Duration::from_millis(15);

pub struct Admission {
    /// Turns that are given however busy the machine is.
    guaranteed: Semaphore,
    queue: Mutex<()>,
    cores: usize,
}

impl Admission {
    pub fn new(guaranteed: usize) -> Self {
        Self {
            guaranteed: Semaphore::new(guaranteed.min(Semaphore::MAX_PERMITS)),
            queue: Mutex::new(()),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    /// Waits until a case may start. It must hold what this returns while it runs.
    pub async fn admit(&self) -> Option<SemaphorePermit<'_>> {
        let _first_in_line = self.queue.lock().await;
        loop {
            if let Ok(turn) = self.guaranteed.try_acquire() {
                return Some(turn);
            }
            let began = Instant::now();
            tokio::time::sleep(TICK).await;
            // A cgroup's quota shows only in a late wake-up. This thread is one of the runnable.
            if began.elapsed() < 2 * TICK && runnable().is_some_and(|tasks| tasks <= self.cores + 1)
            {
                return None;
            }
        }
    }
}

/// How many threads on the machine are running, or waiting for a processor.
fn runnable() -> Option<usize> {
    let load = std::fs::read_to_string("/proc/loadavg").ok()?;
    load.split([' ', '/']).nth(3)?.parse().ok().filter(|&tasks| tasks > 0)
}
