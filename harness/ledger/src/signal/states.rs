//! The state of each item of one signal, as sets of ids.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use byoo_contract::Signal;
use roaring::RoaringBitmap as Ids;

use super::losses::Attempts;
use crate::resources::Resources;
use crate::summary::Group;
use crate::summary::ItemOutcome::{
    Altered, Duplicated, Indeterminate, Lost, Refused, Rejected, Unexpected,
};
use crate::translation::{Difference, Limitation};

/// Past this many reasons for one outcome, the rest are counted together.
const MOST_REASONS: usize = 100;

#[derive(Default)]
pub struct ItemStates {
    pub attempted: Ids,
    pub acknowledged: Ids,
    pub refused: IdsByReason,
    pub indeterminate: IdsByReason,
    /// Acknowledged items that are not yet accounted for.
    pub outstanding: Ids,
    /// One of those that is known to be representable, which saves translating it at each look.
    pub awaited: Option<u32>,
    /// Items of which every record has been stored, altered or not.
    pub arrived: Ids,
    pub duplicated: Ids,
    /// By the fields that differ.
    pub altered: IdsByReason,
    pub rejected: IdsByReason,
    pub deferred: IdsByReason,
    pub attempts: Attempts,
    pub unrepresentable: Ids,
    /// For an item that becomes several records, which of them have arrived.
    pub incomplete: HashMap<u32, Vec<bool>>,
    pub resources: Resources,
    pub not_carried: BTreeMap<Limitation, u64>,
}

/// Sets of ids by reason, each with an example.
#[derive(Default)]
pub struct IdsByReason {
    pub all: Ids,
    by_reason: BTreeMap<String, (Ids, Option<String>)>,
}

impl IdsByReason {
    pub fn add(&mut self, ids: Range<u32>, reason: &str, example: impl FnOnce() -> Option<String>) {
        self.all.insert_range(ids.clone());
        let is_new = !self.by_reason.contains_key(reason);
        let reason = if is_new && self.by_reason.len() >= MOST_REASONS { "other" } else { reason };
        let entry = self.by_reason.entry(reason.into());
        entry.or_insert_with(|| (Ids::new(), example())).0.insert_range(ids);
    }
}

impl ItemStates {
    /// With no differences, the item should not have arrived in any form.
    pub fn alter(&mut self, id: u32, differences: &[Difference]) {
        let mut fields: Vec<_> = differences.iter().map(|one| one.field.as_str()).collect();
        fields.sort_unstable();
        let reason = if fields.is_empty() { "presence".into() } else { fields.join(", ") };
        let example = || match differences {
            [] => format!("item {id}: the format cannot carry it, yet something was stored"),
            _ => format!("item {id}: {}", Difference::describe(differences)),
        };
        self.altered.add(id..id + 1, &reason, || Some(example()));
    }

    pub fn count(&mut self, limitations: &[Limitation]) {
        for &limitation in limitations {
            *self.not_carried.entry(limitation).or_default() += 1;
        }
    }

    /// The items that were not simply delivered, by outcome and reason but not yet by kind.
    pub fn groups(&self, provider: &str, signal: Signal) -> Vec<Group> {
        let group = |outcome, ids, hop: String| Group::new(outcome, signal, "").holding(ids, &hop);
        let mut groups = Vec::new();
        for (outcome, sets, hop) in [
            (Refused, &self.refused, "the subject refused them"),
            (Indeterminate, &self.indeterminate, "the workload sent them"),
        ] {
            for (why, (ids, _)) in &sets.by_reason {
                let cause =
                    (outcome == Refused).then(|| format!("the subject refused requests: {why}"));
                groups
                    .push(Group { cause, ..group(outcome, ids.clone(), format!("{hop}: {why}")) });
            }
        }
        // An item that was altered in two ways is listed twice, so that one cannot hide the other.
        for (fields, (ids, example)) in &self.altered.by_reason {
            let altered = group(Altered, ids.clone(), format!("{provider} stored them"));
            groups.push(Group { field: Some(fields.clone()), example: example.clone(), ..altered });
        }
        let mut missing = self.outstanding.clone();
        for (outcome, sets) in [(Rejected, &self.rejected), (Lost, &self.deferred)] {
            for (why, (ids, _)) in &sets.by_reason {
                let hop = format!("{provider} turned them away: {why}");
                let cause = Some(match outcome {
                    Rejected => format!("{provider} refused items for good: {why}"),
                    _ => format!("the subject gave up on items that {provider} turned away: {why}"),
                });
                groups.push(Group { cause, ..group(outcome, ids & &missing, hop) });
                missing -= ids;
            }
        }
        let partial = self.incomplete.keys().copied().collect::<Ids>() & &missing;
        missing -= &partial;
        let hop = format!("{provider} stored only some of each one's records");
        groups.push(Group { field: Some("records".into()), ..group(Altered, partial, hop) });
        let hop = format!("the subject acknowledged them; {provider} never saw them");
        groups.push(group(Lost, missing, hop));
        let hop = format!("{provider} stored them more than once");
        groups.push(group(Duplicated, self.duplicated.clone(), hop));
        let hop = format!("the subject refused them, yet {provider} stored them");
        let stored = &self.arrived | &self.altered.all;
        groups.push(group(Unexpected, stored & &self.refused.all, hop));
        groups
    }
}
