//! What the translations from OTLP to other formats share.
//!
//! A translation reads a batch in place and writes each record straight into a request body.

mod batch;
pub mod json;
mod keys;
mod packer;
mod points;
mod records;
mod value;

pub use batch::{Resource, Scope, resources};
pub use keys::{Keys, Prepared};
pub use packer::{Format, Packer};
pub use points::{Exemplar, Kind, Metric, Point};
pub use records::{Event, Log, Span};
pub use value::{Attributes, Value, cut};

/// A map for work done on each item, where the standard hash would be the main cost.
pub type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

pub fn unix_nanos_now() -> u64 {
    jiff::Timestamp::now().as_nanosecond() as u64
}
