//! `byoo gate`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;

use byoo_compat::queries::Queries;
use byoo_contract::platform_metrics::Source;
use byoo_runner::Runner;
use byoo_scenario::{Case, DEFAULT_SEED, RunOptions};
use byoo_subject::{Renderer, Subject, container};

use super::exit::Failure;
use super::output::{progress, write_file};
use super::report::Reports;
use super::runtime::runtime;
use crate::gate::accept::{self, Accepted};
use crate::gate::record::Part;
use crate::gate::{DELIVERY_CASES, Gate, POLICY_CASES, Side};
use crate::report::Record;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  byoo gate --baseline collector:./otelcol-0.155 --candidate collector:./otelcol-0.164 \\
      --queries dashboards/ --queries rules.yaml --write-accept accepted.yaml
  byoo gate --baseline embedded --candidate embedded --only compatibility \\
      --baseline-page nvidia-dcgm-exporter=old.txt --candidate-page nvidia-dcgm-exporter=new.txt")]
pub struct Args {
    /// The collector in use now: `embedded`, `collector:PATH` or `image:REF[,entrypoint=PATH]`
    #[arg(long, value_name = "SUBJECT")]
    baseline: Subject,
    /// The collector that would replace it
    #[arg(long, value_name = "SUBJECT")]
    candidate: Subject,
    /// Scenario files, folders, or prefixes of built-in names, to run in place of the usual cases
    #[arg(value_name = "NAME|PATH")]
    targets: Vec<String>,
    /// Dashboards, rule files or monitors to check, or a folder of them
    #[arg(long, value_name = "PATH")]
    queries: Vec<PathBuf>,
    /// The changes in telemetry that may pass
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Drafts entries for the changes that are not accepted, in a new file
    #[arg(long, value_name = "FILE")]
    write_accept: Option<PathBuf>,
    /// What to judge, of `delivery`, `compatibility` and `throughput`
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    #[arg(default_value = "delivery,compatibility,throughput")]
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
    fn cases(&self, parts: &BTreeSet<Part>) -> Result<Vec<Case>, Failure> {
        if !self.targets.is_empty() {
            if parts.iter().eq(&[Part::Throughput]) {
                return Err(Failure::bad_input(
                    "throughput has a case of its own; `byoo bench --baseline` measures others",
                ));
            }
            return Ok(crate::selection::select(&self.targets)?);
        }
        // Not `select`, which would hesitate over a folder that has a built-in name.
        let policy = [POLICY_CASES].into_iter().filter(|_| parts.contains(&Part::Compatibility));
        let usual: Vec<_> = policy
            .chain(DELIVERY_CASES.into_iter().filter(|_| parts.contains(&Part::Delivery)))
            .collect();
        let mut cases = crate::built_in::cases("*")?;
        cases
            .retain(|case| usual.iter().any(|pattern| byoo_scenario::matches(pattern, &case.name)));
        Ok(cases)
    }

    fn side(
        &self,
        subject: &Subject,
        renderer: Option<&Renderer>,
        pages: &[Page],
        mut cases: Vec<Case>,
    ) -> Result<Side, Failure> {
        if matches!(subject, Subject::Image(_)) {
            container::require_engine().map_err(Failure::could_not_run)?;
        }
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
            ..crate::built_in::options()?
        };
        // The two sides share the machine.
        let jobs = self.jobs.or(NonZeroUsize::new(options.jobs() / 2));
        Ok(Side { runner: Runner::new(RunOptions { jobs, ..options }), cases })
    }
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let parts: BTreeSet<_> = args.only.iter().copied().collect();
    if !parts.contains(&Part::Compatibility)
        && (!args.queries.is_empty() || args.write_accept.is_some())
    {
        return Err(Failure::bad_input(
            "`--queries` and `--write-accept` need `compatibility` in `--only`",
        ));
    }
    let cases = args.cases(&parts)?;
    let gate = Gate {
        accepted: args.accept.as_deref().map(Accepted::read).transpose()?.unwrap_or_default(),
        queries: Queries::read(&args.queries)?,
        sides: [
            args.side(
                &args.baseline,
                args.baseline_renderer.as_ref(),
                &args.baseline_page,
                cases.clone(),
            )?,
            args.side(
                &args.candidate,
                args.candidate_renderer.as_ref(),
                &args.candidate_page,
                cases,
            )?,
        ],
        parts,
    };
    if let Some(path) = args.write_accept.as_ref().filter(|it| it.exists()) {
        let path = path.display();
        return Err(Failure::bad_input(format!(
            "{path} exists, and may hold reasons; draft a new file"
        )));
    }
    let record = runtime()?.block_on(gate.run(&progress(0)));
    if let Some(path) = &args.write_accept {
        write_file(path, accept::draft(&record.changes).map_err(Failure::could_not_run)?)?;
    }
    args.reports.emit(Record::Gate(record.into()))
}
