//! The state behind every route.

use secrecy::SecretString;
use tokio_util::sync::CancellationToken;

use crate::store::Store;

/// The account that the administrator's token acts for.
pub const DEFAULT_ACCOUNT: &str = "nvcf-default";

/// What handlers share.
#[derive(Clone)]
pub(crate) struct App {
    pub store: Store,
    pub token: SecretString,
    pub agent_token: SecretString,
    pub function_telemetry: bool,
    pub task_telemetry: bool,
    pub stopping: CancellationToken,
}
