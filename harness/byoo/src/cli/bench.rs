//! `byoo bench`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use byoo_record::{CaseRecord, Comparison, Finding, Outcome};
use byoo_runner::Runner;
use byoo_scenario::{Case, DEFAULT_SEED, Known, RunOptions};
use byoo_subject::{Subject, UnknownSubject};

use super::exit::Failure;
use super::isolation::Isolation;
use super::output::progress;
use super::report::Reports;
use super::runtime::runtime;
use super::soak_bar::show_soaks;
use crate::bench::{self, Load, Rate};
use crate::report::Record;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  byoo bench
  byoo bench throughput/splunk --rate max --items 500000
  byoo bench --baseline collector:./otelcol --html bench.html
  byoo bench --subject none")]
pub struct Args {
    /// Scenario files, folders, or prefixes of built-in names [default: throughput]
    #[arg(value_name = "NAME|PATH")]
    targets: Vec<String>,
    /// The collector to measure, or `none` for the harness alone
    #[arg(long, env = "BYOO_SUBJECT", default_value = "embedded", value_parser = subject_or_none)]
    subject: std::option::Option<Subject>,
    /// A collector to measure in turn with it, for ratios
    #[arg(long, value_name = "SUBJECT")]
    baseline: Option<Subject>,
    /// How many times to measure each of the two
    #[arg(long, value_name = "N", default_value_t = 3, requires = "baseline")]
    #[arg(value_parser = clap::value_parser!(u16).range(2..))]
    rounds: u16,
    /// Items of each signal, in place of the scenario's count
    #[arg(long, value_name = "N")]
    items: Option<NonZeroU32>,
    /// Items per second, or `max` for the highest rate without loss
    #[arg(long, value_name = "N|max", value_parser = rate)]
    rate: Option<Rate>,
    /// Findings that are accepted: they are shown, but pass
    #[arg(long, env = "BYOO_KNOWN", value_name = "FILE")]
    known: Option<PathBuf>,
    /// The seed that all content is drawn from
    #[arg(long, env = "BYOO_SEED", default_value_t = DEFAULT_SEED)]
    seed: u64,
    #[command(flatten)]
    isolation: Isolation,
    #[command(flatten)]
    reports: Reports,
}

fn subject_or_none(text: &str) -> Result<Option<Subject>, UnknownSubject> {
    if text.eq_ignore_ascii_case("none") { Ok(None) } else { text.parse().map(Some) }
}

fn rate(text: &str) -> Result<Rate, std::num::ParseIntError> {
    if text.eq_ignore_ascii_case("max") {
        Ok(Rate::Highest)
    } else {
        text.parse().map(Rate::PerSecond)
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    if args.subject.is_none() && args.baseline.is_some() {
        return Err(Failure::bad_input("`--subject none` cannot be compared with a baseline"));
    }
    let usual = if args.subject.is_some() { "throughput" } else { "throughput/otel-collector" };
    let usual = [usual.to_owned() + "/*"];
    let cases =
        crate::selection::select(if args.targets.is_empty() { &usual } else { &args.targets })?;
    let load = Load {
        items: args.items,
        rate: args.rate.or(args.subject.is_none().then_some(Rate::Highest)),
    };
    let runner = |subject: Subject| {
        let known = args.known.as_deref().map(Known::read).transpose()?.unwrap_or_default();
        let options = RunOptions { subject, seed: args.seed, known, ..crate::built_in::options()? };
        Ok::<_, Failure>(Runner::new(options))
    };
    let candidate = runner(args.subject.clone().unwrap_or_default())?;
    let baseline = args.baseline.clone().map(runner).transpose()?;
    args.isolation.prepare(baseline.iter().chain([&candidate]).map(Runner::options))?;

    let (began, bar, runtime) = (Instant::now(), progress(cases.len()), runtime()?);
    show_soaks(&bar, baseline.iter().chain([&candidate]));
    let measure = async |case: &Case| match (&args.subject, &baseline) {
        (None, _) => candidate.run_without_subject(case).await,
        (_, None) => with_harness_limit(candidate.run_case(case).await.record),
        (_, Some(baseline)) => {
            let enough = |so_far: &Comparison| so_far.candidate.len() >= args.rounds.into();
            bench::compare(baseline, &candidate, case, bench::Rounds::InTurn, enough).await
        }
    };
    let records = bar.wrap_iter(cases.iter()).map(|case| {
        bar.set_message(case.name.clone());
        runtime.block_on(measure(&load.applied_to(case)))
    });
    let mut record = candidate.record_of(records.collect(), began);
    drop(bar);
    record.subject = match (&args.subject, &args.baseline) {
        (None, _) => "none".into(),
        (Some(subject), None) => subject.to_string(),
        (Some(subject), Some(baseline)) => format!("{subject} against {baseline}"),
    };
    args.reports.emit(Record::Bench(record))
}

/// A rate or latency that the harness held down says too little about the subject.
fn with_harness_limit(mut record: CaseRecord) -> CaseRecord {
    if let Some(measured) = record.measured.filter(|it| it.harness_was_the_limit) {
        let message = format!(
            "the harness was the limit at {} items a second; the cost per item still stands",
            measured.items_per_second
        );
        record.findings.push(Finding::new(Outcome::HarnessLimited, message));
    }
    record
}
