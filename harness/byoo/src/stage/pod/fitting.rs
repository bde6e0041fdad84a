//! Chooses the overlay's changes for one case.

use std::net::IpAddr;
use std::time::Duration;

use byoo_contract::launch::Environment;
use byoo_mocks::vendors::Effect;
use byoo_subject::overlay::Overlay;

use crate::runner::Runner;
use crate::scenario::Case;
use crate::steps::Step;

/// Fits `config` to a pod at `address` whose sidecar has the variables `env`.
pub fn fit(
    config: serde_json::Value,
    runner: &Runner,
    case: &Case,
    address: IpAddr,
    env: &Environment,
) -> Overlay {
    let steps = || case.scenario.steps.iter().map(|step| &step.value);
    let mut overlay = Overlay::new(config);
    overlay.fit_to(address, &runner.subject);
    if !steps().any(tests_timeouts) {
        overlay.lengthen_timeouts(&runner.subject);
    }
    if !env.contains_key("OTEL_EXPORTER_OTLP_ENDPOINT") {
        overlay.keep_own_traces_in();
    }
    if runner.observes(case) || case.scenario.waits_for_scrapes() {
        overlay.hasten_scrapes();
    } else if case.scenario.workload.exposes.is_none()
        && steps().any(|step| matches!(step, Step::Fault(_)))
    {
        overlay.stop_scrapes();
    }
    overlay
}

/// Whether a step holds a reply back for as long as the shortest default timeout.
fn tests_timeouts(step: &Step) -> bool {
    let Step::Fault(fault) = step else { return false };
    matches!(fault.effect, Effect::SlowReply(wait) if wait >= Duration::from_secs(5))
}
