//! The flags with which a command tests a user's own Collector config.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use byoo_checks::approval;
use byoo_record::Verdict;
use byoo_runner::CaseResult;
use byoo_scenario::{Approved, Case, ConfigTest, Expected, Plan, RunOptions};

use super::exit::Failure;
use super::output::{writable, write_file};

/// What a config is tested with.
#[derive(clap::Args)]
pub struct ConfigInputs {
    /// Your own samples, as OTLP/JSON, to send through the config after the generated items
    #[arg(long, value_name = "FILE")]
    send: Option<PathBuf>,
    /// A variable for the config, in place of a made-up one. NAME alone passes on your own
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
}

impl ConfigInputs {
    /// Whether any of the flags is given.
    pub fn are_given(&self) -> bool {
        self.send.is_some() || !self.env.is_empty()
    }

    /// The test of the config at `path`.
    pub fn test_of(&self, path: &Path) -> Result<ConfigTest, Failure> {
        let mut arguments = vec!["--config".into(), path.display().to_string()];
        arguments.extend(
            self.send.iter().flat_map(|file| ["--send".into(), file.display().to_string()]),
        );
        let mut variables = BTreeMap::new();
        for given in &self.env {
            let unset =
                |_| Failure::bad_input(format!("`--env {given}`: that variable is not set"));
            let own = || std::env::var(given).map(|value| (&**given, value)).map_err(unset);
            let (name, value) =
                given.split_once('=').map_or_else(own, |(name, value)| Ok((name, value.into())))?;
            // A value may be a credential, so a replay takes it from the environment.
            arguments.extend(["--env".into(), name.into()]);
            variables.insert(name.into(), value);
        }
        Ok(ConfigTest { config: path.into(), samples: self.send.clone(), variables, arguments })
    }
}

/// What a config is approved to do.
#[derive(clap::Args)]
pub struct Approval {
    /// What the config is approved to do to telemetry. Any other result fails
    #[arg(long, value_name = "FILE")]
    expected: Option<PathBuf>,
    /// Approves what the config does to telemetry, by writing it to this file
    #[arg(long, value_name = "FILE", value_parser = writable, conflicts_with = "expected")]
    write_expected: Option<PathBuf>,
}

impl Approval {
    /// Has a run with these `options` follow the flags.
    pub fn apply_to_options(&self, options: &mut RunOptions) {
        options.approves = self.write_expected.is_some();
        let file = self.expected.iter().chain(&self.write_expected);
        options
            .replay_flags
            .extend(file.flat_map(|path| ["--expected".into(), path.display().to_string()]));
    }

    /// Gives `cases` the approval that the flags name, and refuses any that cannot fit them.
    pub fn apply_to_cases(&self, cases: &mut [Case], seed: u64) -> Result<(), Failure> {
        if let Some(path) = &self.write_expected {
            if cases.iter().filter(|case| is_held(case)).count() != 1 {
                return Err(Failure::bad_input(
                    "`--write-expected` needs `--config`, or exactly one case with a `config`",
                ));
            }
            // A slip of the hand must not put the approval in place of the config.
            return Approved::read(path).map(drop).map_err(|_| {
                Failure::bad_input(format!(
                    "{} is not an approval, so it will not be overwritten",
                    path.display()
                ))
            });
        }
        if let Some(path) = &self.expected {
            let approved = Approved::read(path)?;
            if let Approved::Unwritten(name) = &approved {
                return Err(Failure::bad_input(format!(
                    "{name} does not exist; `--write-expected {name}` writes it"
                )));
            } else if cases.iter().any(|case| case.own.is_none()) {
                return Err(Failure::bad_input(
                    "`--expected` needs `--config`, or cases with a `config`",
                ));
            }
            cases
                .iter_mut()
                .flat_map(|case| &mut case.own)
                .for_each(|own| own.approved = approved.clone());
        }
        Ok(cases.iter().try_for_each(|case| case.require_matching_approval(seed))?)
    }

    /// What there is to approve in one case's result, if it is the one and went as it should.
    pub fn found_in(
        &self,
        plan: impl FnOnce() -> Plan,
        case: &Case,
        result: &CaseResult,
    ) -> Option<Expected> {
        let is_sound = result.record.verdict() == Verdict::Pass && !result.record.is_skipped();
        (self.write_expected.is_some() && is_held(case) && is_sound)
            .then(|| approval(&plan(), &result.history))
    }

    /// Writes the approval, or gives the note that says why there is none.
    pub fn write(&self, found: Option<&Expected>) -> Result<Option<String>, Failure> {
        let Some(path) = &self.write_expected else { return Ok(None) };
        let Some(expected) = found else {
            return Ok(Some(format!(
                "Did not write {}: only a result that passes can be approved.",
                path.display()
            )));
        };
        write_file(path, expected.to_yaml())?;
        let count = expected.changes.len();
        let noun = if count == 1 { "kind" } else { "kinds" };
        Ok(Some(format!(
            "Approved {count} {noun} of change in {}. Review it before you commit it.",
            path.display()
        )))
    }
}

/// Whether `case` holds its config to an approval.
pub fn is_held(case: &Case) -> bool {
    case.own.as_ref().is_some_and(byoo_scenario::OwnConfig::is_held_to_approval)
}
