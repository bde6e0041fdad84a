//! The generated metric reference: the allow-lists, with what was seen of each metric.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use byoo_contract::Provider;
use byoo_contract::launch::{Backend, Shape};
use byoo_contract::platform_metrics::Source;

use super::fixture::shared_labels;
use super::inventory::{Inventory, Metric, Texts, ascending};
use super::policy::Policy;
use super::snapshot::{LOGS, OWN_PREFIX, SPANS, Snapshot, View};

const PARTS: [&str; 3] = ["_bucket", "_sum", "_count"];

/// The reference for one release, as Markdown.
pub fn page<'a>(release: &'a str, snapshot: &'a Snapshot, policy: &'a Policy) -> impl Display {
    // OTLP is what every other format is translated from.
    let fullest = snapshot
        .0
        .iter()
        .max_by_key(|(view, it)| (view.provider == Provider::OtelCollector, it.0.len()));
    let provider = fullest.map_or(Provider::OtelCollector, |entry| entry.0.provider);
    let table = Table(
        Backend::ALL.iter().map(|&backend| snapshot.0.get(&View { provider, backend })).collect(),
    );
    fmt::from_fn(move |f| {
        let shared = table.0.iter().flatten().flat_map(|stored| shared_labels(stored).into_keys());
        let shared: Texts = shared.collect();
        let (release, left_out) = (cell([release]), cell(&shared));
        writeln!(
            f,
            "# Metrics of {release}\n\n\
             `byoo golden update` writes this page from the allow-lists and from what {provider} stored.\n\
             A dash means that the simulated run did not produce the metric there.\n\n\
             Left out of the tables, as all metrics of a backend have them: {left_out}."
        )?;
        let mut rest: Texts =
            table.0.iter().flatten().flat_map(|inventory| inventory.0.keys().cloned()).collect();
        for &source in Source::ALL {
            let (names, everywhere) = (source.names(Shape::Helm), source.names(Shape::Container));
            writeln!(f, "\n## {source}\n\nKept labels: {}.", cell(source.labels(Shape::Helm)))?;
            rest.retain(|name| {
                !names.iter().any(|listed| listed == name || family(listed) == name)
            });
            table.write(
                f,
                names.iter().map(|&name| (name, !everywhere.contains(&name))),
                &shared,
            )?;
        }
        rest.retain(|name| !matches!(name.as_str(), LOGS | SPANS));
        let (own, other): (Vec<_>, Vec<_>) =
            rest.iter().partition(|name| name.starts_with(OWN_PREFIX));
        for (heading, names) in [("The collector", own), ("The workload and the scraper", other)] {
            writeln!(f, "\n## {heading}")?;
            table.write(f, names.iter().map(|name| (name.as_str(), false)), &shared)?;
        }
        writeln!(f, "\n## Transformations\n\n| Name | Reason |\n|---|---|")?;
        policy.0.iter().try_for_each(|transformation| {
            writeln!(f, "| {} | {} |", transformation.name, transformation.reason)
        })
    })
}

fn family(name: &str) -> &str {
    PARTS.iter().find_map(|part| name.strip_suffix(part)).unwrap_or(name)
}

/// The metric of this name, or the histogram that has a series of this name.
fn find<'a>(stored: &'a Inventory, name: &str) -> Option<&'a Metric> {
    stored.0.get(name).or(stored.0.get(family(name)).filter(|metric| !metric.buckets.is_empty()))
}

/// Texts as code spans that cannot end their table cell.
fn cell(texts: impl IntoIterator<Item: AsRef<str>>) -> String {
    let code =
        |text: &str| format!("`{}`", text.replace(['`', '\n', '\r'], " ").replace('|', "\\|"));
    texts.into_iter().map(|text| code(text.as_ref())).collect::<Vec<_>>().join(", ")
}

/// The inventory of each backend.
struct Table<'a>(Vec<Option<&'a Inventory>>);

impl Table<'_> {
    fn write<'n>(
        &self,
        f: &mut Formatter,
        names: impl Iterator<Item = (&'n str, bool)>,
        shared: &Texts,
    ) -> fmt::Result {
        let backends = Backend::NAMES.join(" | On ");
        writeln!(f, "\n| Metric | On {backends} | Unit | Labels | Buckets |")?;
        writeln!(f, "|---|---|---|---|---|---|")?;
        for (name, is_helm_only) in names {
            let seen: Vec<_> = self.0.iter().map(|&stored| find(stored?, name)).collect();
            let metrics = || seen.iter().flatten().copied();
            let all =
                |part: fn(&Metric) -> &Texts| metrics().flat_map(part).collect::<BTreeSet<_>>();
            let types = |metric: &Metric| Vec::from_iter(metric.types.clone()).join(", ");
            let types = seen.iter().map(|metric| metric.map_or("-".into(), types));
            let labels = metrics().flat_map(|metric| metric.labels.keys());
            let labels: BTreeSet<_> = labels.filter(|key| !shared.contains(*key)).collect();
            let is_total = name.ends_with("_sum") || name.ends_with("_count");
            writeln!(
                f,
                "| {}{} | {} | {} | {} | {} |",
                cell([name]),
                if is_helm_only { " (Helm only)" } else { "" },
                types.collect::<Vec<_>>().join(" | "),
                cell(all(|metric| &metric.units)),
                cell(labels),
                cell(ascending(all(|metric| &metric.buckets)).iter().filter(|_| !is_total)),
            )?;
        }
        Ok(())
    }
}
