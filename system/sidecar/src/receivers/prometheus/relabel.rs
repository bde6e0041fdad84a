//! Prometheus's relabelling rules.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;

use crate::config::ConfigError;

/// A label set. No value is empty, since Prometheus reads an empty label as an absent one.
pub(super) type Labels = BTreeMap<String, String>;

pub(super) const NAME: &str = "__name__";

pub(super) fn get<'a>(labels: &'a Labels, name: &str) -> &'a str {
    labels.get(name).map_or("", String::as_str)
}

pub(super) fn set(labels: &mut Labels, name: impl Into<String>, value: impl Into<String>) {
    let (name, value) = (name.into(), value.into());
    if value.is_empty() {
        labels.remove(&name);
    } else {
        labels.insert(name, value);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Replace,
    Keep,
    Drop,
    KeepEqual,
    DropEqual,
    LabelMap,
    LabelKeep,
    LabelDrop,
    Lowercase,
    Uppercase,
}

/// An expression that must match a whole value.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
struct Anchored(Regex);

impl TryFrom<String> for Anchored {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        Regex::new(&format!("^(?s:{pattern})$")).map(Self)
    }
}

/// One entry of `relabel_configs` or `metric_relabel_configs`.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rule {
    action: Action,
    source_labels: Vec<String>,
    separator: String,
    regex: Anchored,
    target_label: String,
    replacement: String,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            action: Action::Replace,
            source_labels: Vec::new(),
            separator: ";".into(),
            regex: "(.*)".to_owned().try_into().expect("the pattern is valid"),
            target_label: String::new(),
            replacement: "$1".into(),
        }
    }
}

/// Applies `rules` in order. `None` means that one of them dropped the series or target.
pub(super) fn apply(rules: &[Rule], mut labels: Labels) -> Option<Labels> {
    rules.iter().all(|rule| rule.apply(&mut labels)).then_some(labels)
}

impl Rule {
    pub fn check(&self) -> Result<(), ConfigError> {
        use Action::{Drop, Keep, LabelDrop, LabelKeep, LabelMap};
        let needs_none = matches!(self.action, Keep | Drop | LabelMap | LabelKeep | LabelDrop);
        let has_target = !self.target_label.is_empty();
        ConfigError::unless(needs_none || has_target, "target_label", "this action needs one")
    }

    fn apply(&self, labels: &mut Labels) -> bool {
        let regex = &self.regex.0;
        let sources: Vec<_> = self.source_labels.iter().map(|name| get(labels, name)).collect();
        let source = sources.join(&self.separator);
        let expand = |subject: &str, template: &str| {
            let mut text = String::new();
            regex.captures(subject)?.expand(template, &mut text);
            Some(text)
        };
        match self.action {
            Action::Keep => return regex.is_match(&source),
            Action::Drop => return !regex.is_match(&source),
            Action::KeepEqual => return source == get(labels, &self.target_label),
            Action::DropEqual => return source != get(labels, &self.target_label),
            Action::LabelKeep => labels.retain(|name, _| regex.is_match(name)),
            Action::LabelDrop => labels.retain(|name, _| !regex.is_match(name)),
            Action::Lowercase => set(labels, &self.target_label, source.to_lowercase()),
            Action::Uppercase => set(labels, &self.target_label, source.to_uppercase()),
            Action::Replace => {
                if let Some(name) =
                    expand(&source, &self.target_label).filter(|name| !name.is_empty())
                {
                    set(labels, name, expand(&source, &self.replacement).unwrap_or_default());
                }
            }
            Action::LabelMap => {
                let copy = |(name, value): (&String, &String)| {
                    Some((expand(name, &self.replacement)?, value.clone()))
                };
                let copies: Vec<_> = labels.iter().filter_map(copy).collect();
                labels.extend(copies);
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::config::Node;

    fn relabelled(rules: &str) -> serde_json::Value {
        let rules: Vec<Rule> = Node::from_yaml(rules).unwrap().read().unwrap();
        let labels = [("pod", "1-sr-x"), ("exported_pod", "Gpu")];
        json!(apply(&rules, labels.map(|(name, value)| (name.into(), value.into())).into()))
    }

    #[test]
    fn a_pattern_matches_the_whole_value_and_an_absent_label_is_empty() {
        assert!(relabelled("[{action: keep, source_labels: [pod], regex: 'sr|x'}]").is_null());
        assert!(relabelled("[{action: drop, source_labels: [none], regex: 'a|'}]").is_null());
        assert!(
            relabelled("[{action: keep, source_labels: [none, pod], regex: ';1.*'}]").is_object()
        );
    }

    #[test]
    fn rules_see_what_earlier_ones_left() {
        let rules = "
            - {action: labelmap, regex: exported_(.+)}
            - {action: lowercase, source_labels: [pod], target_label: pod}
            - {source_labels: [pod], regex: g(.+), target_label: path, replacement: '/${1}_'}
            - {target_label: exported_pod, replacement: ''}";
        assert_eq!(relabelled(rules), json!({ "pod": "gpu", "path": "/pu_" }));
    }
}
