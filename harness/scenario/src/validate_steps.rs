//! Finds the mistakes in a scenario's steps.

use byoo_contract::Signal;
use byoo_contract::launch::WorkloadKind;
use byoo_input::{Diagnostic, Span};
use http::Method;

use crate::call::{Call, Callee};
use crate::scenario::Scenario;
use crate::step::{ClusterEvent, Print, SecretsAction, Step};
use crate::variables::{Undefined, Variables};
use crate::workload::MOST_REQUESTS;

/// Printed lines stay on disk until the case ends.
/// Limit: lines in a `print` step. Past it: exit code 2.
const MOST_LINES: u32 = 1_000_000;

pub fn steps(scenario: &Scenario) -> Vec<(Diagnostic, Span)> {
    let (mut found, mut variables) = (Vec::new(), built_in_variables(scenario));
    for step in &scenario.steps {
        found.extend(validate(step, scenario).err().map(|why| (Diagnostic::new(why), step.span)));
        if let Step::Call(call) = &step.value {
            if let Err(Undefined(name)) = call.with(&variables) {
                let names: Vec<_> = variables.0.keys().collect();
                found.push((Diagnostic::unknown("variable", &name, &names), step.span));
            }
            call.save.keys().for_each(|name| variables.set(name, String::new()));
        } else if let Step::StoredEarlier(stored) = &step.value {
            variables.set(&stored.name, String::new());
        }
    }
    found
}

fn built_in_variables(scenario: &Scenario) -> Variables {
    let mut names = match scenario.workload.kind {
        _ if scenario.telemetry.is_empty() => return Variables::default(),
        WorkloadKind::Function => vec!["function", "version"],
        WorkloadKind::Task => vec!["task"],
    };
    names.extend((!scenario.workload.fails_to_start).then_some("instance"));
    names.extend(scenario.telemetry.iter().filter_map(|entry| entry.name.as_deref()));
    Variables(names.into_iter().map(|name| (name.into(), String::new())).collect())
}

fn require(condition: bool, otherwise: impl Into<String>) -> Result<(), String> {
    if condition { Ok(()) } else { Err(otherwise.into()) }
}

fn validate(step: &Step, scenario: &Scenario) -> Result<(), String> {
    match step {
        Step::Call(call) => validate_call(call),
        Step::StoredEarlier(_) | Step::Lightstep(_) | Step::InstallFails(_) => Ok(()),
        _ if scenario.telemetry.is_empty() => {
            Err("this step needs a workload, and so a `telemetry` entry".into())
        }
        Step::Print(print) => validate_print(print, scenario),
        Step::Secrets(SecretsAction::Rotate) | Step::KillCollector => {
            require(scenario.supervised, "this step needs `supervised: true`")
        }
        &Step::Cluster(ClusterEvent::Burst(requests)) => {
            let too_many = format!("this is more than the limit of {MOST_REQUESTS}");
            require(requests <= MOST_REQUESTS, too_many)?;
            let serves_requests = scenario.workload.send.requests_served().is_some();
            require(serves_requests, "a burst needs a workload that sends `requests`")
        }
        Step::Fault(fault) => {
            let entries = scenario.telemetry.iter().enumerate();
            let names: Vec<_> = entries.map(|(position, entry)| entry.name_at(position)).collect();
            let is_named = fault.endpoint.as_ref().is_none_or(|name| names.contains(name));
            require(is_named, format!("this fault's endpoint is none of {}", names.join(", ")))?;
            let has_target = scenario.telemetry.iter().any(|entry| {
                fault.provider.is_none_or(|provider| provider == entry.provider.value)
                    && fault.signal.is_none_or(|signal| entry.signals().contains(&signal))
            });
            require(has_target, "no endpoint in `telemetry` has this fault's provider and signal")
        }
        Step::Repair
        | Step::Outage(_)
        | Step::Wait(_)
        | Step::Send(_)
        | Step::Pod(_)
        | Step::Secrets(_)
        | Step::Scrape(_)
        | Step::Cluster(_) => Ok(()),
    }
}

fn validate_call(call: &Call) -> Result<(), String> {
    let [(method, path)] = &call.requests()[..] else {
        return Err("a call has exactly one of get, post, put, patch and delete".into());
    };
    // Anything else could change the host that the path is joined to.
    require(path.starts_with('/'), "a call's path starts with `/`")?;
    let can_repeat = !call.eventually || method == Method::GET;
    require(can_repeat, "only a `get` can be repeated with `eventually`")?;
    let saves_pointers = call.save.values().all(|pointer| pointer.starts_with('/'));
    require(saves_pointers, "`save` takes JSON pointers, such as `/task/id`")?;
    require(call.token.is_none() || call.to == Callee::Api, "only the API takes a `token`")
}

fn validate_print(print: &Print, scenario: &Scenario) -> Result<(), String> {
    let is_in_range = (1..=MOST_LINES).contains(&print.lines);
    require(is_in_range, format!("a workload prints from 1 to {MOST_LINES} lines"))?;
    let prints = scenario.steps.iter().filter(|step| matches!(step.value, Step::Print(_)));
    require(prints.count() == 1, "a scenario has one `print` step at most")?;
    require(!print.forwarded || scenario.attaches(Signal::Logs), "no endpoint is attached for LOGS")
}
