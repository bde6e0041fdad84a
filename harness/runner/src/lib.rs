//! Executes cases on a testbed, many at a time. It only observes: `byoo_checks` judges.

mod alone;
mod control_plane;
mod deadline;
mod deploy;
mod endpoint;
mod enrichment;
mod error;
mod evidence;
mod execute;
mod inspector;
mod machine;
mod meter;
mod own_page;
mod own_series;
mod pace;
mod platform;
mod runner;
mod scrapers;
mod steps;
mod testbed;
mod tracing_backend;
mod traffic;
mod usage;
mod wait;
mod workload;

pub use self::error::CaseError;
pub use self::runner::{CaseResult, Runner};
