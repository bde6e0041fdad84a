//! Plays the kubelet for one pod: gives it an address and folders, and runs its sidecar.

mod fitting;
mod promises;
mod secret_files;
mod supervision;
mod validation;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use byoo_contract::launch::Environment;
use byoo_contract::ports;
use byoo_input::Source;
use byoo_mocks::gateway::Gateway;
use byoo_record::{Finding, Outcome};
use byoo_renderer::Flags;
use byoo_subject::overlay::{NO_CLOUD_DISCOVERY, Overlay};
use byoo_subject::{Exit, GRACE_PERIOD, PodAddress, Process, reaper};
use byoo_wire::transport::Transport;
use regex::Regex;
use tempfile::TempDir;
use tokio::net::TcpStream;

pub use self::secret_files::WrittenFile;
pub use self::supervision::Supervision;
use super::control_plane::Deployment;
use super::patience::Patience;
use super::{Trouble, platform};
use crate::runner::Runner;
use crate::scenario::Case;

const START_LIMIT: Duration = Duration::from_secs(30);
const START_POLL: Duration = Duration::from_millis(10);

/// How a collector says that it lacks a type of component.
static LACKS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"unknown type: \\?"(\w+)"#).ok());

fn lacked(process: &Process) -> Option<String> {
    Some(LACKS.as_ref()?.captures(&process.log())?[1].to_owned())
}

/// A deployed pod.
pub struct Pod {
    /// The subject's processes, one for each start.
    processes: Vec<Process>,
    /// Whether a step has ended the last of them.
    was_ended: bool,
    /// How long the last of them took to become healthy.
    start_up: Duration,
    /// Whether those processes are `byoo sidecar`, with the subject as their child.
    is_supervised: bool,
    flags: Flags,
    written: Vec<WrittenFile>,
    /// The config before the overlay.
    rendered: serde_json::Value,
    overlay: Overlay,
    patience: Patience,
    sidecar_env: Environment,
    workload_env: Environment,
    client: reqwest::Client,
    folder: TempDir,
    address: PodAddress,
}

impl Pod {
    /// Mounts the pod's files, renders its config and applies the overlay.
    pub async fn prepare(
        runner: &Runner,
        case: &Case,
        deployment: &Deployment,
        gateway: &Gateway,
    ) -> Result<Self, Trouble> {
        let (address, folder) = (PodAddress::claim().await?, reaper::scratch_folder()?);
        let manifest = &deployment.launch.manifest;
        let sidecar = manifest.collector().ok_or(Trouble::NothingDeployed)?;
        let mount = |name: &str| folder.path().join(name);
        let flags = Flags {
            accounts_secrets: mount("accounts-secrets.json"),
            secrets_folder: mount("secrets"),
            config_path: mount("rendered.yaml"),
            ..Flags::parse(&sidecar.args)?
        };
        std::fs::write(&flags.accounts_secrets, deployment.launch.secrets.current())?;
        std::fs::write(mount("ca.pem"), gateway.authority().ca_pem())?;

        let mut sidecar_env = sidecar.env.clone();
        let of_the_run = [
            ("OTEL_POD_IP", address.ip().to_string()),
            ("ESS_SECRETS_PATH", flags.secrets_folder.display().to_string()),
            ("HTTPS_PROXY", gateway.proxy_url()),
            ("HTTP_PROXY", gateway.proxy_url()),
            ("SSL_CERT_FILE", mount("ca.pem").display().to_string()),
            // Go would also read the system's folders of roots.
            ("SSL_CERT_DIR", mount("no-more-roots").display().to_string()),
        ];
        sidecar_env.extend(case.scenario.env.clone());
        sidecar_env.extend(
            of_the_run
                .into_iter()
                .chain(NO_CLOUD_DISCOVERY.map(|(key, value)| (key, value.into())))
                .map(|(key, value)| (key.into(), value)),
        );
        std::fs::create_dir(mount("no-more-roots"))?;

        runner.renderer.prepare(&flags, &sidecar_env).await?;
        let written = secret_files::survey(folder.path(), &flags)?;
        let config =
            match case.scenario.config.as_ref().and_then(|name| case.files.get(&name.value)) {
                Some(own) => own.clone(),
                None => Source::read(&flags.config_path, Source::YAML_LIMIT)?,
            };
        let rendered: serde_json::Value = byoo_input::parse(&config)?;
        let mut overlay = fitting::fit(rendered.clone(), runner, case, address.ip(), &sidecar_env);
        platform::mount_service_account(&mut overlay, &mount("service-account"), gateway)?;

        let mut workload_env = manifest.workload().env.clone();
        for value in workload_env.values_mut() {
            for in_cluster in ["//127.0.0.1:", "//byoo-otel-collector:"] {
                *value = value.replace(in_cluster, &format!("//{}:", address.ip()));
            }
        }
        Ok(Self {
            processes: Vec::new(),
            was_ended: false,
            start_up: Duration::ZERO,
            is_supervised: case.scenario.supervised,
            flags,
            written,
            patience: Patience::of(&overlay, &runner.subject),
            rendered,
            overlay,
            sidecar_env,
            workload_env,
            client: Transport::plain().http_client()?,
            folder,
            address,
        })
    }

    /// Starts the subject and waits until it is healthy. A subject that names a dispensable
    /// component as unknown is started again without it, in this case and in later ones.
    pub async fn start(&mut self, runner: &Runner) -> Result<(), Trouble> {
        let mut left_out = runner.lacks.lock().clone();
        loop {
            for kind in &left_out {
                self.overlay.do_without(kind);
            }
            let Err(trouble) = self.launch(runner).await else { return Ok(()) };
            let Some(lacked) = self.processes.last().and_then(lacked) else {
                return Err(trouble);
            };
            if !self.overlay.do_without(&lacked) || !left_out.insert(lacked.clone()) {
                return Err(Trouble::Unsupported(lacked));
            }
            runner.lacks.lock().insert(lacked);
            self.processes.pop();
        }
    }

    fn config_path(&self) -> PathBuf {
        self.folder.path().join("config.yaml")
    }

    async fn launch(&mut self, runner: &Runner) -> Result<(), Trouble> {
        std::fs::write(self.config_path(), serde_saphyr::to_string(&self.overlay.config)?)?;
        let mut command = self.command(&runner.subject)?;
        command.envs(&self.sidecar_env);
        let cannot_start =
            |cause| Trouble::CannotStart { subject: runner.subject.to_string(), cause };
        self.processes.push(Process::spawn(command).map_err(cannot_start)?);
        self.was_ended = false;
        let began = std::time::Instant::now();
        // Counted in polls, so that a starved machine gets longer.
        for _ in 0..START_LIMIT.as_millis() / START_POLL.as_millis() {
            tokio::time::sleep(START_POLL).await;
            if let Some(process) = self.processes.last_mut()
                && (!process.is_running() || self.is_supervised && lacked(process).is_some())
            {
                return Err(Trouble::ExitedEarly(process.stop().await?.status));
            }
            if self.is_healthy().await {
                self.start_up = began.elapsed();
                return Ok(());
            }
        }
        Err(Trouble::NeverHealthy(START_LIMIT))
    }

    /// Whether its OTLP ports are open, and its health check, if it has one, passes.
    pub async fn is_healthy(&self) -> bool {
        let protocols =
            self.overlay.components("receivers", &["otlp"]).next().map(|it| &it["protocols"]);
        for (protocol, port) in [("grpc", ports::OTLP_GRPC), ("http", ports::OTLP_HTTP)] {
            let is_configured = protocols.is_some_and(|all| all.get(protocol).is_some());
            if is_configured && TcpStream::connect((self.address.ip(), port)).await.is_err() {
                return false;
            }
        }
        match self.overlay.health_check() {
            Some((_, path)) => self.get(ports::HEALTH, path).await.is_some(),
            None => true,
        }
    }

    /// What is wrong with the ports of its config, as that was before the overlay.
    pub fn wrong_ports(&self) -> Vec<Finding> {
        promises::broken_promises(&self.rendered)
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
        self.was_ended |= self.is_running();
        self.processes.iter_mut().for_each(Process::terminate);
    }

    /// Sends the subject SIGKILL, and waits until it is gone.
    pub async fn kill(&mut self) -> Result<(), Trouble> {
        self.was_ended |= self.is_running();
        for process in &mut self.processes {
            process.kill();
            process.stop().await?;
        }
        Ok(())
    }

    /// Stops the subject, notes if it had crashed or would not stop, and says how it ended.
    pub async fn stop(&mut self, findings: &mut Vec<Finding>) -> Result<Option<Exit>, Trouble> {
        self.terminate();
        let Some(process) = self.processes.last_mut() else { return Ok(None) };
        let exit = process.stop().await?;
        if !self.was_ended {
            findings.push(Finding::new(
                Outcome::Crashed,
                format!("the subject ended by itself, with {}", exit.status),
            ));
        } else if exit.after_sigterm.is_some_and(|took| took >= GRACE_PERIOD) {
            findings.push(Finding::new(
                Outcome::SlowShutdown,
                "the subject had to be killed after the grace period",
            ));
        }
        Ok(Some(exit))
    }

    /// The subject's process group, the pod's folder, and how long the subject took to start.
    pub fn last_start(&self) -> Option<(u32, PathBuf, Duration)> {
        Some((self.processes.last()?.id(), self.folder.path().into(), self.start_up))
    }

    /// Whether the subject has yet to exit.
    pub fn is_running(&mut self) -> bool {
        self.processes.last_mut().is_some_and(Process::is_running)
    }

    /// What the subject has printed, over all its starts.
    pub fn log(&self) -> String {
        self.processes.iter().map(Process::log).collect()
    }

    /// The config that the subject runs, and what was changed in it.
    pub fn overlay(&self) -> &Overlay {
        &self.overlay
    }

    /// What the renderer wrote.
    pub fn written_files(&self) -> &[WrittenFile] {
        &self.written
    }

    /// The pod's address.
    pub fn ip(&self) -> std::net::IpAddr {
        self.address.ip()
    }

    /// The variables of the workload's container.
    pub fn workload_env(&self) -> &Environment {
        &self.workload_env
    }

    pub(super) fn patience(&self) -> Patience {
        self.patience
    }
}
