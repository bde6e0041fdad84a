//! Workloads that run to completion.

use byoo_contract::launch::Shape;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    GpuSpecification, HealthInfo, Package, Secret, TelemetryIds, Variable, placeholder_package,
};
use crate::problem::{Problem, REDACTED, Rules};

/// A task to create.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TaskRequest {
    /// Everything but the secrets.
    #[serde(flatten)]
    pub definition: TaskDefinition,
    /// The task's own credentials. They are checked and not kept, since no result is uploaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secrets: Option<Vec<Secret>>,
}

/// What a task runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskDefinition {
    /// The task's name.
    #[schema(max_length = 128, pattern = "^[a-zA-Z0-9][a-zA-Z0-9_-]*$")]
    pub name: String,
    /// The machine to run on.
    pub gpu_specification: GpuSpecification,
    /// The image of a container task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_image: Option<String>,
    /// The tenant's variables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_environment: Option<Vec<Variable>>,
    /// The chart of a Helm task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_chart: Option<String>,
    /// What happens to the results.
    #[serde(default)]
    #[schema(schema_with = ResultHandling::names_schema)]
    pub result_handling_strategy: ResultHandling,
    /// Where results are uploaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results_location: Option<String>,
    /// The attached endpoints.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub telemetries: Option<TelemetryIds>,
}

byoo_contract::named_enum! {
    /// What happens to a task's results.
    #[derive(Default)]
    pub enum ResultHandling {
        /// They go to `resultsLocation`, with the secret `NGC_API_KEY`.
        #[default]
        Upload = "UPLOAD",
        /// They are discarded.
        None = "NONE",
    }
}

impl ResultHandling {
    fn names_schema() -> utoipa::openapi::Object {
        crate::schemas::one_of(Self::NAMES)
    }
}

impl TaskRequest {
    /// A task with a made-up image or chart, which uploads nothing.
    pub fn new(name: &str, shape: Shape, telemetries: TelemetryIds) -> Self {
        let (container_image, helm_chart) = placeholder_package(name, shape);
        let definition = TaskDefinition {
            name: name.into(),
            gpu_specification: GpuSpecification::default(),
            container_image,
            container_environment: None,
            helm_chart,
            result_handling_strategy: ResultHandling::None,
            results_location: None,
            telemetries: telemetries.unless_empty(),
        };
        Self { definition, secrets: None }
    }

    /// Applies the field rules, and returns what the task runs.
    pub(crate) fn check(&self) -> Result<Package, Problem> {
        let (rules, task) = (Rules("taskRequest"), &self.definition);
        rules.name("name", &task.name, 128, "_-")?;
        task.gpu_specification.check(rules)?;
        if task.result_handling_strategy == ResultHandling::Upload {
            rules.not_blank(
                "resultsLocation",
                task.results_location.as_deref().unwrap_or_default(),
            )?;
            let has_key = self.secrets.iter().flatten().any(|secret| secret.name == "NGC_API_KEY");
            rules.require(
                has_key,
                "secrets",
                REDACTED,
                "must include NGC_API_KEY to upload results",
            )?;
        }
        let (image, chart) = (task.container_image.as_deref(), task.helm_chart.as_deref());
        Package::new(rules, image, chart, task.container_environment.as_deref())
    }
}

/// Where a task is in its life.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TaskStatus {
    /// Waiting for a cluster.
    Queued,
    /// Accepted by a cluster.
    Launched,
    /// Running.
    Running,
    /// Finished.
    Completed,
    /// Rejected or failed. `healthInfo` says why.
    Errored,
    /// Stopped by its owner.
    Canceled,
    /// Stopped for running too long.
    ExceededMaxRuntimeDuration,
    /// Dropped for waiting too long.
    ExceededMaxQueuedDuration,
}

impl TaskStatus {
    /// Whether the task has ended.
    pub fn is_terminal(self) -> bool {
        !matches!(self, Self::Queued | Self::Launched | Self::Running)
    }
}

impl std::fmt::Display for TaskStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A change of a task's status.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskEvent {
    /// The event's id.
    pub event_id: Uuid,
    /// The task's id.
    pub task_id: Uuid,
    /// The owning account.
    pub nca_id: String,
    /// What happened.
    pub message: String,
    /// When it did.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
}

/// One page of an account's tasks.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct TasksReply {
    /// The tasks, oldest first.
    pub tasks: Vec<Task>,
    /// How to go on.
    #[serde(flatten)]
    pub next: NextPage,
}

/// One page of a task's events.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct EventsReply {
    /// The events, oldest first.
    pub events: Vec<TaskEvent>,
    /// How to go on.
    #[serde(flatten)]
    pub next: NextPage,
}

/// The query that gets the next page. The last page has none.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct NextPage {
    /// The size of a page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Where the next page begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<Uuid>,
}

/// A task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    /// The task's id.
    pub id: Uuid,
    /// The owning account.
    pub nca_id: String,
    /// Where it is in its life.
    pub status: TaskStatus,
    /// When it was created.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health_info: Option<HealthInfo>,
    /// What the tenant asked for.
    #[serde(flatten)]
    pub definition: TaskDefinition,
}
