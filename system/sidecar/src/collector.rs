//! `byoo collector`: the embedded pipeline as a process.

mod effective;
mod plan;
mod service;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use byoo_contract::Period;
use plan::Plan;
use service::Service;
use tokio::signal::unix::{SignalKind, signal};

use crate::config::ConfigError;
use crate::{extensions, outputs, processors, receivers};

/// The exit code for a configuration that is refused.
pub(crate) const INVALID_CONFIG: u8 = 2;

/// Runs the embedded telemetry pipeline from an OpenTelemetry Collector configuration.
///
/// SIGTERM drains it, and a second SIGTERM ends that early. SIGHUP reads credentials again.
#[derive(Debug, Clone, clap::Args)]
#[command(
    subcommand_negates_reqs = true,
    after_help = "Examples:\n  byoo collector validate --config otel.yaml\n  byoo collector --config otel.yaml"
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The configuration, in the Collector's YAML
    #[arg(long, value_name = "FILE", required = true)]
    config: Option<PathBuf>,
    /// How long to go on retrying after SIGTERM
    #[arg(long, value_name = "TIME", env = "BYOO_SHUTDOWN_GRACE", default_value = "25s")]
    grace: Period,
}

#[derive(Debug, Clone, clap::Subcommand)]
enum Command {
    /// Checks a configuration without running it
    #[command(after_help = "Example:\n  byoo collector validate --config otel.yaml")]
    Validate {
        /// The configuration, in the Collector's YAML
        #[arg(long, value_name = "FILE")]
        config: PathBuf,
    },
    /// Prints a configuration with its defaults filled in and its secrets redacted
    #[command(after_help = "Example:\n  byoo collector print-config --config otel.yaml")]
    PrintConfig {
        /// The configuration, in the Collector's YAML
        #[arg(long, value_name = "FILE")]
        config: PathBuf,
        /// The form of the output
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Lists the components that are implemented
    #[command(after_help = "Example:\n  byoo collector components")]
    Components,
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Yaml,
    Json,
}

/// Why the collector did not run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The configuration is wrong, or uses something that is not implemented.
    #[error("invalid configuration: {0}")]
    Config(#[from] ConfigError),
    /// A port or another resource could not be had.
    #[error("cannot start: {0}")]
    Start(#[from] io::Error),
}

/// Does what `args` say. It builds its own runtime, and logs to stderr.
#[expect(clippy::needless_pass_by_value, reason = "every command's entry point owns its arguments")]
pub fn run(args: Args) -> ExitCode {
    let outcome = match &args.command {
        Some(Command::Components) => {
            io::stdout().write_all(components().as_bytes()).map_err(Error::from)
        }
        Some(Command::Validate { config }) => validate(config).map_err(Error::from),
        Some(Command::PrintConfig { config, format }) => print_config(config, *format),
        None => serve(&args.config.clone().unwrap_or_default(), args.grace.0),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    writeln!(io::stderr(), "Error: {error}").ok();
    ExitCode::from(if matches!(error, Error::Config(_)) { INVALID_CONFIG } else { 3 })
}

/// Checks a configuration file, with this process's environment.
pub fn validate(config: &Path) -> Result<(), ConfigError> {
    Plan::load(config).map(drop)
}

fn print_config(config: &Path, format: Format) -> Result<(), Error> {
    let mut settings = effective::settings(Plan::read(config)?)?;
    let text = match format {
        Format::Yaml => serde_saphyr::to_string(&settings).map_err(io::Error::other)?,
        Format::Json => {
            effective::periods_as_nanoseconds(&mut settings);
            format!("{settings:#}\n")
        }
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// The implemented components, in the shape that `otelcol components` prints.
pub fn components() -> String {
    fn section<F>(title: &str, factories: &[(&[&str], F)]) -> String {
        let names = factories.iter().flat_map(|(names, _)| *names);
        names.fold(format!("{title}:\n"), |text, name| text + "    - name: " + name + "\n")
    }
    let version = env!("CARGO_PKG_VERSION");
    [
        format!("buildinfo:\n    command: byoo collector\n    version: {version}\n"),
        section("receivers", receivers::FACTORIES),
        section("processors", processors::FACTORIES),
        section("exporters", &outputs::factories()),
        section("extensions", extensions::FACTORIES),
    ]
    .concat()
}

fn serve(config: &Path, grace: Duration) -> Result<(), Error> {
    crate::server::raise_descriptor_limit(1 << 20);
    // A sidecar has half a core. One thread fits it, and never pays to hand work to another.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        let mut hangup = signal(SignalKind::hangup())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let plan = Plan::load(config)?;
        plan.telemetry.logs.install();
        let service = Service::start(plan)?;
        tracing::info!("Everything is ready. Begin running and processing data.");

        let mut until_told_to_stop = async || {
            loop {
                tokio::select! {
                    _ = terminate.recv() => return,
                    _ = interrupt.recv() => return,
                    _ = hangup.recv() => match Plan::load(config).and_then(|plan| service.renew(plan)) {
                        Ok(()) => tracing::info!("Credentials were read again"),
                        Err(error) => tracing::error!(%error, "The old credentials stay in use"),
                    },
                }
            }
        };
        until_told_to_stop().await;
        service.stop(tokio::time::timeout(grace, until_told_to_stop())).await;
        Ok(())
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
