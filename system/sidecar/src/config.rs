//! Collector YAML: its references, its shape and its errors.

mod error;
mod expand;
mod node;
mod values;

pub use error::ConfigError;
pub use expand::{Environment, expand, read_file};
pub use node::Node;
pub(crate) use values::{Pairs, take_headers};
pub use values::{http_url, secret_header};
