//! The extensions: credentials for exporters, and the health check.

mod auth;
pub(crate) mod health;

use http::{HeaderName, HeaderValue};
use serde::Deserialize;

use crate::config::{ConfigError, Node};

/// What an extension contributes.
pub enum Extension {
    /// A header for the exporters that name it.
    Credential(HeaderName, HeaderValue),
    /// A health endpoint.
    Health(health::Health),
    /// Nothing.
    Inert,
}

/// Builds an extension from its settings.
pub type Factory = fn(&Node) -> Result<Extension, ConfigError>;

/// Each extension's type names, the current one first, and how to build it.
pub const FACTORIES: &[(&[&str], Factory)] = &[
    (&["basicauth"], auth::basic),
    (&["bearertokenauth"], auth::bearer),
    (&["cgroup_runtime", "cgroupruntime"], cgroup_runtime),
    (&["healthcheckv2", "health_check"], health::build),
];

/// It fits Go's scheduler and garbage collector to the container. One thread that frees memory as
/// it goes needs neither.
fn cgroup_runtime(settings: &Node) -> Result<Extension, ConfigError> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Tuning {
        #[serde(rename = "enabled")]
        _enabled: Option<bool>,
        #[serde(rename = "ratio")]
        _ratio: Option<f64>,
    }
    let mut settings = settings.clone();
    for key in ["gomaxprocs", "gomemlimit"] {
        settings.take_as::<Option<Tuning>>(key)?;
    }
    settings.finish().map(|()| Extension::Inert)
}
