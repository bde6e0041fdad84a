//! Linux namespaces: one set for the harness, and one more for each pod.
//!
//! The harness moves itself into a network namespace that has no route out, so the gateway and the
//! workload need no special sockets. Without privilege it first makes a user namespace, in which it
//! may make the rest.

mod mounts;
mod netlink;
mod resolver;
mod sandbox;

use std::io;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::io::Errno;
use rustix::process::{getegid, geteuid};
use rustix::thread::UnshareFlags;

use self::netlink::Netlink;
pub(crate) use self::sandbox::Sandbox;
pub use self::sandbox::pause;
use self::sandbox::unshare;
use crate::command::own_command;
use crate::reaper;

static HAS_ENTERED: AtomicBool = AtomicBool::new(false);

/// Whether pods get namespaces of their own.
pub fn are_in_use() -> bool {
    HAS_ENTERED.load(Ordering::Relaxed)
}

/// Moves the harness into its namespaces, if this machine allows all that a pod needs. It must be
/// called before any thread is started. Where they are forbidden, nothing changes.
pub fn enter() -> io::Result<()> {
    // There is no way back from a namespace that turns out to be useless, so a child goes first.
    let mut trial = own_command("try-namespaces")?.into_std();
    let trial = trial.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let has_one_thread = std::fs::read_dir("/proc/self/task").is_ok_and(|all| all.count() == 1);
    if has_one_thread && trial.status()?.success() {
        move_in()?;
        reaper::keep_files_in_memory()?;
        HAS_ENTERED.store(true, Ordering::Relaxed);
    }
    Ok(())
}

/// Does in this process all that the harness and one pod would do.
pub fn try_out() -> io::Result<()> {
    move_in()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(Sandbox::create()).map(drop)
}

fn move_in() -> io::Result<()> {
    let own = UnshareFlags::NEWNET | UnshareFlags::NEWNS;
    // Root stays out of a user namespace, where it would lose its access to other users' files.
    match unshare(own) {
        Err(error) if error.raw_os_error() == Some(Errno::PERM.raw_os_error()) => {
            let (user, group) = (geteuid().as_raw(), getegid().as_raw());
            unshare(UnshareFlags::NEWUSER | own)?;
            // Only user 0 keeps its capabilities when it runs another program.
            std::fs::write("/proc/self/uid_map", format!("0 {user} 1"))?;
            std::fs::write("/proc/self/setgroups", "deny")?;
            std::fs::write("/proc/self/gid_map", format!("0 {group} 1"))?;
        }
        result => result?,
    }
    mounts::stop_propagation()?;
    Netlink::open()?.set_up("lo")
}
