//! The command line. Each command has a file of its own.

mod api_key;
mod bench;
mod exit;
mod function;
mod gate;
mod golden;
mod isolation;
mod list;
mod mock;
mod output;
mod own_config;
mod probe;
mod render;
mod report;
mod run;
mod runner_args;
mod runtime;
mod setup;
mod sidecar;
mod soak_bar;
mod task;
mod telemetry;
mod tenant;
mod up;

use std::path::PathBuf;
use std::process::ExitCode;

use byoo_sidecar::supervisor::guard;
use byoo_subject::{container, namespaces, reaper};
use clap::{CommandFactory, Parser, Subcommand};

pub use self::exit::Failure;
pub use self::runner_args::RunnerArgs;
pub use self::runtime::runtime;

/// Proves that a workload's telemetry reaches the tenant's backend, unchanged and alone.
#[derive(Parser)]
#[command(
    name = "byoo",
    bin_name = "byoo",
    version,
    after_help = "\
Exit codes: 0 pass, 1 fail, 2 bad usage or input, 3 inconclusive or could not run.

Example:
  byoo run delivery"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs scenarios against a collector
    Run(Box<run::Args>),
    /// Lists cases and what they cover
    List(list::Args),
    /// Measures a collector's throughput, latency and cost
    Bench(bench::Args),
    /// Judges an upgrade, and names the queries that it breaks
    Gate(Box<gate::Args>),
    /// Checks or rewrites the telemetry fixtures and the metric reference
    Golden(golden::Args),
    /// Serves one mock vendor, and prints what it stores
    Mock(mock::Args),
    /// Prints the Collector config of a sidecar
    Render(render::Args),
    /// Writes a sidecar's files and supervises its collector
    Sidecar(Box<sidecar::Args>),
    /// Keeps the whole system running, with mock vendors
    Up(up::Args),
    /// Registers and manages telemetry endpoints
    Telemetry(tenant::Args<telemetry::Command>),
    /// Creates, deploys and shows functions
    Function(tenant::Args<function::Command>),
    /// Creates and shows tasks
    Task(tenant::Args<task::Command>),
    /// Generates API keys
    ApiKey(tenant::Args<api_key::Command>),
    /// Grades a live endpoint: whether BYOO works with it, and what to fix
    Probe(Box<probe::Args>),
    /// Runs the embedded pipeline on a Collector config
    Collector(byoo_sidecar::collector::Args),
    /// Renders a saved record again
    Report(report::Args),
    /// Writes a starter scenario, and a schema for your editor
    Init(setup::Init),
    /// Prints a JSON Schema
    Schema(setup::Schema),
    /// Prints a completion script for a shell
    Completions(setup::Completions),
    #[command(hide = true)]
    Reaper { folder: PathBuf },
    #[command(hide = true)]
    Container(container::Args),
    #[command(hide = true)]
    Pause,
    #[command(hide = true)]
    TryNamespaces,
    #[command(name = guard::SUBCOMMAND, hide = true)]
    SidecarGuard,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    byoo_wire::transport::install_crypto_provider();
    let done = |result: std::io::Result<()>| Ok(result.map(|()| ExitCode::SUCCESS)?);
    let outcome = match Cli::parse().command {
        Command::Run(args) => run::run(*args),
        Command::Bench(args) => bench::run(&args),
        Command::List(args) => list::run(&args),
        Command::Gate(args) => gate::run(&args),
        Command::Golden(args) => golden::run(args),
        Command::Mock(args) => mock::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Sidecar(args) => sidecar::run(*args),
        Command::Container(args) => {
            container::serve(args).map(ExitCode::from).map_err(Failure::could_not_run)
        }
        Command::Up(args) => up::run(args),
        Command::Telemetry(args) => telemetry::run(args),
        Command::Function(args) => function::run(args),
        Command::Task(args) => task::run(args),
        Command::ApiKey(args) => api_key::run(args),
        Command::Probe(args) => probe::run(&args),
        Command::Collector(args) => Ok(byoo_sidecar::collector::run(args)),
        Command::Report(args) => report::run(&args),
        Command::Init(args) => setup::init(&args),
        Command::Schema(args) => setup::schema(&args),
        Command::Completions(args) => setup::completions(&args, Cli::command()),
        Command::Reaper { folder } => done(reaper::serve(&folder)),
        Command::SidecarGuard => done(guard::serve()),
        Command::Pause => done(namespaces::pause()),
        Command::TryNamespaces => done(namespaces::try_out()),
    };
    reaper::dismiss();
    outcome.unwrap_or_else(Failure::report)
}
