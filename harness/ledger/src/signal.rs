//! The items of one signal, as sets of ids.

mod losses;
mod routed;
mod states;
mod unchanged;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_mocks::vendors::{Record, Refusal};
use byoo_mocks::workloads::{ID_KEY, Reply, SERIES_KEY, Traffic};
use byoo_record::{Counts, NotCarried};
use byoo_wire::otlp::Item;
use parking_lot::Mutex;
use roaring::RoaringBitmap as Ids;

pub use self::losses::FirstLoss;
use self::routed::Routed;
use self::states::ItemStates;
use crate::changes::Changes;
use crate::exported;
use crate::summary::{Group, LedgerSummary, name_samples};
use crate::translation::{Difference, Limitation, Translation, translate_owned};

/// How many items, evenly spread, have their resource looked up where it is stored apart.
const RESOURCE_SAMPLES: u64 = 1000;
/// How many translations of items with several records are kept.
const MOST_CACHED: usize = 8;
/// How often the set of arrived ids is compacted.
const COMPACT_EVERY: u32 = 1 << 18;

const SAMPLED_OUT: Limitation =
    Limitation { name: "items that are sampled out", reason: "the scenario's sampler drops them" };

const CONSUMED: Limitation = Limitation {
    name: "items that only a connector takes",
    reason: "the config exports what it derives from them",
};

/// Follows one signal's items to the endpoint that is attached for it.
pub struct SignalLedger {
    provider: Provider,
    traffic: Arc<dyn Traffic>,
    pub(crate) changes: Changes,
    /// Set where the items pass through a user's config.
    routed: Option<Routed>,
    state: Mutex<ItemStates>,
    recent: Mutex<VecDeque<(u32, Arc<Translation>)>>,
    /// The fingerprint that each of the newest items should arrive with, by id, as a ring.
    expected: Mutex<Vec<u64>>,
}

impl SignalLedger {
    /// A ledger for `traffic`, which should reach `provider` with only these `changes`.
    pub fn new(provider: Provider, traffic: Arc<dyn Traffic>, changes: Changes) -> Self {
        let (routed, state, recent, expected) = Default::default();
        Self { provider, traffic, changes, routed, state, recent, expected }
    }

    /// The signal.
    pub fn signal(&self) -> Signal {
        self.traffic.signal()
    }

    /// The items that may be sent.
    pub fn traffic(&self) -> &dyn Traffic {
        &*self.traffic
    }

    /// Notes that `ids` are about to be sent. They may arrive before the reply does.
    pub fn attempt(&self, ids: Range<u32>) {
        let state = &mut *self.state.lock();
        // Ids that come one by one take a bit each, until they are compacted into runs.
        if ids.start / COMPACT_EVERY != ids.end / COMPACT_EVERY {
            state.arrived.optimize();
        }
        state.attempted.insert_range(ids);
    }

    /// Notes the subject's reply to a request that held `ids`.
    pub fn answer(&self, ids: Range<u32>, reply: &Reply) {
        let state = &mut *self.state.lock();
        match reply {
            Reply::Acknowledged => {
                let mut awaited = Ids::new();
                awaited.insert_range(ids.clone());
                state.outstanding |= awaited - &state.arrived;
                state.acknowledged.insert_range(ids);
            }
            Reply::Refused(why) => state.refused.add(ids, why, || None),
            Reply::Indeterminate(why) => state.indeterminate.add(ids, why, || None),
        }
    }

    /// The id of a record, if its marker names an item that was sent.
    pub(crate) fn identify(&self, record: &Record) -> Option<u32> {
        let id = match self.signal() {
            Signal::Logs | Signal::Traces => {
                record.attribute(ID_KEY).and_then(|id| id.parse().ok())
            }
            Signal::Metrics => self.identify_point(record),
        };
        let id = id.filter(|&id| self.state.lock().attempted.contains(id));
        id.or_else(|| self.identify_unmarked(record))
    }

    fn identify_point(&self, record: &Record) -> Option<u32> {
        let series = record.attribute(SERIES_KEY)?.parse().ok()?;
        match self.traffic.points_near(series, record.unix_nanos()) {
            [] => self.traffic.point_at(series, record.unix_seconds()),
            [only] => Some(*only),
            several => self.nearest(several, record),
        }
    }

    /// The item that `record` is most like, and of equally alike ones the first that has not arrived.
    fn nearest(&self, candidates: &[u32], record: &Record) -> Option<u32> {
        let is_sent = |id: &&u32| self.state.lock().attempted.contains(**id);
        let (arrived, awaited): (Vec<u32>, Vec<u32>) = candidates
            .iter()
            .filter(is_sent)
            .partition(|&&id| self.state.lock().arrived.contains(id));
        let mut nearest = None;
        for id in awaited.into_iter().chain(arrived) {
            let distance = self.distance_to(id, record).unwrap_or(usize::MAX);
            if distance == 0 {
                return Some(id);
            } else if nearest.is_none_or(|(least, _)| distance < least) {
                nearest = Some((distance, id));
            }
        }
        nearest.map(|(_, id)| id)
    }

    fn expect(&self, id: u32) -> Translation {
        if self.routed.as_ref().is_some_and(|routed| !routed.route.flow.has_items) {
            return Translation { records: Vec::new(), not_carried: vec![CONSUMED] };
        }
        let sent = |id| self.as_exported(id);
        let Some(item) = sent(id) else {
            return Translation { records: Vec::new(), not_carried: vec![SAMPLED_OUT] };
        };
        translate_owned(self.provider, item, || self.traffic.previous(id).and_then(sent))
    }

    /// The item as its exporter should encode it, unless it is sampled out.
    fn as_exported(&self, id: u32) -> Option<Item> {
        let item = self.changes.apply(self.traffic.item(id))?;
        Some(match &self.routed {
            Some(routed) => exported::apply(&routed.route.settings, item),
            None => item,
        })
    }

    fn alter(&self, id: u32, differences: &[Difference], state: &mut ItemStates) {
        state.alter(id, differences);
        self.note_changes(id, differences);
    }

    /// An item that becomes many records is not translated again for each.
    fn expect_cached(&self, id: u32) -> Arc<Translation> {
        if let Some((_, known)) = self.recent.lock().iter().find(|(recent, _)| *recent == id) {
            return known.clone();
        }
        let translation = Arc::new(self.expect(id));
        if translation.records.len() > 1 {
            let mut recent = self.recent.lock();
            recent.truncate(MOST_CACHED - 1);
            recent.push_front((id, translation.clone()));
        }
        translation
    }

    /// In how few fields `record` differs from one that the item with its marker should become.
    pub(crate) fn distance(&self, record: &Record) -> Option<usize> {
        self.distance_to(self.identify(record)?, record)
    }

    fn distance_to(&self, id: u32, record: &Record) -> Option<usize> {
        let translation = self.expect_cached(id);
        let mut least = None;
        for wanted in &translation.records {
            let count = wanted.differences(record).len();
            least = Some(least.unwrap_or(count).min(count));
            if count == 0 {
                break;
            }
        }
        least
    }

    /// Enters a stored record, and says whether that accounted for item `id`.
    pub(crate) fn store(&self, id: u32, record: &Record) -> bool {
        let translation = self.expect_cached(id);
        let Translation { records, not_carried } = &*translation;
        // Where an item's records come in order, as they mostly do, one comparison finds each.
        let mut awaited: Vec<_> = (0..records.len()).collect();
        if records.len() > 1
            && let Some(arrived) = self.state.lock().incomplete.get(&id)
        {
            awaited.sort_by_key(|&part| arrived[part]);
        }
        let mut compared = Vec::new();
        for part in awaited {
            let differences = records[part].differences(record);
            if differences.is_empty() {
                compared = vec![(part, differences)];
                break;
            }
            compared.push((part, differences));
        }
        // An altered record still stands for the one that it is most like. Otherwise a known
        // alteration would hide a repeat, or the loss of the item's other records.
        compared.sort_by_key(|(_, differences)| differences.len());
        let state = &mut *self.state.lock();
        match compared.first() {
            Some((_, differences)) if differences.is_empty() => {}
            nearest => self.alter(id, nearest.map_or(&[], |(_, differences)| differences), state),
        }
        if state.arrived.contains(id) {
            state.duplicated.insert(id);
            return false;
        }
        if records.len() > 1 {
            let arrived = state.incomplete.entry(id).or_insert_with(|| vec![false; records.len()]);
            match compared.iter().find(|(part, _)| !arrived[*part]) {
                Some(&(part, _)) => arrived[part] = true,
                None => drop(state.duplicated.insert(id)),
            }
            if arrived.contains(&false) {
                return false;
            }
            state.incomplete.remove(&id);
        }
        state.count(not_carried);
        state.outstanding.remove(id);
        state.arrived.insert(id)
    }

    /// Enters a record that an exporter made up, which may describe a resource.
    pub(crate) fn store_bookkeeping(&self, record: &Record) {
        self.state.lock().resources.add(record);
    }

    /// Notes that the vendor saw item `id` and did not keep it.
    pub(crate) fn refused_by_vendor(&self, id: u32, refusal: &Refusal) {
        let state = &mut *self.state.lock();
        let refusals = if refusal.retryable { &mut state.deferred } else { &mut state.rejected };
        refusals.add(id..id + 1, &refusal.reason, || None);
        state.attempts.add(id, std::time::Instant::now());
    }

    /// Whether every acknowledged item has arrived or cannot. A rejected item is not settled: the
    /// subject may yet send it again, rightly or not.
    pub(crate) fn is_settled(&self) -> bool {
        let state = &mut *self.state.lock();
        while let Some(id) = state.outstanding.min() {
            if state.awaited == Some(id) || !self.settle_if_unrepresentable(id, state) {
                state.awaited = Some(id);
                return false;
            }
        }
        true
    }

    fn settle_if_unrepresentable(&self, id: u32, state: &mut ItemStates) -> bool {
        let Translation { records, not_carried } = self.expect(id);
        if records.is_empty() {
            state.count(&not_carried);
            state.outstanding.remove(id);
            state.unrepresentable.insert(id);
        }
        records.is_empty()
    }

    /// Its first losses, if it has any. The ledger must have been closed.
    pub(crate) fn first_loss(&self) -> Option<FirstLoss> {
        let state = self.state.lock();
        let lost = Some(&state.outstanding).filter(|lost| !lost.is_empty())?;
        let first = state.attempts.first_loss(self.signal(), lost);
        Some(FirstLoss { never_sent: first.never_sent.filter(|_| !self.may_drop()), ..first })
    }

    /// Whether a component on the way may be meant to drop items.
    pub fn may_drop(&self) -> bool {
        let drops = |Routed { route, .. }: &Routed| route.flow.may_drop() || !route.flow.has_items;
        self.changes.sampled.is_some() || self.routed.as_ref().is_some_and(drops)
    }

    /// Adds the outcome of each item to `summary`. A ledger of one `endpoint` among several names it.
    pub(crate) fn close(&self, endpoint: Option<&str>, summary: &mut LedgerSummary) {
        let (state, provider) = (&mut *self.state.lock(), self.provider);
        for id in state.outstanding.clone() {
            self.settle_if_unrepresentable(id, state);
        }
        if self.signal() == Signal::Metrics {
            self.check_resources(state);
        }
        let mut counts = Counts {
            attempted: state.attempted.len(),
            acknowledged: state.acknowledged.len(),
            delivered: (&state.arrived - &state.altered.all - &state.refused.all).len(),
            unrepresentable: (&state.unrepresentable - &state.altered.all).len(),
            ..Counts::default()
        };
        summary.counts += counts;
        let vendor = endpoint.map_or(provider.to_string(), |name| format!("`{name}`"));
        for mut group in state.groups(&vendor, self.signal()) {
            group.endpoint = endpoint.map(Into::into);
            *group.outcome.count_mut(&mut counts) += group.count;
            let mut by_kind = BTreeMap::<_, Ids>::new();
            for id in std::mem::take(&mut group.ids) {
                by_kind.entry(self.traffic.kind(id)).or_default().insert(id);
            }
            for (kind, ids) in by_kind {
                let example = group.example.clone().or_else(|| name_samples(&*self.traffic, &ids));
                summary.add(Group {
                    kind: kind.into(),
                    count: ids.len(),
                    ids,
                    example,
                    ..group.clone()
                });
            }
        }
        *summary.by_signal.entry(self.signal()).or_default() += counts;
        summary.not_carried.extend(state.not_carried.iter().map(|(limitation, &items)| {
            let Limitation { name, reason } = *limitation;
            NotCarried { provider, name: name.into(), reason: reason.into(), items }
        }));
    }

    /// A resource travels in its items' requests, so it is required only if all of those arrived.
    fn check_resources(&self, state: &mut ItemStates) {
        // What a processor drops takes no other item's resource with it.
        let may_drop = self.routed.as_ref().is_some_and(|routed| routed.route.flow.may_drop());
        if !state.outstanding.is_empty() && !may_drop || !state.indeterminate.all.is_empty() {
            return;
        }
        let step = state.arrived.len().div_ceil(RESOURCE_SAMPLES).max(1) as usize;
        let mut checked = None;
        for id in state.arrived.clone().iter().step_by(step) {
            let origin = self.as_exported(id).map(|item| item.origin);
            if let Some(new) = origin.as_ref().filter(|_| origin != checked) {
                let differences = state.resources.differences(self.provider, new);
                if !differences.is_empty() {
                    self.alter(id, &differences, state);
                }
                checked = origin;
            }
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
        let ledger = SignalLedger::new(Provider::Splunk, Arc::new(traffic), Changes::default());
        for id in 0..COMPACT_EVERY - 1 {
            ledger.state.lock().arrived.insert(id);
        }
        ledger.attempt(COMPACT_EVERY - 1..COMPACT_EVERY);
        assert!(ledger.state.lock().arrived.serialized_size() < 100);
    }
}
