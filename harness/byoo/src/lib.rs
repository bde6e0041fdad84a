//! A conformance and simulation test harness for NVIDIA Cloud Functions' Bring Your Own
//! Observability.
//!
//! To run scenarios under `cargo test`, give a test target `harness = false` and this `main`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     byoo::test_scenarios(&["delivery/splunk", "tests/scenarios"])
//! }
//! ```

mod bench;
mod built_in;
mod chaos;
mod cli;
mod coverage;
mod fixture_dir;
mod gate;
mod report;
mod secret_file;
mod selection;
mod shards;
mod testing;

pub use testing::{act_as_command, test_scenarios};

/// What the executable and this project's own tests call. It is no stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::bench::{judge_baseline, judge_cost, judge_relative};
    pub use crate::built_in::{cases as built_in_cases, options as default_options};
    pub use crate::cli::{main, runtime};
}
