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

impl Usage {
    pub fn of_this_process() -> Option<Self> {
        Self::of(Path::new("/proc/self"))
    }

    /// Of a subject: its process group, and any process that was given a file of its pod. A
    /// container's is in no group of ours.
    pub fn of_pod(pod: &Pod) -> Option<Self> {
        let (group, folder) = (pod.group()?.to_string(), format!("{}/", pod.folder().display()));
        let is_subject = |process: &PathBuf| {
            let read = |name| fs::read_to_string(process.join(name)).unwrap_or_default();
            let status = read("stat");
            // The command's name, which may hold anything, ends at the last bracket.
            let its_group = status.rsplit(')').next().and_then(|it| it.split_whitespace().nth(2));
            its_group == Some(&group) || read("cmdline").contains(&folder)
        };
        let each = entries(Path::new("/proc")).filter(is_subject).filter_map(|it| Self::of(&it));
        each.reduce(|all, one| Self {
            running: all.running + one.running,
            starved: all.starved + one.starved,
            peak_memory: all.peak_memory.max(one.peak_memory),
        })
    }

    fn of(process: &Path) -> Option<Self> {
        let status = fs::read_to_string(process.join("status")).ok()?;
        let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
        let mut usage =
            Self { peak_memory: kibibytes.parse::<u64>().ok()? << 10, ..Self::default() };
        for thread in entries(&process.join("task")) {
            let line = fs::read_to_string(thread.join("schedstat")).unwrap_or_default();
            let mut times =
                line.split(' ').filter_map(|it| it.parse().ok()).map(Duration::from_nanos);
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

/// The numbered entries of a folder: processes or threads.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|it| it.file_name().to_str().is_some_and(|name| name.parse::<u32>().is_ok()))
        .map(|entry| entry.path())
}
