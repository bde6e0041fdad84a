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
//!
//! A run reads [`scenario`] files, and the [`runner`] plays each case on a [`stage`] around the
//! [`subject`]. The [`ledger`] follows every item, [`checks`] judge what it saw, and each
//! [`report`] is rendered from the resulting [`record`]. Only [`test_scenarios`] and
//! [`act_as_command`] are a stable interface.

pub mod bench;
pub mod built_in;
pub mod chaos;
pub mod checks;
pub mod cli;
mod fixture_dir;
pub mod gate;
pub mod known;
pub mod report;
pub mod runner;
pub mod scenario;
mod secret_file;
pub mod stage;
pub mod steps;
mod testing;

pub use testing::{act_as_command, test_scenarios};
