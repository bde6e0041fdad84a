//! `byoo task`.

use std::process::ExitCode;

use byoo_api::model::{Task, TaskRequest};
use byoo_contract::launch::WorkloadKind;
use uuid::Uuid;

use super::exit::Failure;
use super::tenant::{self, Args, DefinitionArgs, spelled, table};

#[derive(clap::Subcommand)]
#[command(after_help = format!("{}\n\nExample:\n  byoo task create --input-file task.json", tenant::VARIABLES))]
pub enum Command {
    /// Creates and queues a task, and prints its ID
    #[command(
        after_help = "Example:\n  byoo task create --input-file task.json --logs-telemetry-id \"$ID\""
    )]
    Create(Box<Create>),
    /// Shows a task, its attached endpoints and any error
    #[command(after_help = "Example:\n  byoo task get \"$TASK\"")]
    Get {
        /// The task's ID
        id: Uuid,
    },
}

#[derive(clap::Args)]
pub struct Create {
    #[command(flatten)]
    definition: DefinitionArgs,
    /// The GPU model
    #[arg(long)]
    gpu: Option<String>,
    /// The size of instance
    #[arg(long)]
    instance_type: Option<String>,
    /// UPLOAD or NONE
    #[arg(long, value_name = "STRATEGY")]
    result_strategy: Option<String>,
}

pub fn run(Args { command, output }: Args<Command>) -> Result<ExitCode, Failure> {
    let client = tenant::client(WorkloadKind::Task)?;
    tenant::complete(async {
        let task = match command {
            Command::Create(create) => {
                let own: [(&[&str], _); 3] = [
                    (&["gpuSpecification", "gpu"], create.gpu),
                    (&["gpuSpecification", "instanceType"], create.instance_type),
                    (&["resultHandlingStrategy"], create.result_strategy),
                ];
                let body = create.definition.body::<TaskRequest>(&own)?;
                client.create_task(&body).await?
            }
            Command::Get { id } => client.task(id).await?,
        };
        output.print("task", &task, &describe(&task))
    })
}

fn describe(task: &Task) -> String {
    let mut rows = vec![
        ("ID", task.id.to_string()),
        ("Name", task.definition.name.clone()),
        ("Status", spelled(task.status)),
    ];
    rows.extend(task.health_info.iter().map(|health| ("Error", health.error.clone())));
    table(&rows) + &tenant::telemetries(task.definition.telemetries)
}
