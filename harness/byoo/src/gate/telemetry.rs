//! Compares the names, types and labels of the two sides' telemetry.

use std::collections::{BTreeMap, BTreeSet};

use byoo_compat::change::{Change, MetricChange, Page};
use byoo_compat::grouping::{group, without_repeats};
use byoo_compat::inventory::Inventory;
use byoo_compat::policy::{listed_inventory, page_inventory};
use byoo_compat::queries::{Queries, Tracer};
use byoo_compat::snapshot::{Snapshot, View};
use byoo_contract::Provider;
use byoo_contract::launch::Backend;
use byoo_record::Verdict;
use byoo_runner::CaseResult;
use byoo_scenario::Case;

use super::accept::Accepted;
use super::blind_spots::has_fault;
use super::delivery::REPEATS;
use super::record::{GateRecord, JudgedChange, Part};

/// What the runs so far have shown.
#[derive(Debug, Default)]
pub struct Telemetry {
    rounds: usize,
    /// What each side has stored in this round.
    stored: [Snapshot; 2],
    /// The views that are run in full in this round, after the first.
    undecided: BTreeSet<View>,
    times_seen: BTreeMap<MetricChange, usize>,
    /// The fullest that each view has been on the baseline.
    baseline: Snapshot,
    /// The views in which something should have been stored.
    due: BTreeSet<View>,
    /// Each side's own metrics page over all runs, since a series appears when it first counts.
    own_pages: [Snapshot; 2],
    saved_pages: [Snapshot; 2],
}

fn views(case: &Case) -> impl Iterator<Item = View> {
    case.cells().map(|(provider, _)| View { provider, backend: case.scenario.workload.backend })
}

/// A page has its metrics as an OTLP provider would store them.
fn add_page(pages: &mut Snapshot, backend: Backend, page: Inventory) {
    let inventory = pages.0.entry(View { provider: Provider::OtelCollector, backend }).or_default();
    page.0.into_iter().for_each(|(name, metric)| inventory.add(&name, metric));
}

fn page_changes(sides: &[Snapshot; 2], page: Page) -> impl Iterator<Item = MetricChange> {
    let [old, new] = sides.clone().map(Snapshot::without_the_executable);
    old.changes(&new).into_iter().map(move |change| MetricChange { page: Some(page), ..change })
}

impl Telemetry {
    /// Enters one run of `case` on each side.
    pub fn add(&mut self, case: &Case, results: &[CaseResult; 2]) {
        let backend = case.scenario.workload.backend;
        for (side, CaseResult { history, .. }) in results.iter().enumerate() {
            if !history.stored.overflowed {
                self.stored[side].add(backend, history.pod_ip(), &history.stored);
            }
            if let Some(page) = &history.own_metrics {
                let mut page = page_inventory(page);
                // The Datadog exporter publishes these on timers, so they depend on a case's length.
                page.0.retain(|name, _| !name.starts_with("datadog"));
                add_page(&mut self.own_pages[side], backend, page);
            }
        }
        // A fault may be meant to keep everything from an endpoint.
        if !has_fault(case) || results[0].record.verdict() != Verdict::Pass {
            self.due.extend(views(case));
        }
    }

    /// Compares what the cases of one round have stored.
    pub fn end_round(&mut self) {
        let [baseline, candidate] = std::mem::take(&mut self.stored).map(|mut snapshot| {
            snapshot.0.retain(|view, _| self.rounds == 0 || self.undecided.contains(view));
            snapshot.without_the_executable()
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
        let unrepeated = self.times_seen.iter().filter(|(_, times)| **times < REPEATS);
        self.undecided = unrepeated.map(|(change, _)| change.view).collect();
        self.rounds += 1;
    }

    /// Whether `case` bears on a difference that has yet to be seen again.
    pub fn is_undecided(&self, case: &Case) -> bool {
        let is_its_page =
            |change: MetricChange| change.view.backend == case.scenario.workload.backend;
        views(case).any(|view| self.undecided.contains(&view))
            || self.rounds < REPEATS && page_changes(&self.own_pages, Page::Own).any(is_its_page)
    }

    /// Enters the saved pages that both sides' cases have. A case gives one container's series to
    /// its tenant, and this reads all the rest.
    pub fn add_saved_pages(&mut self, sides: [&[Case]; 2]) {
        let [old, new] = sides.map(|cases| -> BTreeMap<_, _> {
            let pages = cases.iter().flat_map(|case| {
                let saved = case.scenario.cluster.iter().flat_map(|cluster| &cluster.pages);
                saved.filter_map(|(&source, page)| {
                    Some((source, case.file(Some(&page.file))?.text()))
                })
            });
            pages.collect()
        });
        for (&source, &before) in &old {
            for (side, text) in
                new.get(&source).into_iter().flat_map(|&after| [(0, before), (1, after)])
            {
                add_page(&mut self.saved_pages[side], Backend::Vm, listed_inventory(source, text));
            }
        }
    }

    /// Enters the changes in `record`, each with its verdict and the queries that it affects.
    pub fn judge(&self, accepted: &Accepted, queries: &Queries, record: &mut GateRecord) {
        let (repeated, unrepeated): (Vec<_>, Vec<_>) =
            self.times_seen.keys().cloned().partition(|change| self.times_seen[change] >= REPEATS);
        let on_pages = page_changes(&self.own_pages, Page::Own)
            .chain(page_changes(&self.saved_pages, Page::Saved));
        let on_pages = without_repeats(on_pages, &repeated);
        let mut by_acceptance = BTreeMap::<_, Vec<_>>::new();
        for change in repeated.into_iter().chain(on_pages) {
            by_acceptance.entry(accepted.of(&change)).or_default().push(change);
        }
        let groups = by_acceptance.into_iter().flat_map(|(why, changes)| {
            group(changes).into_iter().map(move |spellings| (spellings, why))
        });
        let (groups, acceptances): (Vec<_>, Vec<_>) = groups.unzip();

        let mut seen = self.baseline.clone();
        for (view, page) in self.own_pages[0].0.iter().chain(&self.saved_pages[0].0) {
            add_page(&mut seen, view.backend, page.clone());
        }
        let tracer = Tracer::new(queries);
        let mut impacts = tracer.trace(&groups.concat(), &seen).into_iter();
        for (mut spellings, accepted) in groups.into_iter().zip(acceptances) {
            let mut affected = BTreeSet::new();
            let impacts = impacts.by_ref().take(spellings.len()).flatten();
            let impacts = impacts.filter(|impact| affected.insert(impact.query.clone())).collect();
            spellings
                .iter_mut()
                .filter(|spelling| spelling.page.is_some())
                .for_each(|spelling| spelling.views.clear());
            let change = spellings.remove(0);
            let verdict = if accepted.is_some() || change.difference.kind.is_addition() {
                Verdict::Pass
            } else {
                Verdict::Fail
            };
            record.changes.push(JudgedChange {
                change,
                also: spellings,
                verdict,
                accepted: accepted.cloned(),
                impacts,
            });
        }
        record.changes.sort_by_key(|judged| {
            (judged.change.difference.kind.is_addition(), judged.impacts.is_empty())
        });
        record.unrepeated_changes = Change::gather(unrepeated);
        record.unseen_queries = tracer.unseen(&[&seen]);
        (record.queries, record.unparsed) = (queries.count(), tracer.unparsed);

        let empty =
            self.due.iter().find(|view| !self.baseline.0.contains_key(view)).map(View::to_string);
        if let Some(place) = empty.or(self.baseline.0.is_empty().then(|| "any provider".into())) {
            record.could_not_check(
                Part::Compatibility,
                format!("there is no telemetry of the baseline's at {place} to compare with"),
            );
        }
        if self.own_pages[0].0.is_empty() {
            record
                .not_checked
                .insert("the subject's own metrics page, which the baseline does not serve".into());
        }
    }
}
