//! Measures what telemetry costs a subject, and compares two subjects.
//!
//! A measurement is an ordinary case, so the ledger stays on and only verified items count.

mod comparison;
mod load;
mod relative;

pub use self::comparison::{compare, compare_for_gate, judge_baseline, judge_cost};
pub use self::load::{Load, Rate};
pub use self::relative::judge as judge_relative;
