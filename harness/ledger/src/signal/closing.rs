//! Sorts an account's ids into their fates.

use std::collections::BTreeMap;

use byoo_contract::Signal;
use byoo_record::{Counts, NotCarried};
use byoo_wire::otlp::Item;
use roaring::RoaringBitmap as Ids;

use super::{SignalLedger, State};
use crate::{Group, ItemOutcome, LedgerSummary};

/// How many items, evenly spread, have their resource looked up where it is stored apart.
const RESOURCE_SAMPLES: u64 = 1000;

impl SignalLedger {
    pub(crate) fn close(&self, summary: &mut LedgerSummary) {
        let state = &mut *self.state.lock();
        for id in state.outstanding.clone() {
            self.write_off_if_unrepresentable(id, state);
        }
        if self.signal() == Signal::Metrics {
            self.check_resources(state);
        }
        let altered = &state.altered.all;
        let delivered = &state.arrived - altered - &state.refused.all;
        let mut missing = state.outstanding.clone();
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
            add(ItemOutcome::Refused, ids, format!("the subject refused them: {why}"), None);
        }
        for (why, (ids, _)) in &state.indeterminate.by_reason {
            add(ItemOutcome::Indeterminate, ids, format!("the workload sent them: {why}"), None);
        }
        // An item that was altered in two ways is listed twice, so that one cannot hide the other.
        for (fields, (ids, example)) in &state.altered.by_reason {
            add(
                ItemOutcome::Altered,
                ids,
                format!("{provider} stored them"),
                Some((fields, example)),
            );
        }
        for (outcome, notes) in
            [(ItemOutcome::Rejected, &state.rejected), (ItemOutcome::Lost, &state.deferred)]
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
        add(ItemOutcome::Altered, &(&arrived_in_part & &missing), partly, Some(("records", &None)));
        missing -= arrived_in_part;
        add(
            ItemOutcome::Lost,
            &missing,
            format!("the subject acknowledged them; {provider} never saw them"),
            None,
        );
        add(
            ItemOutcome::Duplicated,
            &state.duplicated,
            format!("{provider} stored them more than once"),
            None,
        );
        let despite_refusal = (&state.arrived | altered) & &state.refused.all;
        add(
            ItemOutcome::Unexpected,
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
        summary.counts += counts;
        for group in groups {
            *group.outcome.count_mut(&mut counts) += group.count;
            summary.add(group);
        }
        summary.accounts.insert(self.signal(), counts);
        summary.not_carried.extend(state.not_carried.iter().map(|(&(name, reason), &items)| {
            NotCarried { provider, name: name.into(), reason: reason.into(), items }
        }));
    }

    fn by_kind(&self, outcome: ItemOutcome, ids: &Ids) -> impl Iterator<Item = Group> {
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

    /// A resource shares requests with its items, so it is only owed if all of those arrived.
    fn check_resources(&self, state: &mut State) {
        if !state.outstanding.is_empty() || !state.indeterminate.all.is_empty() {
            return;
        }
        let step = state.arrived.len().div_ceil(RESOURCE_SAMPLES).max(1) as usize;
        let mut checked = None;
        for id in state.arrived.clone().iter().step_by(step) {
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
}
