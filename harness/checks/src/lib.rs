//! The [`History`] of a case, and the pure function that [`judge`]s it.

mod approval;
mod attribute;
mod call;
mod causes;
mod config;
mod counters;
mod delivered;
mod history;
mod judge;
mod leaks;
mod log;
mod metric;
mod never;
mod not_checked;
mod performance;
mod platform;
mod pod;
mod ports;
mod preserved;
mod reference;
mod requests;
mod scrape;
mod steps;
mod tallies;

pub use self::approval::approval;
pub use self::config::may_be_empty;
pub use self::history::{
    EndpointLog, History, Interruption, Observation, ProgramFailure, Reply, Shortage,
};
pub use self::judge::judge;
pub use self::leaks::leaks;
pub use self::reference::Reference;
pub use self::tallies::Tallies;

/// The conditions that a case can wait for before it is judged.
pub mod awaited {
    pub use crate::call::mismatches as reply_mismatches;
    pub use crate::counters::disagreements as counter_disagreements;
    pub use crate::scrape::verify as verify_page;
}
