//! Why a case could not be played to its end.

use std::time::Duration;

use byoo_record::{Finding, Outcome};
use byoo_subject::RenderError;

/// Something that leaves a case without a verdict on the subject.
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    /// The subject's executable could not be run.
    #[error("the subject {subject} cannot be started: {cause}")]
    CannotStart {
        /// The subject.
        subject: String,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// The subject ended before it was healthy.
    #[error("the subject ended with {0} before it was healthy")]
    ExitedEarly(std::process::ExitStatus),
    /// The subject never became healthy.
    #[error("the subject was not healthy within {0:?}")]
    NeverHealthy(Duration),
    /// The config needs a component that the subject lacks.
    #[error("the subject has no component `{0}`")]
    Unsupported(String),
    /// The renderer wrote no config.
    #[error(transparent)]
    NotRendered(#[from] RenderError),
    /// The case ran past its limit.
    #[error("the case did not end within {0:?}; its `timeout` sets that limit")]
    TimedOut(Duration),
    /// The cluster rejected the workload, or could not pull its images.
    #[error("the workload did not start: {0}")]
    NotDeployed(String),
    /// A step needs a pod that is not there.
    #[error("no workload is deployed")]
    NothingDeployed,
    /// A real federation target failed.
    #[error("the federation target {0}")]
    Store(String),
    /// A part of the harness, or of the system around the subject, failed.
    #[error("{0}")]
    Surroundings(Box<dyn std::error::Error + Send + Sync>),
}

macro_rules! from_surroundings {
    ($($error:ty),+ $(,)?) => {$(
        impl From<$error> for Trouble {
            fn from(error: $error) -> Self {
                Self::Surroundings(error.into())
            }
        }
    )+};
}

from_surroundings!(
    std::io::Error,
    byoo_agent::StartError,
    byoo_agent::forwarder::ForwardError,
    byoo_api::Problem,
    byoo_agent::values::ValuesError,
    byoo_api::ClientError,
    byoo_api::StartError,
    byoo_mocks::cluster::LastPod,
    byoo_mocks::cluster::SavedPageError,
    byoo_mocks::cluster::SpecError,
    byoo_mocks::federation::QueryError,
    byoo_mocks::pki::PkiError,
    byoo_mocks::vendors::VendorError,
    byoo_mocks::workloads::SdkError,
    byoo_mocks::workloads::SenderError,
    byoo_mocks::workloads::UnknownKind,
    byoo_renderer::Error,
    byoo_wire::transport::TransportError,
    byoo_input::Diagnostic,
    byoo_input::Diagnostics,
    serde_saphyr::SerializeError,
);

impl Trouble {
    /// The trouble as the reason why a case is inconclusive.
    pub fn finding(&self) -> Finding {
        let finding = |outcome| Finding::new(outcome, self.to_string());
        match self {
            Self::CannotStart { .. } | Self::ExitedEarly(_) | Self::NeverHealthy(_) => {
                finding(Outcome::DidNotStart)
            }
            Self::Unsupported(component) => finding(Outcome::Unsupported).of_kind(component),
            Self::NotRendered(_) => finding(Outcome::NotRendered),
            Self::NotDeployed(_) => Finding::new(Outcome::NotDeployed, self.to_string()),
            Self::TimedOut(_) => finding(Outcome::TimedOut),
            Self::NothingDeployed | Self::Store(_) | Self::Surroundings(_) => {
                finding(Outcome::CouldNotRun)
            }
        }
    }
}
