//! States what a config did to telemetry, and compares that with what it is approved to do.

use std::collections::{BTreeMap, BTreeSet};

use byoo_config::{Backend, Route};
use byoo_ledger::comparison::{Affected, Cause, ChangeKind, StreamEffects, excerpts};
use byoo_record::{Finding, Outcome};
use byoo_scenario::{Expected, ExpectedChange, ExpectedExample, Plan};

use crate::history::History;

/// Past this many fields with one kind of change, those of odd generated items are stated as one.
const MOST_FIELDS: usize = 6;

/// What the config of `plan` does in a healthy run, as its user would approve it.
pub fn approval(plan: &Plan, history: &History) -> Expected {
    let reference = history.reference.as_ref().and_then(|reference| reference.as_ref().ok());
    let mut changes = BTreeMap::<_, ExpectedChange>::new();
    for (stream, run) in reference.iter().flat_map(|reference| &reference.effects) {
        // That an endpoint stores nothing is never approved.
        if run.is_empty() {
            continue;
        }
        let route = plan.case.scenario.route(&stream.0, stream.1);
        for (cause, affected, parts) in summarised(run) {
            let digest = format!("{:016x}", affected.digest());
            let examples = affected.examples().map(|(id, example)| {
                let texts = [&example.before, &example.after];
                let [sent, stored] =
                    excerpts(texts.map(|text| Some(history.secrets.redact(text.as_ref()?))));
                ExpectedExample { item: run.label(&cause, id), sent, stored }
            });
            // Changes to the user's own samples come first.
            let key = (!affected.has_samples(), cause.clone(), digest.clone());
            let change = changes.entry(key).or_insert_with(|| ExpectedChange {
                change: cause.to_string(),
                items: affected.ids().len(),
                digest,
                examples: examples.collect(),
                ..ExpectedChange::default()
            });
            change.at.push(stream.0.clone());
            let behind = |cause| {
                reference.into_iter().flat_map(move |runs| runs.processors_behind(stream, cause))
            };
            let all: BTreeSet<_> = parts
                .into_iter()
                .flat_map(behind)
                .map(String::from)
                .chain(route.into_iter().flat_map(|route| evident_makers(route, &cause)))
                .chain(change.by.drain(..))
                .collect();
            change.by.extend(all);
        }
    }
    let backends = plan.case.scenario.telemetry.iter().filter_map(|entry| entry.backend.as_ref());
    let facts = |backend: &Backend| {
        backend.facts().iter().map(|fact| history.secrets.redact(fact)).collect()
    };
    Expected {
        receives: plan.case.own.iter().flat_map(|own| own.collector.receiving()).collect(),
        endpoints: backends.map(|backend| (backend.name.clone(), facts(backend))).collect(),
        changes: changes.into_values().collect(),
        ..plan.case.blank_approval(plan.options.seed)
    }
}

/// The components that must have made a change, whatever the processors did.
fn evident_makers(route: &Route, cause: &Cause) -> BTreeSet<String> {
    if cause.kind == ChangeKind::Derived {
        route.flow.connectors.clone()
    } else if route.flow.may_change() {
        BTreeSet::new()
    } else {
        route.exporters.clone()
    }
}

/// The changes at one endpoint, each with the causes that it stands for.
fn summarised(run: &StreamEffects) -> Vec<(Cause, Affected, Vec<&Cause>)> {
    let mut all = BTreeMap::<Cause, (Affected, Vec<_>)>::new();
    for (cause, affected) in &run.causes {
        let alike = run.causes.keys().filter(|other| other.kind == cause.kind).count();
        let is_rare = !affected.has_samples() && affected.ids().len() * 2 < run.arrived.len();
        if alike > MOST_FIELDS && is_rare && cause.kind != ChangeKind::Derived {
            let (merged, parts) = all
                .entry(Cause { field: Some("other fields".into()), ..cause.clone() })
                .or_default();
            merged.absorb(cause, affected);
            parts.push(cause);
        } else {
            all.insert(cause.clone(), (affected.clone(), vec![cause]));
        }
    }
    all.into_iter().map(|(cause, (affected, parts))| (cause, affected, parts)).collect()
}

/// A finding for each change, none of which is approved yet.
pub fn unapproved(now: &Expected, file: &str) -> Vec<Finding> {
    let mut findings: Vec<_> = (now.changes.iter())
        .map(|change| Finding {
            cause: Some("the config changes telemetry, and that is not yet approved".into()),
            example: Some(change.examples.iter().take(3).map(told).collect::<Vec<_>>().join("\n")),
            ..finding(Outcome::NotApproved, change, &format!("in {}", extent(change)))
        })
        .collect();
    if let Some(first) = findings.first_mut() {
        first.help = Some(format!(
            "if the config is meant to do this, approve it with `--write-expected {file}`"
        ));
    }
    findings
}

/// A finding for each way in which `now` is not as `approved`. Without `values`, it only counts
/// which kinds of change there are.
pub fn differences(approved: &Expected, now: &Expected, values: bool) -> Vec<Finding> {
    let mut findings = endpoint_differences(approved, now);
    let [old, new] = [approved, now].map(|Expected { changes, .. }| -> BTreeMap<_, _> {
        let places = changes
            .iter()
            .flat_map(|change| change.at.iter().map(move |at| ((&change.change, at), change)));
        places
            .filter(|((_, at), _)| {
                [approved, now].iter().all(|side| side.endpoints.contains_key(*at))
            })
            .collect()
    });
    let mut pairs: Vec<([Option<&ExpectedChange>; 2], Vec<String>)> = Vec::new();
    for place in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let pair = [old.get(place).copied(), new.get(place).copied()];
        if matches!(pair, [Some(old), Some(new)] if old.digest == new.digest || !values) {
            continue;
        }
        match pairs.iter_mut().find(|(same, _)| *same == pair) {
            Some((_, endpoints)) => endpoints.push(place.1.clone()),
            None => pairs.push((pair, vec![place.1.clone()])),
        }
    }
    let mut changed: Vec<_> =
        pairs.into_iter().filter_map(|(pair, at)| difference(pair, at)).collect();
    // Other items in a filter's net also change the count of every later change.
    changed.sort_by_key(|finding| {
        !finding.field.as_ref().is_some_and(|change| change.ends_with("records missing"))
    });
    findings.extend(changed);
    findings
}

fn endpoint_differences(approved: &Expected, now: &Expected) -> Vec<Finding> {
    let names: BTreeSet<_> = approved.endpoints.keys().chain(now.endpoints.keys()).collect();
    let only = |these: &[String], those: &[String]| {
        let facts: Vec<_> =
            these.iter().filter(|fact| !those.contains(fact)).map(String::as_str).collect();
        if facts.is_empty() { "nothing more".into() } else { facts.join("; ") }
    };
    let mut messages: Vec<_> = (names.into_iter())
        .filter_map(|name| match (approved.endpoints.get(name), now.endpoints.get(name)) {
            (Some(_), None) => Some((
                0,
                name,
                format!("the approved endpoint `{name}` gets nothing, as no pipeline sends there"),
            )),
            (None, Some(facts)) => Some((
                1,
                name,
                format!("`{name}` is not an approved endpoint: {}", facts.join("; ")),
            )),
            (Some(old), Some(new)) if old != new => Some((
                2,
                name,
                format!(
                    "`{name}` was approved with {}, and now has {}",
                    only(old, new),
                    only(new, old)
                ),
            )),
            _ => None,
        })
        .collect();
    let receivers = "receivers".to_owned();
    if approved.receives != now.receives {
        let (old, new) =
            (only(&approved.receives, &now.receives), only(&now.receives, &approved.receives));
        messages.push((
            3,
            &receivers,
            format!("the receivers were approved with {old}, and now have {new}"),
        ));
    }
    messages.sort();
    messages
        .into_iter()
        .map(|(_, name, message)| Finding {
            field: Some(name.clone()),
            ..Finding::new(Outcome::NotAsApproved, message)
        })
        .collect()
}

fn difference([old, new]: [Option<&ExpectedChange>; 2], at: Vec<String>) -> Option<Finding> {
    let mut change =
        ExpectedChange { at, items: new.map_or(0, |new| new.items), ..new.or(old)?.clone() };
    if change.by.is_empty() {
        change.by = old.map(|old| old.by.clone()).unwrap_or_default();
    }
    let verdict = match old.map(|old| old.items) {
        None => "which is not approved".into(),
        Some(items) if items == change.items => "but not as approved".into(),
        Some(items) => format!("not the approved {items}"),
    };
    let [old, new] = [old, new].map(|side| side.map_or(&[][..], |change| &change.examples));
    let find = |all: &[ExpectedExample], item: &str| {
        all.iter().find(|example| example.item == item).cloned()
    };
    // Only a generated item's example can have given way to another's.
    let is_sample = |example: &&ExpectedExample| !example.item.starts_with("generated");
    let gone = old
        .iter()
        .filter(|example| is_sample(example) || new.is_empty())
        .filter(|example| find(new, &example.item).is_none());
    let gone = gone.map(|example| {
        format!("{} is no longer affected. Approved was {}", example.item, outcome(example))
    });
    let fresh = new.iter().filter(|example| !old.contains(example)).map(|example| {
        match find(old, &example.item) {
            Some(approved) => format!(
                "{}, not as the approved {}",
                told(example),
                approved.stored.unwrap_or("nothing".into())
            ),
            None => told(example),
        }
    });
    let example = gone.chain(fresh).next().or(new.first().map(told));
    Some(Finding {
        example,
        ..finding(Outcome::NotAsApproved, &change, &format!("in {}, {verdict}", extent(&change)))
    })
}

fn finding(outcome: Outcome, change: &ExpectedChange, rest: &str) -> Finding {
    let by =
        if change.by.is_empty() { String::new() } else { format!(" by {}", quoted(&change.by)) };
    let finding =
        Finding::new(outcome, format!("{}{by} {rest}", change.change)).of_items(change.items);
    Finding { field: Some(change.change.clone()), ..finding }
}

fn extent(change: &ExpectedChange) -> String {
    format!(
        "{} item{} at {}",
        change.items,
        if change.items == 1 { "" } else { "s" },
        quoted(&change.at)
    )
}

fn quoted(names: &[String]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" and ")
}

fn told(example: &ExpectedExample) -> String {
    format!("{}: {}", example.item, outcome(example))
}

fn outcome(ExpectedExample { sent, stored, .. }: &ExpectedExample) -> String {
    match (sent, stored) {
        (Some(sent), Some(stored)) => format!("{sent} stored as {stored}"),
        (Some(sent), None) => format!("{sent} left out"),
        (None, stored) => format!("{} added", stored.as_deref().unwrap_or("a copy")),
    }
}
