//! What processes have used, from Linux's `/proc`.
//!
//! The scheduler's own statistics are read because they are in nanoseconds. The usual counters
//! move in steps of 10 ms, which is too coarse for a subject that needs a tenth of a second.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use byoo_subject::Pod;

/// Totals since the processes began.
#[derive(Debug, Clone, Copy, Default)]
pub struct Usage {
    /// Time on a processor.
    pub running: Duration,
    /// Time spent ready to run, but waiting for a processor.
    pub starved: Duration,
    /// The most that the largest of them has had resident, in bytes.
    pub peak_memory: u64,
}

/// The folders in `/proc` of a subject's processes.
#[derive(Debug, Default, PartialEq)]
pub struct Processes(Vec<PathBuf>);

impl Processes {
    /// The process that was started and its descendants, where the kernel lists those. That misses
    /// a daemon, but is cheap enough for every case.
    pub fn of(pod: &Pod) -> Self {
        let children = |process: &Path| -> Option<Vec<PathBuf>> {
            let lists = entries(&process.join("task")).map(|thread| thread.join("children"));
            let ids =
                lists.filter_map(|list| fs::read_to_string(list).ok()).reduce(|a, b| a + &b)?;
            Some(ids.split_whitespace().map(|id| Path::new("/proc").join(id)).collect())
        };
        let leader = pod.group().filter(|_| !pod.is_container()).map(|id| format!("/proc/{id}"));
        let Some((mut found, leader)) =
            leader.and_then(|leader| Some((children(leader.as_ref())?, leader)))
        else {
            return Self::all_of(pod);
        };
        let mut visited = 0;
        while let Some(process) = found.get(visited) {
            found.extend(children(process).unwrap_or_default());
            visited += 1;
        }
        found.push(leader.into());
        Self(found)
    }

    /// Its process group, and any process that was given a file of its pod. A container's is in
    /// no group of ours. It reads every process on the machine.
    pub fn all_of(pod: &Pod) -> Self {
        let group = pod.group().map(|group| group.to_string());
        let folder = format!("{}/", pod.folder().display());
        let is_subject = |process: &PathBuf| {
            let words = fs::read_to_string(process.join("cmdline")).unwrap_or_default();
            let is_in_group = || group.is_some() && stat_field(process, 2) == group;
            // Kernel threads and zombies have no command line.
            words.contains(&folder) || !words.is_empty() && is_in_group()
        };
        Self(entries(Path::new("/proc")).filter(is_subject).collect())
    }

    /// What they have resident or swapped out, unless they have all gone.
    pub fn memory(&self) -> Option<u64> {
        self.0.iter().filter_map(|process| memory_of(process)).reduce(|all, one| all + one)
    }

    /// The one with the most memory, which is the collector.
    pub fn largest(&self) -> Option<PathBuf> {
        self.0.iter().max_by_key(|process| memory_of(process)).cloned()
    }

    /// Whether any of their threads is running, or waits for a processor or a disk.
    pub fn have_work(&self) -> bool {
        let mut threads = self.0.iter().flat_map(|process| entries(&process.join("task")));
        threads.any(|thread| matches!(stat_field(&thread, 0).as_deref(), Some("R" | "D")))
    }
}

impl Usage {
    pub fn of_this_process() -> Option<Self> {
        Self::of(Path::new("/proc/self"))
    }

    pub fn of_pod(pod: &Pod) -> Option<Self> {
        Self::of_all(&Processes::all_of(pod))
    }

    pub fn of_all(Processes(processes): &Processes) -> Option<Self> {
        processes.iter().filter_map(|process| Self::of(process)).reduce(|all, one| Self {
            running: all.running + one.running,
            starved: all.starved + one.starved,
            peak_memory: all.peak_memory.max(one.peak_memory),
        })
    }

    fn of(process: &Path) -> Option<Self> {
        let status = fs::read_to_string(process.join("status")).ok()?;
        let mut usage = Self { peak_memory: size_in(&status, "VmHWM:")?, ..Self::default() };
        for thread in entries(&process.join("task")) {
            let line = fs::read_to_string(thread.join("schedstat")).unwrap_or_default();
            let mut times =
                line.split(' ').filter_map(|word| word.parse().ok()).map(Duration::from_nanos);
            usage.running += times.next().unwrap_or_default();
            usage.starved += times.next().unwrap_or_default();
        }
        Some(usage)
    }

    /// What has been used since `earlier`. The peak is still that of the whole life.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            running: self.running.saturating_sub(earlier.running),
            starved: self.starved.saturating_sub(earlier.starved),
            ..self
        }
    }
}

/// The bytes that a process's `status` gives under `key`.
fn size_in(status: &str, key: &str) -> Option<u64> {
    Some(status.split_once(key)?.1.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

fn memory_of(process: &Path) -> Option<u64> {
    let status = fs::read_to_string(process.join("status")).ok()?;
    Some(size_in(&status, "VmRSS:")? + size_in(&status, "VmSwap:").unwrap_or(0))
}

/// A field of `stat`, counted from the state. The command's name before it may hold anything.
fn stat_field(process: &Path, position: usize) -> Option<String> {
    let stat = fs::read_to_string(process.join("stat")).ok()?;
    stat.rsplit(')').next()?.split_whitespace().nth(position).map(Into::into)
}

/// The numbered entries of a folder: processes or threads.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|entry| entry.file_name().to_str().is_some_and(|name| name.parse::<u32>().is_ok()))
        .map(|entry| entry.path())
}
