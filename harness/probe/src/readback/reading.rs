//! What one look at a store shows.

use std::fmt::Display;

use byoo_ledger::translation::Difference;

/// Limit: one reading of storage. Past it: the check is inconclusive.
pub const MOST_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Reading {
    /// The id of each stored copy of an item, and a way in which that differs from what was sent.
    pub found: Vec<(u32, Option<Difference>)>,
    /// What of the items the source does not show. Without it, they were compared in full.
    pub not_compared: Option<String>,
}

impl Reading {
    pub fn of_ids(ids: impl IntoIterator<Item = u32>) -> Self {
        Self {
            found: ids.into_iter().map(|id| (id, None)).collect(),
            not_compared: Some("more than ids".into()),
        }
    }
}

pub fn difference(
    field: impl Display,
    expected: impl Display,
    actual: Option<impl Display>,
) -> Difference {
    let actual = actual.map_or("nothing".into(), |actual| actual.to_string());
    Difference { field: field.to_string(), expected: expected.to_string(), actual }
}
