//! Turns for the cases that scrape every second.
//!
//! A scrape times out when the next is due, and is sent whether or not the last was answered. With
//! more such cases than the machine can serve, none of them would ever finish.

use std::time::{Duration, Instant};

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

const TICK: Duration = Duration::from_millis(10);
const TICKS: u32 = 5;
/// Unoptimised, a case needs about ten times the CPU.
const MOST_PER_CORE: usize = if cfg!(debug_assertions) { 4 } else { 24 };

/// Lets one case for each core run, and more while the harness has time to spare.
#[derive(Debug)]
pub struct Scrapers {
    cores: usize,
    turns: Semaphore,
    queue: Mutex<()>,
}

impl Default for Scrapers {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { cores, turns: Semaphore::new(MOST_PER_CORE * cores), queue: Mutex::new(()) }
    }
}

impl Scrapers {
    /// Waits for a turn, which lasts until it is dropped.
    pub async fn take_turn(&self) -> Option<SemaphorePermit<'_>> {
        let _first_in_line = self.queue.lock().await;
        let running = || MOST_PER_CORE * self.cores - self.turns.available_permits();
        while running() >= self.cores && !has_time_to_spare().await {}
        self.turns.acquire().await.ok()
    }
}

/// Whether tasks that sleep are woken about when they ask to be.
async fn has_time_to_spare() -> bool {
    let began = Instant::now();
    for _ in 0..TICKS {
        // A task of its own waits in line with those that answer scrapes.
        tokio::spawn(tokio::time::sleep(TICK)).await.ok();
    }
    began.elapsed() < 2 * TICKS * TICK
}
