//! What each provider should store for an item. It is written from the vendors' formats, and
//! shares no code with any exporter.

mod azure;
mod datadog;
mod limitations;
mod otlp;
mod reading;
mod remote_write;
mod shape;
mod splunk;
#[cfg(test)]
mod tests;

use byoo_contract::Provider;
use byoo_mocks::vendors::Record;
use byoo_wire::otlp::{Body, Item, Origin};

pub use self::limitations::{Extent, TABLE as LIMITATIONS};
pub use self::shape::Shape;

/// What should become of one item.
#[derive(Default)]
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
    /// A record in the vendor's own data model.
    Native(Shape),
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
pub fn translate(provider: Provider, item: &Item, previous: Option<&Item>) -> Translation {
    translate_owned(provider, item.clone(), || previous.cloned())
}

/// As [`translate`], for a caller that makes items on demand. Few providers need `previous`.
pub fn translate_owned(
    provider: Provider,
    item: Item,
    previous: impl FnOnce() -> Option<Item>,
) -> Translation {
    let mut out = Translation::default();
    match (provider, &item.body) {
        (Provider::AzureMonitor, _) => azure::translate(&item, &mut out),
        (Provider::Datadog, _) => datadog::translate(&item, previous().as_ref(), &mut out),
        (Provider::KratosThanos | Provider::Prometheus, Body::Point(point)) => {
            remote_write::translate(&item.origin, point, &mut out);
        }
        (Provider::Splunk, Body::Log(log)) => splunk::translate(&item.origin, log, &mut out),
        _ => out.records = vec![Expected::Otlp(item)],
    }
    out
}

/// The record in which `provider` should store a resource, if it keeps one apart from its items.
pub fn translate_resource(provider: Provider, origin: &Origin) -> Option<Expected> {
    let is_apart = matches!(provider, Provider::KratosThanos | Provider::Prometheus);
    is_apart.then(|| remote_write::target_info(origin))?.map(Expected::Native)
}

impl Translation {
    fn expect(&mut self, shape: Shape) {
        self.records.push(Expected::Native(shape));
    }

    fn note(&mut self, limitation: Limitation) {
        self.note_if(true, limitation);
    }

    fn note_if(&mut self, applies: bool, limitation: Limitation) {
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
            Self::Native(shape) => shape.differences(stored),
        }
    }
}
