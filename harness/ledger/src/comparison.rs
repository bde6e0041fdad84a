//! Compares what two runs stored of the same items, by endpoint, id and field.
//!
//! Each run fills an [`ItemLog`], and [`compare`] reads two of them a block of ids at a time, so
//! memory does not grow with the number of items. A run of a user's config also notes its
//! [`Effects`], which are held to those of the config's healthy runs.

mod diff;
mod effects;
pub(crate) mod fields;
mod log;
#[cfg(test)]
mod tests;

pub use self::diff::{Cause, ChangeKind, ItemChange, ItemField, checksum, compare, excerpts};
pub use self::effects::{Affected, Effects, Example, StreamEffects};
pub use self::fields::of_derived as derived_fields;
pub use self::log::ItemLog;
