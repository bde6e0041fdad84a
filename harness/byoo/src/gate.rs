//! Judges an upgrade: runs the same cases on a baseline and a candidate, and compares them.
//!
//! A busy machine can spoil any one run, and must not decide a release. So whatever differs is run
//! again on both sides, and fails the gate once it has been seen twice. A failure that only the
//! candidate had, and only once, may be a rare fault of its own, so the gate is inconclusive.

pub mod accept;
mod delivery;
pub mod reasons;
pub mod record;
pub mod report;
mod telemetry;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use byoo_compat::queries::Queries;
use byoo_compat::snapshot::{Snapshot, View};
use byoo_record::Verdict;
use byoo_runner::Runner;
use byoo_scenario::{Case, Needs, RunOptions};
use indicatif::ProgressBar;

use self::accept::Accepted;
use self::delivery::{MOST_RUNS, Run, Runs};
use self::record::{GateRecord, Part};
use self::telemetry::TelemetryChanges;
use crate::bench;

/// The built-in cases for delivery: every kind of item in every cell, and an outage at each provider.
pub const DELIVERY_CASES: [&str; 2] = ["delivery/*/*/every-kind", "faults/outage/*/unavailable"];

/// The built-in cases for compatibility.
pub const POLICY_CASES: &str = "compatibility/*";

/// One of the two things that are compared.
pub struct Side {
    /// Its collector and renderer.
    pub runner: Runner,
    /// The cases, with its own recordings in them. Both sides have the same names in one order.
    pub cases: Vec<Case>,
}

/// A comparison that is ready to run.
pub struct Gate {
    /// The baseline, then the candidate.
    pub sides: [Side; 2],
    /// What to judge.
    pub parts: BTreeSet<Part>,
    /// The changes that may pass.
    pub accepted: Accepted,
    /// What depends on the telemetry.
    pub queries: Queries,
}

impl Side {
    /// Whether all of a case's telemetry is awaited and kept.
    fn observes(&self, case: &Case) -> bool {
        Needs::of(case, self.runner.options()).own_series
    }

    /// The views to which a case adds.
    fn views(&self, case: &Case) -> BTreeSet<View> {
        let backend = case.scenario.workload.backend;
        let cells = case.cells().filter(|_| self.observes(case));
        cells.map(|(provider, _)| View { provider, backend }).collect()
    }

    /// Its runner for measurements, which neither validates nor keeps records.
    fn meter(&self) -> Runner {
        let options = self.runner.options().clone();
        Runner::new(RunOptions { observe_everything: false, validates: false, ..options })
    }

    /// Runs the cases at these positions.
    async fn run(&self, chosen: &[usize], bar: &ProgressBar) -> (BTreeMap<String, Run>, Snapshot) {
        let cases: Vec<_> = chosen.iter().map(|&index| self.cases[index].clone()).collect();
        let (mut runs, mut snapshot) = (BTreeMap::new(), Snapshot::default());
        self.runner
            .run(&cases, |case, done| {
                if self.observes(case) && !done.history.stored.overflowed {
                    snapshot.add(case.scenario.workload.backend, &done.history.stored);
                }
                runs.insert(done.record.name.clone(), done.into());
                bar.set_message(done.record.name.clone());
                bar.inc(1);
            })
            .await;
        (runs, snapshot)
    }
}

impl Gate {
    /// Runs both sides until every difference is settled, and judges them.
    pub async fn run(&self, bar: &ProgressBar) -> GateRecord {
        let (began, [baseline, candidate]) = (Instant::now(), &self.sides);
        let cases = &baseline.cases;
        let compares_telemetry = self.parts.contains(&Part::Compatibility);
        let all_views: BTreeSet<_> =
            cases.iter().filter(|_| compares_telemetry).flat_map(|it| baseline.views(it)).collect();
        let (runs, telemetry) = self.settle(all_views.clone(), bar).await;
        let runs: Vec<_> = cases.iter().map(|it| &*it.name).zip(&runs).collect();

        let mut record = GateRecord {
            baseline: baseline.runner.options().subject.to_string(),
            candidate: candidate.runner.options().subject.to_string(),
            seed: baseline.runner.options().seed,
            cases: cases.iter().map(|it| it.name.clone()).collect(),
            delivery: delivery::compare(runs.iter().copied()),
            verdict: Verdict::Inconclusive,
            reasons: Vec::new(),
            seconds: 0.0,
            changes: Vec::new(),
            unrepeated_changes: Vec::new(),
            unused_acceptances: Vec::new(),
            queries: 0,
            unparsed: Vec::new(),
            throughput: None,
        };
        let part = self.parts.first().copied().unwrap_or(Part::Delivery);
        if !cases.is_empty() {
            record.reasons = reasons::of_delivery(&record, part);
        }
        record.reasons.extend(reasons::of_unjudged(&runs, part));
        if compares_telemetry {
            telemetry.judge(&self.accepted, &self.queries, &mut record);
            let unseen = all_views.iter().find(|&&view| !telemetry.has_seen(view));
            if unseen.is_some() || all_views.is_empty() {
                record.reasons.push(reasons::of_nothing_stored(unseen));
            }
            if unseen.is_none() || !record.changes.is_empty() {
                record.reasons.extend(reasons::of_telemetry(&record));
            }
        }
        if self.parts.contains(&Part::Throughput) {
            bar.set_message("measuring throughput");
            let (began, [old, new]) = (Instant::now(), [baseline, candidate].map(Side::meter));
            let measured = bench::compare_for_gate(&old, &new).await;
            record.reasons.push(reasons::of_throughput(&measured));
            record.throughput = Some(new.record_of(vec![measured], began));
        }
        record.seconds = began.elapsed().as_millis() as f64 / 1000.0;
        record.conclude();
        record
    }

    /// Runs every case, and then those with a difference in their findings or in one of `views`.
    async fn settle(
        &self,
        mut views: BTreeSet<View>,
        bar: &ProgressBar,
    ) -> (Vec<Runs>, TelemetryChanges) {
        let [baseline, candidate] = &self.sides;
        let cases = &baseline.cases;
        let mut runs: Vec<_> = cases.iter().map(|_| Runs::default()).collect();
        let mut telemetry = TelemetryChanges::default();
        for round in 0..MOST_RUNS {
            let is_due = |&index: &usize| {
                round == 0
                    || runs[index].is_undecided()
                    || !baseline.views(&cases[index]).is_disjoint(&views)
            };
            let due: Vec<_> = (0..cases.len()).filter(is_due).collect();
            bar.inc_length(2 * due.len() as u64);
            let ((mut old, before), (mut new, after)) =
                tokio::join!(baseline.run(&due, bar), candidate.run(&due, bar));
            for index in due {
                runs[index].baseline.extend(old.remove(&cases[index].name));
                runs[index].candidate.extend(new.remove(&cases[index].name));
            }
            telemetry.add(&views, [before, after]);
            views = telemetry.undecided();
        }
        (runs, telemetry)
    }
}
