//! Proof that generated traffic can show damage. For each field of OTLP and each way to damage it,
//! a subject that does so must be caught at every provider that can carry the field.
//!
//! The subject damages items, and hands them to the embedded exporter. The mock decodes its
//! requests and the ledger judges them, all in this process and without a socket.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod damage;
mod delivery;
mod mutants;
mod not_carried;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use byoo_contract::{Provider, Signal};
use byoo_mocks::workloads::{Generated, Kinds, Traffic, kind_names};

use crate::damage::Sample;
use crate::delivery::Route;

fn survivors(signal: Signal) -> Vec<String> {
    let kinds = kind_names(signal).len() as u32;
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let traffic = Arc::new(Generated::new(signal, 4 * kinds, &Kinds::Every, 1, now).unwrap());
    // Two items of each kind: the two sides of a limit, or a series that has a difference.
    let sample = |kind| Sample::new(&traffic, vec![kind, kind + kinds]);
    let mut samples: Vec<_> = (0..kinds).map(sample).collect();
    samples.sort_by_key(|sample| sample.size);

    let providers = Provider::ALL.iter().filter(|provider| provider.supports(signal));
    let routes: Vec<_> = providers.map(|&provider| Route::new(provider, traffic.clone())).collect();
    for (route, Sample { ids, .. }) in
        routes.iter().flat_map(|route| samples.iter().map(move |one| (route, one)))
    {
        let items: Vec<_> = ids.iter().map(|&id| traffic.item(id)).collect();
        let found = route.findings(ids, &items);
        assert!(found.is_empty(), "{} fails undamaged items: {found:#?}", route.provider);
    }

    let excuses = not_carried::of(signal);
    let (mut survivors, mut needed) = (Vec::new(), BTreeSet::new());
    for mutant in mutants::of(signal) {
        let damaged: Vec<_> =
            samples.iter().map(|sample| LazyCell::new(|| sample.damaged(&mutant))).collect();
        if mutant.is_optional && damaged.iter().all(|items| items.is_none()) {
            continue;
        }
        let mut missed_at = Vec::new();
        for route in &routes {
            let excuse =
                excuses.iter().position(|excuse| excuse.covers(route.provider, &mutant.name));
            if excuse.is_some_and(|index| needed.contains(&index)) {
                continue;
            }
            let is_caught = samples.iter().zip(&damaged).any(|(sample, items)| {
                items.as_ref().is_some_and(|items| !route.findings(&sample.ids, items).is_empty())
            });
            match excuse {
                _ if is_caught => {}
                Some(index) => drop(needed.insert(index)),
                None => missed_at.push(route.provider.as_str()),
            }
        }
        if !missed_at.is_empty() {
            survivors.push(format!("{} at {}", mutant.name, missed_at.join(", ")));
        }
    }
    let unneeded = excuses.iter().enumerate().filter(|(index, _)| !needed.contains(index));
    survivors
        .extend(unneeded.map(|(_, excuse)| format!("nothing needs the excuse {}", excuse.mutants)));
    survivors
}

fn assert_none_survives(signal: Signal) {
    let survivors = survivors(signal);
    assert!(survivors.is_empty(), "{} survive:\n{}", survivors.len(), survivors.join("\n"));
}

#[test]
fn no_damage_to_a_log_survives() {
    assert_none_survives(Signal::Logs);
}

#[test]
fn no_damage_to_a_point_survives() {
    assert_none_survives(Signal::Metrics);
}

#[test]
fn no_damage_to_a_span_survives() {
    assert_none_survives(Signal::Traces);
}
