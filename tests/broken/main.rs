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
use byoo_subject::{Subject, namespaces, reaper};
use libtest_mimic::{Arguments, Failed, Trial};

use crate::catalogue::{Broken, CATALOGUE, CONTROL, SOUND};

/// Each mostly waits.
const AT_ONCE: usize = 32;

/// A gate runs its case at least four times, so the other subjects are gated only with `--ignored`.
const ALWAYS_GATED: [&str; 4] = [
    "drops-one-log-in-2000",
    "trusts-any-certificate",
    "retries-a-401",
    "abandons-its-queue-on-sigterm",
];

fn main() -> ExitCode {
    let program = std::env::args().next().unwrap();
    let all = || CATALOGUE.iter().copied().flatten().chain(SOUND);
    if let Some(broken) = all().find(|entry| Path::new(&program).ends_with(entry.name)) {
        return subject::run(broken.flaw);
    }
    if let Some(code) = byoo::act_as_command() {
        return code;
    }
    assert!(all().count() - SOUND.len() >= 40);

    namespaces::enter().unwrap();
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
    let mut trials: Vec<_> = trials.collect();
    trials.extend(CATALOGUE.iter().copied().flatten().map(|broken| {
        let links = links.path().to_owned();
        let trial = Trial::test(format!("gate/{}", broken.name), move || gate(broken, &links));
        trial.with_ignored_flag(!ALWAYS_GATED.contains(&broken.name))
    }));
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(AT_ONCE);
    let conclusion = libtest_mimic::run(&arguments, trials);
    reaper::dismiss();
    conclusion.exit_code()
}

/// The subject must fail the gate against the same pipeline without its flaw.
fn gate(broken: &Broken, links: &Path) -> Result<(), Failed> {
    let [baseline, candidate] =
        [CONTROL, broken.name].map(|name| format!("collector:{}", links.join(name).display()));
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_byoo"));
    command.args([
        "gate",
        broken.case,
        "--only",
        "delivery",
        "--baseline",
        &baseline,
        "--candidate",
        &candidate,
    ]);
    let output = command.current_dir(links).output()?;
    if output.status.code() == Some(1) {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

fn judge(broken: &Broken, record: &CaseRecord) -> Result<(), Failed> {
    let (outcome, detail) = broken.caught_as.split_once(": ").unwrap_or((broken.caught_as, ""));
    let is_the_reason = |finding: &Finding| {
        let details = [&finding.field, &finding.ids, &finding.kind, &finding.last_hop];
        finding.outcome.as_str() == outcome
            && (finding.message.contains(detail)
                || details.into_iter().flatten().any(|text| text.contains(detail)))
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
