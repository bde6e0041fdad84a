//! Changes to the files that a mount namespace sees. None reaches the host.

use std::path::Path;
use std::{fs, io};

use rustix::mount::{
    MountFlags, MountPropagationFlags, mount, mount_bind, mount_bind_recursive, mount_change,
    mount_move,
};

/// Keeps every later mount within the calling thread's namespace.
pub fn stop_propagation() -> io::Result<()> {
    Ok(mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?)
}

/// Has `target`, if it exists, hold `content`. The file is kept in `scratch`.
pub fn replace_file(target: &Path, content: &str, scratch: &Path) -> io::Result<()> {
    let Some(name) = target.file_name().filter(|_| target.exists()) else { return Ok(()) };
    fs::write(scratch.join(name), content)?;
    Ok(mount_bind(scratch.join(name), target)?)
}

/// Makes `path` a name that does not exist yet, in a folder that is in memory. All else stays as
/// the host has it.
///
/// Nothing can be made in the host's folders, so the nearest one that exists is covered by a copy
/// whose entries are mounts of the originals.
pub fn make_private(path: &Path, scratch: &Path) -> io::Result<()> {
    let no_parent = || io::Error::other(format!("{} cannot be made private", path.display()));
    let existing = path.ancestors().skip(1).find(|folder| folder.is_dir()).ok_or_else(no_parent)?;
    let hidden = path.strip_prefix(existing).ok().and_then(|rest| rest.iter().next());
    let copy = tempfile::Builder::new().prefix("mount-").tempdir_in(scratch)?.keep();
    let entries: Vec<_> = fs::read_dir(existing)?.collect::<Result<_, _>>()?;
    mount("tmpfs", &copy, "tmpfs", MountFlags::empty(), None)?;
    // Otherwise a mount of the folder that holds the copy would hold a copy of the copy.
    mount_change(&copy, MountPropagationFlags::UNBINDABLE)?;
    for entry in entries.iter().filter(|entry| Some(&*entry.file_name()) != hidden) {
        let (kind, place) = (entry.file_type()?, copy.join(entry.file_name()));
        if kind.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, place)?;
            continue;
        }
        if kind.is_dir() { fs::create_dir(&place) } else { fs::write(&place, "") }?;
        // In a folder such as /tmp, entries come and go.
        mount_bind_recursive(entry.path(), &place).ok();
    }
    fs::create_dir_all(copy.join(path.strip_prefix(existing).unwrap_or(path)).with_file_name(""))?;
    mount_change(&copy, MountPropagationFlags::PRIVATE)?;
    Ok(mount_move(&copy, existing)?)
}
