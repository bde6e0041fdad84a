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
    let provider = fullest.map_or(Provider::OtelCollector, |it| it.0.provider);
    let table = Table(
        Backend::ALL.iter().map(|&backend| snapshot.0.get(&View { provider, backend })).collect(),
    );
    fmt::from_fn(move |f| {
        writeln!(f, "# Metrics of {}\n", cell([release]))?;
        writeln!(
            f,
            "`byoo golden update` writes this page from the allow-lists and from what {provider} stored."
        )?;
        writeln!(f, "A dash means that the simulated run did not produce the metric there.")?;
        let shared: BTreeSet<_> =
            table.0.iter().flatten().flat_map(|it| shared_labels(it).into_keys()).collect();
        writeln!(
            f,
            "\nLeft out of the tables, as all metrics of a backend have them: {}.",
            cell(&shared)
        )?;
        let mut rest: Texts =
            table.0.iter().flatten().flat_map(|it| it.0.keys().cloned()).collect();
        for &source in Source::ALL {
            let (names, everywhere) = (source.names(Shape::Helm), source.names(Shape::Container));
            writeln!(f, "\n## {source}\n\nKept labels: {}.", cell(source.labels(Shape::Helm)))?;
            rest.retain(|name| !names.iter().any(|it| it == name || family(it) == name));
            table.write(f, names.iter().map(|&it| (it, !everywhere.contains(&it))), &shared)?;
        }
        rest.retain(|name| !matches!(name.as_str(), LOGS | SPANS));
        let (own, other): (Vec<_>, Vec<_>) = rest.iter().partition(|it| it.starts_with(OWN_PREFIX));
        for (heading, names) in [("The collector", own), ("The workload and the scraper", other)] {
            writeln!(f, "\n## {heading}")?;
            table.write(f, names.iter().map(|it| (it.as_str(), false)), &shared)?;
        }
        writeln!(f, "\n## Transformations\n\n| Name | Reason |\n|---|---|")?;
        policy.0.iter().try_for_each(|it| writeln!(f, "| {} | {} |", it.name, it.reason))
    })
}

fn family(name: &str) -> &str {
    PARTS.iter().find_map(|part| name.strip_suffix(part)).unwrap_or(name)
}

/// Texts as code spans that cannot end their table cell.
fn cell(texts: impl IntoIterator<Item: AsRef<str>>) -> String {
    let code =
        |text: &str| format!("`{}`", text.replace(['`', '\n', '\r'], " ").replace('|', "\\|"));
    texts.into_iter().map(|it| code(it.as_ref())).collect::<Vec<_>>().join(", ")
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
        writeln!(
            f,
            "\n| Metric | On {} | Unit | Labels | Buckets |\n|---|---|---|---|---|---|",
            Backend::NAMES.join(" | On ")
        )?;
        for (name, is_helm_only) in names {
            let seen: Vec<Option<&Metric>> = (self.0.iter())
                .map(|it| {
                    it.and_then(|it| {
                        it.0.get(name)
                            .or_else(|| it.0.get(family(name)).filter(|it| !it.buckets.is_empty()))
                    })
                })
                .collect();
            let all = |part: fn(&Metric) -> &Texts| {
                seen.iter().flatten().flat_map(|it| part(it)).collect::<BTreeSet<_>>()
            };
            let types = seen
                .iter()
                .map(|it| it.map_or("-".into(), |it| Vec::from_iter(it.types.clone()).join(", ")));
            let labels: BTreeSet<_> = seen
                .iter()
                .flatten()
                .flat_map(|it| it.labels.keys())
                .filter(|it| !shared.contains(*it))
                .collect();
            let is_total = name.ends_with("_sum") || name.ends_with("_count");
            writeln!(
                f,
                "| {}{} | {} | {} | {} | {} |",
                cell([name]),
                if is_helm_only { " (Helm only)" } else { "" },
                types.collect::<Vec<_>>().join(" | "),
                cell(all(|it| &it.units)),
                cell(labels),
                cell(ascending(all(|it| &it.buckets)).iter().filter(|_| !is_total)),
            )?;
        }
        Ok(())
    }
}
