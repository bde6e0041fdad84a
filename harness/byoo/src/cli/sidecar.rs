//! `byoo sidecar`.

use std::process::ExitCode;

use byoo_sidecar::supervisor::{self, Error};

use super::exit::Failure;

/// The flags of `byoo sidecar`.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
The workload and the options come from the NVCF_*, NVCT_* and BYOO_* variables.

Example:
  byoo sidecar --byoo-accounts-secrets accounts.json --byoo-secrets-folder secrets \\
    --otel-config-path config.yaml --telemetries \"$(base64 < telemetries.json)\"")]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    sidecar: supervisor::Args,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    supervisor::run(args.sidecar).map(|()| ExitCode::SUCCESS).map_err(|error| match error {
        Error::Input(_) | Error::NeverStarted(_) => Failure::bad_input(error),
        _ => Failure::could_not_run(error),
    })
}
