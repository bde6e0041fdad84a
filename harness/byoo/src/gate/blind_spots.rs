//! Finds the signals and sources that neither side delivered. No change in those could be seen.

use std::collections::BTreeSet;

use byoo_contract::Signal;
use byoo_record::{Finding, Outcome};
use byoo_runner::CaseResult;
use byoo_scenario::{Case, Step};

/// Signals and sources, each with its provider, in words.
#[derive(Debug, Default)]
pub struct Coverage {
    delivered: BTreeSet<String>,
    missed: BTreeSet<String>,
}

/// Whether a case injects a fault, and so may be meant to deliver nothing.
pub fn has_fault(case: &Case) -> bool {
    case.scenario.steps.iter().any(|step| matches!(step.value, Step::Fault(_)))
}

fn is_a_loss(finding: &Finding) -> bool {
    use Outcome::{Indeterminate, Lost, Refused, Rejected, SourceEmpty, SourceMissing};
    matches!(
        finding.outcome,
        Lost | Rejected | Refused | Indeterminate | SourceMissing | SourceEmpty
    )
}

impl Coverage {
    /// Enters one run of `case` on each side.
    pub fn add(&mut self, case: &Case, results: &[CaseResult; 2]) {
        for CaseResult { record, history } in results {
            let open_losses = || record.open_findings().filter(|finding| is_a_loss(finding));
            let is_excused = open_losses().next().is_none()
                && (has_fault(case) || record.findings.iter().any(is_a_loss));
            for (provider, signal) in case.cells() {
                let counts = history.ledger.by_signal.get(&signal).copied().unwrap_or_default();
                let place = format!("{} to {provider}", signal.lowercase());
                self.note(
                    place,
                    counts.delivered + counts.altered > 0,
                    !is_excused && counts.attempted > counts.unrepresentable,
                );
            }
            let Some((provider, _)) = case.cells().find(|cell| cell.1 == Signal::Metrics) else {
                continue;
            };
            for (source, report) in &history.platform {
                // The kind of a lost series is its source and its type.
                let is_its_own = |kind: &String| kind.split(' ').next() == Some(source.as_str());
                let was_due =
                    open_losses().any(|finding| finding.kind.as_ref().is_some_and(is_its_own));
                self.note(
                    format!("the series of {source} to {provider}"),
                    report.has_arrived,
                    was_due,
                );
            }
        }
    }

    fn note(&mut self, place: String, arrived: bool, was_due: bool) {
        if arrived {
            self.delivered.insert(place);
        } else if was_due {
            self.missed.insert(place);
        }
    }

    /// What was due, and arrived in no run of any case.
    pub fn blind_spots(&self) -> impl Iterator<Item = &String> {
        self.missed.difference(&self.delivered)
    }
}
