//! Accounts for a whole request of items at once, by their fingerprints.

use std::ops::Range;

use byoo_contract::Signal;

use super::SignalLedger;
use crate::fingerprint::{self, ItemPrint};
use crate::translation::stores_whole;

/// The fingerprints of this many of the newest items are kept. Older items are decoded.
const MOST_EXPECTED: usize = 1 << 19;

impl SignalLedger {
    /// The request that holds the items `ids`, which are about to be sent.
    pub fn request(&self, ids: Range<u32>) -> Vec<u8> {
        let request = self.traffic.request(ids.clone());
        self.attempt(ids.clone());
        // A recording may repeat a key, and then the order of its attributes has a meaning.
        if stores_whole(self.provider)
            && self.routed.as_ref().is_none_or(|routed| routed.route.flow.has_items)
            && self.traffic.has_unique_keys()
            && let Some(items) = fingerprint::of_sent(self.signal(), &request, &self.changes)
        {
            let expected = &mut *self.expected.lock();
            expected.resize(expected.len().max(MOST_EXPECTED.min(ids.end as usize)), 0);
            for (id, item) in ids.zip(items) {
                expected[id as usize % MOST_EXPECTED] = item.fingerprint;
            }
        }
        request
    }

    /// The id of each item in `request`, if every one of them is as it should be.
    pub(crate) fn recognise(&self, request: &[u8]) -> Option<Vec<u32>> {
        if self.expected.lock().is_empty() {
            return None;
        }
        let (signal, items) = (self.signal(), fingerprint::of_stored(self.signal(), request)?);
        let expected = self.expected.lock();
        let id_of = |ItemPrint { fingerprint, marker, unix_nanos }| {
            let id = match signal {
                Signal::Logs | Signal::Traces => marker?,
                Signal::Metrics => self.traffic.point_at(marker?, unix_nanos / 1_000_000_000)?,
            };
            // The fingerprint covers the marker, so it cannot be that of another id in this place.
            (fingerprint != 0 && *expected.get(id as usize % MOST_EXPECTED)? == fingerprint)
                .then_some(id)
        };
        items.into_iter().map(id_of).collect()
    }

    /// Enters items that were stored unchanged, and says how many had not arrived before.
    pub(crate) fn store_unchanged(&self, ids: &[u32]) -> u64 {
        let (state, mut completed) = (&mut *self.state.lock(), 0);
        for run in ids.chunk_by(|id, next| id + 1 == *next) {
            let run = run[0]..=run[run.len() - 1];
            if state.arrived.range_cardinality(run.clone()) > 0 {
                state.duplicated.extend(run.clone().filter(|&id| state.arrived.contains(id)));
            }
            state.outstanding.remove_range(run.clone());
            completed += state.arrived.insert_range(run);
        }
        completed
    }
}
