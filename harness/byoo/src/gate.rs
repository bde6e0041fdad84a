//! Judges an upgrade: runs the same cases on a baseline and a candidate, and compares them.
//!
//! A busy machine can spoil any one run, and must not decide a release. So whatever differs is run
//! again on both sides, and fails the gate once it has been seen twice. A failure that only the
//! candidate had, and only once, may be a rare fault of its own, so the gate is inconclusive.

pub mod accept;
mod blind_spots;
pub mod cases;
mod content;
mod delivery;
mod reasons;
pub mod record;
pub mod report;
mod settings;
mod side;
mod telemetry;

use std::collections::BTreeSet;
use std::time::Instant;

use byoo_compat::queries::Queries;
use byoo_record::Provenance;
use byoo_scenario::Case;
use futures::StreamExt;
use indicatif::ProgressBar;

use self::accept::Accepted;
use self::blind_spots::Coverage;
use self::content::Content;
use self::delivery::{MOST_RUNS, Runs};
use self::record::{GateRecord, Part};
use self::settings::Settings;
pub use self::side::Side;
use self::telemetry::Telemetry;
use crate::bench;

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

/// What the runs so far have shown. The lists have an element for each case.
#[derive(Default)]
struct Evidence {
    runs: Vec<Runs>,
    content: Vec<Content>,
    coverage: Coverage,
    telemetry: Telemetry,
    settings: Settings,
    /// What the candidate's cases could not check.
    not_checked: BTreeSet<String>,
}

impl Gate {
    /// Runs both sides until every difference is settled, and judges them.
    pub async fn run(&self, bar: &ProgressBar) -> GateRecord {
        let (began, [baseline, candidate]) = (Instant::now(), &self.sides);
        let subjects = self.sides.each_ref().map(|side| &side.options().subject);
        let feature_gates = async {
            let is_wanted = self.parts.contains(&Part::Compatibility);
            if is_wanted {
                tokio::join!(subjects[0].feature_gates(), subjects[1].feature_gates())
            } else {
                (None, None)
            }
        };
        let (evidence, (old_gates, new_gates)) = tokio::join!(self.gather(bar), feature_gates);
        let names = baseline.cases.iter().map(|case| case.name.clone()).collect();
        let mut record =
            GateRecord::new(subjects.map(ToString::to_string), baseline.options().seed, names);
        record.feature_gates = settings::changed_gates(old_gates, new_gates);
        if !record.cases.is_empty() {
            self.judge(evidence, &mut record);
        }
        if self.parts.contains(&Part::Throughput) {
            bar.set_message("measuring throughput");
            let (began, [old, new]) =
                (Instant::now(), [baseline, candidate].map(Side::measuring_runner));
            let measured = Box::pin(bench::compare_for_gate(&old, &new)).await;
            record.reasons.extend(reasons::of_throughput(&measured));
            record.throughput = Some(new.record_of(vec![measured], began));
        }
        record.seconds = began.elapsed().as_millis() as f64 / 1000.0;
        record.provenance = Provenance::since(began);
        record.conclude();
        record
    }

    /// Runs every case, and then again those with a difference that is not yet settled.
    async fn gather(&self, bar: &ProgressBar) -> Evidence {
        let [baseline, candidate] = &self.sides;
        let cases = &baseline.cases;
        let mut evidence = Evidence::default();
        evidence.runs.resize_with(cases.len(), Runs::default);
        evidence.content.resize_with(cases.len(), Content::default);
        let Evidence { runs, content, coverage, telemetry, settings, not_checked } = &mut evidence;
        let compares_telemetry = self.parts.contains(&Part::Compatibility);
        let observes = |index: usize| compares_telemetry && baseline.observes(&cases[index]);
        for round in 0..MOST_RUNS {
            let is_due = |&index: &usize| {
                round == 0
                    || runs[index].is_undecided()
                    || content[index].is_undecided()
                    || observes(index) && telemetry.is_undecided(&cases[index])
            };
            let mut due: Vec<_> = (0..cases.len()).filter(is_due).collect();
            // Those that wait the longest go first.
            due.sort_by_key(|&index| {
                (!cases::is_long(&cases[index]), cases[index].scenario.steps.is_empty())
            });
            bar.inc_length(due.len() as u64);
            let run_both = async |index| {
                let (old, new) =
                    tokio::join!(baseline.run(index, round), candidate.run(index, round));
                (index, [old, new])
            };
            let mut running = futures::stream::iter(due)
                .map(run_both)
                .buffer_unordered(baseline.options().jobs());
            while let Some((index, results)) = running.next().await {
                let case = &cases[index];
                runs[index].add(case, &results);
                coverage.add(case, &results);
                if self.parts.contains(&Part::Delivery) {
                    content[index].add(case, &results);
                }
                if observes(index) {
                    telemetry.add(case, &results);
                }
                settings.add(&results);
                not_checked.extend(results[1].record.not_checked.iter().cloned());
                bar.set_message(case.name.clone());
                bar.inc(1);
            }
            telemetry.end_round();
        }
        evidence
    }

    fn judge(&self, evidence: Evidence, record: &mut GateRecord) {
        let Evidence { runs, content, coverage, mut telemetry, settings, not_checked } = evidence;
        record.not_checked = not_checked;
        let cases = &self.sides[0].cases;
        let runs: Vec<_> = cases.iter().map(|case| &*case.name).zip(&runs).collect();
        record.delivery = delivery::compare(runs.iter().copied());
        // The cases' own findings count whichever part ran them.
        let part = self.parts.first().copied().unwrap_or(Part::Delivery);
        if self.parts.contains(&Part::Delivery) {
            content::judge(cases.iter().zip(content), &self.accepted, record);
            record.reasons.extend(reasons::of_content(record));
        }
        record.reasons.extend(reasons::of_delivery(record, part));
        record.reasons.extend(reasons::of_unjudged(&runs, part));
        for spot in coverage.blind_spots() {
            record.could_not_check(part, format!("neither side delivered {spot}"));
        }
        if self.parts.contains(&Part::Compatibility) {
            // Between two configs, the items' own comparison has shown every change of name.
            if !cases.iter().all(Case::tests_a_config) {
                telemetry.add_saved_pages(self.sides.each_ref().map(|side| &side.cases[..]));
                telemetry.judge(&self.accepted, &self.queries, record);
                record.reasons.extend(reasons::of_telemetry(record));
            }
            settings.judge(&self.accepted, record);
            record.reasons.extend(reasons::of_settings(record, settings.has_compared()));
        }
        record.unused_acceptances = self.accepted.unused(record, &self.parts);
    }
}
