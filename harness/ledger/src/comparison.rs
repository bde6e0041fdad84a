//! Compares what two runs stored of the same items, by endpoint, id and field.
//!
//! Each run fills an [`ItemLog`], and [`compare`] reads two of them a block of ids at a time, so
//! memory does not grow with the number of items. A log of the items as they were sent gives what
//! a config does to them.

mod diff;
mod fields;
mod log;
#[cfg(test)]
mod tests;

pub use self::diff::{Cause, ChangeKind, ItemChange, ItemField, compare};
pub use self::log::ItemLog;
