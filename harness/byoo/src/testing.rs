//! Runs scenarios under `cargo test`, each case as a test of its own.

use std::process::ExitCode;
use std::sync::Arc;

use byoo_record::Verdict;
use byoo_record::report::terminal;
use byoo_runner::Runner;
use byoo_subject::{ROLE_VARIABLE, reaper};
use clap::Parser;
use libtest_mimic::{Arguments, Completion, Trial};

use crate::cli::{self, Failure, RunnerArgs};

/// The harness runs its own executable again as the embedded subject. If this process is such a
/// child, this does its job and gives the exit code. [`test_scenarios`] calls it first.
pub fn act_as_command() -> Option<ExitCode> {
    std::env::var_os(ROLE_VARIABLE).map(|_| cli::main())
}

/// The `main` of a test target with `harness = false`.
///
/// Each of `targets` is a scenario file, a folder of them or a prefix of built-in names, as for
/// `byoo run`; with none, it is the default suite. `BYOO_SUBJECT`, `BYOO_KNOWN` and `BYOO_SEED`
/// stand in for flags. An inconclusive case fails.
pub fn test_scenarios(targets: &[&str]) -> ExitCode {
    act_as_command().unwrap_or_else(|| {
        let outcome = run_as_tests(targets);
        reaper::dismiss();
        outcome.unwrap_or_else(Failure::report)
    })
}

#[derive(Parser)]
struct Variables {
    #[command(flatten)]
    runner: RunnerArgs,
}

fn run_as_tests(targets: &[&str]) -> Result<ExitCode, Failure> {
    let runner = Arc::new(Runner::new(Variables::parse_from(["byoo"]).runner.into_options()?));
    let cases =
        crate::selection::select(&targets.iter().map(ToString::to_string).collect::<Vec<_>>())?;
    cases.iter().try_for_each(|case| case.require_matching_approval(runner.options().seed))?;
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(runner.options().jobs());
    let runtime = cli::runtime()?;
    let trials = cases.into_iter().map(|case| {
        let (runner, runtime) = (runner.clone(), runtime.handle().clone());
        Trial::ignorable_test(case.name.clone(), move || {
            let record = runtime.block_on(runner.run_case(&case)).record;
            if record.is_skipped() {
                return Ok(Completion::ignored_with("a known finding keeps it from being checked"));
            } else if record.verdict() == Verdict::Pass {
                return Ok(Completion::Completed);
            }
            Err(anstream::adapter::strip_str(&terminal::case(&record).to_string()).into())
        })
    });
    Ok(libtest_mimic::run(&arguments, trials.collect()).exit_code())
}
