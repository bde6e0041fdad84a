//! Verdicts, findings and run records, and the reports that are rendered from them.

mod finding;
mod growth;
mod interval;
mod measurement;
mod outage;
mod outcome;
mod provenance;
pub mod report;
mod run;
mod timeline;
mod verdict;

pub use self::finding::Finding;
pub use self::growth::Growth;
pub use self::interval::Interval;
pub use self::measurement::{Comparison, Latency, Measurement, Ratios};
pub use self::outage::Outage;
pub use self::outcome::Outcome;
pub use self::provenance::Provenance;
pub use self::run::{
    CaseRecord, Cases, Counts, Event, Findings, Moment, NotCarried, RunRecord, Shard,
};
pub use self::timeline::{FaultPeriod, Reading};
pub use self::verdict::Verdict;
