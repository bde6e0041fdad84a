//! Executes cases on a testbed, many at a time. It only observes: `byoo_checks` judges.

mod admission;
mod alone;
mod control_plane;
mod deadline;
mod deploy;
mod endpoint;
mod enrichment;
mod error;
mod evidence;
mod execute;
mod exporter_metrics;
mod inspector;
mod machine;
mod meter;
mod outage;
mod outage_limits;
mod own_page;
mod own_series;
mod pace;
mod platform;
mod runner;
mod sampler;
mod scrapers;
mod steps;
mod testbed;
mod timeline;
mod tracing_backend;
mod traffic;
mod usage;
mod wait;
mod workload;

pub use self::error::CaseError;
pub use self::runner::{CaseResult, Runner};
pub use self::sampler::SoakStatus;
