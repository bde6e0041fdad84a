//! An inventory as a YAML file with one line for each metric, so that it reads well in a diff.

use std::collections::BTreeMap;
use std::fmt::Write;

use byoo_input::{Diagnostics, Source};
use serde::Deserialize;

use super::inventory::{ANY, Inventory, Metric, Texts, ascending};
use super::snapshot::{LOGS, SPANS, View};

/// Separates the types or units of a metric whose sources disagree.
const OR: &str = " or ";

/// A label without a list has values that are not enumerable.
type Labels = BTreeMap<String, Option<Texts>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    on_every_metric: Labels,
    metrics: BTreeMap<String, Line>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    r#type: String,
    unit: Option<String>,
    #[serde(default)]
    labels: Labels,
    #[serde(default)]
    buckets: Texts,
}

/// Remote write's `target_info` describes a resource, and so lacks the labels of its metrics.
fn is_metric(name: &str) -> bool {
    !matches!(name, LOGS | SPANS | "target_info")
}

/// Reads a fixture.
pub fn read(source: &Source) -> Result<Inventory, Diagnostics> {
    let File { on_every_metric, metrics } = byoo_input::parse(source)?;
    let metrics = metrics.into_iter().map(|(name, line)| {
        let shared = on_every_metric.clone().into_iter().filter(|_| is_metric(&name));
        let labels = shared.chain(line.labels);
        let metric = Metric {
            types: line.r#type.split(OR).map(Into::into).collect(),
            units: line.unit.iter().flat_map(|units| units.split(OR)).map(Into::into).collect(),
            labels: labels
                .map(|(key, values)| (key, values.unwrap_or([ANY.into()].into())))
                .collect(),
            buckets: line.buckets,
        };
        (name, metric)
    });
    Ok(metrics.collect())
}

/// The labels that all metrics have, with the same values.
pub(crate) fn shared_labels(inventory: &Inventory) -> BTreeMap<String, Texts> {
    let mut metrics =
        inventory.0.iter().filter(|entry| is_metric(entry.0)).map(|entry| &entry.1.labels);
    let mut shared = metrics.next().cloned().unwrap_or_default();
    metrics.for_each(|labels| shared.retain(|key, values| labels.get(key) == Some(values)));
    shared
}

/// Writes a fixture.
pub fn write(view: View, inventory: &Inventory) -> String {
    let shared = shared_labels(inventory);
    let mut text = format!(
        "# What {view} stores. `byoo golden update` writes this file.\non_every_metric: {}\nmetrics:\n",
        labels(shared.iter())
    );
    for (name, metric) in &inventory.0 {
        let own =
            metric.labels.iter().filter(|entry| !(is_metric(name) && shared.contains_key(entry.0)));
        let either = |all: &Texts| scalar(&all.iter().cloned().collect::<Vec<_>>().join(OR));
        let parts = [
            ("type", either(&metric.types)),
            ("unit", either(&metric.units)),
            ("labels", labels(own)),
            ("buckets", list(&ascending(&metric.buckets))),
        ];
        let given = parts.iter().filter(|part| !matches!(part.1.as_str(), "\"\"" | "{}" | "[]"));
        let given: Vec<_> = given.map(|(key, value)| format!("{key}: {value}")).collect();
        writeln!(text, "  {}: {{ {} }}", scalar(name), given.join(", ")).ok();
    }
    text
}

fn labels<'a>(labels: impl Iterator<Item = (&'a String, &'a Texts)>) -> String {
    let each = labels.map(|(key, values)| {
        if values.iter().eq([ANY]) {
            scalar(key)
        } else {
            format!("{}: {}", scalar(key), list(values))
        }
    });
    let each: Vec<_> = each.collect();
    if each.is_empty() { "{}".into() } else { format!("{{ {} }}", each.join(", ")) }
}

fn list<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    format!("[{}]", texts.into_iter().map(|text| scalar(text)).collect::<Vec<_>>().join(", "))
}

/// Text as YAML: bare where that is safe, and otherwise as a JSON string.
fn scalar(text: &str) -> String {
    let is_bare = text
        .starts_with(|letter: char| letter.is_ascii_alphanumeric() || "/(+".contains(letter))
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_./-+() ".contains(letter))
        && !text.ends_with(' ')
        && !text.eq_ignore_ascii_case("null");
    if is_bare { text.into() } else { serde_json::Value::from(text).to_string() }
}

#[cfg(test)]
mod tests {
    use byoo_contract::Provider;
    use byoo_contract::launch::Backend;

    use super::*;

    #[test]
    fn any_text_survives_a_fixture() {
        let odd = [
            "null", "1.0", "010", "true", "a: b, c", "#", "é\n", "*", "~", "{x}", "+Inf", "1e+06",
            "NaN",
        ];
        let series = |text| {
            Metric::series("gauge", [(text, text), ("le", text), ("job", "x"), ("pod", ANY)])
                .in_unit(text)
        };
        let mut inventory: Inventory = odd.into_iter().map(|text| (text, series(text))).collect();
        inventory.add(LOGS, Metric::series("logs", [("job", ANY)]));
        let text = write(View { provider: Provider::Datadog, backend: Backend::Vm }, &inventory);
        assert!(text.contains("on_every_metric: { job: [x], pod }"), "{text}");
        assert_eq!(read(&Source::new("test", &text)), Ok(inventory), "{text}");
    }
}
