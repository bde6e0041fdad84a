//! Plays the kubelet for one pod: starts, watches and stops its sidecar.

mod preparation;
mod supervision;
mod workload;

use std::collections::BTreeSet;
use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use byoo_contract::launch::Environment;
use byoo_contract::ports;
use byoo_renderer::Flags;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::process::Command;

pub use self::supervision::Supervision;
use crate::adaptation::Adaptation;
use crate::command::own_command;
use crate::config::Config;
use crate::config_pipe::ConfigPipe;
use crate::error::PodError;
use crate::listeners::Listeners;
use crate::namespaces::Sandbox;
use crate::network::Network;
use crate::overlay::Overlay;
use crate::poller::Poller;
use crate::process::{Exit, Process};
use crate::spec::PodSpec;
use crate::subject::Subject;
use crate::validation::{Validation, missing_component, stated_error};
use crate::written_files::WrittenFile;

/// A supervisor outlives an error. It has given up if it gets no further within this long.
const AFTER_ERROR: Duration = Duration::from_secs(2);
/// Limit: the time until a subject is healthy. Past it: the case is inconclusive.
const START_LIMIT: Duration = Duration::from_secs(30);

/// What a pod ran and printed, and how it ended.
#[derive(Debug, Default)]
pub struct PodHistory {
    /// The pod's address.
    pub ip: Option<IpAddr>,
    /// The config before the overlay.
    pub rendered: Config,
    /// What the subject's `validate` said of that, if it was asked.
    pub validation: Validation,
    /// The config that the subject ran.
    pub overlay: Overlay,
    /// How the subject ended, each time that it was stopped.
    pub exits: Vec<Exit>,
    /// What it printed, over all its starts.
    pub log: String,
    /// Its OTLP ports that only the pod itself can reach.
    pub local_ports: BTreeSet<u16>,
    /// How often it tried to reach an address that is none of the gateway's.
    pub unroutable: u64,
    /// Whether a sidecar's collector ended unasked, which its entry point would hide.
    pub collector_died: bool,
}

/// A point in a subject's start.
#[derive(Clone, Copy)]
enum Stage {
    /// A sidecar has started its collector.
    Rendered,
    Healthy,
}

/// A deployed pod. Dropping it kills its processes.
pub struct Pod {
    /// One for each start. In a supervised pod each is the supervisor, with the collector as its child.
    processes: Vec<Process>,
    /// How long the last of them took to become healthy.
    start_up: Duration,
    spec: PodSpec,
    flags: Flags,
    written: Vec<WrittenFile>,
    history: PodHistory,
    adaptation: Adaptation,
    /// Where a sidecar's collector gets its config.
    pipe: Option<ConfigPipe>,
    /// How often that had been read when the pod became healthy, until a step disturbs it.
    undisturbed_since: Option<u64>,
    network: Network,
    folder: TempDir,
}

impl Pod {
    /// Starts the subject and waits until it is healthy. A subject that names a dispensable
    /// component as unknown is started again without it.
    pub async fn start(&mut self) -> Result<(), PodError> {
        loop {
            let Err(error) = self.launch().await else { return Ok(()) };
            let kind = missing_component(&self.last_log()).ok_or(error)?;
            if !self.history.overlay.do_without(&kind) {
                return Err(PodError::Unsupported(kind));
            }
            self.adaptation.lacks.insert(kind);
            self.kill().await?;
            self.processes.pop();
        }
    }

    async fn launch(&mut self) -> Result<(), PodError> {
        if let Some(pipe) = &self.pipe {
            pipe.answer_with(self.adaptation.clone());
        }
        // A sidecar has been running since it was asked to render.
        if !self.is_running() {
            self.spawn()?;
        }
        let began = Instant::now();
        self.await_stage(Stage::Healthy).await?;
        self.start_up = began.elapsed();
        self.undisturbed_since = self.pipe.as_ref().map(ConfigPipe::readers);
        let Listeners { grpc, http, .. } = self.listeners();
        for port in grpc.into_iter().chain(http) {
            if self.network.is_only_local(port).await {
                self.history.local_ports.insert(port);
            }
        }
        Ok(())
    }

    async fn has_reached(&self, stage: Stage) -> bool {
        match stage {
            Stage::Rendered => {
                self.has_read_config() || self.network.connect(ports::OTLP_HTTP).await.is_ok()
            }
            Stage::Healthy => self.is_healthy().await,
        }
    }

    fn has_read_config(&self) -> bool {
        self.pipe.as_ref().is_some_and(|pipe| pipe.readers() > 0)
    }

    /// Waits until a subject that is starting has reached `stage`, or has given up.
    async fn await_stage(&mut self, stage: Stage) -> Result<(), PodError> {
        let is_supervised = self.spec.supervised || self.pipe.is_some();
        let (mut poller, mut failed_at) = (Poller::default(), None);
        while poller.wait_within(START_LIMIT).await {
            let has_exited = !self.is_running();
            if !has_exited && self.has_reached(stage).await {
                return Ok(());
            }
            if let Some(process) = self.processes.last_mut().filter(|_| has_exited) {
                let status = process.stop().await?.status;
                let stated = stated_error(&process.log()).filter(|_| is_supervised);
                return Err(stated.map_or(PodError::ExitedEarly(status), PodError::InvalidConfig));
            }
            if let Some(error) = is_supervised.then(|| stated_error(&self.last_log())).flatten() {
                let since =
                    poller.waited().saturating_sub(*failed_at.get_or_insert(poller.waited()));
                if since >= AFTER_ERROR || missing_component(&error).is_some() {
                    return Err(PodError::InvalidConfig(error));
                }
            }
        }
        Err(PodError::NeverHealthy(START_LIMIT))
    }

    fn spawn(&mut self) -> Result<(), PodError> {
        self.processes.push(self.spec.spawn(self.command()?, &self.network)?);
        Ok(())
    }

    fn last_log(&self) -> String {
        self.processes.last().map(Process::log).unwrap_or_default()
    }

    fn listeners(&self) -> Listeners {
        Listeners::of(self.config(), &self.spec.sidecar_env)
    }

    /// The command of the sidecar container. Our own supervisor is given no telemetries, so that it
    /// keeps the config with the overlay.
    fn command(&self) -> io::Result<Command> {
        if let Some((sidecar, pipe)) = self.spec.subject.sidecar().zip(self.pipe.as_ref()) {
            return sidecar.command(&self.flags, self.folder(), pipe.path());
        }
        let config = &self.config_path();
        self.config().write(config)?;
        let collector = self.spec.subject.command(config)?;
        if !self.spec.supervised {
            return Ok(collector);
        }
        let (config_path, telemetries) = (config.into(), String::new());
        let mut sidecar = own_command("sidecar")?;
        sidecar.args(Flags { config_path, telemetries, ..self.flags.clone() }.to_args());
        if self.spec.subject != Subject::Embedded {
            let collector = collector.as_std();
            sidecar.arg("--collector").arg(collector.get_program());
            sidecar.arg("--").args(collector.get_args());
            sidecar.envs(collector.get_envs().filter_map(|(name, value)| Some((name, value?))));
        }
        Ok(sidecar)
    }

    /// Whether its OTLP ports are open, and its health check, if it has one, passes.
    pub async fn is_healthy(&self) -> bool {
        let Listeners { grpc, http, health, own_metrics } = &self.listeners();
        for &port in grpc.iter().chain(http) {
            if self.network.connect(port).await.is_err() {
                return false;
            }
        }
        match (health, own_metrics) {
            (Some((port, path)), _) => self.get(*port, path).await.is_some(),
            // A process that listens nowhere may be about to refuse its config.
            (None, Some(_)) if grpc.or(*http).is_none() => self.own_metrics().await.is_some(),
            (None, _) => true,
        }
    }

    /// The body of a successful GET to one of the pod's ports.
    pub async fn get(&self, port: u16, path: &str) -> Option<String> {
        self.network.get(port, path, "*/*").await
    }

    /// The port of the subject's own metrics, if it serves them.
    pub fn own_metrics_port(&self) -> Option<u16> {
        self.listeners().own_metrics
    }

    /// The subject's own metrics as its scraper gets them. Other clients get `_` for each dot.
    pub async fn own_metrics(&self) -> Option<String> {
        let with_dots = "text/plain;version=1.0.0;escaping=allow-utf-8,text/plain;version=0.0.4;escaping=allow-utf-8";
        self.network.get(self.listeners().own_metrics?, "/metrics", with_dots).await
    }

    /// Opens a connection to the OTLP/HTTP port, and leaves it idle as an SDK does between exports.
    pub async fn idle_connection(&self) -> io::Result<TcpStream> {
        let mut connection =
            self.network.connect(self.listeners().http.unwrap_or(ports::OTLP_HTTP)).await?;
        connection.write_all(b"GET / HTTP/1.1\r\nHost: sidecar\r\n\r\n").await?;
        connection.readable().await?;
        Ok(connection)
    }

    /// Sends the subject SIGTERM.
    pub fn terminate(&mut self) {
        self.undisturbed_since = None;
        self.processes.iter_mut().for_each(Process::terminate);
    }

    /// Sends the subject SIGKILL, and waits until it is gone.
    pub async fn kill(&mut self) -> io::Result<()> {
        self.undisturbed_since = None;
        let Some(process) = self.processes.last_mut() else { return Ok(()) };
        process.kill();
        process.stop().await.map(drop)
    }

    /// Stops the subject as the kubelet does, and notes how it ended.
    pub async fn stop(&mut self) -> io::Result<()> {
        self.history.collector_died |= self.has_lost_collector().await;
        if let Some(process) = self.processes.last_mut() {
            self.history.exits.push(process.stop().await?);
        }
        Ok(())
    }

    /// The process group of the subject's last start.
    pub fn group(&self) -> Option<u32> {
        self.processes.last().map(Process::id)
    }

    /// Whether an engine runs the subject, so that it is no descendant of that process.
    pub fn is_container(&self) -> bool {
        self.spec.subject.is_image()
    }

    /// How long that start took.
    pub fn start_up(&self) -> Duration {
        self.start_up
    }

    /// The folder with the pod's files.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Whether the subject has yet to exit.
    pub fn is_running(&mut self) -> bool {
        self.processes.last_mut().is_some_and(Process::is_running)
    }

    /// What the subject has printed, over all its starts.
    pub fn log(&self) -> String {
        self.processes.iter().map(Process::log).collect()
    }

    /// The config that the subject runs.
    pub fn config(&self) -> &Config {
        &self.history.overlay.config
    }

    /// The config before the overlay.
    pub fn rendered(&self) -> &Config {
        &self.history.rendered
    }

    /// Where the collector reads its config.
    fn config_path(&self) -> PathBuf {
        self.folder().join("config.yaml")
    }

    /// What the renderer wrote.
    pub fn written_files(&self) -> &[WrittenFile] {
        &self.written
    }

    /// The pod's address.
    pub fn ip(&self) -> IpAddr {
        self.network.ip()
    }

    /// The variables of the workload's container.
    pub fn workload_env(&self) -> &Environment {
        &self.spec.workload_env
    }

    /// Kills whatever still runs, and gives all that was observed.
    pub fn into_history(self) -> PodHistory {
        let unroutable = self.network.sandbox().map_or(0, Sandbox::unroutable_attempts);
        PodHistory { ip: Some(self.ip()), log: self.log(), unroutable, ..self.history }
    }
}
