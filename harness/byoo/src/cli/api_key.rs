//! `byoo api-key`.

use std::process::ExitCode;

use byoo_api::model::KeyRequest;
use byoo_api::scope::{FUNCTION_KEY_DEFAULTS, TASK_KEY_DEFAULTS};
use byoo_contract::launch::WorkloadKind;

use super::exit::Failure;
use super::tenant::{self, Args, table};

const EXAMPLE: &str =
    "Example:\n  byoo api-key generate --for function --scopes manage_telemetries,update_secrets";

#[derive(clap::Subcommand)]
#[command(after_help = format!("{}\n\n{EXAMPLE}", tenant::VARIABLES))]
pub enum Command {
    /// Generates a key with NVCF_TOKEN, and saves it in place of the last one of its kind
    #[command(after_help = EXAMPLE)]
    Generate {
        /// `function` or `task`
        #[arg(long = "for", value_name = "KIND", default_value_t)]
        kind: WorkloadKind,
        /// The key's scopes, in place of the default ones
        #[arg(long, value_delimiter = ',')]
        scopes: Vec<String>,
    },
}

pub fn run(
    Args { command: Command::Generate { kind, scopes }, output }: Args<Command>,
) -> Result<ExitCode, Failure> {
    let scopes: Vec<_> = match (&scopes[..], kind) {
        ([], WorkloadKind::Function) => FUNCTION_KEY_DEFAULTS.into(),
        ([], WorkloadKind::Task) => TASK_KEY_DEFAULTS.into(),
        (given, _) => given.iter().map(|scope| scope.trim()).collect(),
    };
    let (client, url) = (tenant::key_client()?, tenant::url(kind)?);
    tenant::complete(async {
        let key = client.generate_key(&KeyRequest::new(&scopes)).await?;
        let path = tenant::save_key(&url, kind, &key.value)?;
        // Only a program that asks for JSON is shown the key.
        output.print(
            "key",
            &key,
            &table(&[("Scopes", scopes.join(", ")), ("Saved In", path.display().to_string())]),
        )
    })
}
