//! The flags with which the agent launches a sidecar.

use std::path::PathBuf;

use byoo_contract::launch::{ACCOUNTS_SECRETS_PATH, RenderInput, SECRETS_FOLDER, Telemetries};

use crate::Error;
use crate::text::{decode_base64, without_bom};

/// Where a sidecar finds its input and leaves its files.
#[derive(Debug, Clone, PartialEq, Eq, clap::Args)]
pub struct Flags {
    /// The JSON object that holds each endpoint's secret by name
    #[arg(long = "byoo-accounts-secrets", value_name = "FILE")]
    #[arg(default_value = ACCOUNTS_SECRETS_PATH)]
    pub accounts_secrets: PathBuf,
    /// Where to write the secret files
    #[arg(long = "byoo-secrets-folder", value_name = "DIR", default_value = SECRETS_FOLDER)]
    pub secrets_folder: PathBuf,
    /// Where to write the Collector configuration
    #[arg(long = "otel-config-path", value_name = "FILE")]
    #[arg(default_value = "/etc/byoo-otel-collector/config.yaml")]
    pub config_path: PathBuf,
    /// The attached endpoints, as base64 JSON. If empty, the configuration is used as it is
    #[arg(long, value_name = "BASE64", default_value = "", hide_default_value = true)]
    pub telemetries: String,
}

impl Flags {
    /// Reads a sidecar container's arguments, without the program name.
    pub fn parse(args: &[String]) -> Result<Self, Error> {
        let command = clap::Command::new("sidecar").no_binary_name(true);
        let matches = <Self as clap::Args>::augment_args(command).try_get_matches_from(args)?;
        Ok(clap::FromArgMatches::from_arg_matches(&matches)?)
    }

    /// The arguments that [`parse`](Self::parse) reads back as these flags.
    pub fn to_args(&self) -> Vec<String> {
        [
            ("--byoo-accounts-secrets", self.accounts_secrets.display().to_string()),
            ("--byoo-secrets-folder", self.secrets_folder.display().to_string()),
            ("--telemetries", self.telemetries.clone()),
            ("--otel-config-path", self.config_path.display().to_string()),
        ]
        .into_iter()
        .flat_map(|(flag, value)| [flag.to_owned(), value])
        .collect()
    }

    /// The attached endpoints, unless the flag is empty.
    pub fn decode_telemetries(&self) -> Result<Option<Telemetries>, Error> {
        if self.telemetries.trim().is_empty() {
            return Ok(None);
        }
        parse_input(&decode_base64(&self.telemetries).map_err(Error::Input)?).map(Some)
    }
}

/// Reads the JSON document whose `telemetries` key holds the attached endpoints.
pub fn parse_input(json: &str) -> Result<Telemetries, Error> {
    let input = serde_json::from_str::<RenderInput>(without_bom(json));
    input.map(|parsed| parsed.telemetries).map_err(|error| Error::Input(error.to_string()))
}
