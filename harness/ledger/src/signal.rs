//! The items of one signal, as sets of ids.

mod closing;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::{Record, Refusal};
use byoo_mocks::workloads::{ID_KEY, Reply, SERIES_KEY, Traffic};
use parking_lot::Mutex;
use roaring::RoaringBitmap as Ids;

use super::Changes;
use super::resources::Resources;
use super::summary::clip;
use super::translation::{Difference, Limitation, Translation, translate_owned};

/// Past this many ways of being altered or turned away, the rest share the last.
const MOST_NOTES: usize = 100;

const GATHER_EVERY: u32 = 1 << 18;

const SAMPLED_OUT: Limitation =
    Limitation { name: "items that are sampled out", reason: "the scenario's sampler drops them" };

/// Follows one signal's items to the endpoint that is attached for it.
pub struct SignalLedger {
    provider: Provider,
    traffic: Arc<dyn Traffic>,
    changes: Changes,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    attempted: Ids,
    acknowledged: Ids,
    refused: Notes,
    indeterminate: Notes,
    /// Acknowledged items that are not yet accounted for.
    outstanding: Ids,
    /// Items of which every record has been stored, altered or not.
    arrived: Ids,
    duplicated: Ids,
    /// By the fields that differ.
    altered: Notes,
    rejected: Notes,
    deferred: Notes,
    unrepresentable: Ids,
    /// For an item that becomes several records, which of them have arrived.
    incomplete: HashMap<u32, Vec<bool>>,
    resources: Resources,
    not_carried: BTreeMap<(&'static str, &'static str), u64>,
}

/// Sets of ids by reason, each with an example.
#[derive(Default)]
struct Notes {
    all: Ids,
    by_reason: BTreeMap<String, (Ids, Option<String>)>,
}

impl Notes {
    fn add(&mut self, ids: Range<u32>, reason: &str, example: impl FnOnce() -> Option<String>) {
        self.all.insert_range(ids.clone());
        let is_new = !self.by_reason.contains_key(reason);
        let reason = if is_new && self.by_reason.len() >= MOST_NOTES { "other" } else { reason };
        let note = self.by_reason.entry(reason.into()).or_insert_with(|| (Ids::new(), example()));
        note.0.insert_range(ids);
    }
}

impl SignalLedger {
    /// An account for `traffic`, which should reach `provider` with only these `changes`.
    pub fn new(provider: Provider, traffic: Arc<dyn Traffic>, changes: Changes) -> Self {
        Self { provider, traffic, changes, state: Mutex::default() }
    }

    /// The signal.
    pub fn signal(&self) -> Signal {
        self.traffic.signal()
    }

    /// What the collector is meant to change in them.
    pub(super) fn changes(&self) -> &Changes {
        &self.changes
    }

    /// The items that may be sent.
    pub fn traffic(&self) -> &dyn Traffic {
        &*self.traffic
    }

    /// Notes that `ids` are about to be sent. They may arrive before the reply does.
    pub fn attempt(&self, ids: Range<u32>) {
        let state = &mut *self.state.lock();
        // Ids that come one by one take a bit each, until they are gathered into runs.
        if ids.start / GATHER_EVERY != ids.end / GATHER_EVERY {
            state.arrived.optimize();
        }
        state.attempted.insert_range(ids);
    }

    /// Notes the subject's reply to a request that held `ids`.
    pub fn answer(&self, ids: Range<u32>, reply: &Reply) {
        let state = &mut *self.state.lock();
        match reply {
            Reply::Acknowledged => {
                state.outstanding.extend(ids.clone().filter(|&id| !state.arrived.contains(id)));
                state.acknowledged.insert_range(ids);
            }
            Reply::Refused(why) => state.refused.add(ids, why, || None),
            Reply::Indeterminate(why) => state.indeterminate.add(ids, why, || None),
        }
    }

    /// The id of a record, if its marker names an item that was sent.
    pub(super) fn identify(&self, record: &Record) -> Option<u32> {
        let id = match self.signal() {
            Signal::Logs | Signal::Traces => record.attribute(ID_KEY)?.parse().ok()?,
            Signal::Metrics => self
                .traffic
                .point_at(record.attribute(SERIES_KEY)?.parse().ok()?, record.unix_seconds())?,
        };
        self.state.lock().attempted.contains(id).then_some(id)
    }

    fn expect(&self, id: u32) -> Translation {
        let sent = |id| self.changes.apply(self.traffic.item(id));
        let Some(item) = sent(id) else {
            return Translation { records: Vec::new(), not_carried: vec![SAMPLED_OUT] };
        };
        translate_owned(self.provider, item, || self.traffic.previous(id).and_then(sent))
    }

    /// Enters a stored record, and says whether that accounted for item `id`.
    pub(super) fn store(&self, id: u32, record: &Record) -> bool {
        let Translation { records, not_carried } = self.expect(id);
        let differences: Vec<_> = records.iter().map(|it| it.differences(record)).collect();
        let state = &mut *self.state.lock();
        // An altered record still stands for the one that it is most like. Otherwise a known
        // alteration would hide a repeat, or the loss of the item's other records.
        let nearest = differences.iter().min_by_key(|it| it.len());
        let is_exact = nearest.is_some_and(Vec::is_empty);
        if !is_exact {
            state.alter(id, nearest.map_or(&[], Vec::as_slice));
        }
        if state.arrived.contains(id) {
            state.duplicated.insert(id);
            return false;
        }
        if records.len() > 1 {
            let arrived = state.incomplete.entry(id).or_insert_with(|| vec![false; records.len()]);
            let awaited = (0..records.len()).filter(|&part| !arrived[part]);
            match awaited.min_by_key(|&part| differences[part].len()) {
                Some(part) if !is_exact || differences[part].is_empty() => arrived[part] = true,
                _ => drop(state.duplicated.insert(id)),
            }
            if arrived.contains(&false) {
                return false;
            }
            state.incomplete.remove(&id);
        }
        state.count(&not_carried);
        state.outstanding.remove(id);
        state.arrived.insert(id)
    }

    /// Enters a record that an exporter made up, which may describe a resource.
    pub(super) fn store_bookkeeping(&self, record: &Record) {
        self.state.lock().resources.add(record);
    }

    /// Notes that the vendor saw item `id` and did not keep it.
    pub(super) fn turn_away(&self, id: u32, refusal: &Refusal) {
        let state = &mut *self.state.lock();
        let notes = if refusal.retryable { &mut state.deferred } else { &mut state.rejected };
        notes.add(id..id + 1, &refusal.reason, || None);
    }

    /// Whether every acknowledged item has arrived or cannot. A rejected item is not settled: the
    /// subject may yet send it again, rightly or not.
    pub(super) fn is_settled(&self) -> bool {
        let state = &mut *self.state.lock();
        while let Some(id) = state.outstanding.min() {
            if !self.write_off_if_unrepresentable(id, state) {
                return false;
            }
        }
        true
    }

    fn write_off_if_unrepresentable(&self, id: u32, state: &mut State) -> bool {
        let Translation { records, not_carried } = self.expect(id);
        if records.is_empty() {
            state.count(&not_carried);
            state.outstanding.remove(id);
            state.unrepresentable.insert(id);
        }
        records.is_empty()
    }
}

impl State {
    /// With no differences, the item should not have arrived in any form.
    fn alter(&mut self, id: u32, differences: &[Difference]) {
        let mut fields: Vec<_> = differences.iter().map(|it| it.field.as_str()).collect();
        fields.sort_unstable();
        let example = || {
            let each = differences.iter().take(5).map(|Difference { field, expected, actual }| {
                format!("{field}: expected {}, got {}", clip(expected), clip(actual))
            });
            let each: Vec<_> = each.collect();
            let unforeseen = "the format cannot carry it, yet something was stored";
            Some(format!(
                "item {id}: {}",
                if each.is_empty() { unforeseen.into() } else { each.join("; ") }
            ))
        };
        let reason = if fields.is_empty() { "presence".into() } else { fields.join(", ") };
        self.altered.add(id..id + 1, &reason, example);
    }

    fn count(&mut self, limitations: &[Limitation]) {
        for limitation in limitations {
            *self.not_carried.entry((limitation.name, limitation.reason)).or_default() += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use byoo_mocks::workloads::{Generated, Kinds};

    use super::*;

    #[test]
    fn the_ids_of_delivered_items_take_next_to_no_memory() {
        let traffic = Generated::new(Signal::Logs, u32::MAX, &Kinds::Typical, 1, 0).unwrap();
        let account = SignalLedger::new(Provider::Splunk, Arc::new(traffic), Changes::default());
        for id in 0..GATHER_EVERY - 1 {
            account.state.lock().arrived.insert(id);
        }
        account.attempt(GATHER_EVERY - 1..GATHER_EVERY);
        assert!(account.state.lock().arrived.serialized_size() < 100);
    }
}
