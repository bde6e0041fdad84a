//! How a subject fared while its vendors were down.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What `byoo bench --outage` found. Times are production's, from the start of the outage.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outage {
    /// The items per second of each signal.
    pub rate: u32,
    /// How long the vendors were down.
    pub seconds: f64,
    /// When the subject first refused a request or kept one waiting, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_refusal_seconds: Option<f64>,
    /// When it first dropped an item that it had acknowledged, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_loss_seconds: Option<f64>,
    /// The setting behind whichever of those came first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
    /// The setting behind the other, if it came too and has another cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_limit: Option<String>,
    /// The most that the subject had resident, if that could be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_memory_bytes: Option<u64>,
    /// From the end of the outage until the vendors had the last item, if any was left to send.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drain_seconds: Option<f64>,
    /// How many times as fast as in production the case ran.
    pub time_scale: u32,
}
