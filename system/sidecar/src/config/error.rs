//! What is wrong with a configuration, and where. No message quotes a value, which may be secret.

use std::fmt::{self, Display};

use byoo_wire::transport::TransportError;
use serde::de::{Expected, Unexpected};

/// A configuration that cannot be run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    /// The keys that lead to the setting, innermost first.
    keys: Vec<String>,
    problem: String,
}

impl ConfigError {
    /// A problem with the setting or component at hand.
    pub fn new(problem: impl Display) -> Self {
        Self { keys: Vec::new(), problem: problem.to_string() }
    }

    /// A problem with the setting `key`.
    pub fn at(key: impl Display, problem: impl Display) -> Self {
        Self::new(problem).within(key)
    }

    /// The same problem, seen from one level further out.
    #[must_use]
    pub fn within(mut self, key: impl Display) -> Self {
        self.keys.push(key.to_string());
        self
    }

    /// A problem with `key`, unless `holds`.
    pub fn unless(holds: bool, key: &str, problem: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::at(key, problem)) }
    }
}

impl Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, key) in self.keys.iter().enumerate().rev() {
            write!(f, "{key}{}", if index == 0 { ": " } else { "::" })?;
        }
        f.write_str(&self.problem)
    }
}

impl From<TransportError> for ConfigError {
    fn from(error: TransportError) -> Self {
        Self::new(error)
    }
}

impl serde::de::Error for ConfigError {
    fn custom<T: Display>(problem: T) -> Self {
        Self::new(problem)
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::new(format_args!("expected {expected}"))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::new(format_args!("`{name}` is not implemented; use one of: {}", known.join(", ")))
    }

    fn unknown_field(name: &str, _: &'static [&'static str]) -> Self {
        Self::new(format_args!("the setting `{name}` is unknown or not implemented"))
    }
}
