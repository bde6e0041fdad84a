//! What the tenant's commands share: where the API is, which credential to use, and how replies
//! are shown. The variables are those of `nvcf-cli`, but no URL has a default.

mod definition;
mod saved_keys;

use std::fmt::Write;
use std::process::ExitCode;

use byoo_api::model::TelemetryIds;
use byoo_api::{Client, ClientError, Problem};
use byoo_contract::launch::WorkloadKind;
use byoo_record::report::terminal::inert;
use serde::Serialize;

pub use self::definition::DefinitionArgs;
pub use self::saved_keys::save_key;
use super::exit::Failure;
use super::output::Format;
use super::runtime::runtime;

const BASE_URL: &str = "NVCF_BASE_HTTP_URL";
const TOKEN: &str = "NVCF_TOKEN";

/// The end of each tenant command's help.
pub const VARIABLES: &str = "\
Variables:
  NVCF_BASE_HTTP_URL     The API's URL (required)
  NVCF_BASE_NVCT_URL     The task API's URL, if it is another
  API_KEYS_SERVICE_URL   The key service's URL, if it is another
  NVCF_TOKEN             A token; it wins over any key
  NVCF_API_KEY           A function key; it wins over the one that `api-key generate` saved
  NVCF_NVCT_API_KEY      A task key, likewise";

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn url_in(name: &str) -> Result<String, Failure> {
    let url =
        variable(name).or_else(|| variable(BASE_URL)).map(|url| url.trim_end_matches('/').into());
    url.ok_or_else(|| {
        Failure::bad_input(format!("set {BASE_URL} to the API's URL; `byoo up` prints one"))
    })
}

/// The URL of the API for functions and telemetry, or for tasks.
pub fn url(kind: WorkloadKind) -> Result<String, Failure> {
    url_in(match kind {
        WorkloadKind::Function => BASE_URL,
        WorkloadKind::Task => "NVCF_BASE_NVCT_URL",
    })
}

/// A client of that API.
pub fn client(kind: WorkloadKind) -> Result<Client, Failure> {
    let url = url(kind)?;
    let key_variable = match kind {
        WorkloadKind::Function => "NVCF_API_KEY",
        WorkloadKind::Task => "NVCF_NVCT_API_KEY",
    };
    let credential = match variable(TOKEN).or_else(|| variable(key_variable)) {
        None => saved_keys::saved_key(&url, kind)?,
        given => given,
    };
    let missing = || {
        Failure::bad_input(format!("set {TOKEN} or {key_variable}, or run `byoo api-key generate`"))
    };
    Ok(Client::new(&url, &credential.ok_or_else(missing)?)?)
}

/// A client of the key service, which only takes a token.
pub fn key_client() -> Result<Client, Failure> {
    let url = url_in("API_KEYS_SERVICE_URL")?;
    let token = variable(TOKEN)
        .ok_or_else(|| Failure::bad_input(format!("set {TOKEN} to generate a key")))?;
    Ok(Client::new(&url, &token)?)
}

/// Runs a command that has no verdict of its own.
pub fn complete(command: impl Future<Output = Result<(), Failure>>) -> Result<ExitCode, Failure> {
    runtime()?.block_on(command).map(|()| ExitCode::SUCCESS)
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        match &error {
            ClientError::Refused { status, .. } if !status.is_client_error() => {
                Self::could_not_run(error)
            }
            ClientError::Transport(_) => Self::could_not_run(error),
            _ => Self::bad_input(error),
        }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::bad_input(problem)
    }
}

/// The arguments of a tenant command.
#[derive(clap::Args)]
pub struct Args<Command: clap::Subcommand> {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub output: Output,
}

/// The flag that every tenant command takes.
#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// Prints the reply as JSON
    #[arg(long, global = true)]
    json: bool,
}

impl Output {
    /// Prints `{key: value}`, as the API wraps it, or `text`.
    pub fn print(self, key: &str, value: &impl Serialize, text: &str) -> Result<(), Failure> {
        let format = if self.json { Format::Json } else { Format::Text };
        format.print(&serde_json::json!({ key: value }), text)
    }
}

/// One line for each label and value. Control characters in a value are escaped.
pub fn table(rows: &[(&str, String)]) -> String {
    rows.iter().fold(String::new(), |mut text, (label, value)| {
        writeln!(text, "{:<14}{}", format!("{label}:"), inert(value)).ok();
        text
    })
}

/// A workload's attached endpoints, under a heading.
pub fn telemetries(ids: Option<TelemetryIds>) -> String {
    let Some(ids) = ids else { return "Telemetries:  none\n".into() };
    let rows = [("  Logs", ids.logs), ("  Metrics", ids.metrics), ("  Traces", ids.traces)];
    let rows: Vec<_> =
        rows.into_iter().filter_map(|(label, id)| Some((label, id?.to_string()))).collect();
    format!("Telemetries:\n{}", table(&rows))
}

/// A status as the API spells it.
pub fn spelled(status: impl Serialize) -> String {
    serde_json::json!(status).as_str().unwrap_or_default().into()
}
