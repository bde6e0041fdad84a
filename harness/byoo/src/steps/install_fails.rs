//! The `install_fails` step: values that Helm must refuse to render.

use byoo_agent::values::Values;
use byoo_record::{Finding, Outcome};
use schemars::JsonSchema;
use serde::Deserialize;

/// Values of another cluster, and why they cannot be installed.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InstallFails {
    /// As a scenario's `values`.
    values: Values,
    /// Text that the error must hold.
    error: String,
}

impl InstallFails {
    pub fn judge(&self) -> Option<Finding> {
        let message = match self.values.check() {
            Ok(()) => "these values were accepted".into(),
            Err(error) if error.to_string().contains(&self.error) => return None,
            Err(error) => format!("these values were refused for another reason: {error}"),
        };
        Some(Finding::new(Outcome::WrongInstall, message))
    }
}
