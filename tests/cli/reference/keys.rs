//! The scenario's JSON Schema as tables.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{code_list, table};

/// A key's path, its value and its meaning.
type Row = [String; 3];

const HEADINGS: [&str; 3] = ["Key", "Value", "Meaning"];

/// A table of the top-level keys, and one for each of them that has keys of its own.
pub fn sections(schema: &Value) -> Vec<String> {
    let mut walk = Walk { schema, explained: HashSet::new(), listed: HashMap::new() };
    let (mut top, mut rest) = (Vec::new(), Vec::new());
    for (key, slot) in schema["properties"].as_object().unwrap() {
        top.push(walk.row(key, slot));
        let (heading, prefix) = match key.as_str() {
            "steps" => ("Steps".into(), String::new()),
            "expect" => ("Checks".into(), String::new()),
            _ => (format!("`{key}`"), format!("{key}.")),
        };
        let rows = walk.below(&prefix, slot);
        if !rows.is_empty() {
            rest.push(format!("## {heading}\n\n{}", table(HEADINGS, rows)));
        }
    }
    // Few scenarios need Helm values, and there are many.
    rest.sort_by_key(|section| section.starts_with("## `values`"));
    [vec!["## Top-level keys".into(), table(HEADINGS, top)], rest].concat()
}

struct Walk<'a> {
    schema: &'a Value,
    /// The lists of words whose meanings have been given.
    explained: HashSet<String>,
    /// The path under which each group of keys was first listed.
    listed: HashMap<String, String>,
}

impl<'a> Walk<'a> {
    /// The schema behind references, and without the alternatives of null and a matrix's `$axis`.
    fn resolve(&self, slot: &'a Value) -> &'a Value {
        if let Some(pointer) = slot["$ref"].as_str() {
            return self.resolve(self.schema.pointer(&pointer[1..]).unwrap());
        }
        let parts = slot["allOf"].as_array().or(slot["anyOf"].as_array()).into_iter().flatten();
        let parts = parts.filter(|part| part["type"] != "null" && part["pattern"] != "^\\$");
        match parts.collect::<Vec<_>>()[..] {
            [only] => self.resolve(only),
            _ => slot,
        }
    }

    /// The same for an element, if it is a list or a map.
    fn element(&self, slot: &'a Value) -> &'a Value {
        let schema = self.resolve(slot);
        let inner = [&schema["items"], &schema["additionalProperties"]];
        inner
            .into_iter()
            .find(|inner| inner.is_object())
            .map_or(schema, |inner| self.element(inner))
    }

    fn below(&mut self, prefix: &str, slot: &'a Value) -> Vec<Row> {
        let (schema, mut rows) = (self.element(slot), Vec::new());
        if words(schema).is_some() {
            return rows;
        }
        let first = self.listed.entry(schema.to_string()).or_insert_with(|| prefix.into());
        if first != prefix
            && schema["properties"]
                .as_object()
                .map_or(schema["oneOf"].is_array(), |keys| keys.len() > 1)
        {
            let first = first.trim_end_matches('.');
            return vec![[format!("`{prefix}*`"), String::new(), format!("As under `{first}`.")]];
        }
        let is_map = self.resolve(slot)["additionalProperties"].is_object();
        let prefix = if is_map { format!("{prefix}*.") } else { prefix.into() };
        for choice in schema["oneOf"].as_array().map_or(std::slice::from_ref(schema), Vec::as_slice)
        {
            if let Some(word) = choice["const"].as_str() {
                rows.push([format!("`{prefix}{word}`"), "none".into(), description(choice)]);
            }
            for (key, slot) in choice["properties"].as_object().into_iter().flatten() {
                let mut row = self.row(&format!("{prefix}{key}"), slot);
                if schema["oneOf"].is_array() {
                    row[2] = format!("{} {}", description(choice), row[2]).trim().into();
                } else if choice["required"]
                    .as_array()
                    .is_some_and(|all| all.contains(&key.as_str().into()))
                {
                    row[1] += "; required";
                }
                rows.extend(Some(row).filter(|row| row[1] != "keys" || !row[2].is_empty()));
                rows.extend(self.below(&format!("{prefix}{key}."), slot));
            }
        }
        rows
    }

    fn row(&mut self, path: &str, slot: &'a Value) -> Row {
        let (mut value, mut meaning) = (self.kind(slot), vec![description(slot)]);
        match &slot["anyOf"][0]["default"] {
            Value::String(text) if !text.is_empty() => {
                value = format!("{value}; `{text}` by default");
            }
            Value::Bool(true) => value += "; true by default",
            _ => {}
        }
        let element = self.element(slot);
        if words(element).is_some_and(|words| self.explained.insert(code_list(words))) {
            let choices = element["oneOf"].as_array().into_iter().flatten();
            let explain =
                |one: &Value| format!("`{}`: {}", one["const"].as_str().unwrap(), description(one));
            meaning.extend(choices.map(explain));
        }
        meaning.retain(|part| !part.is_empty());
        [format!("`{path}`"), value, meaning.join("<br>")]
    }

    fn kind(&self, slot: &'a Value) -> String {
        let schema = self.resolve(slot);
        let name = schema["type"].as_str().or(schema["type"][0].as_str());
        match (words(schema), name) {
            (Some(words), _) => code_list(words),
            (_, Some("array")) => format!("list: {}", self.kind(&schema["items"])),
            (_, Some("object")) if schema["additionalProperties"].is_object() => {
                format!("map: {}", self.kind(&schema["additionalProperties"]))
            }
            (_, Some("object")) if schema["additionalProperties"] == true => "map".into(),
            (_, Some("object")) if schema["properties"].is_null() => "`{}`".into(),
            (_, Some("object")) => "keys".into(),
            (_, Some("string")) if description(schema).starts_with("A length of time") => {
                "time".into()
            }
            (_, Some("string")) => "text".into(),
            (_, Some(other)) => other.into(),
            _ if schema["oneOf"].is_array() => "one of the keys below".into(),
            _ if schema["anyOf"].is_array() => {
                description(schema).trim_end_matches('.').to_lowercase()
            }
            _ => "any".into(),
        }
    }
}

/// The words that a value can be, if it can be nothing else.
fn words(schema: &Value) -> Option<Vec<&str>> {
    match (schema["enum"].as_array(), schema["oneOf"].as_array()) {
        (Some(words), _) => words.iter().map(Value::as_str).collect(),
        (_, choices) => choices?.iter().map(|choice| choice["const"].as_str()).collect(),
    }
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().into()
}
