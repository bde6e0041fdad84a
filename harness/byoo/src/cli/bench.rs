//! `byoo bench`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use byoo_contract::Period;
use byoo_record::{CaseRecord, Comparison, Finding, Outcome, RunRecord};
use byoo_runner::Runner;
use byoo_scenario::{Case, DEFAULT_SEED, Known, RunOptions};
use byoo_subject::{Subject, UnknownSubject};

use super::exit::Failure;
use super::isolation::Isolation;
use super::output::progress;
use super::own_config::ConfigInputs;
use super::report::Reports;
use super::runtime::runtime;
use super::soak_bar::show_soaks;
use crate::bench::{self, Load, OutageLength, OutageTest, Rate};
use crate::report::Record;
use crate::selection::select;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  byoo bench
  byoo bench throughput/splunk --rate max --items 500000
  byoo bench --baseline collector:./otelcol --html bench.html
  byoo bench throughput/splunk --outage max --rate 1000
  byoo bench --config otel.yaml --outage max --rate 1000
  byoo bench --subject none")]
pub struct Args {
    /// Scenario files, folders, or prefixes of built-in names [default: throughput]
    #[arg(value_name = "NAME|PATH")]
    targets: Vec<String>,
    /// Measures a Collector config with no scenario, with a mock at each of its endpoints
    #[arg(long, value_name = "FILE", conflicts_with = "targets")]
    config: Option<PathBuf>,
    #[command(flatten)]
    inputs: ConfigInputs,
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
    /// Keeps every vendor down for this long, or for `max` until the subject reaches its limit
    #[arg(long, value_name = "max|TIME", value_parser = outage_length, requires = "rate")]
    #[arg(conflicts_with_all = ["baseline", "items"])]
    outage: Option<OutageLength>,
    /// Leaves the subject's waits as they are in production, however long an outage then takes
    #[arg(long, env = "BYOO_REAL_TIME", value_parser = clap::builder::FalseyValueParser::new())]
    real_time: bool,
    /// How many outages are measured at once
    #[arg(long, short, value_name = "N", default_value = "1", requires = "outage")]
    jobs: NonZeroUsize,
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

fn outage_length(text: &str) -> Result<OutageLength, String> {
    match text.parse() {
        Ok(Period(length)) if !length.is_zero() => Ok(OutageLength::Fixed(length)),
        _ if text.eq_ignore_ascii_case("max") => Ok(OutageLength::Max),
        _ => Err("give `max`, or a length of time such as `10m`".into()),
    }
}

impl Args {
    fn cases(&self) -> Result<Vec<Case>, Failure> {
        let cases = match (&self.config, &self.subject) {
            (Some(_), None) => return Err(Failure::bad_input("`--config` needs a subject")),
            (Some(path), _) => vec![self.inputs.test_of(path)?.case_to_measure()?],
            (None, _) if self.inputs.are_given() => {
                return Err(Failure::bad_input("`--send` and `--env` need `--config`"));
            }
            (None, _) if !self.targets.is_empty() => select(&self.targets)?,
            (None, None) => select(&["throughput/otel-collector/*".into()])?,
            (None, Some(_)) => {
                let mut cases = select(&["throughput/*".into()])?;
                // An outage is measured once for each provider and signal.
                cases.retain(|case| {
                    self.outage.is_none() || case.source.name().ends_with("providers.yaml")
                });
                cases
            }
        };
        match cases.iter().find(|case| case.scenario.telemetry.is_empty()) {
            Some(case) if self.outage.is_some() => {
                Err(Failure::bad_input(format!("{} has no endpoint to take down", case.name)))
            }
            _ => Ok(cases),
        }
    }

    fn outage(&self) -> Result<Option<OutageTest>, Failure> {
        let Some(length) = self.outage else { return Ok(None) };
        let (Some(Rate::PerSecond(rate)), Some(_)) = (self.rate, &self.subject) else {
            return Err(Failure::bad_input(
                "`--outage` needs a subject, and a number as its `--rate`",
            ));
        };
        OutageTest::new(length, rate).map(Some).map_err(Failure::bad_input)
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    if args.subject.is_none() && args.baseline.is_some() {
        return Err(Failure::bad_input("`--subject none` cannot be compared with a baseline"));
    }
    let outage = args.outage()?;
    let cases = args.cases()?;
    let load = Load {
        items: args.items,
        rate: args.rate.or(args.subject.is_none().then_some(Rate::Highest)),
    };
    let runner = |subject: Subject| {
        let known = args.known.as_deref().map(Known::read).transpose()?.unwrap_or_default();
        let options = RunOptions {
            subject,
            seed: args.seed,
            known,
            real_time: args.real_time,
            jobs: outage.map(|_| args.jobs),
            ..crate::built_in::options()?
        };
        Ok::<_, Failure>(Runner::new(options))
    };
    let candidate = runner(args.subject.clone().unwrap_or_default())?;
    let baseline = args.baseline.clone().map(runner).transpose()?;
    args.isolation.prepare(baseline.iter().chain([&candidate]).map(Runner::options))?;

    if let Some(outage) = outage {
        let cases: Vec<_> = cases.iter().map(|case| outage.applied_to(case)).collect();
        return args.reports.emit(Record::Bench(measure_outages(&candidate, &cases)?));
    }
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

fn measure_outages(runner: &Runner, cases: &[Case]) -> Result<RunRecord, Failure> {
    let bar = progress(cases.len());
    let mut record = runtime()?.block_on(runner.run(cases, |_, _| bar.inc(1)));
    // `byoo run` would run the case as its file has it.
    record.cases.iter_mut().for_each(|case| case.replay.clear());
    Ok(record)
}

/// A rate or latency that the harness held down says too little about the subject.
fn with_harness_limit(mut record: CaseRecord) -> CaseRecord {
    if let Some(measured) = record.measured.filter(|measured| measured.harness_was_the_limit) {
        let message = format!(
            "the harness was the limit at {} items a second; the cost per item still stands",
            measured.items_per_second
        );
        record.findings.push(Finding::new(Outcome::HarnessLimited, message));
    }
    record
}
