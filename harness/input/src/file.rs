//! Reads a user's file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bytesize::ByteSize;

use crate::diagnostic::Diagnostic;
use crate::source::Source;

impl Source {
    /// Reads a UTF-8 file of at most `limit` bytes.
    pub fn read(path: &Path, limit: ByteSize) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let refusal =
            |why: &dyn std::fmt::Display| Diagnostic::new(format!("cannot read {name}: {why}"));
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(limit.0 + 1).read_to_end(&mut bytes))
            .map_err(|error| refusal(&error))?;
        if bytes.len() as u64 > limit.0 {
            return Err(refusal(&format!("it is larger than the limit of {limit}")));
        }
        let text = str::from_utf8(&bytes).map_err(|_| refusal(&"it is not saved as UTF-8"))?;
        Ok(Self::new(&name, text))
    }
}
