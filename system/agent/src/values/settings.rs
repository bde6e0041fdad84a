//! What the agent runs with, once every source of values has had its say.

use super::byoo::AgentOptions;
use crate::Gates;
use crate::otel_config::OtelConfig;

/// Effective settings, from [`Values::settings`](crate::values::Values::settings).
#[derive(Debug, Clone)]
pub struct Settings {
    /// The feature gates.
    pub gates: Gates,
    /// The collector's image, with its tag.
    pub collector_image: String,
    /// The log forwarder's image, with its tag.
    pub forwarder_image: String,
    pub(crate) options: AgentOptions,
    pub(crate) otel: OtelConfig,
}

impl Settings {
    /// The `host:port` that the operator set for federation, unless federation is off.
    pub fn federation_target(&self) -> Option<&str> {
        self.options.federation_target()
    }

    /// The `BYOO_*` variables that every collector gets.
    pub fn collector_environment(&self) -> byoo_contract::launch::Environment {
        self.options.environment()
    }
}
