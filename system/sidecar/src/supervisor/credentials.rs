//! Keeps the secret files and the configuration in step with the accounts secrets.

use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::launch::Environment;
use byoo_renderer::{Error, Flags, Secrets, Settings, render_launch};

use super::SECRETS_POLL;
use super::metrics::{Metrics, Operation};

/// How long the secrets may take to appear. Another container of the pod fetches them.
const SECRETS_WAIT: Duration = Duration::from_mins(3);

pub(super) struct Credentials {
    flags: Flags,
    environment: Environment,
    metrics: Arc<Metrics>,
    installed: Secrets,
    /// Why the latest secrets were refused, so that the log says it once.
    refusal: Option<String>,
}

impl Credentials {
    /// Waits for the accounts secrets, and writes the first files.
    pub async fn install(
        flags: Flags,
        environment: Environment,
        metrics: Arc<Metrics>,
    ) -> Result<Self, Error> {
        // No secret can mend a wrong launch, so that is refused before the wait.
        if let Some(telemetries) = flags.decode_telemetries()? {
            let settings = Settings::from_env(&environment)?;
            byoo_renderer::render(&telemetries, &settings, &Secrets::default())?;
        }
        let began = Instant::now();
        if !flags.accounts_secrets.exists() {
            tracing::info!(file = %flags.accounts_secrets.display(), "Waiting for the secrets");
        }
        while !flags.accounts_secrets.exists() && began.elapsed() < SECRETS_WAIT {
            tokio::time::sleep(SECRETS_POLL).await;
        }
        let secrets = Secrets::read(&flags.accounts_secrets)?;
        let installed = Secrets::default();
        let mut credentials = Self { flags, environment, metrics, installed, refusal: None };
        credentials.write(secrets)?;
        Ok(credentials)
    }

    /// Installs any change to the secrets, and says whether it concerns the collector. Secrets
    /// that cannot be used leave the old ones in place.
    pub fn refresh(&mut self) -> bool {
        let outcome = self.metrics.clone().record(Operation::CheckSecrets, || self.try_refresh());
        let refusal = outcome.as_ref().err().map(ToString::to_string);
        if refusal.is_some() && refusal != self.refusal {
            tracing::warn!(error = refusal, "Keeping the current secrets");
        }
        self.refusal = refusal;
        outcome.unwrap_or(false)
    }

    fn try_refresh(&mut self) -> Result<bool, Error> {
        let latest = Secrets::read(&self.flags.accounts_secrets)?;
        if latest == self.installed {
            return Ok(false);
        }
        let changed = |name: &str| latest.get(name) != self.installed.get(name);
        let telemetries = self.flags.decode_telemetries()?;
        let in_use =
            telemetries.is_none_or(|input| input.attached().any(|(_, input)| changed(&input.name)));
        self.write(latest).map(|()| in_use)
    }

    /// Renders again too, since a secret's shape decides which headers and files are named.
    fn write(&mut self, secrets: Secrets) -> Result<(), Error> {
        let Self { flags, environment, metrics, installed, .. } = self;
        let config = metrics
            .record(Operation::GenerateConfig, || render_launch(flags, environment, &secrets))?;
        metrics.record(Operation::ExtractSecrets, || secrets.write(&flags.secrets_folder))?;
        config.map_or(Ok(()), |config| config.write(&flags.config_path))?;
        installed.remove_replaced(&secrets, &flags.secrets_folder)?;
        *installed = secrets;
        Ok(())
    }
}
