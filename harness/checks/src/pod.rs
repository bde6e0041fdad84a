//! The checks on what a pod was given, what it printed and how it ended.

use byoo_ledger::clip;
use byoo_record::{Finding, Outcome};
use byoo_scenario::Plan;
use byoo_scenario::check::{Shutdown, TextMatch};
use byoo_subject::GRACE_PERIOD;

use crate::history::History;
use crate::ports;

/// What is wrong with the config as it was rendered.
pub fn judge_config(plan: &Plan, history: &History) -> Vec<Finding> {
    let Some(pod) = &history.pod else { return Vec::new() };
    let is_rendered = plan.case.scenario.config.is_none();
    let mut findings = if is_rendered { ports::judge(&pod.rendered) } else { Vec::new() };
    findings.extend(pod.validation.lacks.iter().map(|kind| {
        let message = format!("the config as rendered has `{kind}`, which the subject lacks");
        Finding::new(Outcome::LacksComponent, message).of_kind(kind)
    }));
    findings.extend(pod.validation.refusal.iter().map(|output| {
        let why = clip(&output.split_whitespace().collect::<Vec<_>>().join(" "));
        let message = format!("`validate` refuses the config as rendered: {why}");
        Finding::new(Outcome::InvalidConfig, message)
    }));
    findings
}

/// Crashes, stray requests and leaks, which count even in a case that ended early.
pub fn judge_conduct(history: &History) -> Vec<Finding> {
    let exits = history.pod.iter().flat_map(|pod| &pod.exits);
    let exits = exits.filter_map(|exit| match exit.after_sigterm {
        _ if !exit.was_signalled => {
            let message = format!("the subject ended by itself, with {}", exit.status);
            Some(Finding::new(Outcome::Crashed, &message).caused_by(Some(message)))
        }
        Some(took) if took >= GRACE_PERIOD => {
            let message = "the subject had to be killed after the grace period";
            Some(Finding::new(Outcome::SlowShutdown, message))
        }
        _ => None,
    });
    let died = history
        .pod
        .iter()
        .filter(|pod| pod.collector_died)
        .map(|_| Finding::new(Outcome::Crashed, "the sidecar's collector ended by itself"));
    let exits = exits.chain(died);
    let strays = history.strays.iter().map(|host| {
        let message = format!("the subject asked for {host}, which is no endpoint of its own");
        Finding::new(Outcome::StrayEgress, &message).caused_by(Some(message))
    });
    let unroutable = history.pod.iter().filter(|pod| pod.unroutable > 0).map(|pod| {
        let message = format!(
            "the subject tried {} times to reach an address that is no endpoint of its own",
            pod.unroutable
        );
        Finding::new(Outcome::StrayEgress, message)
    });
    let leak = || Finding::new(Outcome::SecretInLog, "the subject printed a credential");
    let was_printed = history.secrets.were_printed() || history.secrets.appear_in(history.log());
    let in_requests = history
        .leaks
        .iter()
        .map(|place| Finding::new(Outcome::SecretInRequest, format!("a credential is in {place}")));
    exits.chain(strays).chain(unroutable).chain(was_printed.then(leak)).chain(in_requests).collect()
}

pub fn judge_shutdown(check: &Shutdown, history: &History) -> Vec<Finding> {
    let exit = history.pod.as_ref().and_then(|pod| pod.exits.last());
    let Some((exit, took)) = exit.and_then(|exit| Some((exit, exit.after_sigterm?))) else {
        return vec![Finding::matched_nothing("the subject was not sent SIGTERM")];
    };
    let within = check.within.map_or(GRACE_PERIOD, |period| period.0);
    if took > within {
        let message = format!("the subject took {took:.1?} to exit, not {within:?} or less");
        vec![Finding::new(Outcome::SlowShutdown, message)]
    } else if exit.is_clean() {
        Vec::new()
    } else {
        let message = format!("the subject ended with {}", exit.status);
        vec![Finding::new(Outcome::UncleanShutdown, message)]
    }
}

fn is_in(text: &str, check: &TextMatch) -> bool {
    text.to_lowercase().contains(&check.saying.to_lowercase())
}

pub fn judge_printed(check: &TextMatch, log: &str) -> Vec<Finding> {
    let message = format!("the subject never printed `{}`", check.saying);
    Vec::from_iter((!is_in(log, check)).then(|| Finding::new(Outcome::NotPrinted, message)))
}

pub fn judge_refusal(check: &TextMatch, refusal: Option<&str>) -> Vec<Finding> {
    match refusal {
        Some(text) if is_in(text, check) => Vec::new(),
        Some(text) => {
            vec![Finding::new(Outcome::OtherRefusal, format!("the renderer said: {text}"))]
        }
        None => vec![Finding::new(Outcome::Rendered, "the renderer wrote a config")],
    }
}
