//! The records that one item should become.

use byoo_mocks::vendors::Record;
use byoo_wire::otlp::Item;

use super::difference::Difference;
use super::otlp;
use super::pattern::Pattern;

/// What should become of one item.
#[derive(Default)]
pub struct Translation {
    /// The records that should be stored. With none, the item is not representable.
    pub records: Vec<Expected>,
    /// What the format cannot hold of it.
    pub not_carried: Vec<Limitation>,
}

/// Something that a provider's format cannot hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    /// A record in the vendor's own data model.
    Native(Pattern),
}

impl Translation {
    pub(super) fn expect(&mut self, pattern: Pattern) {
        self.records.push(Expected::Native(pattern));
    }

    pub(super) fn note(&mut self, limitation: Limitation) {
        self.note_if(true, limitation);
    }

    pub(super) fn note_if(&mut self, applies: bool, limitation: Limitation) {
        if applies && !self.not_carried.contains(&limitation) {
            self.not_carried.push(limitation);
        }
    }
}

impl Expected {
    /// How `stored` differs from this. With no differences, it is this record.
    pub fn differences(&self, stored: &Record) -> Vec<Difference> {
        match self {
            Self::Otlp(item) => otlp::differences(item, stored),
            Self::Native(pattern) => pattern.differences(stored),
        }
    }
}
