//! Why a sidecar cannot be prepared.

use std::io;
use std::path::PathBuf;

use byoo_contract::{Provider, Signal};

/// Bad input or a failed write. No message contains a secret's value.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command line is wrong.
    #[error(transparent)]
    Flags(#[from] clap::Error),
    /// An environment variable is missing or wrong.
    #[error("{name}: {problem}")]
    Variable {
        /// The variable.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// The telemetries document cannot be read.
    #[error("telemetries: {0}")]
    Input(String),
    /// No signal has an endpoint, and a Collector needs a pipeline.
    #[error("telemetries: set at least one of logsTelemetry, metricsTelemetry, tracesTelemetry")]
    NothingAttached,
    /// An endpoint is attached for a signal that its provider does not take.
    #[error("{provider} does not take {signal}")]
    Unsupported {
        /// The endpoint's provider.
        provider: Provider,
        /// The signal that it is attached for.
        signal: Signal,
    },
    /// An endpoint's name, address or secret cannot be used.
    #[error("telemetry {name:?}: {problem}")]
    Telemetry {
        /// The endpoint's name.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The accounts secrets lack an attached endpoint.
    #[error("telemetry {0:?} has no secret in the accounts secrets")]
    MissingSecret(String),
    /// The accounts secrets are not an object of secrets.
    #[error("accounts secrets: {0}")]
    Secrets(String),
    /// A file cannot be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The configuration cannot be written as YAML.
    #[error("cannot write YAML: {0}")]
    Yaml(String),
}

impl Error {
    pub(crate) fn variable(name: &'static str, problem: impl std::fmt::Display) -> Self {
        Self::Variable { name, problem: problem.to_string() }
    }
}
