//! What each provider should store for an item. It is written from the vendors' formats, and
//! shares no code with any exporter.

mod otlp;

use byoo_contract::Provider;
use byoo_mocks::vendors::Record;
use byoo_wire::otlp::Item;

/// What should become of one item.
pub struct Translation {
    /// The records that should be stored. With none, the item is not representable.
    pub records: Vec<Expected>,
    /// What the format cannot hold of it.
    pub not_carried: Vec<Limitation>,
}

/// Something that a provider's format cannot hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limitation {
    /// What it is.
    pub name: &'static str,
    /// Why the format cannot hold it.
    pub reason: &'static str,
}

/// One record that should be stored.
pub enum Expected {
    /// The item itself, whole.
    Otlp(Item),
}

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

/// What `provider` should store for `item`. `previous` is the point before it in its series.
pub fn translate(_provider: Provider, item: &Item, _previous: Option<&Item>) -> Translation {
    Translation { records: vec![Expected::Otlp(item.clone())], not_carried: Vec::new() }
}

impl Expected {
    /// How `stored` differs from this. With no differences, it is this record.
    pub fn differences(&self, stored: &Record) -> Vec<Difference> {
        match self {
            Self::Otlp(item) => otlp::differences(item, stored),
        }
    }
}
