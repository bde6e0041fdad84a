//! Finds out what an endpoint stored.

mod command;
mod flat;
mod prometheus;
mod query;
mod reading;
mod search;
mod source;

pub use self::query::{Query, QueryApi};
pub use self::reading::Reading;
pub use self::source::{Readback, Source};
