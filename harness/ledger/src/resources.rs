//! Resources that a provider stores apart from their items, as remote write's `target_info`.

use byoo_contract::Provider;
use byoo_mocks::vendors::Record;
use byoo_wire::otlp::Origin;

use crate::translation::{Difference, translate_resource};

/// A pod has a handful of resources. Past this many, the rest go unchecked.
const MOST_KEPT: usize = 1000;

/// One stored record of each resource.
#[derive(Default)]
pub struct Resources(Vec<Record>);

impl Resources {
    pub fn add(&mut self, record: &Record) {
        let attributes = record.attributes();
        if self.0.len() < MOST_KEPT && !self.0.iter().any(|kept| kept.attributes() == attributes) {
            self.0.push(record.clone());
        }
    }

    /// How the nearest stored resource differs from `origin`'s.
    pub fn differences(&self, provider: Provider, origin: &Origin) -> Vec<Difference> {
        let expected = translate_resource(provider, origin).filter(|_| self.0.len() < MOST_KEPT);
        let Some(expected) = expected else { return Vec::new() };
        let nearest = self.0.iter().map(|stored| expected.differences(stored)).min_by_key(Vec::len);
        let Some(nearest) = nearest else {
            return vec![Difference::new("resource", "a record", "nothing")];
        };
        let below = |difference: Difference| Difference {
            field: format!("resource.{}", difference.field),
            ..difference
        };
        nearest.into_iter().map(below).collect()
    }
}
