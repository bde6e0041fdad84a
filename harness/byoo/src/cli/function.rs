//! `byoo function`.

use std::process::ExitCode;
use std::time::Duration;

use byoo_api::Client;
use byoo_api::model::{
    Deployment, DeploymentRequest, DeploymentSpecification, Function, FunctionRequest,
    FunctionStatus, FunctionVersion, GpuSpecification,
};
use byoo_contract::Period;
use byoo_contract::launch::WorkloadKind;
use byoo_record::Verdict;
use uuid::Uuid;

use super::exit::Failure;
use super::runtime::runtime;
use super::tenant::{self, Args, DefinitionArgs, spelled, table};

const FIRST_POLL: Duration = Duration::from_millis(20);
const SLOWEST_POLL: Duration = Duration::from_secs(2);

#[derive(clap::Subcommand)]
#[command(after_help = format!("{}\n\nExample:\n  byoo function create --input-file function.json", tenant::VARIABLES))]
pub enum Command {
    /// Creates a function, and prints its IDs
    #[command(
        after_help = "Example:\n  byoo function create --input-file function.json --logs-telemetry-id \"$ID\""
    )]
    Create {
        #[command(flatten)]
        definition: DefinitionArgs,
        /// The path that takes inference requests
        #[arg(long, value_name = "PATH")]
        inference_url: Option<String>,
        /// The chart's Service that takes them
        #[arg(long, value_name = "NAME")]
        helm_chart_service: Option<String>,
    },
    /// Deploys a function, and waits until it is ACTIVE (exit 0) or in ERROR (exit 1)
    #[command(
        after_help = "Example:\n  byoo function deploy --function-id \"$FUNCTION\" --version-id \"$VERSION\""
    )]
    Deploy(Deploy),
    /// Shows a function and its attached endpoints
    #[command(
        after_help = "Example:\n  byoo function get --function-id \"$FUNCTION\" --version-id \"$VERSION\""
    )]
    Get(Version),
    /// Stops and deletes a function
    #[command(
        after_help = "Example:\n  byoo function delete --function-id \"$FUNCTION\" --version-id \"$VERSION\""
    )]
    Delete(Version),
}

#[derive(Clone, Copy, clap::Args)]
pub struct Version {
    /// The function's ID
    #[arg(long, value_name = "ID")]
    function_id: Uuid,
    /// The version's ID
    #[arg(long, value_name = "ID")]
    version_id: Uuid,
}

impl From<Version> for FunctionVersion {
    fn from(Version { function_id, version_id }: Version) -> Self {
        Self { function_id, version_id }
    }
}

#[derive(clap::Args)]
pub struct Deploy {
    #[command(flatten)]
    version: Version,
    /// The GPU model
    #[arg(long, default_value_t = GpuSpecification::default().gpu)]
    gpu: String,
    /// The size of instance
    #[arg(long, default_value_t = GpuSpecification::default().instance_type)]
    instance_type: String,
    /// The fewest instances
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_instances: u32,
    /// The most instances
    #[arg(long, value_name = "N", default_value_t = 1)]
    max_instances: u32,
    /// How long to wait
    #[arg(long, default_value = "15m")]
    timeout: Period,
}

pub fn run(Args { command, output }: Args<Command>) -> Result<ExitCode, Failure> {
    let client = tenant::client(WorkloadKind::Function)?;
    let show = |function: Function| output.print("function", &function, &describe(&function));
    match command {
        Command::Create { definition, inference_url, helm_chart_service } => {
            let own: [(&[&str], _); 2] = [
                (&["inferenceUrl"], inference_url),
                (&["helmChartServiceName"], helm_chart_service),
            ];
            let body = definition.body::<FunctionRequest>(&own)?;
            tenant::complete(async { show(client.create_function(&body).await?) })
        }
        Command::Get(version) => {
            tenant::complete(async { show(client.function(version.into()).await?) })
        }
        Command::Delete(version) => tenant::complete(async {
            client.delete_function(version.into()).await?;
            output.print(
                "deleted",
                &version.version_id,
                &format!("Deleted version {}.\n", version.version_id),
            )
        }),
        Command::Deploy(deploy) => {
            let deployment = runtime()?.block_on(deploy.carry_out(&client))?;
            let mut rows = vec![("Status", spelled(deployment.function_status))];
            rows.extend(
                deployment.health_info.iter().map(|health| ("Error", health.error.clone())),
            );
            output.print("deployment", &deployment, &table(&rows))?;
            let is_active = deployment.function_status == FunctionStatus::Active;
            Ok(super::exit::exit_code(if is_active { Verdict::Pass } else { Verdict::Fail }))
        }
    }
}

impl Deploy {
    async fn carry_out(self, client: &Client) -> Result<Deployment, Failure> {
        let Self { version, gpu, instance_type, min_instances, max_instances, timeout } = self;
        let machine = GpuSpecification { gpu, instance_type, backend: None };
        let deployment_specifications =
            vec![DeploymentSpecification { machine, min_instances, max_instances }];
        let mut deployment =
            client.deploy(version.into(), &DeploymentRequest { deployment_specifications }).await?;
        let settled = async {
            let mut pause = FIRST_POLL;
            while deployment.function_status == FunctionStatus::Deploying {
                tokio::time::sleep(pause).await;
                pause = SLOWEST_POLL.min(pause.mul_f32(1.5));
                deployment = client.deployment(version.into()).await?;
            }
            Ok(deployment)
        };
        let late =
            |_| Failure::could_not_run(format!("the function is still DEPLOYING after {timeout}"));
        tokio::time::timeout(timeout.0, settled).await.map_err(late)?
    }
}

fn describe(function: &Function) -> String {
    let rows = [
        ("Function ID", function.id.to_string()),
        ("Version ID", function.version_id.to_string()),
        ("Name", function.definition.name.clone()),
        ("Status", spelled(function.status)),
    ];
    table(&rows) + &tenant::telemetries(function.definition.telemetries)
}
