//! `byoo run`.

use std::io::Write;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use byoo_record::report::terminal::inert;
use byoo_record::{RunRecord, Verdict};
use byoo_runner::{CaseResult, Runner};
use byoo_scenario::{Case, Known};

use super::exit::Failure;
use super::list::Selection;
use super::output::{progress, writable, write_file};
use super::own_config::{self, Approval, ConfigInputs};
use super::report::Reports;
use super::runner_args::RunnerArgs;
use super::runtime::runtime;
use super::soak_bar::show_soaks;
use crate::chaos::{self, Schedule};
use crate::report::Record;

/// Limit: schedules of `--chaos`. Past it: exit code 2.
const MOST_SCHEDULES: u32 = 100_000;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  byoo run
  byoo run delivery/datadog --subject collector:./otelcol --known known.yaml
  byoo run my-scenarios/ --junit junit.xml --html report.html
  byoo run --config otel.yaml --subject collector:./otelcol --send samples.jsonl
  byoo run --chaos 100 --seed 7")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Tests a Collector config with no scenario, with a mock at each of its endpoints
    #[arg(long, value_name = "FILE", conflicts_with_all = ["targets", "chaos"])]
    config: Option<PathBuf>,
    #[command(flatten)]
    inputs: ConfigInputs,
    #[command(flatten)]
    approval: Approval,
    #[command(flatten)]
    runner: RunnerArgs,
    /// Draws N fault schedules from the seed, and shrinks the first that fails to a scenario file
    #[arg(long, value_name = "N", conflicts_with_all = ["targets", "expected", "write_expected"])]
    chaos: Option<NonZeroU32>,
    /// Adds this run's findings and their sizes to a known-findings file, which may be new
    #[arg(long, value_name = "FILE", value_parser = writable)]
    write_known: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
}

impl Args {
    fn cases(&self) -> Result<Vec<Case>, Failure> {
        match &self.config {
            Some(path) => {
                self.selection.narrow(self.inputs.test_of(path)?.cases()?, |case| &case.name)
            }
            None if self.inputs.are_given() => {
                Err(Failure::bad_input("`--send` and `--env` need `--config`"))
            }
            None if self.chaos.is_some() => Ok(Vec::new()),
            None => self.selection.cases(),
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut cases = args.cases()?;
    let mut options = args.runner.into_options()?;
    args.approval.apply_to_options(&mut options);
    args.approval.apply_to_cases(&mut cases, options.seed)?;
    let (runner, mut approved) = (Runner::new(options), None);
    let to_update = args.write_known.as_deref().filter(|path| path.exists());
    let to_update = to_update.map(Known::read).transpose()?;
    let mut record = runtime()?.block_on(async {
        match args.chaos {
            Some(count) => run_chaos(&runner, count.get(), &args.selection).await,
            None => Ok(run_cases(&runner, &cases, |case, result| {
                approved =
                    approved.take().or(args.approval.found_in(|| runner.plan(case), case, result));
            })
            .await),
        }
    })?;
    record.shard = args.selection.shard;
    let known = &runner.options().known;
    let ran: Vec<_> = record.cases.iter().map(|case| &*case.name).collect();
    if known.unmatched(&ran).next().is_some() {
        let names = args.selection.every_name()?;
        let names: Vec<_> = names.iter().map(String::as_str).chain(ran).collect();
        let unmatched = known.unmatched(&names).map(|what| format!("the known finding for {what}"));
        record.not_checked.extend(unmatched.collect::<Vec<_>>());
    }
    if let Some(path) = &args.write_known {
        let text = to_update.as_ref().unwrap_or(known).updated(&record.cases);
        write_file(path, text.map_err(Failure::could_not_run)?)?;
    }
    if args.config.is_some() && !cases.iter().any(own_config::is_held) {
        record
            .not_checked
            .insert("what the config does to telemetry, which config/delivery checks".into());
    }
    let note = args.approval.write(approved.as_ref())?;
    let code = args.reports.emit(Record::Run(record))?;
    note.inspect(|note| drop(writeln!(anstream::stderr(), "{}", inert(note))));
    Ok(code)
}

async fn run_cases(
    runner: &Runner,
    cases: &[Case],
    mut on_done: impl FnMut(&Case, &CaseResult),
) -> RunRecord {
    let (bar, mut not_passed) = (progress(cases.len()), 0);
    show_soaks(&bar, [runner]);
    runner
        .run(cases, |case, done| {
            on_done(case, done);
            not_passed += usize::from(done.record.verdict() != Verdict::Pass);
            bar.set_message(format!("{not_passed} not passed; {}", done.record.name));
            bar.inc(1);
        })
        .await
}

async fn run_chaos(
    runner: &Runner,
    count: u32,
    selection: &Selection,
) -> Result<RunRecord, Failure> {
    if count > MOST_SCHEDULES {
        return Err(Failure::bad_input(format!("`--chaos` is at most {MOST_SCHEDULES}")));
    }
    let options = runner.options();
    let drawn =
        (0..count).map(|index| (format!("chaos/{index}"), Schedule::draw(options.seed, index)));
    let drawn = selection.narrow(drawn, |(name, _)| name)?;
    let cases =
        drawn.iter().map(|(name, schedule)| schedule.case(name)).collect::<Result<Vec<_>, _>>()?;
    let mut record = run_cases(runner, &cases, |_, _| {}).await;
    for case in record.cases.iter_mut() {
        case.replay = options.command_for(&["--chaos", &count.to_string(), "--case", &case.name]);
    }
    let first_failure =
        record.cases.iter_mut().zip(drawn).find(|pair| pair.0.verdict() == Verdict::Fail);
    if let Some((case, (name, schedule))) = first_failure {
        let bar = progress(1).with_message(format!("shrinking {name}"));
        let minimal = chaos::shrink(runner, schedule, case).await?;
        drop(bar);
        let file = format!("{}-seed-{}.yaml", name.replace('/', "-"), options.seed);
        let path = options.keep.as_deref().unwrap_or(Path::new("")).join(file);
        write_file(&path, minimal.yaml())?;
        case.replay = options.command_for(&[&path.display().to_string()]);
    }
    Ok(record)
}
