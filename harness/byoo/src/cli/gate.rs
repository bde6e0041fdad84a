//! `byoo gate`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;

use byoo_compat::queries::Queries;
use byoo_contract::platform_metrics::Source;
use byoo_scenario::{Case, DEFAULT_SEED, Known, RunOptions};
use byoo_subject::{Renderer, Subject};
use clap::builder::ArgPredicate;

use super::exit::Failure;
use super::isolation::Isolation;
use super::output::{progress, write_file};
use super::own_config::ConfigInputs;
use super::report::Reports;
use super::runtime::runtime;
use crate::gate::accept::{self, Accepted};
use crate::gate::record::Part;
use crate::gate::{Gate, Side, cases};
use crate::report::Record;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  byoo gate --baseline collector:./otelcol-0.155 --candidate collector:./otelcol-0.164 \\
      --queries dashboards/ --queries rules.yaml --write-accept accepted.yaml
  byoo gate --baseline collector:./otelcol --baseline-config old.yaml --candidate-config new.yaml
  byoo gate --baseline embedded --candidate embedded --only compatibility \\
      --baseline-page nvidia-dcgm-exporter=old.txt --candidate-page nvidia-dcgm-exporter=new.txt")]
pub struct Args {
    /// The collector or sidecar in use now, as for `byoo run --subject`
    #[arg(long, value_name = "SUBJECT", required_unless_present = "baseline_config")]
    baseline: Option<Subject>,
    /// The one that would replace it. Where configs are gated, either one stands for both
    #[arg(long, value_name = "SUBJECT", required_unless_present = "baseline_config")]
    candidate: Option<Subject>,
    /// The Collector config in use now, to run in place of the usual cases
    #[arg(long, value_name = "FILE", requires = "candidate_config")]
    #[arg(conflicts_with_all = ["targets", "queries", "baseline_page", "candidate_page"])]
    baseline_config: Option<PathBuf>,
    /// The config that would replace it
    #[arg(long, value_name = "FILE", requires = "baseline_config")]
    candidate_config: Option<PathBuf>,
    #[command(flatten)]
    inputs: ConfigInputs,
    /// Scenario files, folders, or prefixes of built-in names, to run in place of the usual cases
    #[arg(value_name = "NAME|PATH")]
    targets: Vec<String>,
    /// Dashboards, rule files or monitors to check, or a folder of them
    #[arg(long, value_name = "PATH")]
    queries: Vec<PathBuf>,
    /// The changes in items, telemetry and settings that may pass
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Drafts entries for the changes that are not accepted, in a new file
    #[arg(long, value_name = "FILE")]
    write_accept: Option<PathBuf>,
    /// Findings that are accepted, so that what neither side delivers is no blind spot
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// What to judge, of `delivery`, `compatibility` and `throughput`
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    #[arg(default_value = "delivery,compatibility,throughput")]
    #[arg(default_value_if("baseline_config", ArgPredicate::IsPresent, "delivery,compatibility"))]
    only: Vec<Part>,
    /// A command that writes the baseline's configs, as for `byoo run --renderer`
    #[arg(long, value_name = "CMD")]
    baseline_renderer: Option<Renderer>,
    /// The same for the candidate
    #[arg(long, value_name = "CMD")]
    candidate_renderer: Option<Renderer>,
    /// A saved `/metrics` page to serve to the baseline in place of a simulated exporter
    #[arg(long, value_name = "JOB=FILE")]
    baseline_page: Vec<Page>,
    /// The same for the candidate
    #[arg(long, value_name = "JOB=FILE")]
    candidate_page: Vec<Page>,
    /// The seed that all content is drawn from
    #[arg(long, env = "BYOO_SEED", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// How many cases each side runs at once
    #[arg(long, short, env = "BYOO_JOBS", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Leaves the subjects' waits as they are in production, however long a case then takes
    #[arg(long, env = "BYOO_REAL_TIME", value_parser = clap::builder::FalseyValueParser::new())]
    real_time: bool,
    #[command(flatten)]
    isolation: Isolation,
    #[command(flatten)]
    reports: Reports,
}

#[derive(Clone)]
struct Page(Source, PathBuf);

impl FromStr for Page {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (job, file) = text.split_once('=').ok_or("a page is JOB=FILE")?;
        Ok(Self(job.parse::<Source>().map_err(|error| error.to_string())?, file.into()))
    }
}

impl Args {
    /// The cases of each side, and the names of those that only the candidate has.
    fn cases(&self, parts: &BTreeSet<Part>) -> Result<([Vec<Case>; 2], Vec<String>), Failure> {
        let Some((old, new)) = self.baseline_config.as_ref().zip(self.candidate_config.as_ref())
        else {
            if self.inputs.are_given() {
                return Err(Failure::bad_input("`--send` and `--env` need `--baseline-config`"));
            }
            let cases = self.shared_cases(parts)?;
            return Ok(([cases.clone(), cases], Vec::new()));
        };
        if parts.contains(&Part::Throughput) || !parts.contains(&Part::Delivery) {
            return Err(Failure::bad_input(
                "configs are gated on `delivery`, and perhaps `compatibility`; `byoo bench --config` measures one",
            ));
        }
        Ok(cases::paired(self.inputs.test_of(old)?.cases()?, self.inputs.test_of(new)?.cases()?))
    }

    fn shared_cases(&self, parts: &BTreeSet<Part>) -> Result<Vec<Case>, Failure> {
        if !self.targets.is_empty() {
            if parts.iter().eq(&[Part::Throughput]) {
                return Err(Failure::bad_input(
                    "throughput has a case of its own; `byoo bench --baseline` measures others",
                ));
            }
            return Ok(crate::selection::select(&self.targets)?);
        }
        Ok(cases::usual(parts)?)
    }

    /// Refuses a flag that could not change the result, since whoever gave it believes that it does.
    fn refuse_idle_flags(&self, parts: &BTreeSet<Part>, cases: &[Case]) -> Result<(), Failure> {
        let has_renderer = self.baseline_renderer.is_some() || self.candidate_renderer.is_some();
        let has_two_pages = |pages: &Vec<Page>| {
            pages.iter().map(|page| page.0).collect::<BTreeSet<_>>().len() < pages.len()
        };
        let idle = [
            (
                !parts.contains(&Part::Compatibility) && !self.queries.is_empty(),
                "`--queries` needs `compatibility` in `--only`",
            ),
            (
                cases.is_empty() && (self.accept.is_some() || self.write_accept.is_some()),
                "`--accept` and `--write-accept` need `delivery` or `compatibility` in `--only`",
            ),
            (
                has_renderer
                    && !cases.is_empty()
                    && cases.iter().all(|case| case.scenario.config.is_some()),
                "every case has its own `config`, so what a renderer writes would not be run",
            ),
            (
                has_two_pages(&self.baseline_page) || has_two_pages(&self.candidate_page),
                "a side has two pages for one job, and only one can be served",
            ),
        ];
        idle.iter()
            .find(|(applies, _)| *applies)
            .map_or(Ok(()), |(_, why)| Err(Failure::bad_input(why)))
    }

    fn side(
        &self,
        subject: &Subject,
        renderer: Option<&Renderer>,
        pages: &[Page],
        mut cases: Vec<Case>,
    ) -> Result<Side, Failure> {
        for Page(source, path) in pages {
            byoo_scenario::serve_page(&mut cases, *source, path)?;
        }
        let options = RunOptions {
            subject: subject.clone(),
            renderer: renderer.cloned().unwrap_or_default(),
            seed: self.seed,
            observe_everything: !self.targets.is_empty()
                && self.only.contains(&Part::Compatibility),
            validates: true,
            real_time: self.real_time,
            prints_settings: self.only.contains(&Part::Compatibility),
            logs_items: self.only.contains(&Part::Delivery),
            known: self.known.as_deref().map(Known::read).transpose()?.unwrap_or_default(),
            ..crate::built_in::options()?
        };
        // The two sides share the machine.
        let jobs = self.jobs.or(NonZeroUsize::new(options.jobs() / 2));
        Ok(Side::new(RunOptions { jobs, ..options }, cases, self.targets.is_empty()))
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let parts: BTreeSet<_> = args.only.iter().copied().collect();
    let ([old_cases, new_cases], unpaired) = args.cases(&parts)?;
    args.refuse_idle_flags(&parts, &old_cases)?;
    let subject = |own: &Option<Subject>, other: &Option<Subject>| {
        own.clone().or(other.clone()).unwrap_or_default()
    };
    let gate = Gate {
        accepted: args.accept.as_deref().map(Accepted::read).transpose()?.unwrap_or_default(),
        queries: Queries::read(&args.queries)?,
        sides: [
            args.side(
                &subject(&args.baseline, &args.candidate),
                args.baseline_renderer.as_ref(),
                &args.baseline_page,
                old_cases,
            )?,
            args.side(
                &subject(&args.candidate, &args.baseline),
                args.candidate_renderer.as_ref(),
                &args.candidate_page,
                new_cases,
            )?,
        ],
        parts,
    };
    if let Some(path) = args.write_accept.as_ref().filter(|path| path.exists()) {
        let path = path.display();
        return Err(Failure::bad_input(format!(
            "{path} exists, and may hold reasons; draft a new file"
        )));
    }
    args.isolation.prepare(gate.sides.iter().map(Side::options))?;
    let mut record = runtime()?.block_on(gate.run(&progress(0)));
    record.not_checked.extend(
        unpaired.iter().map(|name| {
            format!("{name}, which only the candidate has; `byoo run --config` runs it")
        }),
    );
    if let Some(path) = &args.write_accept {
        write_file(path, accept::draft(&record).map_err(Failure::could_not_run)?)?;
    }
    args.reports.emit(Record::Gate(record.into()))
}
