//! The sidecar's entry point: it writes the secret files and the configuration, runs a collector,
//! and keeps it running with current credentials.

mod child;
mod credentials;
pub mod guard;
mod metrics;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use byoo_contract::launch::Environment;
use byoo_renderer::Flags;
use child::{Backoff, Child, FirstStarts, Program};
use credentials::Credentials;
use metrics::{Metrics, Operation};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{MissedTickBehavior, interval, sleep};
use tokio_util::sync::CancellationToken;

const SECRETS_POLL: Duration = Duration::from_millis(250);

/// The sidecar container's command line.
#[derive(Debug, Clone, clap::Args)]
pub struct Args {
    /// Where the input is, and where the files go.
    #[command(flatten)]
    pub flags: Flags,
    /// Serve the supervisor's own metrics on port 19090
    #[arg(long, value_name = "BOOL", action = clap::ArgAction::Set, default_value_t = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub enable_metric_service: bool,
    /// Run this Collector executable in place of the embedded pipeline
    #[arg(long, value_name = "PATH")]
    pub collector: Option<PathBuf>,
    /// Write the secret files and the configuration, and exit
    #[arg(long, conflicts_with = "collector")]
    pub prepare_only: bool,
    /// More arguments for the collector. `--config` is added unless it is among them
    #[arg(value_name = "COLLECTOR_ARG")]
    pub collector_args: Vec<OsString>,
}

/// Why a sidecar could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The flags, variables or secrets are wrong.
    #[error(transparent)]
    Input(#[from] byoo_renderer::Error),
    /// The collector cannot be executed.
    #[error("cannot run {}: {cause}", program.display())]
    Collector {
        /// The executable.
        program: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The collector ended at each start, and has said why in the log.
    #[error("the collector cannot start with this configuration, and ended with {0}")]
    NeverStarted(ExitStatus),
    /// The process cannot get its runtime, its signals or its port.
    #[error(transparent)]
    System(#[from] io::Error),
}

/// Supervises a collector until SIGTERM or SIGINT, which let it drain first.
pub fn run(args: Args) -> Result<(), Error> {
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).init();
    let environment = byoo_renderer::process_environment();
    if args.prepare_only {
        return Ok(byoo_renderer::prepare(&args.flags, &environment)?);
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(start(args, environment))
}

async fn start(args: Args, environment: Environment) -> Result<(), Error> {
    let stop = stop_on_signal()?;
    // People send SIGHUP for a reload, which needs no asking. Unhandled, it would end the sidecar.
    let _hangups = signal(SignalKind::hangup())?;
    let program = Program::new(&args)?;
    let metrics = Arc::new(Metrics::default());
    if args.enable_metric_service {
        metrics.clone().serve(&environment)?;
    }
    let install = Credentials::install(args.flags, environment, metrics.clone());
    let Some(credentials) = stop.run_until_cancelled(install).await else { return Ok(()) };
    let supervisor = Supervisor { program, credentials: credentials?, metrics, stop };
    supervisor.keep_running().await
}

fn stop_on_signal() -> io::Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signals, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signals.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}

struct Supervisor {
    program: Program,
    credentials: Credentials,
    metrics: Arc<Metrics>,
    stop: CancellationToken,
}

/// Why one run of the collector ended.
enum End {
    Stopped,
    Rotated,
    Died(ExitStatus),
}

impl Supervisor {
    async fn keep_running(mut self) -> Result<(), Error> {
        let (mut backoff, mut starts) = (Backoff::default(), FirstStarts::of(&self.program));
        loop {
            let child = self.metrics.record(Operation::RunCollector, || self.program.spawn())?;
            let started = tokio::time::Instant::now();
            self.metrics.set_up(true);
            let end = self.watch(child).await?;
            self.metrics.set_up(false);
            if let End::Died(status) = end {
                self.metrics.record_outcome(Operation::RunCollector, false, started.elapsed());
                if starts.are_hopeless(status, started.elapsed()) {
                    return Err(Error::NeverStarted(status));
                }
                let delay = backoff.after_running(started.elapsed());
                tracing::info!(?delay, "Restarting the collector");
                self.stop.run_until_cancelled(sleep(delay)).await;
                // A bad secret may be what it died of.
                self.credentials.refresh();
            } else {
                starts.succeeded();
            }
            if self.stop.is_cancelled() {
                return Ok(());
            }
            self.metrics.count_restart();
        }
    }

    async fn watch(&mut self, mut child: Child) -> io::Result<End> {
        let mut polls = interval(SECRETS_POLL);
        polls.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let end = loop {
            tokio::select! {
                biased;
                () = self.stop.cancelled() => break End::Stopped,
                status = child.exited() => {
                    let status = status?;
                    tracing::error!(%status, "The collector exited");
                    break End::Died(status);
                }
                _ = polls.tick() => {}
            }
            if self.credentials.refresh() {
                tracing::info!("The secrets changed");
                if !self.program.is_embedded {
                    break End::Rotated;
                }
                child.reload();
            }
        };
        child.stop().await;
        Ok(end)
    }
}
