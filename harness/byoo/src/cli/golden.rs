//! `byoo golden`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use byoo_compat::snapshot::Snapshot;
use byoo_record::report::document::{Body, Document};
use byoo_record::report::terminal;
use byoo_record::{Provenance, RunRecord, Verdict};
use byoo_runner::Runner;
use byoo_scenario::RunOptions;
use byoo_subject::Subject;
use serde::Serialize;
use serde_json::{Value, json};

use super::exit::{Failure, exit_code};
use super::output::{Format, progress, write_file};
use super::runner_args::RunnerArgs;
use super::runtime::runtime;
use crate::fixture_dir::{FixtureDir, USUAL_FOLDER};
use crate::gate::cases;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  byoo golden check
  byoo golden update --subject collector:./otelcol-0.164
  byoo golden check my-scenarios/ --folder my-fixtures --release 1.4")]
pub struct Args {
    action: Action,
    /// Scenario files, folders, or prefixes of built-in names
    #[arg(value_name = "NAME|PATH", default_value = cases::POLICY)]
    targets: Vec<String>,
    /// Holds a folder of files for each release [default: golden/telemetry; where there is none,
    /// `check` uses the built-in one]
    #[arg(long, value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// The name of the subject's release [default: its file or image name]
    #[arg(long, value_name = "NAME")]
    release: Option<String>,
    #[command(flatten)]
    runner: RunnerArgs,
    /// The form of standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    /// Fails if the fixtures or the metric reference are stale
    Check,
    /// Rewrites them
    Update,
}

fn release_of(subject: &Subject) -> String {
    let spelled = subject.to_string();
    let named = spelled.split(",entrypoint=").next().unwrap_or_default();
    let named = named.split_once(':').map_or(named, |(_, name)| name);
    // A sidecar is named with its collector, so that it never takes the place of that one's files.
    let parts: Vec<_> =
        named.split(",collector=").filter_map(|path| path.rsplit('/').next()).collect();
    parts.join("-").replace([':', '@'], "-")
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let cases = crate::selection::select(&args.targets)?;
    let runner =
        Runner::new(RunOptions { observe_everything: true, ..args.runner.into_options()? });
    let release = args.release.unwrap_or_else(|| release_of(&runner.options().subject));
    if Path::new(&release).file_name() != Some(release.as_ref()) {
        return Err(Failure::bad_input(format!(
            "the release `{release}` is not a name for a folder"
        )));
    }
    let updates = args.action == Action::Update;
    let usual = Some(PathBuf::from(USUAL_FOLDER)).filter(|folder| updates || folder.exists());
    let fixtures = FixtureDir { root: args.folder.or(usual), release };
    // An update replaces a fixture that no longer parses, as after a merge conflict.
    let recorded =
        fixtures.recorded().or_else(|mistakes| updates.then(Snapshot::default).ok_or(mistakes))?;
    if recorded.0.is_empty() && !updates {
        let folder = fixtures.path("");
        return Err(Failure::bad_input(format!(
            "{} has no fixtures; `byoo golden update` writes them",
            folder.display()
        )));
    }

    let (bar, mut snapshot) = (progress(cases.len()), Snapshot::default());
    let run = runtime()?.block_on(runner.run(&cases, |case, done| {
        snapshot.add(case.scenario.workload.backend, done.history.pod_ip(), &done.history.stored);
        bar.inc(1);
    }));
    drop(bar);
    if run.verdict() != Verdict::Pass {
        return refuse(args.format, &run);
    } else if snapshot.0.is_empty() {
        return Err(Failure::could_not_run("the cases stored no records"));
    }

    let snapshot = snapshot.repeatable();
    let staleness = fixtures.staleness(&recorded, &snapshot)?;
    for (name, text) in fixtures.files(&snapshot)?.into_iter().filter(|_| updates) {
        match (fixtures.path(&name), text) {
            (path, Some(text)) => write_file(&path, text)?,
            (path, None) if path.exists() => std::fs::remove_file(path)?,
            _ => {}
        }
    }
    let verdict = if updates || staleness.stale.is_empty() { Verdict::Pass } else { Verdict::Fail };
    let outcome = if verdict == Verdict::Pass {
        "are up to date"
    } else {
        "are stale; check the changes against upstream, then run `byoo golden update`"
    };
    let summary = format!("the files of {} {outcome}", fixtures.release);
    let mut document = Document {
        verdict,
        summary,
        facts: [("subject", run.subject.clone())]
            .into_iter()
            .chain(run.provenance.facts())
            .collect(),
        command: "golden",
        not_checked: run.not_checked.iter().cloned().collect(),
        sections: Vec::new(),
    };
    let changes = staleness.changes.iter().filter(|_| !recorded.0.is_empty());
    document.add(
        "Changes",
        Body::List(changes.map(|change| format!("{change}, at {}", change.place())).collect()),
    );
    document.add(if updates { "Updated" } else { "Stale" }, Body::List(staleness.stale.clone()));
    args.format.print(
        &result(verdict, &run, json!({ "stale": staleness.stale, "changes": staleness.changes })),
        terminal::text(&document),
    )?;
    Ok(exit_code(verdict))
}

/// Fixtures follow upstream, so a run that broke the policy or lost items must not become one.
fn refuse(format: Format, run: &RunRecord) -> Result<ExitCode, Failure> {
    let text = format!(
        "{}Fixtures are neither compared nor written until every case passes.\n",
        terminal::run(run)
    );
    format.print(&result(run.verdict(), run, json!({ "cases": *run.cases })), text)?;
    Ok(exit_code(run.verdict()))
}

/// `details` with the keys that every command's JSON has.
fn result(verdict: Verdict, run: &RunRecord, details: Value) -> impl Serialize {
    #[derive(Serialize)]
    struct Json<'a> {
        verdict: Verdict,
        not_checked: &'a BTreeSet<String>,
        #[serde(flatten)]
        provenance: &'a Provenance,
        #[serde(flatten)]
        details: Value,
    }

    Json { verdict, not_checked: &run.not_checked, provenance: &run.provenance, details }
}
