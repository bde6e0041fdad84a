//! Finds out what an endpoint stored.

mod command;
mod query;
mod source;

pub use self::query::Query;
pub use self::source::{Readback, Source};
