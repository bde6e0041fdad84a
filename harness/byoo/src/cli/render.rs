//! `byoo render`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use byoo_input::Source;
use byoo_renderer::{Secrets, Settings, parse_input, process_environment, render};

use super::exit::Failure;

/// The flags of `byoo render`.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
The workload and the options come from the sidecar's NVCF_*, NVCT_* and BYOO_* variables.

Example:
  NVCF_BACKEND_TYPE=non-gfn NVCF_WORKLOAD_TYPE=container NVCF_NAMESPACE=nvcf-backend \\
  NVCF_INSTANCE_ID=0-sr-1 NVCT_TASK_ID=task-1 byoo render --telemetries telemetries.json")]
pub struct Args {
    /// The attached endpoints, as JSON
    #[arg(long, value_name = "FILE")]
    telemetries: PathBuf,
    /// The accounts secrets. Their shape picks headers and TLS files; no value is printed
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let input = Source::read(&args.telemetries, Source::YAML_LIMIT)?;
    let yaml = || {
        let telemetries = parse_input(input.text())?;
        let settings = Settings::from_env(&process_environment())?;
        let secrets = args.secrets.as_deref().map(Secrets::read).transpose()?;
        render(&telemetries, &settings, &secrets.unwrap_or_default())?.to_yaml()
    };
    std::io::stdout().write_all(yaml().map_err(Failure::bad_input)?.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
