//! Which series describe which tenant. This follows from who owns each object in the model, and
//! never from a collector's selectors.

use byoo_contract::launch::{Backend, Shape};
use byoo_contract::platform_metrics::Source;
use byoo_wire::exposition::{Format, Kind, parse};

use super::exporters::{is_host_interface, is_pod_filesystem};
use super::objects::Tenant;
use super::{Cluster, OWN_TENANT, Target};

/// A series that describes the tenant under test, as its exporter serves it.
#[derive(Debug, Clone, PartialEq)]
pub struct OwnSeries {
    /// What serves it.
    pub source: Source,
    /// The declared name, which for a histogram lacks the sample's suffix.
    pub family: String,
    /// The declared type.
    pub kind: Kind,
    /// The sample's whole name.
    pub name: String,
    /// Every label that has a value. A federated worker's and agent's include their pod's.
    pub labels: Vec<(String, String)>,
    /// The present value.
    pub value: f64,
}

impl Cluster {
    /// Every series about the tenant under test, whether or not an allow-list has its name.
    pub fn own_series(&self) -> Vec<OwnSeries> {
        let targets = self.targets();
        let theirs =
            |target: &&Target| target.source != Source::Worker || target.index == OWN_TENANT;
        targets.iter().filter(theirs).flat_map(|target| self.own_series_at(target)).collect()
    }

    fn own_series_at(&self, target: &Target) -> Vec<OwnSeries> {
        let source = target.source;
        let is_about_its_pod = matches!(source, Source::Worker | Source::Nvca);
        let is_federated = self.placement().backend == Backend::K8s;
        let page = self.excerpt(target, Some(OWN_TENANT));
        let mut own = Vec::new();
        // Saved pages were parsed when they were adopted, and the rest are written by the codec.
        for family in parse(&page, Format::Prometheus).unwrap_or_default() {
            for sample in family.samples {
                let label = |name: &str| sample.label(name).unwrap_or_default();
                if !is_about_its_pod && self.owner(source, label) != Some(OWN_TENANT) {
                    continue;
                }
                let set = sample.labels.iter().filter(|(_, value)| !value.is_empty());
                let mut labels: Vec<_> = set.map(|(k, v)| (k.to_string(), v.to_string())).collect();
                if is_about_its_pod && is_federated {
                    labels.extend(target.labels.iter().map(|(k, v)| ((*k).to_owned(), v.clone())));
                }
                let (name, value) = (sample.name.into_owned(), sample.value);
                let (family, kind) = (family.name.to_string(), family.kind);
                own.push(OwnSeries { source, family, kind, name, labels, value });
            }
        }
        own
    }

    /// The tenant that a series with these labels describes. What the platform adds to a tenant's
    /// pod or namespace is nobody's, but for the worker.
    pub fn owner<'a>(&self, source: Source, label: impl Fn(&str) -> &'a str) -> Option<usize> {
        let pods = self.by_namespace.get(label("namespace"))?;
        let Some(&id) = pods.get(label("pod")) else {
            // Only a release has a namespace to itself, so any of its pods gives the tenant.
            let index = pods.values().next()?.tenant;
            let is_object = source == Source::KubeState && label("pod").is_empty();
            return (is_object && owns_object(&self.tenants[index], &label)).then_some(index);
        };
        let (tenant, pod) = self.pod(id);
        let container = label("container");
        let is_named = pod.containers.iter().any(|own| own.is_tenants && own.name == container);
        let is_theirs = match source {
            Source::Worker => true,
            Source::Nvca => false,
            Source::Dcgm => is_named,
            Source::KubeState => is_named || container.is_empty() && pod.is_tenants(),
            Source::Cadvisor => {
                let (device, placement) = (label("device"), &tenant.placement);
                (is_named || matches!(container, "" | "POD") && pod.is_tenants())
                    && (device.is_empty() || is_pod_filesystem(self.placement().backend, device))
                    && !is_host_interface(placement, label("interface"))
            }
        };
        is_theirs.then_some(id.tenant)
    }
}

fn owns_object<'a>(tenant: &Tenant, label: &impl Fn(&str) -> &'a str) -> bool {
    tenant.placement.shape == Shape::Helm
        && tenant
            .objects
            .iter()
            .any(|object| object.is_tenants && label(object.label) == object.name)
}
