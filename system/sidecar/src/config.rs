//! Collector YAML: its references, its shape and its errors.

mod error;
mod expand;
mod node;

pub use error::ConfigError;
pub use expand::{Environment, expand, read_file};
pub use node::Node;
