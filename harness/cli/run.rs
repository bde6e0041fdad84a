//! `byoo run`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::list::Selection;
use super::output::{Format, progress, write_file};
use super::{Failure, RunnerArgs};
use crate::known::Known;
use crate::record::Verdict;
use crate::report::terminal;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  byoo run
  byoo run delivery/datadog --subject collector:./otelcol --known known.yaml
  byoo run my-scenarios/ --format json")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    runner: RunnerArgs,
    /// Drafts a known-findings file from this run
    #[arg(long, value_name = "FILE")]
    write_known: Option<PathBuf>,
    /// The form of standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let cases = args.selection.cases()?;
    let runner = Arc::new(args.runner.into_runner()?);
    let (bar, mut not_passed) = (progress(cases.len()), 0);
    let record = super::runtime()?.block_on(runner.run(&cases, |done| {
        not_passed += usize::from(done.record.verdict != Verdict::Pass);
        bar.set_message(format!("{not_passed} not passed; {}", done.record.name));
        bar.inc(1);
    }));
    drop(bar);
    args.format.print(&record, terminal::run(&record))?;
    if let Some(path) = &args.write_known {
        write_file(
            path,
            serde_saphyr::to_string(&Known::draft(&record)).map_err(Failure::could_not_run)?,
        )?;
    }
    Ok(record.verdict.into())
}
