//! Renders a BYOO sidecar's Collector configuration and secret files.
//!
//! [`render`] is a pure function of the attached endpoints, the sidecar's [`Settings`] and the
//! shape of the [`Secrets`]. [`prepare`] does what a sidecar does before it starts its collector.

mod config;
mod enrichment;
mod error;
mod files;
mod flags;
mod overrides;
mod pipelines;
mod providers;
mod scrape;
mod secrets;
mod service;
mod settings;
mod text;
mod variables;
mod workload;

use byoo_contract::launch::{Environment, Telemetries};
pub use config::Config;
pub use error::Error;
pub use flags::{Flags, parse_input};
pub use providers::{Exporter, inline_exporter};
pub use secrets::Secrets;
pub use settings::Settings;

/// Builds the Collector configuration for one sidecar.
///
/// `secrets` decides only which files and headers are named. An endpoint whose secret is not
/// there gets its provider's usual ones.
pub fn render(
    telemetries: &Telemetries,
    settings: &Settings,
    secrets: &Secrets,
) -> Result<Config, Error> {
    let mut config = service::base(settings);
    for (signal, destination) in telemetries.attached() {
        let exporter = providers::exporter(signal, destination, settings, secrets)?;
        pipelines::add(&mut config, signal, exporter, settings);
    }
    if config.service.pipelines.is_empty() {
        return Err(Error::NothingAttached);
    }
    pipelines::finish(&mut config, settings);
    Ok(config)
}

/// Writes the secret files and, unless `flags` has no telemetries, the configuration.
///
/// Nothing is written unless all of the input is valid.
pub fn prepare(flags: &Flags, environment: &Environment) -> Result<(), Error> {
    let secrets = Secrets::read(&flags.accounts_secrets)?;
    let config = render_launch(flags, environment, &secrets)?;
    secrets.write(&flags.secrets_folder)?;
    config.map_or(Ok(()), |config| config.write(&flags.config_path))
}

/// Renders what `flags` asks for, if anything, and requires a secret for each endpoint.
pub fn render_launch(
    flags: &Flags,
    environment: &Environment,
    secrets: &Secrets,
) -> Result<Option<Config>, Error> {
    let Some(telemetries) = flags.decode_telemetries()? else { return Ok(None) };
    if let Some((_, it)) = telemetries.attached().find(|(_, it)| secrets.get(&it.name).is_none()) {
        return Err(Error::MissingSecret(it.name.clone()));
    }
    let mut environment = environment.clone();
    let folder = environment.entry(settings::SECRETS_PATH.into()).or_default();
    if folder.is_empty() {
        *folder = flags.secrets_folder.to_string_lossy().into_owned();
    }
    render(&telemetries, &Settings::from_env(&environment)?, secrets).map(Some)
}

/// This process's variables, for the callers that are a sidecar themselves.
pub fn process_environment() -> Environment {
    let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
    std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect()
}
