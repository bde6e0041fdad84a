//! Reads the sidecar's input, and writes files that a running collector may be reading.

use std::io::{self, Read, Write};
use std::path::Path;

use crate::Error;

/// The largest input file. An account's secrets are at most 32 KiB each.
/// Limit: the accounts secrets. Past it: exit code 2 at the start; later, the old secrets stay.
const MAX_BYTES: u64 = 16 << 20;

/// Reads a text file of bounded size.
pub(crate) fn read(path: &Path) -> Result<String, Error> {
    let attempt = || {
        let mut text = String::new();
        if std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_string(&mut text)? as u64
            > MAX_BYTES
        {
            return Err(io::Error::other("larger than 16 MiB"));
        }
        Ok(text)
    };
    attempt().map_err(|cause| Error::File { path: path.into(), cause })
}

/// Replaces `path` in one step with a file that only its owner can read.
pub(crate) fn replace(path: &Path, content: &str) -> Result<(), Error> {
    let attempt = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    attempt().map_err(|cause| Error::File { path: path.into(), cause })
}
