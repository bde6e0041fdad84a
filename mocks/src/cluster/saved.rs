//! Lets a page saved from a real exporter stand in for the fake one.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use byoo_contract::platform_metrics::Source;
use byoo_wire::exposition::{Format, ParseError, Sample, Writer, parse, with_types_first};

use super::{Cluster, OWN_TENANT};

const PLACE: [&str; 3] = ["namespace", "pod", "container"];

/// Why a saved page cannot stand in.
#[derive(Debug, thiserror::Error)]
pub enum SavedPageError {
    /// It is not in Prometheus's text format.
    #[error("not a metrics page: {0}")]
    Syntax(#[from] ParseError),
    /// Nothing on it could be the tenant's.
    #[error("no series on the page has a `container` label and {}", match .0 {
        Some(pod) => format!("`pod=\"{pod}\"`"),
        None => "a `pod` label".to_owned(),
    })]
    NoPod(Option<String>),
}

impl Cluster {
    /// Serves `page` in place of what `source` would.
    ///
    /// One container on the page becomes the tenant's, with its pod's sandbox and totals: one
    /// named `inference` or `task`, or else the one with the most series, in `pod` if that is
    /// given. Everything else on the page becomes a neighbour. A page from a host without
    /// Kubernetes is all the tenant's. The order of the lines makes no difference.
    pub fn adopt_page(
        &mut self,
        source: Source,
        page: &str,
        pod: Option<&str>,
    ) -> Result<(), SavedPageError> {
        let reordered = with_types_first(page);
        // A mistake is reported with its line in the page as it was saved.
        let parsed = parse(&reordered, Format::Prometheus);
        let mut families =
            parsed.map_err(|error| parse(page, Format::Prometheus).err().unwrap_or(error))?;
        if !matches!(source, Source::Worker | Source::Nvca) {
            let mut counts = BTreeMap::<_, usize>::new();
            for sample in families.iter().flat_map(|family| &family.samples) {
                *counts.entry(place(sample)).or_default() += 1;
            }
            let has_no_pods = pod.is_none() && counts.keys().all(|[_, name, _]| name.is_empty());
            let chosen = (counts.into_iter())
                .filter(|([_, name, _], _)| !name.is_empty() && pod.is_none_or(|pod| pod == *name))
                .filter(|([.., container], _)| !matches!(*container, "" | "POD"))
                .min_by_key(|&([.., container], count)| {
                    (!matches!(container, "inference" | "task"), Reverse(count))
                })
                .map(|(place, _)| place.map(str::to_owned));
            for sample in families.iter_mut().flat_map(|family| &mut family.samples) {
                match &chosen {
                    Some(chosen) => self.rehouse(sample, chosen),
                    // Its series are about other objects than pods.
                    None if has_no_pods && source == Source::KubeState => {}
                    None if has_no_pods => self.give_to_tenant(sample),
                    None => break,
                }
            }
            if chosen.is_none()
                && (!has_no_pods || families.iter().all(|family| family.samples.is_empty()))
            {
                return Err(SavedPageError::NoPod(pod.map(Into::into)));
            }
        }
        let mut writer = Writer::new(Format::Prometheus);
        for family in &mut families {
            for sample in &mut family.samples {
                // The saved times are long past, and a store would never return such samples.
                sample.timestamp_ms = None;
                sample.value = as_stored(sample.value);
            }
            let bound = |sample: &Sample| {
                sample.label("le").and_then(|le| le.parse().ok()).unwrap_or(f64::NAN)
            };
            family.samples.sort_by(|a, b| bound(a).total_cmp(&bound(b)));
            writer.whole_family(family);
        }
        self.saved.insert(source, writer.finish());
        self.revision += 1;
        Ok(())
    }

    fn give_to_tenant(&self, sample: &mut Sample<'_>) {
        let own = &self.tenants[OWN_TENANT].pods[0];
        sample.labels.retain(|(name, _)| !PLACE.contains(&&**name));
        let values = [&*own.namespace, &own.name, own.containers[0].name];
        sample.labels.extend(
            PLACE
                .into_iter()
                .zip(values)
                .map(|(name, value)| (name.into(), value.to_owned().into())),
        );
    }

    fn rehouse(&self, sample: &mut Sample<'_>, [namespace, pod, container]: &[String; 3]) {
        let own = &self.tenants[OWN_TENANT].pods[0];
        let found = place(sample);
        let is_main = found[2] == container;
        let is_chosen =
            found[..2] == [namespace, pod] && (is_main || matches!(found[2], "" | "POD"));
        for (name, value) in &mut sample.labels {
            *value = Cow::Owned(match &**name {
                "namespace" if is_chosen => own.namespace.clone(),
                "pod" if is_chosen => own.name.clone(),
                "container" if is_chosen && is_main => own.containers[0].name.into(),
                "namespace" if *value == own.namespace => format!("saved-{value}"),
                _ => continue,
            });
        }
    }
}

fn place<'a>(sample: &'a Sample<'_>) -> [&'a str; 3] {
    PLACE.map(|name| sample.label(name).unwrap_or_default())
}

/// VictoriaMetrics keeps twelve digits of a fraction, and values must survive it exactly.
fn as_stored(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.11e}").parse().unwrap_or(value) }
}
