//! Why a case could not be executed to its end.

use byoo_checks::{Interruption, ProgramFailure};
use byoo_subject::PodError;

/// Why a case could not be executed to its end.
#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    /// The pod could not be prepared or started.
    #[error(transparent)]
    Pod(#[from] PodError),
    /// The cluster rejected the workload, or could not pull its images.
    #[error("the workload did not start: {0}")]
    NotDeployed(String),
    /// The rendered config federates from a target that the operator did not choose.
    #[error(
        "the sidecar ignores `platformMetricsFederation`: it scrapes {scraped}, and was told {}",
        told.as_deref().unwrap_or("to scrape nothing")
    )]
    FederatesElsewhere {
        /// The target that the operator chose, if any.
        told: Option<String>,
        /// The one in the config.
        scraped: String,
    },
    /// The workload's program gave nothing to follow.
    #[error("the workload's program failed")]
    Program(ProgramFailure),
    /// A step needs a workload that is not there.
    #[error("no workload is deployed")]
    NoWorkload,
    /// A part of the testbed failed.
    #[error("{0}")]
    Testbed(Box<dyn std::error::Error + Send + Sync>),
}

macro_rules! from_testbed {
    ($($error:ty),+ $(,)?) => {$(
        impl From<$error> for CaseError {
            fn from(error: $error) -> Self {
                Self::Testbed(error.into())
            }
        }
    )+};
}

from_testbed!(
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
    byoo_input::Diagnostic,
    byoo_subject::StoreError,
);

impl From<CaseError> for Interruption {
    fn from(error: CaseError) -> Self {
        match error {
            CaseError::Pod(error) => Self::Pod(error),
            CaseError::Program(failure) => Self::Program(failure),
            CaseError::NotDeployed(why) => Self::NotDeployed(why),
            CaseError::FederatesElsewhere { .. } => Self::IgnoredSetting(error.to_string()),
            CaseError::NoWorkload | CaseError::Testbed(_) => Self::Testbed(error.to_string()),
        }
    }
}
