//! The queries in a user's dashboards, rules and monitors, and what a change does to them.

mod by_name;
mod finder;
mod impact;
mod promql;
mod query;
mod spelling;
mod suggestion;
mod target;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::BTreeSet;
use std::path::PathBuf;

use byoo_input::{Diagnostic, Diagnostics, Source};
use bytesize::ByteSize;

use self::finder::extension;
pub use self::impact::{Impact, Tracer};
pub use self::query::{Queries, Query, Unparsed};

/// Limit: a file of queries. Past it: exit code 2.
const FILE_LIMIT: ByteSize = ByteSize::mib(16);
/// The files that are read from a folder.
const EXTENSIONS: [&str; 6] = ["json", "yaml", "yml", "rules", "kql", "workbook"];

impl Queries {
    /// Reads files, and the files below folders. A path without any query is a mistake, since
    /// "nothing breaks" would then mean nothing.
    pub fn read(paths: &[PathBuf]) -> Result<Self, Diagnostics> {
        let (mut queries, mut mistakes) = (Self::default(), Vec::new());
        let mut seen = BTreeSet::new();
        for path in paths {
            let before = (queries.size(), mistakes.len());
            let mut repeats = false;
            for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name() {
                match entry {
                    Err(error) => mistakes.push(Diagnostic::new(error.to_string())),
                    Ok(entry) if entry.file_type().is_dir() => {}
                    Ok(entry)
                        if entry.depth() > 0
                            && !EXTENSIONS.contains(&&*extension(entry.path())) => {}
                    Ok(entry) if !seen.insert(entry.path().to_owned()) => repeats = true,
                    Ok(entry) => {
                        let source = Source::read(entry.path(), FILE_LIMIT);
                        mistakes.extend(source.and_then(|source| queries.add(&source)).err());
                    }
                }
            }
            if !repeats && before == (queries.size(), mistakes.len()) {
                mistakes.push(
                    Diagnostic::new(format!("{} holds no query", path.display())).with_help(
                        "give Grafana dashboards, Prometheus rules, Datadog JSON or .kql files",
                    ),
                );
            }
        }
        if mistakes.is_empty() { Ok(queries) } else { Err(mistakes.into()) }
    }

    /// How many queries there are.
    pub fn count(&self) -> usize {
        self.found.len()
    }

    fn size(&self) -> usize {
        self.found.len() + self.library_uses.len()
    }
}
