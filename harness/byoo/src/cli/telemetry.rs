//! `byoo telemetry`.

use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use byoo_api::model::{Secret, Telemetry, TelemetryRequest};
use byoo_contract::launch::WorkloadKind;
use byoo_contract::{Protocol, Provider, Signal};
use byoo_input::Source;
use uuid::Uuid;

use super::exit::Failure;
use super::tenant::{self, Args, table};

#[derive(clap::Subcommand)]
#[command(after_help = format!("{}\n\nExample:\n  byoo telemetry list", tenant::VARIABLES))]
pub enum Command {
    /// Registers an endpoint, and prints its ID
    #[command(after_help = "\
Example:
  byoo telemetry create --name hec --provider SPLUNK --type LOGS \\
    --endpoint https://hec.example.test:8088/services/collector --secret-file token.txt")]
    Create(Create),
    /// Lists the account's endpoints
    #[command(after_help = "Example:\n  byoo telemetry list --json")]
    List,
    /// Shows one endpoint
    #[command(after_help = "Example:\n  byoo telemetry get \"$ID\"")]
    Get {
        /// The endpoint's ID
        id: Uuid,
    },
    /// Deletes an endpoint and its secret, unless a function refers to it
    #[command(after_help = "Example:\n  byoo telemetry delete \"$ID\" --force")]
    Delete {
        /// The endpoint's ID
        id: Uuid,
        /// Does not ask first
        #[arg(long)]
        force: bool,
    },
    /// Replaces an endpoint's secret; it needs the `update_secrets` scope too
    #[command(
        after_help = "Example:\n  byoo telemetry update-secret \"$ID\" --secret-file new-token.txt"
    )]
    UpdateSecret {
        /// The endpoint's ID
        id: Uuid,
        #[command(flatten)]
        secret: SecretArgs,
    },
}

#[derive(clap::Args)]
pub struct Create {
    /// The name of the endpoint and of its secret
    #[arg(long)]
    name: String,
    /// A URL or site, as the provider defines it
    #[arg(long)]
    endpoint: String,
    #[arg(long, help = format!("One of {}", Provider::NAMES.join(", ")))]
    provider: Provider,
    /// LOGS, METRICS or TRACES; repeat it, or use commas
    #[arg(long = "type", value_name = "TYPE", required = true, value_delimiter = ',')]
    types: Vec<Signal>,
    /// How workloads send to their sidecar: HTTP or GRPC
    #[arg(long, default_value_t)]
    protocol: Protocol,
    #[command(flatten)]
    secret: SecretArgs,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct SecretArgs {
    /// A file with a token, or a JSON object if it starts with `{`; `-` is standard input
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
    /// The secret itself, which other users of this machine can then see
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    secret: Option<String>,
}

impl SecretArgs {
    fn read(self, name: String) -> Result<Secret, Failure> {
        let source = match self.secret_file {
            Some(path) if path == Path::new("-") => {
                Source::read(Path::new("/dev/stdin"), Source::YAML_LIMIT)?
            }
            Some(path) => Source::read(&path, Source::YAML_LIMIT)?,
            None => Source::new("--secret", &self.secret.unwrap_or_default()),
        };
        let value = crate::secret_file::parse(&source)?;
        Ok(Secret { name, value })
    }
}

pub fn run(Args { command, output }: Args<Command>) -> Result<ExitCode, Failure> {
    let client = || tenant::client(WorkloadKind::Function);
    let show = |telemetry: Telemetry| output.print("telemetry", &telemetry, &describe(&telemetry));
    tenant::complete(async {
        match command {
            Command::Create(create) => {
                let request = create.into_request()?;
                show(client()?.create_telemetry(&request).await?)
            }
            Command::List => {
                let all = client()?.telemetries().await?;
                let text = all.iter().map(describe).collect::<Vec<_>>().join("\n");
                output.print(
                    "telemetries",
                    &all,
                    if all.is_empty() { "No telemetry endpoints.\n" } else { &text },
                )
            }
            Command::Get { id } => show(client()?.telemetry(id).await?),
            Command::Delete { id, force } => {
                let client = client()?;
                if !force {
                    confirm(&client.telemetry(id).await?)?;
                }
                client.delete_telemetry(id).await?;
                output.print("deleted", &id, &format!("Deleted {id}.\n"))
            }
            Command::UpdateSecret { id, secret } => {
                let client = client()?;
                let telemetry = client.telemetry(id).await?;
                let secret = secret.read(telemetry.name.clone())?;
                telemetry.check_update(&secret)?;
                client.update_secret(id, secret).await?;
                output.print("updated", &id, &format!("Updated the secret of {id}.\n"))
            }
        }
    })
}

impl Create {
    /// A secret that could not be used is refused before it leaves this machine.
    fn into_request(self) -> Result<TelemetryRequest, Failure> {
        let request = TelemetryRequest {
            endpoint: self.endpoint,
            protocol: self.protocol,
            provider: self.provider.to_string(),
            types: self.types.into_iter().collect(),
            secret: self.secret.read(self.name)?,
        };
        request.check()?;
        Ok(request)
    }
}

fn confirm(telemetry: &Telemetry) -> Result<(), Failure> {
    write!(
        std::io::stderr(),
        "{}Delete this endpoint and its secret? Type yes: ",
        describe(telemetry)
    )?;
    let answer = std::io::stdin().lock().lines().next().transpose()?.unwrap_or_default();
    let declined = || Failure::bad_input("nothing was deleted; answer `yes`, or use --force");
    answer.trim().eq_ignore_ascii_case("yes").then_some(()).ok_or_else(declined)
}

fn describe(telemetry: &Telemetry) -> String {
    let types: Vec<_> = telemetry.types.iter().map(|kind| kind.as_str()).collect();
    table(&[
        ("ID", telemetry.telemetry_id.to_string()),
        ("Name", telemetry.name.clone()),
        ("Provider", telemetry.provider.clone()),
        ("Protocol", telemetry.protocol.to_string()),
        ("Endpoint", telemetry.endpoint.clone()),
        ("Types", types.join(", ")),
        ("Created At", format!("{:.0}", telemetry.created_at)),
    ])
}
