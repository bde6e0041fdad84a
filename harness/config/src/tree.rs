//! Small readings of a config's tree.

use serde_json::Value;
use url::Url;

/// The type in a component's id: `otlp` in `otlp/internal`.
pub fn type_of(id: &str) -> &str {
    id.split_once('/').map_or(id, |(kind, _)| kind)
}

/// The entries of a mapping. Anything else has none.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The strings in a list.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// A scalar as text, unless it is empty.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

/// A boolean, which is text if it came from a variable.
pub fn flag(value: &Value) -> Option<bool> {
    text(value)?.to_ascii_lowercase().parse().ok()
}

/// A URL, or a bare `host[:port]`, which means TLS.
pub fn parse_url(endpoint: &str) -> Option<Url> {
    let scheme = if endpoint.contains("://") { "" } else { "https://" };
    let url = Url::parse(&format!("{scheme}{}", endpoint.trim())).ok()?;
    (url.has_host() && ["http", "https"].contains(&url.scheme())).then_some(url)
}

/// Gives `visit` each value that is no collection, with the keys that lead to it.
pub fn visit_scalars(tree: &mut Value, visit: &mut impl FnMut(&[String], &mut Value)) {
    fn walk(
        path: &mut Vec<String>,
        tree: &mut Value,
        visit: &mut impl FnMut(&[String], &mut Value),
    ) {
        match tree {
            Value::Object(all) => {
                for (key, value) in all {
                    path.push(key.clone());
                    walk(path, value, visit);
                    path.pop();
                }
            }
            Value::Array(all) => all.iter_mut().for_each(|value| walk(path, value, visit)),
            scalar => visit(path, scalar),
        }
    }
    walk(&mut Vec::new(), tree, visit);
}
