//! `byoo report`, and the flags with which every judging command asks for reports.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use byoo_input::Source;
use bytesize::ByteSize;
use serde::Deserialize;
use serde_json::error::Category;

use super::exit::{Failure, exit_code};
use super::output::{Format, json, writable, write_file};
use crate::report::{FORMAT, Record, Report};
use crate::shards::merge;

/// Limit: a saved record. Past it: exit code 2.
const RECORD_LIMIT: ByteSize = ByteSize::mib(256);

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  byoo run --record run.json\n  byoo report run.json --html run.html\n  byoo report shard-*.json --junit all.xml"
)]
pub struct Args {
    /// A record that `--record` or `--format json` wrote, or that of each shard of one run
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reports: Reports,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct Reports {
    /// The form of standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also prints each case that did not pass, the overlay, and what formats cannot carry
    #[arg(long, short)]
    verbose: bool,
    /// Saves the result as JSON, which `byoo report` renders again
    #[arg(long, value_name = "FILE", value_parser = writable)]
    record: Option<PathBuf>,
    /// Writes one self-contained page
    #[arg(long, value_name = "FILE", value_parser = writable)]
    html: Option<PathBuf>,
    /// Writes JUnit XML
    #[arg(long, value_name = "FILE", value_parser = writable)]
    junit: Option<PathBuf>,
    /// Writes a summary for a pull request
    #[arg(long, value_name = "FILE", value_parser = writable)]
    markdown: Option<PathBuf>,
}

impl Reports {
    /// Prints and writes all that was asked for, and gives the verdict's exit code.
    pub fn emit(&self, report: impl Into<Report>) -> Result<ExitCode, Failure> {
        let report = report.into();
        self.format
            .print(&report, std::fmt::from_fn(|f| f.write_str(&report.text(self.verbose))))?;
        if let Some(path) = &self.record {
            write_file(path, json(&report)?)?;
        }
        if let Some(path) = &self.html {
            write_file(path, report.html())?;
        }
        if let Some(path) = &self.junit {
            write_file(path, report.junit().map_err(Failure::could_not_run)?)?;
        }
        if let Some(path) = &self.markdown {
            write_file(path, report.markdown())?;
        }
        Ok(exit_code(report.verdict()))
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let records = args.files.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
    args.reports.emit(merge(records).map_err(Failure::bad_input)?)
}

fn read(path: &Path) -> Result<Record, Failure> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }

    let file = Source::read(path, RECORD_LIMIT)?;
    let unreadable = |error: serde_json::Error| {
        let why = match error.classify() {
            Category::Eof => "it ends too early",
            Category::Data => "its keys are not those that `--record` writes",
            Category::Syntax | Category::Io => "it is not JSON",
        };
        let (name, line) = (file.name(), error.line());
        Failure::bad_input(format!("{name} is not a record of byoo's: {why} (line {line})"))
    };
    let Header { format } = serde_json::from_str(file.text()).map_err(unreadable)?;
    if format > FORMAT {
        let why =
            format!("{} has format {format}, and this release reads up to {FORMAT}", file.name());
        return Err(Failure::bad_input(why));
    }
    let Report { record, .. } = serde_json::from_str(file.text()).map_err(unreadable)?;
    let empty = || Failure::bad_input(format!("{} records nothing that was checked", file.name()));
    record.judged_again().ok_or_else(empty)
}
