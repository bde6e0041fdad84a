//! Reads a sidecar's environment variables.

use byoo_contract::launch::Environment;

use crate::Error;

/// An environment in which a blank variable counts as not set.
#[derive(Clone, Copy)]
pub(crate) struct Variables<'a>(pub &'a Environment);

impl<'a> Variables<'a> {
    pub fn get(self, name: &str) -> Option<&'a str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn require(self, name: &'static str) -> Result<&'a str, Error> {
        self.get(name).ok_or_else(|| Error::variable(name, "not set"))
    }

    pub fn switch(self, name: &'static str) -> Result<bool, Error> {
        match self.get(name).map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "t" | "1") => Ok(true),
            Some("false" | "f" | "0") | None => Ok(false),
            Some(other) => Err(Error::variable(name, format!("`{other}` is not true or false"))),
        }
    }
}
