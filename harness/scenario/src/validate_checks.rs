//! Finds the checks that would assert less than they seem to.

use byoo_input::{Content, Diagnostic, Node, Source, Span};

use crate::check::{Attribute, Bound, Check, Delivered, Metric, Relative};
use crate::scenario::Scenario;
use crate::step::Step;

/// Each key of a check or step that has no value. It would read as a key that is not there.
pub fn blank_keys(scenario: &Node, source: &Source) -> Vec<Diagnostic> {
    fn children(node: &Node) -> Vec<(&Node, &Node)> {
        match &node.content {
            Content::List(all) => all.iter().map(|element| (element, element)).collect(),
            Content::Map(all) => all.iter().map(|(key, value)| (key, value)).collect(),
            Content::Scalar(_) => Vec::new(),
        }
    }

    let lists = ["expect", "steps"].into_iter().filter_map(|key| scenario.get(key, source));
    let settings = lists.flat_map(children).flat_map(|(_, entry)| children(entry));
    let keys = settings.flat_map(|(_, settings)| children(settings));
    let blank = keys.filter(|(_, value)| value.is_null()).map(|(key, _)| {
        let mistake = Diagnostic::new("this key has no value");
        mistake.with_help("give it one, or leave the key out").at(source, key.span)
    });
    blank.collect()
}

pub fn checks(scenario: &Scenario) -> Vec<(Diagnostic, Span)> {
    let checks = scenario.expect.iter().filter_map(|check| Some((in_check(check)?, check.span)));
    let steps = scenario.steps.iter().filter_map(|step| Some((in_step(step)?, step.span)));
    let mut found: Vec<_> =
        checks.chain(steps).map(|(why, at)| (Diagnostic::new(why), at)).collect();
    if scenario.expect.is_empty() && !scenario.steps.iter().any(|step| step.asserts()) {
        let mistake = Diagnostic::new("this scenario expects nothing");
        found.push((mistake.with_help("add `expect: [delivered: {}]`"), Span::default()));
    }
    let send = &scenario.workload.send;
    let amount = send.counts().chain(send.requests.clone()).chain(send.sessions.clone());
    let amount = amount.max_by_key(|count| count.value);
    if let Some(zero) = amount.filter(|amount| amount.value == 0 && !has_other_telemetry(scenario))
    {
        let mistake = Diagnostic::new("this case sends nothing, so it could not show any loss");
        found.push((mistake.with_help("send some items, here or in a `send` step"), zero.span));
    }
    found
}

/// Whether anything but the workload's first items gives the ledger something to follow.
fn has_other_telemetry(scenario: &Scenario) -> bool {
    let sends = |step: &Step| match step {
        Step::Send(more) => {
            [more.logs, more.spans, more.points, more.items].iter().any(|n| *n > Some(0))
        }
        Step::Print(_) => true,
        _ => false,
    };
    scenario.steps.iter().any(|step| sends(step))
        || scenario.workload.exposes.is_some()
        || scenario.follows_platform_at().is_some()
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn in_check(check: &Check) -> Option<&'static str> {
    match check {
        Check::Delivered(check) => in_bounds(check),
        Check::Attribute(Attribute { key, .. }) if is_blank(key) => Some("`key` is blank"),
        Check::Attribute(Attribute { equals: Some(text), .. }) if is_blank(text) => {
            Some("`equals` is blank")
        }
        Check::Attribute(Attribute { equals: Some(_), absent: true, .. }) => {
            Some("an attribute cannot both be `absent` and equal something")
        }
        Check::Metric(Metric { by: Some(_), series: None, sum: None, .. }) => {
            Some("`by` has no effect without `series` or `sum`")
        }
        Check::Printed(text) | Check::NotRendered(text) if is_blank(&text.saying) => {
            Some("`saying` is blank, and any text would match it")
        }
        Check::Relative(Relative {
            min_items_per_cpu_second: None,
            max_peak_memory: None,
            max_wire_bytes: None,
        }) => Some("this check has no limit"),
        _ => None,
    }
}

fn in_bounds(check: &Delivered) -> Option<&'static str> {
    let Delivered {
        lost, duplicated, altered, rejected, unexpected, refused, indeterminate, ..
    } = *check;
    let bounds = [lost, duplicated, altered, rejected, unexpected, refused, indeterminate];
    bounds.into_iter().find_map(|bound| match bound {
        Bound::Between { min: 0, max: None } => {
            Some("a bound without `min` or `max` allows any number; write 0, a count or `any`")
        }
        _ if bound.min() > bound.max() => Some("a bound's `min` is above its `max`"),
        _ => None,
    })
}

fn in_step(step: &Step) -> Option<&'static str> {
    match step {
        Step::Call(call) if call.contains.iter().chain(&call.lacks).any(|text| is_blank(text)) => {
            Some("a text in `contains` or `lacks` is blank")
        }
        Step::InstallFails(step) if is_blank(&step.error) => {
            Some("`error` is blank, and any text would match it")
        }
        Step::Scrape(step) if step.has.is_empty() && step.lacks.is_empty() => {
            Some("this step names no series")
        }
        _ => None,
    }
}
