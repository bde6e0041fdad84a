//! The labels of a series.

use std::borrow::Cow;
use std::rc::Rc;

use byoo_wire::protobuf::Writer;
use byoo_wire::remote_write::NAME_LABEL;

use super::names::label_name;
use crate::exporters::translate::{Attributes, HashMap, Scope, Value};

/// The resource attributes that become `job` and `instance`.
pub const IDENTIFYING: [&str; 3] = ["service.namespace", "service.name", "service.instance.id"];

/// Labels that a resource or scope gives all its series. They win over a point's attributes.
#[derive(Clone, Default)]
pub struct Inherited(Vec<(Rc<str>, String)>);

impl Inherited {
    pub fn from_resource(resource: &Attributes<'_>) -> Self {
        let [namespace, name, instance] = IDENTIFYING;
        let job = resource.text(name).map(|name| match resource.get(namespace) {
            Some(namespace) => format!("{}/{name}", namespace.text()),
            None => name.into_owned(),
        });
        let labels = [("job", job), ("instance", resource.text(instance).map(Cow::into_owned))];
        Self(labels.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect())
    }

    pub fn with_scope(&self, scope: &Scope<'_>) -> Self {
        let own = [("name", Value::Text(scope.name)), ("version", Value::Text(scope.version))];
        let is_free = |key: &str| !["name", "version", "schema_url"].contains(&key);
        let attributes = scope.attributes.iter().filter(|(key, _)| is_free(key));
        let labels = own.into_iter().chain(attributes).filter_map(|(key, value)| {
            let name = label_name(&format!("otel_scope_{key}"))?;
            Some((name.into(), value.text().into_owned())).filter(|(_, value)| !value.is_empty())
        });
        Self(self.0.iter().cloned().chain(labels).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Remembers the label for each attribute key, since a batch has few keys and many points.
#[derive(Default)]
pub struct Labeller<'a>(HashMap<&'a str, Option<Rc<str>>>);

struct Label<'a> {
    name: Rc<str>,
    /// The attribute that it comes from, or `None` if it is inherited.
    key: Option<&'a str>,
    value: Cow<'a, str>,
}

/// Sorted, with no name twice and no empty value.
pub struct Labels<'a>(Vec<Label<'a>>);

impl<'a> Labeller<'a> {
    /// The labels for `attributes`, or `None` if one of their keys cannot be a label.
    pub fn labels<'b>(
        &mut self,
        inherited: &'b Inherited,
        attributes: impl Iterator<Item = (&'a str, Value<'a>)>,
    ) -> Option<Labels<'b>>
    where
        'a: 'b,
    {
        let mut labels = Vec::with_capacity(inherited.0.len() + attributes.size_hint().0);
        for (key, value) in attributes.map(|(key, value)| (key, value.text())) {
            if !value.is_empty() {
                let name = self.0.entry(key).or_insert_with(|| label_name(key).map(Rc::from));
                labels.push(Label { name: name.clone()?, key: Some(key), value });
            }
        }
        for (name, value) in &inherited.0 {
            labels.push(Label { name: name.clone(), key: None, value: value.into() });
        }
        labels.sort_unstable_by(|a, b| (&a.name, a.key).cmp(&(&b.name, b.key)));
        labels.dedup_by(|later, kept| {
            let same_name = later.name == kept.name;
            // OpenTelemetry's rule for keys that differ only in characters that a label lacks.
            if same_name && kept.key.is_some() && later.value != kept.value {
                kept.value.to_mut().extend([";", &later.value]);
            }
            same_name
        });
        Some(Labels(labels))
    }
}

impl Labels<'_> {
    /// Each name and value, to keep beyond the batch.
    pub fn to_pairs(&self) -> Vec<(String, String)> {
        self.0.iter().map(|label| (label.name.to_string(), label.value.to_string())).collect()
    }

    /// Writes the labels of the series `name`, with one more such as `le` if there is one.
    pub fn write(&self, out: &mut Vec<u8>, name: &str, extra: Option<(&str, &str)>) {
        let mut rest = &self.0[..];
        for (name, value) in [Some((NAME_LABEL, name)), extra].into_iter().flatten() {
            let (before, after) = rest.split_at(rest.partition_point(|label| *label.name < *name));
            write_all(out, before);
            write_label(out, name, value);
            rest = after
                .split_first()
                .filter(|(it, _)| *it.name == *name)
                .map_or(after, |entry| entry.1);
        }
        write_all(out, rest);
    }
}

fn write_all(out: &mut Vec<u8>, labels: &[Label<'_>]) {
    for label in labels {
        write_label(out, &label.name, &label.value);
    }
}

fn write_label(out: &mut Vec<u8>, name: &str, value: &str) {
    out.put_message(1, |out| {
        out.put_bytes(1, name);
        out.put_bytes(2, value);
    });
}
