//! The `preserved` check. It compares sources with what arrived, and never reads a fixture.

use std::collections::BTreeSet;

use byoo_compat::change::{Difference, Kind};
use byoo_compat::diff::differences;
use byoo_compat::inventory::Inventory;
use byoo_compat::pairing::stem;
use byoo_compat::policy::{self, Policy};
use byoo_compat::snapshot::{OWN_PREFIX, identity};
use byoo_contract::Signal;
use byoo_ledger::platform::NEIGHBOUR;
use byoo_mocks::vendors::Record;
use byoo_record::{Finding, Outcome};

use crate::history::History;

pub fn judge(policy: &Policy, history: &History) -> Vec<Finding> {
    let points = || {
        history
            .stored
            .records
            .iter()
            .map(|stored| &stored.1)
            .filter(|record| record.signal() == Signal::Metrics)
    };
    let mut offered = policy.of_own_page(history.own_metrics.as_deref().unwrap_or_default());
    if offered.0.is_empty() {
        return vec![Finding::matched_nothing("the subject's own metrics could not be read")];
    }
    let mut arrived: Inventory = points().filter_map(identity).collect();
    let found = if points().all(|record| matches!(record, Record::Otlp(_))) {
        let sources = &history.sources;
        let others = policy.of_platform(sources).0.into_iter().chain(sources.workload.0.clone());
        others.for_each(|(name, metric)| offered.add(&name, metric));
        policy.overlook(&mut offered, sources.shape);
        policy.overlook(&mut arrived, sources.shape);
        differences(&offered, &arrived)
    } else {
        missing_after_translation(&offered, &arrived)
    };
    // A neighbour's series would be reported again for each of its metrics and labels.
    let is_gain = |kind| matches!(kind, Kind::Added | Kind::ValuesAdded);
    let has_neighbours = has_neighbours(history);
    let follows_from_them = |(metric, difference): &(String, Difference)| {
        has_neighbours && is_gain(difference.kind) && !metric.starts_with(OWN_PREFIX)
    };
    let found = found.into_iter().filter(|difference| !follows_from_them(difference));
    found.map(|(metric, difference)| violation(&metric, &difference)).collect()
}

/// Whether series of other workloads arrived, which the ledger reports.
pub fn has_neighbours(history: &History) -> bool {
    history.ledger.groups.iter().any(|group| group.kind == NEIGHBOUR)
}

/// A provider with a model of its own respells names and labels. The ledger holds the workload's
/// and the platform's series to that translation, which leaves the collector's own.
fn missing_after_translation(own: &Inventory, arrived: &Inventory) -> Vec<(String, Difference)> {
    let stems: BTreeSet<_> = arrived.0.keys().map(|name| stem(name)).collect();
    // Datadog gets a histogram only when it moves.
    let numbers = own.0.iter().filter(|(_, metric)| metric.buckets.is_empty());
    let removed =
        || Difference { kind: Kind::Removed, label: None, from: Vec::new(), to: Vec::new() };
    numbers
        .filter(|entry| !stems.contains(&stem(entry.0)))
        .map(|entry| (entry.0.clone(), removed()))
        .collect()
}

fn violation(metric: &str, difference: &Difference) -> Finding {
    Finding {
        field: Some(
            difference.label.as_ref().map_or(metric.into(), |label| format!("{metric} {label}")),
        ),
        last_hop: Some(format!(
            "its source did not offer it so, and {} gives no reason",
            policy::FILE
        )),
        ..Finding::new(Outcome::NotPreserved, format!("{metric}: {difference}"))
            .of_kind(difference.kind.as_str())
    }
}
