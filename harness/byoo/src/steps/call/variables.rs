//! The values that `{{name}}` stands for in a call.

use std::collections::BTreeMap;

use byoo_contract::launch::WorkloadKind;
use byoo_input::{Diagnostic, Span};
use serde_json::Value;

use crate::scenario::Scenario;
use crate::stage::Facts;
use crate::steps::Step;

/// What earlier steps have saved, and the ids of the scenario's own workload.
#[derive(Debug, Default)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    /// Names a value.
    pub fn set(&mut self, name: &str, value: String) {
        self.0.insert(name.into(), value);
    }

    /// Defines `task`, or `function` and `version`.
    pub fn describe(&mut self, facts: &Facts) {
        let (function, version) = facts.function.clone().unzip();
        let ids = [("function", function), ("version", version), ("task", facts.task.clone())];
        self.0.extend(ids.into_iter().filter_map(|(name, id)| Some((name.into(), id?))));
    }

    /// `template` with its variables replaced, unless one of them is not defined.
    pub(super) fn fill(&self, template: &Value) -> Option<Value> {
        self.try_fill(template).ok()
    }

    /// Replaced text is never searched again, so a saved value stays as it is.
    fn try_fill(&self, template: &Value) -> Result<Value, String> {
        Ok(match template {
            Value::String(text) => {
                let (mut filled, mut rest) = (String::new(), text.as_str());
                while let Some((before, (name, after))) =
                    rest.split_once("{{").and_then(|it| Some((it.0, it.1.split_once("}}")?)))
                {
                    filled.extend([before, self.0.get(name.trim()).ok_or(name.trim())?]);
                    rest = after;
                }
                (filled + rest).into()
            }
            Value::Array(all) => {
                all.iter().map(|it| self.try_fill(it)).collect::<Result<_, _>>()?
            }
            Value::Object(all) => {
                let entries =
                    all.iter().map(|(key, it)| self.try_fill(it).map(|it| (key.clone(), it)));
                Value::Object(entries.collect::<Result<_, _>>()?)
            }
            other => other.clone(),
        })
    }
}

/// Each call that uses a variable which nothing before it defines.
pub fn undefined_variables(scenario: &Scenario) -> Vec<(Diagnostic, Span)> {
    let built_in: &[&str] = match scenario.workload.kind {
        _ if scenario.telemetry.is_empty() => &[],
        WorkloadKind::Function => &["instance", "function", "version"],
        WorkloadKind::Task => &["instance", "task"],
    };
    let built_in = built_in
        .iter()
        .copied()
        .filter(|&it| it != "instance" || !scenario.workload.fails_to_start);
    let endpoints = scenario.telemetry.iter().filter_map(|it| it.name.as_deref());
    let mut known =
        Variables(built_in.chain(endpoints).map(|it| (it.into(), String::new())).collect());
    let mut found = Vec::new();
    for step in &scenario.steps {
        let saved = match &step.value {
            Step::Call(call) => {
                if let Err(name) = known.try_fill(&call.template()) {
                    let names: Vec<_> = known.0.keys().collect();
                    found.push((Diagnostic::unknown("variable", &name, &names), step.span));
                }
                call.save.keys().collect()
            }
            Step::StoredEarlier(stored) => vec![&stored.name],
            _ => Vec::new(),
        };
        known.0.extend(saved.into_iter().map(|name| (name.clone(), String::new())));
    }
    found
}
