//! The file that says what a config is approved to do to telemetry.

use std::collections::BTreeMap;

use byoo_input::{Diagnostics, Source};
use serde::Deserialize;
use serde_json::Value;

const HEADING: &str = "\
# Where this config sends telemetry, and what it does to it on the way. Any other result fails.
# `byoo run --write-expected` writes this file. Review it as you would code, and do not edit it.
";

/// What a config does, in a form that is the same from run to run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    /// The seed of the generated items.
    pub seed: u64,
    /// A checksum of those items, which another release may generate differently.
    pub traffic: String,
    /// A checksum of the user's own samples, if any were sent.
    #[serde(default)]
    pub samples: Option<String>,
    /// Where the config takes each signal.
    #[serde(default)]
    pub receives: Vec<String>,
    /// What each endpoint gets, and how.
    pub endpoints: BTreeMap<String, Vec<String>>,
    /// Each way in which stored items differ from those that were sent.
    #[serde(default)]
    pub changes: Vec<ExpectedChange>,
}

/// One kind of change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedChange {
    /// Its signal, field and kind, such as `logs: body changed`.
    pub change: String,
    /// The components that make it, as far as leaving out one processor at a time shows.
    #[serde(default)]
    pub by: Vec<String>,
    /// The endpoints at which it is the same.
    pub at: Vec<String>,
    /// How many items have it at each.
    pub items: u64,
    /// A checksum of which items those are, and of what is stored for them.
    pub digest: String,
    /// The user's samples that have it, or else one generated item.
    #[serde(default)]
    pub examples: Vec<ExpectedExample>,
}

/// One item that has a change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedExample {
    /// Which item it is.
    pub item: String,
    /// What was sent.
    #[serde(default)]
    pub sent: Option<String>,
    /// What was stored.
    #[serde(default)]
    pub stored: Option<String>,
}

impl Expected {
    pub(crate) fn parse(source: &Source) -> Result<Self, Diagnostics> {
        byoo_input::parse(source)
    }

    /// The file's text. Each value has one line, so that a review shows exactly what is new.
    pub fn to_yaml(&self) -> String {
        let Self { seed, traffic, samples, receives, endpoints, changes } = self;
        let mut lines =
            vec![format!("{HEADING}seed: {seed}"), format!("traffic: {}", scalar(traffic))];
        lines.extend(samples.iter().map(|checksum| format!("samples: {}", scalar(checksum))));
        lines.extend((!receives.is_empty()).then(|| "receives:".into()));
        lines.extend(receives.iter().map(|fact| format!("  - {}", scalar(fact))));
        lines.push(format!("endpoints:{}", if endpoints.is_empty() { " {}" } else { "" }));
        for (name, facts) in endpoints {
            lines.push(format!("  {}:", scalar(name)));
            lines.extend(facts.iter().map(|fact| format!("    - {}", scalar(fact))));
        }
        lines.push(format!("changes:{}", if changes.is_empty() { " []" } else { "" }));
        let list =
            |all: &[String]| all.iter().map(|text| scalar(text)).collect::<Vec<_>>().join(", ");
        for ExpectedChange { change, by, at, items, digest, examples } in changes {
            lines.push(format!("  - change: {}", scalar(change)));
            lines.extend((!by.is_empty()).then(|| format!("    by: [{}]", list(by))));
            lines.push(format!(
                "    at: [{}]\n    items: {items}\n    digest: {}",
                list(at),
                scalar(digest)
            ));
            lines.extend((!examples.is_empty()).then(|| "    examples:".into()));
            for ExpectedExample { item, sent, stored } in examples {
                lines.push(format!("      - item: {}", scalar(item)));
                let values = [("sent", sent), ("stored", stored)].into_iter();
                lines.extend(values.filter_map(|(key, text)| {
                    Some(format!("        {key}: {}", scalar(text.as_ref()?)))
                }));
            }
        }
        lines.join("\n") + "\n"
    }
}

/// `text` in quotes, of the kind that needs fewer escapes. JSON's are YAML's too.
fn scalar(text: &str) -> String {
    let is_printable = |letter: char| {
        !letter.is_control() && !"\u{feff}\u{2028}\u{2029}\u{fffe}\u{ffff}".contains(letter)
    };
    if text.contains(['"', '\\']) && text.chars().all(is_printable) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let json = Value::from(text).to_string();
    json.chars()
        .map(
            |letter| {
                if is_printable(letter) {
                    letter.into()
                } else {
                    format!("\\u{:04x}", letter as u32)
                }
            },
        )
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_reads_back_as_it_was_written() {
        for text in
            ["", "0123", "null", "a: b # c", "\"it's\\\"", "\r\n\t\u{85}\u{feff}\u{7f}模", " x "]
        {
            let example =
                ExpectedExample { item: text.into(), sent: Some(text.into()), stored: None };
            let change = ExpectedChange {
                by: vec![text.into()],
                examples: vec![example],
                ..ExpectedChange::default()
            };
            let endpoints = [(text.into(), vec![text.into()])].into();
            let expected = Expected { endpoints, changes: vec![change], ..Expected::default() };
            assert_eq!(Expected::parse(&Source::new("a.yaml", &expected.to_yaml())), Ok(expected));
        }
    }
}
