//! The permissions that a credential can hold.

/// Create, list, read and delete telemetry endpoints.
pub const MANAGE_TELEMETRIES: &str = "manage_telemetries";
/// Replace an endpoint's secret.
pub const UPDATE_SECRETS: &str = "update_secrets";
/// Create functions.
pub const REGISTER_FUNCTION: &str = "register_function";
/// Read functions.
pub const LIST_FUNCTIONS: &str = "list_functions";
/// Read functions, as [`LIST_FUNCTIONS`] does.
pub const LIST_FUNCTIONS_DETAILS: &str = "list_functions_details";
/// Delete functions.
pub const DELETE_FUNCTION: &str = "delete_function";
/// Create, read and delete deployments.
pub const DEPLOY_FUNCTION: &str = "deploy_function";
/// Create tasks.
pub const LAUNCH_TASK: &str = "launch_task";
/// Read tasks.
pub const TASK_DETAILS: &str = "task_details";
/// List tasks.
pub const LIST_TASKS: &str = "list_tasks";
/// List a task's events.
pub const LIST_EVENTS: &str = "list_events";
/// Cancel tasks.
pub const CANCEL_TASK: &str = "cancel_task";
/// Delete tasks.
pub const DELETE_TASK: &str = "delete_task";
/// Create accounts, set their limits and generate their keys.
pub const ACCOUNT_SETUP: &str = "account_setup";

/// What a function key holds unless other scopes are asked for.
pub const FUNCTION_KEY_DEFAULTS: &[&str] = &[
    "invoke_function",
    LIST_FUNCTIONS,
    "queue_details",
    LIST_FUNCTIONS_DETAILS,
    MANAGE_TELEMETRIES,
];
/// What a task key holds unless other scopes are asked for.
pub const TASK_KEY_DEFAULTS: &[&str] =
    &[LAUNCH_TASK, LIST_TASKS, TASK_DETAILS, CANCEL_TASK, DELETE_TASK, LIST_EVENTS];
