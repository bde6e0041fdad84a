//! Plays the kubelet for one pod: gives it an address and folders, and runs its sidecar.

use std::collections::BTreeSet;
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
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::process::Command;

use crate::command::own_command;
use crate::config::Config;
use crate::error::PodError;
use crate::listeners::{Listeners, expand};
use crate::namespaces::Sandbox;
use crate::network::Network;
use crate::overlay::{DISPENSABLE, NO_CLOUD_DISCOVERY, Overlay};
use crate::poller::Poller;
use crate::process::{Exit, Process};
use crate::spec::{PodSpec, SERVICE_ACCOUNT, SERVICE_ACCOUNT_TOKEN};
use crate::subject::Subject;
use crate::validation::{self, Validation, missing_component};
use crate::written_files::{self, WrittenFile};
use crate::{reaper, side_effects};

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
    listeners: Listeners,
    network: Network,
    folder: TempDir,
}

impl Pod {
    /// Mounts the pod's files, renders its config and applies the overlay. Its only way out is
    /// `gateway`.
    pub async fn prepare(mut spec: PodSpec, gateway: &Gateway) -> Result<Self, PodError> {
        let (mut network, folder) = (Network::create().await?, reaper::scratch_folder()?);
        let (ip, system_files) = (network.ip(), folder.path().join("system"));
        std::fs::create_dir(&system_files)?;
        let proxy = match &mut network {
            Network::Own(sandbox) => sandbox.connect_to(gateway, &system_files)?,
            Network::Shared(_) => gateway.proxy_url(),
        };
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
            ("OTEL_POD_IP", ip.to_string()),
            ("NO_PROXY", ip.to_string()),
            ("ESS_SECRETS_PATH", flags.secrets_folder.display().to_string()),
            ("HTTPS_PROXY", proxy.clone()),
            ("HTTP_PROXY", proxy),
            ("SSL_CERT_FILE", mount("ca.pem").display().to_string()),
            // Go would also read the system's folders of roots.
            ("SSL_CERT_DIR", mount("no-more-roots").display().to_string()),
        ];
        spec.sidecar_env.extend(of_the_run.map(|(key, value)| (key.into(), value)));
        spec.sidecar_env.extend(NO_CLOUD_DISCOVERY.map(|(key, value)| (key.into(), value.into())));

        spec.renderer.prepare(&flags, &spec.sidecar_env, &spec.secrets).await?;
        let written = written_files::list(folder.path(), &flags)?;
        let read = || Source::read(&flags.config_path, Source::YAML_LIMIT);
        let source = spec.config.clone().map_or_else(read, Ok).map_err(Diagnostics::from)?;
        let rendered = Config(byoo_input::parse(&source)?);
        confine(&spec, &rendered, &network, &system_files)?;
        let mut overlay = overlay_for(&spec, &rendered, &network);
        let listeners = Listeners::of(&overlay.config, &spec.sidecar_env);
        // A rendered config must have the ports that the agent tells the workload of.
        let own = spec.config.is_some().then_some(&listeners);
        point_at_sidecar(&mut spec.workload_env, ip, own);
        mount_service_account(&mut overlay, &mount("service-account"), gateway)?;
        Ok(Self {
            processes: Vec::new(),
            start_up: Duration::ZERO,
            spec,
            flags,
            written,
            history: PodHistory { rendered, overlay, ..PodHistory::default() },
            listeners,
            network,
            folder,
        })
    }

    /// Has the subject validate the config as it was rendered, and perhaps print its settings.
    pub async fn validate(&mut self, prints: bool) -> Result<(), PodError> {
        let validation = validation::validate(
            &self.spec,
            &self.history.rendered,
            self.folder(),
            &self.network,
            prints,
        );
        self.history.validation = validation.await?;
        Ok(())
    }

    /// Fails if the subject refuses the config as it was written, for any reason but a component
    /// that it lacks. The overlay could mend such a config.
    pub async fn require_valid(&self) -> Result<(), PodError> {
        let (config, folder) = (&self.history.rendered, self.folder());
        let validation =
            validation::validate(&self.spec, config, folder, &self.network, false).await?;
        let on_one_line = |output: String| output.split_whitespace().collect::<Vec<_>>().join(" ");
        validation
            .refusal
            .map_or(Ok(()), |output| Err(PodError::InvalidConfig(on_one_line(output))))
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
            self.listeners = Listeners::of(self.config(), &self.spec.sidecar_env);
            self.processes.pop();
        }
    }

    async fn launch(&mut self) -> Result<(), PodError> {
        let path = self.folder().join("config.yaml");
        self.config().write(&path)?;
        self.processes.push(self.spec.spawn(self.command(&path)?, &self.network)?);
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
                for port in self.listeners.grpc.into_iter().chain(self.listeners.http) {
                    if self.network.is_only_local(port).await {
                        self.history.local_ports.insert(port);
                    }
                }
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
        let Listeners { grpc, http, health, own_metrics } = &self.listeners;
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
        self.listeners.own_metrics
    }

    /// The subject's own metrics as its scraper gets them. Other clients get `_` for each dot.
    pub async fn own_metrics(&self) -> Option<String> {
        let with_dots = "text/plain;version=1.0.0;escaping=allow-utf-8,text/plain;version=0.0.4;escaping=allow-utf-8";
        self.network.get(self.listeners.own_metrics?, "/metrics", with_dots).await
    }

    /// Opens a connection to the OTLP/HTTP port, and leaves it idle as an SDK does between exports.
    pub async fn idle_connection(&self) -> io::Result<TcpStream> {
        let mut connection =
            self.network.connect(self.listeners.http.unwrap_or(ports::OTLP_HTTP)).await?;
        connection.write_all(b"GET / HTTP/1.1\r\nHost: sidecar\r\n\r\n").await?;
        connection.readable().await?;
        Ok(connection)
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

/// Keeps what `config` writes within the pod or, without namespaces, refuses a user's config that
/// could get past the gateway.
fn confine(
    spec: &PodSpec,
    config: &Config,
    network: &Network,
    scratch: &Path,
) -> Result<(), PodError> {
    let Some(sandbox) = network.sandbox() else {
        let risk = side_effects::needing_namespaces(config).filter(|_| spec.config.is_some());
        return risk.map_or(Ok(()), |part| Err(PodError::NotIsolated(part)));
    };
    let mut written = side_effects::written_paths(config);
    // A folder must not hide one within it.
    written.sort_by_key(|written| written.path);
    written.dedup_by_key(|written| written.path);
    for written in written {
        let path = expand(written.path, &spec.sidecar_env);
        sandbox.make_private(path.as_ref(), written.is_folder, scratch)?;
    }
    Ok(())
}

/// Has the workload send to the pod's address, as one in another pod would, and to its `own` ports.
fn point_at_sidecar(workload_env: &mut Environment, ip: IpAddr, own: Option<&Listeners>) {
    let own_ports = [
        (ports::OTLP_GRPC, own.and_then(|own| own.grpc)),
        (ports::OTLP_HTTP, own.and_then(|own| own.http)),
    ];
    for value in workload_env.values_mut() {
        for in_cluster in ["//127.0.0.1:", "//byoo-otel-collector:"] {
            for (usual, port) in own_ports {
                let address = format!("//{ip}:{}", port.unwrap_or(usual));
                *value = value.replace(&format!("{in_cluster}{usual}"), &address);
            }
            *value = value.replace(in_cluster, &format!("//{ip}:"));
        }
    }
}

fn overlay_for(spec: &PodSpec, rendered: &Config, network: &Network) -> Overlay {
    let mut overlay = Overlay::new(rendered.0.clone());
    match network {
        Network::Own(_) => overlay.fit_to_run(&spec.subject),
        Network::Shared(address) => overlay.fit_to(address.ip(), &spec.subject),
    }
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
