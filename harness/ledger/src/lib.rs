//! Follows every item from the workload to the vendor.

mod changes;
mod chunks;
pub mod comparison;
mod container_logs;
mod exported;
mod exposed;
mod fingerprint;
mod latency;
mod ledger;
pub mod platform;
mod progress;
mod resources;
mod sampling;
mod signal;
mod summary;
#[cfg(test)]
mod tests;
mod tracker;
pub mod translation;

pub use self::changes::Changes;
pub use self::container_logs::ContainerLogs;
pub use self::exposed::ExposedTracker;
pub use self::latency::LatencyRecorder;
pub use self::ledger::{Ledger, StoredRecords};
pub use self::progress::Progress;
pub use self::signal::{FirstLoss, SignalLedger};
pub use self::summary::{Group, ItemOutcome, LedgerSummary, clip, name_samples, ranges};
pub use self::tracker::{Destination, SeriesTracker};
