//! Reads each selected container's log from its start, across rotations.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::cri::{Joiner, LONGEST_LINE, Line};
use crate::pod::Selection;

/// One read stops at the first whole line after this many bytes.
const BATCH_BYTES: usize = 1 << 20;

/// A file keeps this when it is renamed. The time tells it from a later file with the same inode.
type Identity = (u64, Option<SystemTime>);

pub(super) struct Tails {
    folder: PathBuf,
    selection: Selection,
    containers: BTreeMap<PathBuf, Tail>,
}

#[derive(Default)]
struct Tail {
    offsets: HashMap<Identity, u64>,
    joiner: Joiner,
}

impl Tails {
    pub fn new(folder: PathBuf, selection: Selection) -> Self {
        Self { folder, selection, containers: BTreeMap::new() }
    }

    /// Hands over about a batch of new lines, or all that there are.
    pub fn read(&mut self, take: &mut impl FnMut(Line)) -> io::Result<()> {
        let links = entries(&self.folder, |name| self.selection.includes(name))?;
        self.containers.retain(|link, _| links.binary_search(link).is_ok());
        let mut room = BATCH_BYTES;
        for link in links {
            let files = generations(&link)?;
            let tail = self.containers.entry(link).or_default();
            tail.offsets.retain(|known, _| files.iter().any(|(identity, _)| identity == known));
            for (identity, file) in files {
                tail.read(identity, file, &mut room, take)?;
            }
        }
        Ok(())
    }
}

impl Tail {
    fn read(
        &mut self,
        identity: Identity,
        mut file: File,
        room: &mut usize,
        take: &mut impl FnMut(Line),
    ) -> io::Result<()> {
        let offset = self.offsets.entry(identity).or_default();
        if file.metadata()?.len() < *offset {
            *offset = 0;
        }
        file.seek(SeekFrom::Start(*offset))?;
        let (mut reader, mut entry) = (BufReader::new(file), Vec::new());
        while *room > 0 {
            entry.clear();
            let length = reader.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut entry)?;
            if entry.pop_if(|last| *last == b'\n').is_none() && length < LONGEST_LINE {
                // The end of the file, or an entry that is still being written.
                break;
            }
            *offset += length as u64;
            if let Some(line) = self.joiner.push(&entry) {
                *room = room.saturating_sub(line.text.len() + size_of::<Line>());
                take(line);
            }
        }
        Ok(())
    }
}

/// A container's files, oldest first. The kubelet renames `0.log` to `0.log.<time>`, so looking
/// beside the current file finds every rotation since the last read.
fn generations(link: &Path) -> io::Result<Vec<(Identity, File)>> {
    let target = fs::read_link(link)
        .map_or_else(|_| link.to_owned(), |target| link.with_file_name("").join(target));
    // Opened first: if it is rotated from here on, it turns up again in the listing.
    let current = open(&target)?;
    let prefix = format!("{}.", target.file_name().unwrap_or_default().display());
    let is_rotated =
        |name: &str| name.strip_prefix(&prefix).is_some_and(|time| !time.contains('.'));
    let mut files = Vec::new();
    for path in entries(&target.with_file_name(""), is_rotated)? {
        match open(&path)? {
            Some((identity, _)) if current.as_ref().is_some_and(|(it, _)| *it == identity) => break,
            rotated => files.extend(rotated),
        }
    }
    files.extend(current);
    Ok(files)
}

fn open(path: &Path) -> io::Result<Option<(Identity, File)>> {
    let Some(file) = unless_gone(File::open(path))? else { return Ok(None) };
    let metadata = file.metadata()?;
    Ok(Some(((metadata.ino(), metadata.created().ok()), file)))
}

fn entries(folder: &Path, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in unless_gone(fs::read_dir(folder))?.into_iter().flatten() {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(&wanted) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Containers and their files come and go while they are read.
fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
