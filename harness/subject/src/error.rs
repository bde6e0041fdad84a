//! Why a pod did not run.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use crate::renderer::RenderError;

/// Why a pod could not be prepared or started.
#[derive(Debug, thiserror::Error)]
pub enum PodError {
    /// The subject's executable could not be run.
    #[error("the subject {subject} cannot be started: {cause}")]
    Spawn {
        /// The subject.
        subject: String,
        /// The system's reason.
        cause: io::Error,
    },
    /// The subject ended before it was healthy.
    #[error("the subject ended with {0} before it was healthy")]
    ExitedEarly(ExitStatus),
    /// The subject never became healthy.
    #[error("the subject was not healthy within {0:?}")]
    NeverHealthy(Duration),
    /// The config needs a component that the subject lacks.
    #[error("the subject has no component `{0}`")]
    Unsupported(String),
    /// The subject's `validate` refused the config as it was written, with this output.
    #[error("the subject refuses its config: {0}")]
    InvalidConfig(String),
    /// The config could reach the network or the disk, and there are no namespaces to stop it.
    #[error(
        "without namespaces, nothing would keep {0} from the real network or disk. To allow them, \
         run `sysctl kernel.apparmor_restrict_unprivileged_userns=0` on Ubuntu, or give a Docker \
         container `--privileged`. An `image:` subject never has them"
    )]
    NotIsolated(String),
    /// A sidecar's collector must be mounted, and there are no namespaces to do that in.
    #[error("only in namespaces can `collector=` put a program at /app/otelcol-contrib")]
    NoMount,
    /// The subject's waits cannot all be shortened, for this reason.
    #[error("a long outage would take as long as in production, since {0}; `--real-time` runs it")]
    NotScaled(String),
    /// A sidecar ran a collector that was out of the harness's reach.
    #[error("the sidecar's collector never read the config that it was given: {0}")]
    NotIntercepted(&'static str),
    /// The renderer wrote no config.
    #[error(transparent)]
    Render(#[from] RenderError),
    /// The agent gave the pod no collector.
    #[error("the workload has no sidecar")]
    NoSidecar,
    /// The config cannot be read.
    #[error(transparent)]
    Config(#[from] byoo_input::Diagnostics),
    /// A file, socket or process could not be had.
    #[error(transparent)]
    Io(#[from] io::Error),
}
