//! Tenants and their limits.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::problem::{Problem, Rules};

/// Limit: the endpoints that an administrator can allow an account. Past it: 400.
pub const MOST_TELEMETRIES: u32 = 50;

/// A tenant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    /// The account's id.
    #[schema(max_length = 64, pattern = "^[a-zA-Z0-9][a-zA-Z0-9_-]*$")]
    pub nca_id: String,
    /// How many telemetry endpoints it may have.
    #[serde(default = "default_limit")]
    #[schema(maximum = 50)]
    pub max_telemetries_allowed: u32,
}

/// A change to an account's limits.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AccountUpdate {
    /// How many telemetry endpoints it may have.
    #[schema(maximum = 50)]
    pub max_telemetries_allowed: Option<u32>,
}

pub(crate) const fn default_limit() -> u32 {
    25
}

impl Account {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        let (rules, limit) = (Rules("accountRequest"), self.max_telemetries_allowed);
        rules.name("ncaId", &self.nca_id, 64, "_-")?;
        let message = format!("must be between 0 and {MOST_TELEMETRIES}");
        rules.require(limit <= MOST_TELEMETRIES, "maxTelemetriesAllowed", limit, &message)
    }
}
