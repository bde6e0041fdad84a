//! All that happens to a pod before its collector starts: its files, its config and the overlay.

use std::fs::{self, Permissions};
use std::io;
use std::net::IpAddr;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use byoo_contract::launch::Environment;
use byoo_contract::ports;
use byoo_mocks::cluster::KUBERNETES_HOST;
use byoo_mocks::gateway::Gateway;
use byoo_renderer::Flags;

use super::{Pod, PodHistory, Stage};
use crate::adaptation::{Adaptation, Fallback};
use crate::config::Config;
use crate::config_pipe::ConfigPipe;
use crate::error::PodError;
use crate::listeners::{Listeners, expand};
use crate::network::Network;
use crate::overlay::{DISPENSABLE, NO_CLOUD_DISCOVERY};
use crate::renderer::RenderError;
use crate::sidecar::{COLLECTOR_PATH, Sidecar};
use crate::spec::{PodSpec, SERVICE_ACCOUNT, SERVICE_ACCOUNT_TOKEN};
use crate::time_scale::TimeScale;
use crate::validation::Validator;
use crate::waits::Waits;
use crate::{reaper, side_effects, written_files};

/// The folder, within the pod's, of its own copies of system files.
const SYSTEM_FILES: &str = "system";
const SERVICE_ACCOUNT_FILES: &str = "service-account";

impl Pod {
    /// Mounts the pod's files, renders its config and applies the overlay. Its only way out is
    /// `gateway`.
    pub async fn prepare(spec: PodSpec, gateway: &Gateway) -> Result<Self, PodError> {
        let mut pod = Self::create(spec, gateway).await?;
        let own = pod.spec.config.as_ref().map(byoo_input::parse).transpose()?.map(Config);
        if let Some(own) = &own {
            pod.mount_for(own)?;
        }
        if let Some(sidecar) = pod.spec.subject.sidecar().cloned() {
            pod.render_by(&sidecar, own.as_ref()).await?;
        } else {
            let PodSpec { renderer, sidecar_env, secrets, .. } = &pod.spec;
            renderer.prepare(&pod.flags, sidecar_env, secrets).await?;
        }
        pod.written = written_files::list(pod.folder(), &pod.flags)?;
        pod.history.rendered = if let Some(own) = own {
            own
        } else {
            let rendered = Config::read(&pod.flags.config_path)?;
            pod.mount_for(&rendered)?;
            rendered
        };
        pod.history.overlay = pod.adaptation.whole(pod.rendered());
        // A rendered config must have the ports that the agent tells the workload of.
        let own_ports = pod.spec.config.is_some().then(|| pod.listeners());
        let ip = pod.ip();
        point_at_sidecar(&mut pod.spec.workload_env, ip, own_ports.as_ref());
        Ok(pod)
    }

    /// A pod with its network, files and variables, and no config yet.
    async fn create(mut spec: PodSpec, gateway: &Gateway) -> Result<Self, PodError> {
        let (mut network, folder) = (Network::create().await?, reaper::scratch_folder()?);
        let (ip, mount) = (network.ip(), |name: &str| folder.path().join(name));
        for name in [SYSTEM_FILES, SERVICE_ACCOUNT_FILES, "no-more-roots", "secrets", "rendered"] {
            fs::create_dir(mount(name))?;
        }
        let proxy = match &mut network {
            Network::Own(sandbox) => sandbox.connect_to(gateway, &mount(SYSTEM_FILES))?,
            Network::Shared(_) => gateway.proxy_url(),
        };
        let flags = Flags {
            accounts_secrets: mount("accounts-secrets.json"),
            secrets_folder: mount("secrets"),
            config_path: mount("rendered/config.yaml"),
            ..Flags::parse(&spec.args).map_err(io::Error::other)?
        };
        let (roots, service_account) = (mount("ca.pem"), mount(SERVICE_ACCOUNT_FILES));
        fs::write(&flags.accounts_secrets, &spec.accounts_secrets)?;
        fs::write(&roots, gateway.authority().ca_pem())?;
        fs::write(service_account.join("token"), SERVICE_ACCOUNT_TOKEN)?;
        // The real Datadog exporter panics if it finds a token without this.
        fs::write(service_account.join("namespace"), "default")?;
        fs::copy(&roots, service_account.join("ca.crt"))?;
        let of_the_run = [
            ("OTEL_POD_IP", ip.to_string()),
            ("KUBERNETES_SERVICE_HOST", KUBERNETES_HOST.into()),
            ("KUBERNETES_SERVICE_PORT", "443".into()),
            ("NO_PROXY", ip.to_string()),
            ("ESS_SECRETS_PATH", flags.secrets_folder.display().to_string()),
            ("HTTPS_PROXY", proxy.clone()),
            ("HTTP_PROXY", proxy),
            ("SSL_CERT_FILE", roots.display().to_string()),
            // Go would also read the system's folders of roots.
            ("SSL_CERT_DIR", mount("no-more-roots").display().to_string()),
        ];
        spec.sidecar_env.extend(of_the_run.map(|(key, value)| (key.into(), value)));
        spec.sidecar_env.extend(NO_CLOUD_DISCOVERY.map(|(key, value)| (key.into(), value.into())));

        let is_unlisted =
            |kind: &&str| spec.components.as_ref().is_some_and(|listed| !listed.contains(*kind));
        let fallback =
            Fallback { address: ip, service_account: service_account.display().to_string() };
        let adaptation = Adaptation {
            subject: spec.subject.clone(),
            rules: spec.overlay,
            fallback: network.sandbox().is_none().then_some(fallback),
            has_tracing_backend: spec.sidecar_env.contains_key("OTEL_EXPORTER_OTLP_ENDPOINT"),
            lacks: DISPENSABLE.into_iter().filter(is_unlisted).map(String::from).collect(),
            scaled: None,
        };
        Ok(Self {
            processes: Vec::new(),
            start_up: Duration::ZERO,
            spec,
            flags,
            written: Vec::new(),
            history: PodHistory::default(),
            adaptation,
            pipe: None,
            undisturbed_since: None,
            network,
            folder,
        })
    }

    /// Mounts what `config` reads and writes or, without namespaces, refuses a user's config that
    /// could get past the gateway.
    fn mount_for(&self, config: &Config) -> Result<(), PodError> {
        let Some(sandbox) = self.network.sandbox() else {
            let risk =
                side_effects::needing_namespaces(config).filter(|_| self.spec.config.is_some());
            return risk.map_or(Ok(()), |part| Err(PodError::NotIsolated(part)));
        };
        let (scratch, text) = (self.folder().join(SYSTEM_FILES), config.to_string());
        // On a machine that is itself a pod, this also hides the real token.
        if text.contains(SERVICE_ACCOUNT) || text.contains("kubernetes_sd_configs") {
            let files = self.folder().join(SERVICE_ACCOUNT_FILES);
            sandbox.mount_folder(&files, SERVICE_ACCOUNT.as_ref(), &scratch)?;
        }
        let mut written = side_effects::written_paths(config);
        // A folder must not hide one within it.
        written.sort_by_key(|written| written.path);
        written.dedup_by_key(|written| written.path);
        for written in written {
            let path = expand(written.path, &self.spec.sidecar_env);
            sandbox.make_private(path.as_ref(), written.is_folder, &scratch)?;
        }
        Ok(())
    }

    /// Starts a sidecar, and waits until its collector asks for the config. That is the user's
    /// `own`, if there is one.
    async fn render_by(&mut self, sidecar: &Sidecar, own: Option<&Config>) -> Result<(), PodError> {
        let rendered = self.flags.config_path.clone();
        if let Some(own) = own {
            own.write(&rendered)?;
            self.flags.telemetries.clear();
        }
        if self.spec.subject.is_image() {
            // Its user is not ours. The pod's folder is within a private one.
            for folder in rendered.parent().into_iter().chain([&*self.flags.secrets_folder]) {
                fs::set_permissions(folder, Permissions::from_mode(0o777))?;
            }
        }
        let pipe = self.config_path();
        match (sidecar.shim(&rendered, &pipe)?, self.network.sandbox()) {
            (Some(script), Some(sandbox)) => {
                sandbox.install(
                    COLLECTOR_PATH.as_ref(),
                    &script,
                    &self.folder().join(SYSTEM_FILES),
                )?;
            }
            _ if sidecar.needs_shim() => return Err(PodError::NoMount),
            _ => {}
        }
        self.pipe = Some(ConfigPipe::create(pipe, rendered)?);
        self.spawn()?;
        match self.await_stage(Stage::Rendered).await {
            Ok(()) if self.has_read_config() => Ok(()),
            Ok(()) if sidecar.needs_shim() => Err(PodError::NotIntercepted(
                "with `collector=`, it must run /app/otelcol-contrib on its --otel-config-path",
            )),
            Ok(()) => Err(PodError::NotIntercepted(
                "it must pass the arguments after `--` on to its collector",
            )),
            Err(PodError::InvalidConfig(why)) => Err(RenderError::Refused(why).into()),
            Err(PodError::ExitedEarly(status)) => {
                Err(RenderError::of_exit(status, &self.last_log()).into())
            }
            Err(error) => Err(error),
        }
    }

    fn validator(&self) -> Validator<'_> {
        Validator { spec: &self.spec, folder: self.folder(), network: &self.network }
    }

    /// Has the subject validate the config as it was rendered, and perhaps print its settings.
    pub async fn validate(&mut self, prints: bool) -> Result<(), PodError> {
        if self.pipe.is_some() && self.spec.components.is_none() {
            self.history.validation.settings = prints.then(|| Err(UNKNOWN_COLLECTOR.into()));
            return Ok(());
        }
        let validator = self.validator();
        self.history.validation =
            validator.validate(self.rendered(), &self.adaptation, prints).await?;
        Ok(())
    }

    /// Fails if the subject refuses the config as it was written, for any reason but a component
    /// that it lacks. The overlay could mend such a config.
    pub async fn require_valid(&mut self) -> Result<(), PodError> {
        // A script that cannot list its components may not take other subcommands either.
        if self.spec.components.is_none() {
            let unobserved = "whether configs are valid without the overlay: the subject's collector has no `components` command";
            self.history.overlay.unobserved.insert(unobserved.into());
            return Ok(());
        }
        let validation =
            self.validator().validate(self.rendered(), &self.adaptation, false).await?;
        let on_one_line = |output: String| output.split_whitespace().collect::<Vec<_>>().join(" ");
        validation
            .refusal
            .map_or(Ok(()), |output| Err(PodError::InvalidConfig(on_one_line(output))))
    }

    /// Shortens all of the subject's waits by one factor, which `choose` picks when it is told the
    /// largest that they allow.
    pub async fn scale_time(
        &mut self,
        choose: impl FnOnce(TimeScale) -> TimeScale,
    ) -> Result<TimeScale, PodError> {
        if self.spec.components.is_none() {
            return Err(PodError::NotScaled(UNKNOWN_COLLECTOR.into()));
        }
        let mut config = self.adaptation.least(self.rendered()).config;
        let waits = self.effective_waits(&config).await?;
        let scale = choose(waits.fastest());
        if scale == TimeScale::REAL {
            return Ok(scale);
        }
        let scaled = waits.shortened(scale);
        scaled.write_to(&mut config);
        // A wrapper script may have the last word on a setting.
        if self.effective_waits(&config).await? != scaled {
            return Err(PodError::NotScaled("the subject overrides its config's times".into()));
        }
        self.adaptation.scaled = Some(scaled);
        let mut overlay = self.adaptation.whole(self.rendered());
        overlay.unobserved.append(&mut self.history.overlay.unobserved);
        self.history.overlay = overlay;
        Ok(scale)
    }

    async fn effective_waits(&self, config: &Config) -> Result<Waits, PodError> {
        let printed = self.validator().settings(config).await?;
        let printed = printed.map_err(|_| "the subject has no `print-config`".to_owned());
        let (is_embedded, rules) = (self.spec.subject.is_embedded(), self.spec.overlay);
        let waits = printed.and_then(|effective| Waits::of(&Config(effective), is_embedded, rules));
        waits.map_err(PodError::NotScaled)
    }
}

const UNKNOWN_COLLECTOR: &str = "the subject's collector cannot be asked for its settings";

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
