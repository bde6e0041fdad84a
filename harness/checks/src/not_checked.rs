//! What a case could not observe.

use std::collections::BTreeSet;

use byoo_contract::{Provider, Signal};
use byoo_record::{Finding, Verdict};
use byoo_scenario::Plan;

use crate::history::History;
use crate::{config, preserved};

/// The entries read the same in every case that has them, so that a run lists each once.
pub fn list(plan: &Plan, history: &History, findings: &[Finding]) -> BTreeSet<String> {
    let skipped = findings.iter().filter(|finding| finding.verdict == Verdict::Inconclusive);
    let skipped = skipped.filter(|finding| finding.known.is_some());
    let mut all: BTreeSet<_> =
        skipped.map(|why| format!("cases skipped as known: {}", why.message)).collect();
    all.extend(history.pod.iter().flat_map(|pod| pod.overlay.unobserved.clone()));
    all.extend(config::not_checked(plan, history).into_iter().chain(config::unfollowed(plan)));
    let makes_up_series = plan.case.cells().any(|(provider, signal)| {
        signal == Signal::Metrics
            && matches!(provider, Provider::Datadog | Provider::KratosThanos | Provider::Prometheus)
    });
    let conditions = [
        (
            history.pod.is_some() && makes_up_series,
            "whether series that an exporter makes up, such as `target_info`, describe anything else",
        ),
        (
            history.fell_behind,
            "exactly how far a queue fills in a long outage: the machine fell behind scaled time",
        ),
        (
            plan.needs.sources && preserved::has_neighbours(history),
            "metrics and label values that are new, where other workloads' series arrived too",
        ),
        (
            history.outage.is_some() && plan.needs.reference,
            "what the config's processors do to items, and losses behind a filter that neither a vendor nor the subject's counters show",
        ),
        (history.secrets.has_short_one(), "leaks of a credential that is too short to search for"),
    ];
    all.extend(conditions.into_iter().filter(|(holds, _)| *holds).map(|(_, what)| what.into()));
    all
}
