//! Plays the kubelet for one pod: gives it an address and folders, and runs its sidecar.

use std::io::{self, Write};
use std::net::IpAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use byoo_contract::launch::Environment;
use byoo_contract::ports;
use byoo_input::{Diagnostics, Source};
use byoo_mocks::cluster::KUBERNETES_HOST;
use byoo_mocks::gateway::Gateway;
use byoo_renderer::Flags;
use byoo_wire::transport::Transport;
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::process::Command;

use crate::address::PodAddress;
use crate::command::own_command;
use crate::config::Config;
use crate::error::PodError;
use crate::overlay::{DISPENSABLE, NO_CLOUD_DISCOVERY, Overlay};
use crate::poller::Poller;
use crate::process::{Exit, Process};
use crate::reaper;
use crate::spec::{PodSpec, SERVICE_ACCOUNT, SERVICE_ACCOUNT_TOKEN};
use crate::subject::Subject;
use crate::validation::{self, Validation, missing_component};
use crate::written_files::{self, WrittenFile};

const START_LIMIT: Duration = Duration::from_secs(30);

/// What a pod ran and printed, and how it ended.
#[derive(Debug, Default)]
pub struct PodHistory {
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
}

/// A deployed pod. Dropping it kills its processes.
pub struct Pod {
    /// One for each start. In a supervised pod each is `byoo sidecar`, with the subject as its child.
    processes: Vec<Process>,
    /// How long the last of them took to become healthy.
    start_up: Duration,
    spec: PodSpec,
    flags: Flags,
    written: Vec<WrittenFile>,
    history: PodHistory,
    client: reqwest::Client,
    folder: TempDir,
    address: PodAddress,
}

impl Pod {
    /// Mounts the pod's files, renders its config and applies the overlay. Its only way out is
    /// `gateway`.
    pub async fn prepare(mut spec: PodSpec, gateway: &Gateway) -> Result<Self, PodError> {
        let (address, folder) = (PodAddress::claim().await?, reaper::scratch_folder()?);
        let mount = |name: &str| folder.path().join(name);
        let flags = Flags {
            accounts_secrets: mount("accounts-secrets.json"),
            secrets_folder: mount("secrets"),
            config_path: mount("rendered.yaml"),
            ..Flags::parse(&spec.args).map_err(io::Error::other)?
        };
        std::fs::write(&flags.accounts_secrets, &spec.accounts_secrets)?;
        std::fs::write(mount("ca.pem"), gateway.authority().ca_pem())?;
        std::fs::create_dir(mount("no-more-roots"))?;
        let of_the_run = [
            ("OTEL_POD_IP", address.ip().to_string()),
            ("ESS_SECRETS_PATH", flags.secrets_folder.display().to_string()),
            ("HTTPS_PROXY", gateway.proxy_url()),
            ("HTTP_PROXY", gateway.proxy_url()),
            ("SSL_CERT_FILE", mount("ca.pem").display().to_string()),
            // Go would also read the system's folders of roots.
            ("SSL_CERT_DIR", mount("no-more-roots").display().to_string()),
        ];
        spec.sidecar_env.extend(of_the_run.map(|(key, value)| (key.into(), value)));
        spec.sidecar_env.extend(NO_CLOUD_DISCOVERY.map(|(key, value)| (key.into(), value.into())));
        for value in spec.workload_env.values_mut() {
            for in_cluster in ["//127.0.0.1:", "//byoo-otel-collector:"] {
                *value = value.replace(in_cluster, &format!("//{}:", address.ip()));
            }
        }

        spec.renderer.prepare(&flags, &spec.sidecar_env, &spec.secrets).await?;
        let written = written_files::list(folder.path(), &flags)?;
        let read = || Source::read(&flags.config_path, Source::YAML_LIMIT);
        let source = spec.config.clone().map_or_else(read, Ok).map_err(Diagnostics::from)?;
        let rendered = Config(byoo_input::parse(&source)?);
        let mut overlay = overlay_for(&spec, &rendered, address.ip());
        mount_service_account(&mut overlay, &mount("service-account"), gateway)?;
        Ok(Self {
            processes: Vec::new(),
            start_up: Duration::ZERO,
            spec,
            flags,
            written,
            history: PodHistory { rendered, overlay, ..PodHistory::default() },
            client: Transport::plain().http_client().map_err(io::Error::other)?,
            folder,
            address,
        })
    }

    /// Has the subject validate the config as it was rendered, and perhaps print its settings.
    pub async fn validate(&mut self, prints: bool) -> Result<(), PodError> {
        let validation =
            validation::validate(&self.spec, &self.history.rendered, self.folder(), prints);
        self.history.validation = validation.await?;
        Ok(())
    }

    /// Starts the subject and waits until it is healthy. A subject that names a dispensable
    /// component as unknown is started again without it.
    pub async fn start(&mut self) -> Result<(), PodError> {
        loop {
            let Err(error) = self.launch().await else { return Ok(()) };
            let log = self.processes.last().map(Process::log).unwrap_or_default();
            let kind = missing_component(&log).ok_or(error)?;
            if !self.history.overlay.do_without(&kind) {
                return Err(PodError::Unsupported(kind));
            }
            self.processes.pop();
        }
    }

    async fn launch(&mut self) -> Result<(), PodError> {
        let path = self.folder().join("config.yaml");
        self.config().write(&path)?;
        self.processes.push(self.spec.spawn(self.command(&path)?)?);
        let (began, mut poller) = (Instant::now(), Poller::default());
        while poller.wait_within(START_LIMIT).await {
            if let Some(process) = self.processes.last_mut()
                && (!process.is_running()
                    || self.spec.supervised && missing_component(&process.log()).is_some())
            {
                return Err(PodError::ExitedEarly(process.stop().await?.status));
            }
            if self.is_healthy().await {
                self.start_up = began.elapsed();
                return Ok(());
            }
        }
        Err(PodError::NeverHealthy(START_LIMIT))
    }

    /// The command of the sidecar container. A supervisor is given no telemetries, so that it
    /// keeps the config with the overlay.
    fn command(&self, config: &Path) -> io::Result<Command> {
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

    /// Replaces the accounts secrets in one step, as the pod's secrets agent does.
    pub fn mount_secrets(&self, json: &str) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.folder())?;
        file.write_all(json.as_bytes())?;
        file.persist(&self.flags.accounts_secrets)?;
        Ok(())
    }

    /// Whether its OTLP ports are open, and its health check, if it has one, passes.
    pub async fn is_healthy(&self) -> bool {
        let protocols =
            self.config().components("receivers", &["otlp"]).next().map(|it| &it["protocols"]);
        for (protocol, port) in [("grpc", ports::OTLP_GRPC), ("http", ports::OTLP_HTTP)] {
            let is_configured = protocols.is_some_and(|all| all.get(protocol).is_some());
            if is_configured && TcpStream::connect((self.address.ip(), port)).await.is_err() {
                return false;
            }
        }
        match self.config().health_check() {
            Some((_, path)) => self.get(ports::HEALTH, path).await.is_some(),
            // A process that listens nowhere may be about to refuse its config.
            None => protocols.is_some_and(Value::is_object) || self.own_metrics().await.is_some(),
        }
    }

    /// The body of a successful GET to one of the pod's ports.
    pub async fn get(&self, port: u16, path: &str) -> Option<String> {
        self.get_as("*/*", port, path).await
    }

    /// The subject's own metrics as its scraper gets them. Other clients get `_` for each dot.
    pub async fn own_metrics(&self) -> Option<String> {
        let with_dots = "text/plain;version=1.0.0;escaping=allow-utf-8,text/plain;version=0.0.4;escaping=allow-utf-8";
        self.get_as(with_dots, ports::COLLECTOR_METRICS, "/metrics").await
    }

    async fn get_as(&self, accept: &str, port: u16, path: &str) -> Option<String> {
        let request = self
            .client
            .get(format!("http://{}:{port}{path}", self.address.ip()))
            .header(http::header::ACCEPT, accept);
        let response = request.timeout(Duration::from_secs(10)).send().await.ok()?;
        response.error_for_status().ok()?.text().await.ok()
    }

    /// Sends the subject SIGTERM.
    pub fn terminate(&mut self) {
        self.processes.iter_mut().for_each(Process::terminate);
    }

    /// Sends the subject SIGKILL, and waits until it is gone.
    pub async fn kill(&mut self) -> io::Result<()> {
        let Some(process) = self.processes.last_mut() else { return Ok(()) };
        process.kill();
        process.stop().await.map(drop)
    }

    /// Stops the subject as the kubelet does, and notes how it ended.
    pub async fn stop(&mut self) -> io::Result<()> {
        if let Some(process) = self.processes.last_mut() {
            self.history.exits.push(process.stop().await?);
        }
        Ok(())
    }

    /// The process group of the subject's last start.
    pub fn group(&self) -> Option<u32> {
        self.processes.last().map(Process::id)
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

    /// What the renderer wrote.
    pub fn written_files(&self) -> &[WrittenFile] {
        &self.written
    }

    /// The pod's address.
    pub fn ip(&self) -> IpAddr {
        self.address.ip()
    }

    /// The variables of the workload's container.
    pub fn workload_env(&self) -> &Environment {
        &self.spec.workload_env
    }

    /// Kills whatever still runs, and gives all that was observed.
    pub fn into_history(self) -> PodHistory {
        PodHistory { log: self.log(), ..self.history }
    }
}

fn overlay_for(spec: &PodSpec, rendered: &Config, address: IpAddr) -> Overlay {
    let mut overlay = Overlay::new(rendered.0.clone());
    overlay.fit_to(address, &spec.subject);
    overlay.apply(spec.overlay, &spec.subject);
    if !spec.sidecar_env.contains_key("OTEL_EXPORTER_OTLP_ENDPOINT") {
        overlay.keep_own_traces_in();
    }
    for kind in DISPENSABLE {
        if spec.components.as_ref().is_some_and(|listed| !listed.contains(kind)) {
            overlay.do_without(kind);
        }
    }
    overlay
}

/// Puts the pod's service account in `folder`, and points the config at it.
fn mount_service_account(
    overlay: &mut Overlay,
    folder: &Path,
    gateway: &Gateway,
) -> io::Result<()> {
    std::fs::create_dir(folder)?;
    std::fs::write(folder.join("token"), SERVICE_ACCOUNT_TOKEN)?;
    std::fs::write(folder.join("ca.crt"), gateway.authority().ca_pem())?;
    overlay.discover_nodes_at(&format!("https://{KUBERNETES_HOST}"), SERVICE_ACCOUNT);
    overlay.move_folder(SERVICE_ACCOUNT, &folder.to_string_lossy());
    Ok(())
}
