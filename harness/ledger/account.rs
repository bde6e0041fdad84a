//! The items of one signal, as sets of ids.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::{Record, Refusal};
use byoo_mocks::workloads::{ID_KEY, Reply, SERIES_KEY, Traffic};
use byoo_wire::otlp::Item;
use parking_lot::Mutex;
use roaring::RoaringBitmap as Ids;

use super::resources::Resources;
use super::statement::clip;
use super::translation::{Difference, Limitation, Translation, translate_owned};
use super::{Changes, Group, Outcome, Statement};
use crate::record::{Counts, NotCarried};

/// Past this many ways of being altered or turned away, the rest share the last.
const MOST_NOTES: usize = 100;
/// How many items, evenly spread, have their resource looked up where it is stored apart.
const RESOURCE_SAMPLES: u64 = 1000;

const SAMPLED_OUT: Limitation =
    Limitation { name: "items that are sampled out", reason: "the scenario's sampler drops them" };

/// Follows one signal's items to the endpoint that is attached for it.
pub struct Account {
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
    delivered: Ids,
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

impl Account {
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
        self.state.lock().attempted.insert_range(ids);
    }

    /// Notes the subject's reply to a request that held `ids`.
    pub fn answer(&self, ids: Range<u32>, reply: &Reply) {
        let state = &mut *self.state.lock();
        match reply {
            Reply::Acknowledged => {
                let arrived =
                    |id: &u32| state.delivered.contains(*id) || state.altered.all.contains(*id);
                state.outstanding.extend(ids.clone().filter(|id| !arrived(id)));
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
        if !differences.iter().any(Vec::is_empty) {
            if records.len() == 1 && state.altered.all.contains(id) {
                // Otherwise a known alteration would hide a repeat.
                state.duplicated.insert(id);
            }
            let nearest = differences.iter().min_by_key(|it| it.len());
            return state.alter(id, nearest.map_or(&[], Vec::as_slice));
        }
        if state.delivered.contains(id) {
            state.duplicated.insert(id);
            return false;
        }
        if records.len() > 1 {
            let arrived = state.incomplete.entry(id).or_insert_with(|| vec![false; records.len()]);
            match (0..records.len()).find(|&part| differences[part].is_empty() && !arrived[part]) {
                Some(part) => arrived[part] = true,
                None => drop(state.duplicated.insert(id)),
            }
            if arrived.contains(&false) {
                return false;
            }
            state.incomplete.remove(&id);
        }
        state.count(&not_carried);
        state.outstanding.remove(id);
        state.delivered.insert(id)
    }

    /// Enters a record that an exporter made up, which may describe a resource.
    pub(super) fn store_bookkeeping(&self, record: &Record) {
        self.state.lock().resources.add(record);
    }

    /// A resource shares requests with its items, so it is only owed if all of those arrived.
    fn check_resources(&self, state: &mut State) {
        if !state.outstanding.is_empty() || !state.indeterminate.all.is_empty() {
            return;
        }
        let step = state.delivered.len().div_ceil(RESOURCE_SAMPLES).max(1) as usize;
        let mut checked = None;
        for id in state.delivered.clone().iter().step_by(step) {
            let Some(Item { origin, .. }) = self.changes.apply(self.traffic.item(id)) else {
                continue;
            };
            if checked.as_ref() != Some(&origin) {
                let differences = state.resources.differences(self.provider, &origin);
                if !differences.is_empty() {
                    state.alter(id, &differences);
                }
                checked = Some(origin);
            }
        }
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

    pub(super) fn close(&self, statement: &mut Statement) {
        let state = &mut *self.state.lock();
        for id in state.outstanding.clone() {
            self.write_off_if_unrepresentable(id, state);
        }
        if self.signal() == Signal::Metrics {
            self.check_resources(state);
        }
        let altered = &state.altered.all;
        let delivered = &state.delivered - altered - &state.refused.all;
        let mut missing = &state.outstanding - altered;
        let arrived_in_part = state.incomplete.keys().copied().collect::<Ids>() & &missing;
        let provider = self.provider;

        let mut groups = Vec::new();
        let mut add =
            |outcome, ids: &Ids, last_hop: String, detail: Option<(&str, &Option<String>)>| {
                groups.extend(self.by_kind(outcome, ids).map(|group| Group {
                    last_hop: last_hop.clone(),
                    field: detail.map(|it| it.0.to_owned()),
                    example: detail.and_then(|it| it.1.clone()),
                    ..group
                }));
            };
        for (why, (ids, _)) in &state.refused.by_reason {
            add(Outcome::Refused, ids, format!("the subject refused them: {why}"), None);
        }
        for (why, (ids, _)) in &state.indeterminate.by_reason {
            add(Outcome::Indeterminate, ids, format!("the workload sent them: {why}"), None);
        }
        // An item that was altered in two ways is listed twice, so that one cannot hide the other.
        for (fields, (ids, example)) in &state.altered.by_reason {
            add(Outcome::Altered, ids, format!("{provider} stored them"), Some((fields, example)));
        }
        for (outcome, notes) in
            [(Outcome::Rejected, &state.rejected), (Outcome::Lost, &state.deferred)]
        {
            for (why, (ids, _)) in &notes.by_reason {
                add(
                    outcome,
                    &(ids & &missing),
                    format!("{provider} turned them away: {why}"),
                    None,
                );
                missing -= ids;
            }
        }
        let partly = format!("{provider} stored only some of each one's records");
        add(Outcome::Altered, &(&arrived_in_part & &missing), partly, Some(("records", &None)));
        missing -= arrived_in_part;
        add(
            Outcome::Lost,
            &missing,
            format!("the subject acknowledged them; {provider} never saw them"),
            None,
        );
        add(
            Outcome::Duplicated,
            &state.duplicated,
            format!("{provider} stored them more than once"),
            None,
        );
        let despite_refusal = (&state.delivered | altered) & &state.refused.all;
        add(
            Outcome::Unexpected,
            &despite_refusal,
            format!("the subject refused them, yet {provider} stored them"),
            None,
        );

        let mut counts = Counts {
            attempted: state.attempted.len(),
            acknowledged: state.acknowledged.len(),
            delivered: delivered.len(),
            unrepresentable: (&state.unrepresentable - altered).len(),
            ..Counts::default()
        };
        statement.counts += counts;
        for group in groups {
            *group.outcome.count_mut(&mut counts) += group.count;
            statement.add(group);
        }
        statement.accounts.insert(self.signal(), counts);
        statement.not_carried.extend(state.not_carried.iter().map(|(&(name, reason), &items)| {
            NotCarried { provider, name: name.into(), reason: reason.into(), items }
        }));
    }

    fn by_kind(&self, outcome: Outcome, ids: &Ids) -> impl Iterator<Item = Group> {
        let mut kinds = BTreeMap::<_, Ids>::new();
        for id in ids {
            kinds.entry(self.traffic.kind(id)).or_default().insert(id);
        }
        let group = move |kind: &str, ids: Ids| Group {
            count: ids.len(),
            ids,
            ..Group::new(outcome, self.signal(), kind)
        };
        kinds.into_iter().map(move |(kind, ids)| group(&kind, ids))
    }
}

impl State {
    /// With no differences, the item should not have arrived in any form.
    fn alter(&mut self, id: u32, differences: &[Difference]) -> bool {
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
        let is_first = !self.altered.all.contains(id);
        let reason = if fields.is_empty() { "presence".into() } else { fields.join(", ") };
        self.altered.add(id..id + 1, &reason, example);
        self.outstanding.remove(id);
        is_first
    }

    fn count(&mut self, limitations: &[Limitation]) {
        for limitation in limitations {
            *self.not_carried.entry((limitation.name, limitation.reason)).or_default() += 1;
        }
    }
}
