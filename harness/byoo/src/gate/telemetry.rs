//! Sets the telemetry of the two sides against each other.

use std::collections::{BTreeMap, BTreeSet};

use byoo_compat::change::{Change, MetricChange};
use byoo_compat::queries::{Queries, Tracer};
use byoo_compat::snapshot::{Snapshot, View};
use byoo_record::Verdict;

use super::accept::Accepted;
use super::delivery::REPEATS;
use super::record::{GateRecord, JudgedChange};

/// The differences that the runs so far have shown.
#[derive(Debug, Default)]
pub struct TelemetryChanges {
    times_seen: BTreeMap<MetricChange, usize>,
    /// The fullest that each view has been on the baseline.
    baseline: Snapshot,
}

impl TelemetryChanges {
    /// Enters one run of all the cases that make up `views`.
    pub fn add(&mut self, views: &BTreeSet<View>, sides: [Snapshot; 2]) {
        let [baseline, candidate] = sides.map(|mut snapshot| {
            snapshot.0.retain(|view, _| views.contains(view));
            snapshot.repeatable()
        });
        for change in baseline.changes(&candidate) {
            *self.times_seen.entry(change).or_default() += 1;
        }
        for (view, inventory) in baseline.0 {
            let fullest = self.baseline.0.entry(view).or_default();
            if inventory.0.len() > fullest.0.len() {
                *fullest = inventory;
            }
        }
    }

    /// The views with a difference that has yet to be seen again.
    pub fn undecided(&self) -> BTreeSet<View> {
        self.times_seen.iter().filter(|it| *it.1 < REPEATS).map(|it| it.0.view).collect()
    }

    /// Whether the baseline stored anything there.
    pub fn has_seen(&self, view: View) -> bool {
        self.baseline.0.contains_key(&view)
    }

    /// Enters the changes in `record`, each with its verdict and the queries that it affects.
    pub fn judge(&self, accepted: &Accepted, queries: &Queries, record: &mut GateRecord) {
        let seen = |is_repeated| {
            self.times_seen
                .iter()
                .filter(move |it| (*it.1 >= REPEATS) == is_repeated)
                .map(|it| it.0.clone())
        };
        let repeated: Vec<_> = seen(true).collect();
        let mut by_acceptance = BTreeMap::<_, Vec<_>>::new();
        for change in &repeated {
            by_acceptance.entry(accepted.of(change)).or_default().push(change.clone());
        }
        let gathered = by_acceptance.into_iter().flat_map(|(acceptance, changes)| {
            Change::gather(changes).into_iter().map(move |change| (change, acceptance.cloned()))
        });
        let (changes, acceptances): (Vec<_>, Vec<_>) = gathered.unzip();

        let tracer = Tracer::new(queries);
        let impacts = tracer.trace(&changes, &self.baseline);
        let judged = changes.into_iter().zip(acceptances).zip(impacts).map(
            |((change, accepted), impacts)| {
                let passes = accepted.is_some() || change.difference.kind.is_addition();
                JudgedChange {
                    change,
                    verdict: if passes { Verdict::Pass } else { Verdict::Fail },
                    accepted,
                    impacts,
                }
            },
        );
        record.changes = judged.collect();
        record.changes.sort_by_key(|it| it.change.difference.kind.is_addition());
        record.unrepeated_changes = Change::gather(seen(false));
        record.unused_acceptances = accepted.unused(&repeated);
        (record.queries, record.unparsed) = (queries.count(), tracer.unparsed);
    }
}
