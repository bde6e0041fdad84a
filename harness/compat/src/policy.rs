//! The compatibility policy: a metric arrives as its source exposed it, but for the documented
//! transformations.

use byoo_contract::launch::{Backend, Shape};
use byoo_contract::platform_metrics::Source;
use byoo_input::Diagnostics;
use byoo_mocks::cluster::OwnSeries;
use byoo_wire::exposition::{self, Format, Kind, Sample};
use serde::Deserialize;

use super::inventory::{BOUND, Inventory, Metric};
use super::snapshot::bound_text;

/// The one file of documented transformations, as a checkout has it.
pub const FILE: &str = "golden/transformations.yaml";

/// The documented transformations.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Policy(pub Vec<Transformation>);

/// One permitted change.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transformation {
    /// What it is called.
    pub name: String,
    effect: Effect,
    /// Why a user wants it.
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Effect {
    /// The cluster model applies this one, as only it knows whose a series is.
    KeepsOwnSeries,
    KeepsListedMetrics,
    KeepsListedLabels,
    KeepsOwnMetricsWithPrefix(String),
    FederatesWithoutTypes,
    AddsLabels(Vec<String>),
    AddsMetrics(Vec<String>),
}

/// What the sources of one case exposed.
#[derive(Debug, Default)]
pub struct SourceInventory {
    /// Where the workload runs.
    pub backend: Backend,
    /// Decides the allow-lists.
    pub shape: Shape,
    /// The platform's series about the workload.
    pub platform: Vec<OwnSeries>,
    /// The workload's own metrics.
    pub workload: Inventory,
}

impl Policy {
    /// Reads the text of [`FILE`].
    pub fn parse(text: &str) -> Result<Self, Diagnostics> {
        byoo_input::parse(&byoo_input::Source::new(FILE, text))
    }

    fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.0.iter().map(|transformation| &transformation.effect)
    }

    fn has(&self, effect: &Effect) -> bool {
        self.effects().any(|listed| listed == effect)
    }

    /// What must arrive of the collector's own `page`.
    pub fn of_own_page(&self, page: &str) -> Inventory {
        let mut inventory = page_inventory(page);
        for effect in self.effects() {
            if let Effect::KeepsOwnMetricsWithPrefix(prefix) = effect {
                inventory.0.retain(|name, _| name.starts_with(prefix));
            }
        }
        inventory
    }

    /// What must arrive of the platform's series.
    pub fn of_platform(&self, sources: &SourceInventory) -> Inventory {
        let is_untyped =
            sources.backend == Backend::K8s && self.has(&Effect::FederatesWithoutTypes);
        let keeps_all = [Effect::KeepsListedMetrics, Effect::KeepsListedLabels]
            .map(|effect| !self.has(&effect));
        let lists: Vec<_> = Source::ALL
            .iter()
            .map(|source| (source.names(sources.shape), source.labels(sources.shape)))
            .collect();
        let kept = sources.platform.iter().filter_map(|series| {
            let (names, keys) = &lists[series.source as usize];
            let labels =
                series.labels.iter().filter(|label| keeps_all[1] || keys.contains(&&*label.0));
            let kind = if is_untyped { Kind::Untyped } else { series.kind };
            (keeps_all[0] || names.contains(&&*series.name)).then(|| {
                scraped(
                    kind,
                    &series.family,
                    &series.name,
                    labels.map(|label| (&*label.0, &*label.1)),
                )
            })
        });
        kept.collect()
    }

    /// Takes out of `inventory` what may be added to it, or left out of it.
    pub fn overlook(&self, inventory: &mut Inventory, shape: Shape) {
        for effect in self.effects() {
            match effect {
                Effect::AddsMetrics(names) => inventory.0.retain(|name, _| !names.contains(name)),
                Effect::AddsLabels(keys) => {
                    for metric in inventory.0.values_mut() {
                        metric.labels.retain(|key, _| !keys.contains(key));
                    }
                }
                Effect::KeepsListedLabels => {
                    for source in Source::ALL {
                        let (names, optional) =
                            (source.names(shape), source.distinguishing_labels(shape));
                        for (_, metric) in
                            inventory.0.iter_mut().filter(|(name, _)| names.contains(&&***name))
                        {
                            metric.labels.retain(|key, _| !optional.contains(&&**key));
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

/// What any tenant could get of an exporter's whole page: the names and labels on its allow-list.
pub fn listed_inventory(source: Source, page: &str) -> Inventory {
    let (names, keys) = (source.names(Shape::Helm), source.labels(Shape::Helm));
    let mut inventory = page_inventory(page);
    inventory
        .0
        .retain(|name, _| names.contains(&&**name) || names.contains(&&*format!("{name}_bucket")));
    for metric in inventory.0.values_mut() {
        metric.labels.retain(|key, _| keys.contains(&&**key));
    }
    inventory
}

/// The metrics on a page, as a scrape turns them into OTLP. A malformed page has none.
pub fn page_inventory(page: &str) -> Inventory {
    let page = exposition::with_types_first(page);
    let families = exposition::parse(&page, Format::Prometheus).unwrap_or_default();
    let samples = families
        .iter()
        .flat_map(|family| family.samples.iter().map(move |sample| (family, sample)));
    let series =
        samples.filter(|(_, sample)| !counts_early_requests(sample)).map(|(family, sample)| {
            scraped(
                family.kind,
                &family.name,
                &sample.name,
                sample.labels.iter().map(|label| (&*label.0, &*label.1)),
            )
        });
    series.collect()
}

/// Whether a sample counts the collector's own 503 replies. Its health check gives those to
/// whichever of the harness's polls come before it is ready, so the series exists by chance.
fn counts_early_requests(sample: &Sample) -> bool {
    let status = ["http.response.status_code", "http_response_status_code"];
    ["http.server.", "http_server_"].iter().any(|prefix| sample.name.starts_with(prefix))
        && status.iter().any(|key| sample.label(key) == Some("503"))
}

fn scraped<'a>(
    kind: Kind,
    family: &'a str,
    name: &'a str,
    labels: impl Iterator<Item = (&'a str, &'a str)>,
) -> (&'a str, Metric) {
    match kind {
        Kind::Counter => (name, Metric::series("counter", labels)),
        Kind::Summary => {
            (family, Metric::series("summary", labels.filter(|label| label.0 != "quantile")))
        }
        Kind::Histogram => {
            // In OTLP a bound is a number, so its spelling is gone.
            let respell = |(key, value): (_, &str)| match value.parse() {
                Ok(bound) if key == BOUND => (key, bound_text(bound)),
                _ => (key, value.to_owned()),
            };
            (family, Metric::series("histogram", labels.map(respell)))
        }
        _ => (name, Metric::series("gauge", labels)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_the_same_whether_or_not_a_health_poll_came_too_early() {
        let line = |name, status| format!("{name}{{http_response_status_code=\"{status}\"}} 1\n");
        let with_503 = |name| page_inventory(&(line(name, 200) + &line(name, 503)));
        assert_eq!(
            with_503("http_server_requests"),
            page_inventory(&line("http_server_requests", 200))
        );
        assert_ne!(
            with_503("http_client_requests"),
            page_inventory(&line("http_client_requests", 200))
        );
    }
}
