//! The state of a running agent and its operator.

use std::sync::Arc;

use byoo_api::Client;
use byoo_wire::transport::Transport;
use indexmap::IndexMap;
use parking_lot::Mutex;
use serde_json::Value;
use uuid::Uuid;

use crate::monitor::Monitor;
use crate::pod::Manifest;
use crate::traces::Traces;
use crate::{Cluster, Settings};

/// What the agent's tasks and endpoints share.
pub(crate) struct Shared {
    pub api: Client,
    pub settings: Settings,
    pub cluster: Cluster,
    pub transport: Transport,
    pub agent: Arc<Monitor>,
    pub operator: Arc<Monitor>,
    /// The `NVCFBackend` resource.
    pub backend: Mutex<Value>,
    pub traces: Mutex<Traces>,
    /// What is running, safe to show.
    pub manifests: Mutex<IndexMap<Uuid, Manifest>>,
}
