//! Cleans up after the harness, however that ends.
//!
//! No handler runs when a process is killed, but its pipes do close. The reaper is a small
//! process that waits for that, then ends the harness's children and removes its files.

use std::collections::HashSet;
use std::io::{self, BufRead, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use parking_lot::Mutex;
use rustix::mount::{MountFlags, UnmountFlags, mount, unmount};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::TempDir;
use tokio::signal::unix::{SignalKind, signal};

pub(crate) const MARKER_VARIABLE: &str = "BYOO_RUN_FOLDER";

static REAPER: Mutex<Option<Reaper>> = Mutex::new(None);

struct Reaper {
    process: Child,
    folder: PathBuf,
}

fn with_reaper<T>(task: impl FnOnce(&mut Reaper) -> io::Result<T>) -> io::Result<T> {
    let mut slot = REAPER.lock();
    if let Some(reaper) = &mut *slot {
        return task(reaper);
    }
    let owner_only = std::fs::Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("byoo-").permissions(owner_only).tempdir()?;
    let mut command = crate::command::own_command("reaper")?;
    // In a group of its own, it outlives the terminal's Ctrl-C.
    command.arg(folder.path()).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    task(slot.insert(Reaper { process: command.as_std_mut().spawn()?, folder: folder.keep() }))
}

/// A folder that only this user can read, and that does not outlive the harness.
pub fn scratch_folder() -> io::Result<TempDir> {
    with_reaper(|reaper| tempfile::Builder::new().prefix("case-").tempdir_in(&reaper.folder))
}

/// Puts the scratch folders in memory that only this mount namespace sees, so that no secret is
/// on a disk, or outlives the namespace.
pub(crate) fn keep_files_in_memory() -> io::Result<()> {
    with_reaper(|reaper| {
        Ok(mount("tmpfs", &reaper.folder, "tmpfs", MountFlags::empty(), c"mode=700")?)
    })
}

fn tell(sign: char, group: Pid) -> io::Result<()> {
    let line = format!("{sign}{}\n", group.as_raw_nonzero());
    with_reaper(|reaper| {
        reaper.process.stdin.iter_mut().try_for_each(|pipe| pipe.write_all(line.as_bytes()))
    })
}

/// The variable, and its value, that mark a child as this harness's. The harness can end between
/// starting a child and telling the reaper of it.
pub(super) fn marker() -> io::Result<(&'static str, PathBuf)> {
    with_reaper(|reaper| Ok((MARKER_VARIABLE, reaper.folder.clone())))
}

/// The processes that carry the marker of the harness whose folder this is.
fn marked(folder: &Path) -> impl Iterator<Item = Pid> {
    let marker = format!("{MARKER_VARIABLE}={}", folder.display());
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |process| {
        let id = Pid::from_raw(process.file_name().to_str()?.parse().ok()?)?;
        let variables = std::fs::read(process.path().join("environ")).ok()?;
        variables
            .split(|&byte| byte == 0)
            .any(|variable| variable == marker.as_bytes())
            .then_some(id)
    })
}

/// Has the reaper kill a process group when the harness ends.
pub(super) fn watch(group: Pid) -> io::Result<()> {
    tell('+', group)
}

/// Takes that back, since the group's id may be used again.
pub(super) fn forget(group: Pid) -> io::Result<()> {
    tell('-', group)
}

/// Has the reaper clean up now, and waits for it.
pub fn dismiss() {
    if let Some(mut reaper) = REAPER.lock().take() {
        // Waiting closes its input.
        reaper.process.wait().ok();
    }
}

/// The reaper's own side.
pub fn serve(folder: &Path) -> io::Result<()> {
    // A service manager signals every process at once. Listening for a signal keeps it from
    // ending this one.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _context = runtime.enter();
    let _ignored =
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);
    let mut groups = HashSet::new();
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        match line.parse::<i32>() {
            Ok(group @ 1..) => groups.insert(group),
            Ok(group) => groups.remove(&group.saturating_neg()),
            Err(_) => false,
        };
    }
    for group in groups.into_iter().filter_map(Pid::from_raw) {
        kill_process_group(group, Signal::KILL).ok();
    }
    for process in marked(folder) {
        kill_process(process, Signal::KILL).ok();
    }
    unmount(folder, UnmountFlags::DETACH).ok();
    // A child that is being killed can still add a file while the folder is emptied.
    std::fs::remove_dir_all(folder).or_else(|_| std::fs::remove_dir_all(folder))
}
