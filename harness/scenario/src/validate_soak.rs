//! Finds the mistakes in a soak.

use byoo_input::{Diagnostic, Span};

use crate::check::Check;
use crate::scenario::Scenario;
use crate::step::Step;

/// The mistakes in a soak, or in a limit that needs one.
pub fn soak(scenario: &Scenario) -> Vec<(Diagnostic, Span)> {
    let send = &scenario.workload.send;
    let mistake = |text, help, span| (Diagnostic::new(text).with_help(help), span);
    let mut found = Vec::new();
    if let Some(lasts) = &send.lasts {
        if send.rate.is_none() {
            found.push(mistake("`for` needs a `rate`", "give the items per second", lasts.span));
        }
        if send.counts().count() > 1 {
            let help = "`for` and `rate` set the count of each attached signal";
            found.push(mistake("a workload sends `for` a time or a count", help, lasts.span));
        }
    }
    let limit = scenario.expect.iter().find(
        |check| matches!(&check.value, Check::Performance(limits) if limits.max_memory_growth.is_some()),
    );
    let Some(limit) = limit else { return found };
    if send.lasts.is_none() {
        let help = "set `workload.send: { for: 10m, rate: 1000 }`";
        found.push(mistake("`max_memory_growth` needs a soak", help, limit.span));
    }
    let restarts = scenario
        .steps
        .iter()
        .filter(|step| matches!(step.value, Step::Pod(_) | Step::KillCollector));
    found.extend(restarts.map(|step| {
        let help = "`max_memory_growth` follows one run of the subject";
        mistake("a restart would hide a leak", help, step.span)
    }));
    found
}
