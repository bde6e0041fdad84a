//! How a stored record differs from the expected one.

use std::fmt::Display;

use crate::summary::clip;

/// One way in which a stored record is not the expected one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    /// The field's path. It is the same from run to run.
    pub field: String,
    /// What it should hold.
    pub expected: String,
    /// What it holds.
    pub actual: String,
}

impl Difference {
    pub(crate) fn new(field: &str, expected: impl Display, actual: impl Display) -> Self {
        Self { field: field.into(), expected: expected.to_string(), actual: actual.to_string() }
    }

    /// The first few of `all`, for a report.
    pub(crate) fn describe(all: &[Self]) -> String {
        let each = all.iter().take(5).map(|Self { field, expected, actual }| {
            format!("{field}: expected {}, got {}", clip(expected), clip(actual))
        });
        each.collect::<Vec<_>>().join("; ")
    }
}
