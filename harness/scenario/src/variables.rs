//! The values that `{{name}}` stands for in a call.

use std::collections::BTreeMap;

use serde_json::Value;

/// What earlier steps have saved, and the ids of the scenario's own workload.
#[derive(Debug, Default)]
pub struct Variables(pub(crate) BTreeMap<String, String>);

/// The name of a variable that has no value.
#[derive(Debug)]
pub struct Undefined(pub(crate) String);

impl Variables {
    /// Names a value.
    pub fn set(&mut self, name: &str, value: String) {
        self.0.insert(name.into(), value);
    }

    /// Replaced text is never searched again, so a saved value stays as it is.
    pub(crate) fn fill_text(&self, text: &mut String) -> Result<(), Undefined> {
        let (mut filled, mut rest) = (String::new(), text.as_str());
        while let Some((before, tail)) = rest.split_once("{{")
            && let Some((name, after)) = tail.split_once("}}")
        {
            let value = self.0.get(name.trim()).ok_or_else(|| Undefined(name.trim().into()))?;
            filled.extend([before, value]);
            rest = after;
        }
        *text = filled + rest;
        Ok(())
    }

    pub(crate) fn fill(&self, json: &mut Value) -> Result<(), Undefined> {
        match json {
            Value::String(text) => self.fill_text(text),
            Value::Array(all) => all.iter_mut().try_for_each(|value| self.fill(value)),
            Value::Object(all) => all.values_mut().try_for_each(|value| self.fill(value)),
            Value::Null | Value::Bool(_) | Value::Number(_) => Ok(()),
        }
    }
}
