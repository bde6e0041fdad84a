//! What holds for a user's own config, whatever its scenario says.

use std::collections::BTreeSet;

use byoo_config::Backend;
use byoo_contract::Signal;
use byoo_record::{Finding, Outcome};
use byoo_scenario::{Approved, OwnConfig, Plan};

use crate::approval::{approval, differences, unapproved};
use crate::history::{History, ProgramFailure};
use crate::reference::Reference;

/// What is wrong with the config, and with what it does to telemetry.
pub fn judge(plan: &Plan, history: &History) -> Vec<Finding> {
    let Some(own) = &plan.case.own else { return Vec::new() };
    let mut findings = if own.is_held_to_approval() { on_reading(plan, own) } else { Vec::new() };
    if own.gives_endpoints && plan.case.scenario.telemetry.is_empty() {
        let message =
            "no pipeline leads from an OTLP receiver to an exporter that a mock can stand behind";
        findings.push(Finding::new(Outcome::NothingToFollow, message));
    }
    if history.interruption.is_some() || !plan.needs.effects {
        return findings;
    }
    match &history.reference {
        Some(Ok(reference)) => findings.extend(doubts(plan, reference)),
        // The case's own refusals say more.
        Some(Err(_)) if history.ledger.counts.acknowledged == 0 => return findings,
        Some(Err(why)) => {
            let message =
                format!("what the config is meant to do is unknown, as a healthy run {why}");
            return [findings, vec![Finding::new(Outcome::NoReference, message)]].concat();
        }
        None => {}
    }
    // A gate holds the config to its baseline, and an outage sends items of its own.
    if !own.is_held_to_approval()
        || plan.case.scenario.measures_outage()
        || plan.options.logs_items
        || plan.options.approves
    {
        return findings;
    }
    let now = approval(plan, history);
    let unmet = match &own.approved {
        Approved::In(file, approved) => {
            let cause = format!("the config no longer does what {file} approves");
            let found = differences(approved, &now, plan.case.scenario.workload.command.is_none());
            found.into_iter().map(|finding| finding.caused_by(Some(cause.clone()))).collect()
        }
        Approved::Unwritten(file) if now.changes.is_empty() => {
            let message = format!("{file} does not exist; `--write-expected {file}` writes it");
            vec![Finding::new(Outcome::NotApproved, message)]
        }
        Approved::Unwritten(file) => unapproved(&now, file),
        Approved::Nothing => unapproved(&now, "FILE"),
    };
    let (failures, rest): (Vec<_>, Vec<_>) =
        unmet.into_iter().partition(|finding| finding.outcome == Outcome::NotAsApproved);
    [failures, findings, rest].concat()
}

pub fn judge_program(failure: &ProgramFailure) -> Finding {
    let (finding, output) = match failure {
        ProgramFailure::SentNothing { program, output } => {
            let help = "it must export to `OTEL_EXPORTER_OTLP_<SIGNAL>_ENDPOINT`, and flush before it exits";
            let finding = Finding::new(
                Outcome::SentNothing,
                format!("`{program}` sent no telemetry to its sidecar"),
            );
            (Finding { help: Some(help.into()), ..finding }, output)
        }
        ProgramFailure::Failed { why, output } => {
            (Finding::new(Outcome::ProgramFailed, why), output)
        }
    };
    Finding { example: Some(output.clone()).filter(|output| !output.is_empty()), ..finding }
}

/// The faults that no mock would show.
fn on_reading(plan: &Plan, own: &OwnConfig) -> Vec<Finding> {
    let mistakes = own.collector.mistakes.iter().map(|mistake| {
        Finding::new(Outcome::Misconfigured, mistake).caused_by(Some(mistake.clone()))
    });
    let is_listed = |backend: &Backend| {
        let mut endpoints =
            plan.case.scenario.telemetry.iter().filter_map(|entry| entry.endpoint.as_ref());
        own.gives_endpoints || endpoints.any(|endpoint| backend.is_at(endpoint))
    };
    // The gateway never hears of a connection within the pod.
    let strays =
        own.collector.backends.iter().filter(|backend| backend.is_local() && !is_listed(backend));
    let strays = strays.map(|backend| {
        let message =
            format!("the config sends to {}, which is no endpoint of the scenario's", backend.name);
        Finding::new(Outcome::StrayEgress, message)
    });
    mistakes.chain(strays).collect()
}

/// Whether something that the config has could be why an endpoint gets nothing of a signal.
pub fn may_be_empty(plan: &Plan, reference: &Reference, stream: &(String, Signal)) -> bool {
    let route = plan.case.scenario.route(&stream.0, stream.1);
    route.is_some_and(|route| !route.flow.connectors.is_empty())
        || reference.is_emptied_by_processor(stream)
}

/// What keeps the healthy runs from being approved, or from being a reference.
fn doubts(plan: &Plan, reference: &Reference) -> Vec<Finding> {
    let empty = reference
        .effects
        .iter()
        .filter(|(stream, run)| run.is_empty() && may_be_empty(plan, reference, stream));
    let empty = empty.map(|((endpoint, signal), _)| Finding {
        help: Some(
            "if it is meant to get only some, add samples of those with `--send` or `send.file`"
                .into(),
        ),
        ..Finding::new(
            Outcome::StoredNothing,
            format!("the config lets no {} reach `{endpoint}`", signal.lowercase()),
        )
    });
    let unsteady = reference.unsteady.iter().map(|((endpoint, _), cause)| {
        let message = format!(
            "two healthy runs differ in which items are affected at `{endpoint}` ({cause})"
        );
        Finding::new(Outcome::Unsteady, message)
    });
    empty.chain(unsteady).collect()
}

/// The parts of a user's config that a case could not observe.
pub fn not_checked(plan: &Plan, history: &History) -> BTreeSet<String> {
    let Some(own) = plan.case.own.as_ref().filter(|_| !plan.case.is_built_in) else {
        return BTreeSet::new();
    };
    let (config, workload) = (&own.collector, &plan.case.scenario.workload);
    let mut all = if own.gives_endpoints { config.not_checked.clone() } else { BTreeSet::new() };
    all.extend(
        history.unanswered.iter().map(|host| format!("calls to {host}, where no mock stands")),
    );
    if own.gives_endpoints {
        all.insert("whether the real backends take what the config sends: each mock follows the config, and `byoo probe` asks the real one".into());
    }
    if own.standard.is_some() {
        all.insert("outages that are long enough to fill a queue or to end retries".into());
    }
    let Some(Ok(reference)) = &history.reference else { return all };
    all.extend(
        reference
            .masks
            .keys()
            .map(|cause| format!("values that vary between healthy runs ({cause})")),
    );
    for id in config.processors() {
        let routes = config.backends.iter().flat_map(|backend| &backend.routes);
        let signals: BTreeSet<_> = routes
            .filter(|(_, route)| route.flow.processors.contains(id))
            .map(|(signal, _)| *signal)
            .collect();
        let idle =
            signals.into_iter().filter(|&signal| reference.depends_on(id, signal) == Some(false));
        let idle: Vec<_> = idle.map(Signal::lowercase).collect();
        all.extend((!idle.is_empty()).then(|| {
            format!(
                "the processor `{id}`, which changed none of the {} that were sent",
                idle.join(" or ")
            )
        }));
    }
    let conditions = [
        (
            plan.needs.measurement && !own.is_held_to_approval(),
            "whether the changes that the config makes are approved",
        ),
        (
            workload.command.is_some(),
            "the values in approved changes, as a program sends other items each time",
        ),
    ];
    all.extend(conditions.into_iter().filter(|(holds, _)| *holds).map(|(_, what)| what.into()));
    all
}

/// The signals in a recording that no endpoint takes, and what a recording cannot show.
pub fn unfollowed(plan: &Plan) -> Vec<String> {
    let (case, workload) = (&plan.case, &plan.case.scenario.workload);
    let Some(file) = case.file(workload.send.file.as_ref()).filter(|_| !case.is_built_in) else {
        return Vec::new();
    };
    let keys = [
        (Signal::Logs, "\"resourceLogs\""),
        (Signal::Metrics, "\"resourceMetrics\""),
        (Signal::Traces, "\"resourceSpans\""),
    ];
    let unsent = keys.into_iter().filter(|(signal, key)| {
        file.text().contains(key) && !case.cells().any(|cell| cell.1 == *signal)
    });
    let unsent = unsent.map(|(signal, _)| {
        format!("the {} in {}, which no endpoint takes", signal.lowercase(), file.name())
    });
    let replayed = "how the program takes a refusal or a slow reply: what it sent was recorded first, and then replayed";
    unsent.chain(workload.command.as_ref().map(|_| replayed.into())).collect()
}
