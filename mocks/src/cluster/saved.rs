//! Lets a page saved from a real exporter stand in for the fake one.

use std::borrow::Cow;

use byoo_contract::platform_metrics::Source;
use byoo_wire::exposition::{Format, ParseError, Sample, Writer, parse};

use super::{Cluster, OWN_TENANT};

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
    /// One container on the page becomes the tenant's, with its pod's sandbox and totals: the first
    /// named `inference` or `task`, or else the first of all, in `pod` if that is given. Everything
    /// else on the page becomes a neighbour.
    pub fn adopt_page(
        &mut self,
        source: Source,
        page: &str,
        pod: Option<&str>,
    ) -> Result<(), SavedPageError> {
        let mut families = parse(page, Format::Prometheus)?;
        if !matches!(source, Source::Worker | Source::Nvca) {
            let places = families.iter().flat_map(|family| &family.samples).map(place);
            let chosen = places
                .filter(|[_, name, _]| !name.is_empty() && pod.is_none_or(|pod| pod == *name))
                .filter(|[.., container]| !matches!(*container, "" | "POD"))
                .min_by_key(|[.., container]| !matches!(*container, "inference" | "task"))
                .ok_or_else(|| SavedPageError::NoPod(pod.map(Into::into)))?
                .map(str::to_owned);
            for sample in families.iter_mut().flat_map(|family| &mut family.samples) {
                self.rehouse(sample, &chosen);
            }
        }
        let mut writer = Writer::new(Format::Prometheus);
        for family in &mut families {
            for sample in &mut family.samples {
                // The saved times are long past, and a store would never return such samples.
                sample.timestamp_ms = None;
                sample.value = as_stored(sample.value);
            }
            writer.whole_family(family);
        }
        self.saved.insert(source, writer.finish());
        self.revision += 1;
        Ok(())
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
    ["namespace", "pod", "container"].map(|name| sample.label(name).unwrap_or_default())
}

/// VictoriaMetrics keeps twelve digits of a fraction, and values must survive it exactly.
fn as_stored(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.11e}").parse().unwrap_or(value) }
}
