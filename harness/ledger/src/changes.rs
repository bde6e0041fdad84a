//! What a collector is meant to change in each item on its way.

use std::sync::Arc;

use byoo_wire::otlp::Item;
use byoo_wire::otlp::proto::KeyValue;
use byoo_wire::otlp::value::{attribute, text};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::sampling::Sampling;

/// The changes that are intended. The ledger calls any other change an alteration.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Changes {
    /// To the attributes of each log record, span and point.
    pub attributes: Edits,
    /// To the attributes of each resource.
    pub resource: Edits,
    /// A sampler keeps only some log records and spans, and marks those.
    pub sampled: Option<Sampling>,
    /// Large log records arrive in chunks, each with what `attributes` inserts.
    pub chunked: bool,
}

/// Changes to one list of attributes.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Edits {
    /// Strings that are added where the key is absent.
    pub insert: IndexMap<String, String>,
    /// Strings that are added or overwritten.
    pub upsert: IndexMap<String, String>,
    /// Keys that are removed.
    pub delete: Vec<String>,
}

impl Changes {
    /// Whether no change is intended.
    pub fn is_empty(&self) -> bool {
        self.attributes.is_empty()
            && self.resource.is_empty()
            && self.sampled.is_none()
            && !self.chunked
    }

    /// The item as it should leave the collector, unless it is sampled out.
    pub fn apply(&self, mut item: Item) -> Option<Item> {
        if let Some(sampling) = &self.sampled {
            item = sampling.apply(item)?;
        }
        self.attributes.apply(item.attributes_mut());
        if !self.resource.is_empty() {
            self.resource.apply(&mut Arc::make_mut(&mut item.origin).resource.attributes);
        }
        Some(item)
    }
}

impl Edits {
    /// The keys that it adds, overwrites or removes.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.insert.keys().chain(self.upsert.keys()).chain(&self.delete).map(String::as_str)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.insert.is_empty() && self.upsert.is_empty() && self.delete.is_empty()
    }

    pub(crate) fn apply(&self, attributes: &mut Vec<KeyValue>) {
        attributes.retain(|pair| {
            !self.delete.contains(&pair.key) && !self.upsert.contains_key(&pair.key)
        });
        let own = attributes.len();
        attributes.reserve(self.upsert.len() + self.insert.len());
        for (key, value) in self.upsert.iter().chain(&self.insert) {
            if !attributes[..own].iter().any(|pair| pair.key == *key) {
                attributes.push(attribute(key, text(value)));
            }
        }
    }
}
