//! One of the two things that a gate compares.

use byoo_runner::{CaseResult, Runner};
use byoo_scenario::{Case, Needs, RunOptions};

use super::cases::repeats_a_config;

/// A collector and renderer, with its cases.
pub struct Side {
    /// The cases, with its own recordings in them. Both sides have the same names in one order.
    pub cases: Vec<Case>,
    are_the_usual_cases: bool,
    /// Each question to a real Collector costs as much as a short case, so these ask less and less.
    runners: [Runner; 3],
}

impl Side {
    /// A side that runs `cases` with these options.
    pub fn new(options: RunOptions, cases: Vec<Case>, are_the_usual_cases: bool) -> Self {
        let again = RunOptions { prints_settings: false, ..options.clone() };
        let plain = RunOptions { validates: false, ..again.clone() };
        Self { cases, are_the_usual_cases, runners: [options, again, plain].map(Runner::new) }
    }

    /// How its cases are run.
    pub fn options(&self) -> &RunOptions {
        self.runners[0].options()
    }

    /// Whether all of a case's telemetry is awaited and kept.
    pub(super) fn observes(&self, case: &Case) -> bool {
        Needs::of(case, self.options()).own_series
    }

    /// A runner that observes nothing that a measurement does not need.
    pub(super) fn measuring_runner(&self) -> Runner {
        let options = self.runners[2].options().clone();
        Runner::new(RunOptions { observe_everything: false, logs_items: false, ..options })
    }

    /// Runs the case at `index`. The first round is 0.
    pub(super) async fn run(&self, index: usize, round: usize) -> CaseResult {
        let (case, [first, again, plain]) = (&self.cases[index], &self.runners);
        let runner = match round {
            _ if self.are_the_usual_cases && repeats_a_config(case) => plain,
            0 => first,
            _ => again,
        };
        runner.run_case(case).await
    }
}
