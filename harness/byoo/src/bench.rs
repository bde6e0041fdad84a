//! Measures what telemetry costs a subject, and compares two subjects.
//!
//! A measurement is an ordinary case, so the ledger stays on and only verified items count.

mod comparison;
mod cost;
mod load;
mod outage;
mod relative;

pub use self::comparison::{Rounds, compare, compare_for_gate, judge_baseline};
pub use self::cost::judge_cost;
pub use self::load::{Load, Rate};
pub use self::outage::{OutageLength, OutageTest};
pub use self::relative::judge as judge_relative;
