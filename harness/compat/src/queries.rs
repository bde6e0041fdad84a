//! The queries in a user's dashboards, rules and monitors, and what a change does to them.

mod by_name;
mod finder;
mod impact;
mod promql;
mod suggestion;
mod target;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use byoo_contract::named_enum;
use byoo_input::{Diagnostic, Diagnostics, Source};
use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::impact::{Impact, Tracer};
use self::variables::Variables;

/// The most that a file of queries may hold.
const FILE_LIMIT: ByteSize = ByteSize::mib(16);
/// The files that are read from a folder.
const EXTENSIONS: [&str; 6] = ["json", "yaml", "yml", "rules", "kql", "workbook"];

named_enum! {
    /// What a query is written in.
    pub enum Language {
        /// It is parsed.
        PromQl = "promql",
        /// It is matched by name against what Datadog stores.
        Datadog = "datadog",
        /// It is matched by name against what Azure Monitor stores.
        Kql = "kql",
        /// It is only listed.
        Other = "other",
    }
}

/// A query, and where it stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Query {
    /// Its file.
    pub file: String,
    /// Its panel, variable or rule.
    pub place: String,
    /// What it is written in.
    pub language: Language,
    /// The query as written.
    pub text: String,
}

/// A query that could not be checked in full.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unparsed {
    /// The query.
    #[serde(flatten)]
    pub query: Query,
    /// Why not.
    pub why: String,
}

/// A query with what its file says about it.
#[derive(Debug, Clone)]
struct Found {
    query: Query,
    /// The name that it records, if it is a recording rule.
    records: Option<String>,
    /// The labels that its legend, annotations or variable read from the result.
    shown: BTreeSet<String>,
    variables: Arc<Variables>,
}

/// All the queries in some files.
#[derive(Debug, Default)]
pub struct Queries {
    found: Vec<Found>,
    /// Uses of library panels, each with the panel's uid.
    borrowed: Vec<(String, Query)>,
    /// The uids of the library panels that were read.
    library: BTreeSet<String>,
}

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
                let read =
                    entry.map_err(|error| Diagnostic::new(error.to_string())).and_then(|entry| {
                        let is_wanted =
                            entry.depth() == 0 || EXTENSIONS.contains(&&*extension(entry.path()));
                        if entry.file_type().is_dir() || !is_wanted {
                            return Ok(());
                        }
                        let is_new = seen.insert(entry.path().to_owned());
                        repeats |= !is_new;
                        if is_new {
                            queries.add(&Source::read(entry.path(), FILE_LIMIT)?)
                        } else {
                            Ok(())
                        }
                    });
                mistakes.extend(read.err());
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
        self.found.len() + self.borrowed.len()
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
