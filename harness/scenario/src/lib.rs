//! Scenario files as plain data, and the [`Plan`] that says what one case needs.

mod bound;
mod call;
mod case;
pub mod check;
mod cluster;
mod known;
mod known_update;
mod load;
mod matrix;
mod options;
mod pages;
mod plan;
mod recording;
mod scenario;
pub mod step;
mod timing;
mod validate;
mod validate_checks;
mod validate_steps;
mod variables;
mod workload;

pub use self::call::{Call, Callee};
pub use self::case::{Case, matches};
pub use self::check::Check;
pub use self::cluster::{Cluster, Store};
pub use self::known::Known;
pub use self::load::{EmbeddedFiles, from_source, load, load_embedded};
pub use self::options::{DEFAULT_SEED, RunOptions};
pub use self::pages::serve_page;
pub use self::plan::{Needs, Plan};
pub use self::recording::recording;
pub use self::scenario::{Scenario, Telemetry};
pub use self::step::Step;
pub use self::timing::Timing;
pub use self::variables::Variables;
pub use self::workload::{Amounts, Exposes, Sending, Workload};
