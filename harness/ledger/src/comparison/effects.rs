//! What a user's config did to the items of one run: how each differs from what its endpoint would
//! have stored with no processor on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use byoo_contract::Signal;
use byoo_mocks::workloads::Traffic;
use roaring::RoaringBitmap as Ids;

use super::diff::{Cause, ChangeKind, checksum};

/// Limit: samples that an approval shows for one change. Past it: only the checksum covers them.
const MOST_SAMPLES: usize = 20;

/// The effects on each signal at each endpoint, by the endpoint's name.
pub type Effects = BTreeMap<(String, Signal), StreamEffects>;

/// The effects on one signal at one endpoint.
#[derive(Debug, Clone, Default)]
pub struct StreamEffects {
    /// The workload's items, unless the endpoint gets only what is derived from them.
    pub traffic: Option<Arc<dyn Traffic>>,
    /// Whether the subject acknowledged every item.
    pub is_complete: bool,
    /// How many were sent that the endpoint's format can hold.
    pub sent: u64,
    /// Those that were stored.
    pub arrived: Ids,
    /// Those of them with a difference that something on their way could explain.
    pub altered: Ids,
    /// Whether anything could.
    pub explains_changes: bool,
    /// Each such difference.
    pub causes: BTreeMap<Cause, Affected>,
}

/// The items, or derived series, that differ for one cause.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Affected {
    /// Each id, with a checksum of each value that was stored for it.
    values: BTreeSet<(u32, u64)>,
    /// The first generated item.
    first: Option<(u32, Example)>,
    /// The first of the user's samples.
    samples: BTreeMap<u32, Example>,
}

/// One field of one item. It may hold a secret.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Example {
    /// What was sent.
    pub before: Option<String>,
    /// What was stored.
    pub after: Option<String>,
}

impl Affected {
    /// The result is the same in whichever order, and however often, the items are added.
    pub fn add(&mut self, id: u32, is_sample: bool, example: Example) {
        self.values.insert((id, checksum(example.after.as_deref().unwrap_or_default())));
        if is_sample {
            let kept = self.samples.entry(id).or_insert_with(|| example.clone());
            *kept = example.min(std::mem::take(kept));
            if self.samples.len() > MOST_SAMPLES {
                self.samples.pop_last();
            }
        } else if self.first.as_ref().is_none_or(|(first, kept)| (id, &example) < (*first, kept)) {
            self.first = Some((id, example));
        }
    }

    /// Whether an item that comes after all those so far would be kept as an example.
    pub(crate) fn wants_example(&self, is_sample: bool) -> bool {
        if is_sample { self.samples.len() < MOST_SAMPLES } else { self.first.is_none() }
    }

    /// Takes in the items of another cause.
    pub fn absorb(&mut self, cause: &Cause, other: &Self) {
        let salt = checksum(cause.to_string());
        self.values.extend(other.values.iter().map(|&(id, value)| (id, value ^ salt)));
        let named =
            |text: &Option<String>| Some(format!("{}={}", cause.field.as_ref()?, text.as_ref()?));
        if let (None, Some((id, Example { before, after }))) = (&self.first, &other.first) {
            self.first = Some((*id, Example { before: named(before), after: named(after) }));
        }
    }

    /// Their ids.
    pub fn ids(&self) -> Ids {
        self.values.iter().map(|(id, _)| *id).collect()
    }

    /// Whether any is one of the user's samples.
    pub fn has_samples(&self) -> bool {
        !self.samples.is_empty()
    }

    /// The user's samples among them or, with none, one other.
    pub fn examples(&self) -> impl Iterator<Item = (u32, &Example)> {
        let first = self.first.iter().filter(|_| !self.has_samples());
        self.samples
            .iter()
            .map(|(id, example)| (*id, example))
            .chain(first.map(|(id, example)| (*id, example)))
    }

    /// The example for `id`, if one was kept.
    pub fn example(&self, id: u32) -> Option<&Example> {
        let first = self.first.as_ref().filter(|(first, _)| *first == id);
        self.samples.get(&id).or(first.map(|(_, example)| example))
    }

    /// A checksum of every id and value. It is the same in every run that has them.
    pub fn digest(&self) -> u64 {
        let each = self.values.iter().map(|(id, value)| checksum(format!("{id} {value}")));
        each.fold(0, u64::wrapping_add)
    }

    /// The ids that only one of the two has, or has with other values.
    pub fn unlike(&self, other: &Self) -> Ids {
        self.ids_beyond(other) | other.ids_beyond(self)
    }

    /// The ids for which this has a value that `other` lacks.
    pub fn ids_beyond(&self, other: &Self) -> Ids {
        self.values.difference(&other.values).map(|(id, _)| *id).collect()
    }

    /// Forgets the values of the ids that `varies` picks, but not that they differ.
    pub fn mask(&mut self, varies: impl Fn(u32) -> bool) {
        let masked = |&(id, value): &(u32, u64)| (id, if varies(id) { 0 } else { value });
        self.values = self.values.iter().map(masked).collect();
        let first = self.first.iter_mut().map(|(id, example)| (&*id, example));
        for (_, example) in self.samples.iter_mut().chain(first).filter(|(id, _)| varies(**id)) {
            example.after = Some("{varies}".into());
        }
    }
}

impl StreamEffects {
    /// Whether the endpoint stored nothing of this signal, though it should have.
    pub fn is_empty(&self) -> bool {
        let derives = self.causes.keys().any(|cause| cause.kind == ChangeKind::Derived);
        self.arrived.is_empty() && !derives && (self.sent > 0 || self.traffic.is_none())
    }

    /// The kind of the item `id` of `cause`.
    pub fn kind(&self, cause: &Cause, id: u32) -> String {
        let traffic = self.traffic.as_ref().filter(|_| cause.kind != ChangeKind::Derived);
        traffic.map_or("derived".into(), |traffic| traffic.kind(id).into())
    }

    /// What a report calls the item `id` of `cause`.
    pub fn label(&self, cause: &Cause, id: u32) -> String {
        match self.traffic.as_ref().filter(|_| cause.kind != ChangeKind::Derived) {
            None => "a derived series".into(),
            Some(traffic) => traffic
                .source_line(id)
                .map_or_else(|| format!("generated item {id} ({})", traffic.kind(id)), Into::into),
        }
    }

    /// The ids that `cause` affects.
    pub fn ids_of(&self, cause: &Cause) -> Ids {
        self.causes.get(cause).map(Affected::ids).unwrap_or_default()
    }
}
