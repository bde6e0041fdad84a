//! Compares what two runs stored of the same items, by endpoint, id and field.
//!
//! Each run fills an [`ItemLog`], and [`compare`] reads two of them a block of ids at a time, so
//! memory does not grow with the number of items. A run of a user's config also notes its
//! [`Effects`], and is held to those of the config's healthy runs, its [`Reference`].

mod diff;
mod effects;
pub(crate) mod fields;
mod log;
mod reference;
#[cfg(test)]
mod tests;

pub use self::diff::{Cause, ChangeKind, ItemChange, ItemField, checksum, compare, excerpts};
pub use self::effects::{Affected, Effects, Example, StreamEffects};
pub use self::log::ItemLog;
pub use self::reference::Reference;
