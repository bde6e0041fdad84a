//! Proof that the checks can fail: each broken subject in the catalogue is caught by a built-in
//! case, for the right reason.
//!
//! This executable is also the subjects. Started through a link that has a subject's name, it
//! runs the embedded pipeline with that subject's flaw.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod catalogue;
mod edits;
mod relays;
mod subject;

use std::path::Path;
use std::process::ExitCode;

use byoo::internal::{built_in_cases, default_options, runtime};
use byoo_record::{CaseRecord, Finding, Verdict};
use byoo_runner::Runner;
use byoo_scenario::RunOptions;
use byoo_subject::{Subject, reaper};
use libtest_mimic::{Arguments, Failed, Trial};

use crate::catalogue::{Broken, CATALOGUE, SOUND};

/// Each mostly waits.
const AT_ONCE: usize = 32;

fn main() -> ExitCode {
    let program = std::env::args().next().unwrap();
    let all = || CATALOGUE.iter().copied().flatten().chain(SOUND);
    if let Some(broken) = all().find(|it| Path::new(&program).ends_with(it.name)) {
        return subject::run(broken.flaw);
    }
    if let Some(code) = byoo::act_as_command() {
        return code;
    }
    assert!(all().count() - SOUND.len() >= 40);

    let (runtime, links) = (runtime().unwrap(), tempfile::tempdir().unwrap());
    let cases = built_in_cases("*").unwrap();
    let trials = all().map(|broken| {
        let link = links.path().join(broken.name);
        std::os::unix::fs::symlink(std::env::current_exe().unwrap(), &link).unwrap();
        let runner = Runner::new(RunOptions {
            subject: Subject::Collector(link),
            ..default_options().unwrap()
        });
        let case = cases.iter().find(|case| case.name == broken.case).cloned();
        let runtime = runtime.handle().clone();
        Trial::test(broken.name, move || {
            let case = case.ok_or(format!("no built-in case is named {}", broken.case))?;
            judge(broken, &runtime.block_on(runner.run_case(&case)).record)
        })
    });
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(AT_ONCE);
    let conclusion = libtest_mimic::run(&arguments, trials.collect());
    reaper::dismiss();
    conclusion.exit_code()
}

fn judge(broken: &Broken, record: &CaseRecord) -> Result<(), Failed> {
    let (outcome, detail) = broken.caught_as.split_once(": ").unwrap_or((broken.caught_as, ""));
    let is_the_reason = |it: &Finding| {
        let details = [&it.field, &it.ids, &it.kind, &it.last_hop];
        it.outcome.as_str() == outcome
            && (it.message.contains(detail)
                || details.into_iter().flatten().any(|it| it.contains(detail)))
    };
    let is_right = match broken.caught_as {
        "" => record.verdict() == Verdict::Pass,
        _ => record.verdict() == Verdict::Fail && record.findings.iter().any(is_the_reason),
    };
    if is_right {
        return Ok(());
    }
    let report = byoo_record::report::terminal::case(record).to_string();
    Err(format!("expected `{}`, got:\n{}", broken.caught_as, anstream::adapter::strip_str(&report))
        .into())
}
