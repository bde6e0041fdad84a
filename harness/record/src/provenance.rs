//! When a record was made, and by which release.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// When a record was made, and by which release. Records of 0.1.0 have neither.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    /// When the command began, in RFC 3339.
    #[schemars(with = "Option<String>")]
    pub started_at: Option<Timestamp>,
    /// The release of `byoo` that made the record.
    pub byoo_version: Option<String>,
}

impl Provenance {
    /// Of a command that `began` then, in this release.
    pub fn since(began: std::time::Instant) -> Self {
        let start = Timestamp::now().checked_sub(began.elapsed()).ok();
        Self {
            started_at: start.and_then(|start| Timestamp::from_second(start.as_second()).ok()),
            byoo_version: Some(env!("CARGO_PKG_VERSION").into()),
        }
    }

    /// As labels and values for a report.
    pub fn facts(&self) -> impl Iterator<Item = (&'static str, String)> + use<> {
        let started = self.started_at.map(|at| ("started", at.to_string()));
        started.into_iter().chain(self.byoo_version.clone().map(|version| ("byoo", version)))
    }
}
