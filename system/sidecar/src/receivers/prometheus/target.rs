//! One address that a job scrapes, and the labels that it gives to its series.

use std::net::IpAddr;

use byoo_wire::exposition::Sample;
use reqwest::Url;

use super::job::Job;
use super::relabel::{self, Labels, NAME, get, set};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub url: Url,
    pub labels: Labels,
    /// The job's scheme, which the resource reports even if a rule changed it.
    scheme: &'static str,
    node: Option<String>,
}

impl Target {
    /// Relabels what was `discovered`. `None` means that a rule dropped it.
    pub fn new(job: &Job, mut discovered: Labels) -> Result<Option<Self>, String> {
        discovered.retain(|_, value| !value.is_empty());
        let own =
            [("job", &*job.name), ("__scheme__", job.scheme), ("__metrics_path__", &job.path)];
        for (name, value) in own {
            discovered.entry(name.into()).or_insert_with(|| value.into());
        }
        let node = discovered.get("__meta_kubernetes_node_name").cloned();
        let Some(mut labels) = relabel::apply(&job.target_rules, discovered) else {
            return Ok(None);
        };
        let address = get(&labels, "__address__").to_owned();
        let url = format!("{}://{address}", get(&labels, "__scheme__")).parse::<Url>().ok();
        let url = url.filter(|_| !address.contains('/'));
        let mut url = url.ok_or_else(|| format!("{address:?} is not a host and port"))?;
        url.set_path(get(&labels, "__metrics_path__"));

        let mut params = job.params.clone();
        for (name, value) in &labels {
            if let Some(name) = name.strip_prefix("__param_") {
                let values = params.entry(name.into()).or_default();
                values.splice(..values.len().min(1), [value.clone()]);
            }
        }
        for (name, values) in &params {
            url.query_pairs_mut().extend_pairs(values.iter().map(|value| (name, value)));
        }
        labels.retain(|name, _| !name.starts_with("__"));
        labels.entry("instance".into()).or_insert(address);
        Ok(Some(Self { url, labels, scheme: job.scheme, node }))
    }

    /// The labels of `sample` together with the target's. Where both have one, the sample's wins
    /// if it is `honored`, and otherwise moves to `exported_NAME`.
    pub fn label(&self, sample: &Sample, honored: bool) -> Labels {
        let mut labels = Labels::new();
        set(&mut labels, NAME, &*sample.name);
        for (name, value) in &sample.labels {
            set(&mut labels, &**name, &**value);
        }
        for (name, value) in &self.labels {
            if honored && sample.label(name).is_some() {
                continue;
            }
            if let Some(exposed) = labels.insert(name.clone(), value.clone()) {
                let mut moved = format!("exported_{name}");
                while labels.contains_key(&moved) || self.labels.contains_key(&moved) {
                    moved.insert_str(0, "exported_");
                }
                labels.insert(moved, exposed);
            }
        }
        labels
    }

    /// Takes `job` and `instance` out of a series' labels, and describes the resource that they
    /// name. Those that relabelling removed are the target's.
    pub fn take_resource(&self, labels: &mut Labels) -> Labels {
        let mut take = |name| labels.remove(name).unwrap_or_else(|| get(&self.labels, name).into());
        let (job, instance) = (take("job"), take("instance"));
        let split = instance.rsplit_once(':');
        let split = split.filter(|(host, _)| host.starts_with('[') || !host.contains(':'));
        let (host, port) = split.unwrap_or((&instance, ""));
        let host = host.trim_matches(['[', ']']);
        let is_local = host == "localhost"
            || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified());
        [
            ("service.name", Some(&*job)),
            ("service.instance.id", Some(&instance)),
            ("server.address", (!is_local).then_some(host)),
            ("server.port", Some(port)),
            ("url.scheme", Some(self.scheme)),
            ("k8s.node.name", self.node.as_deref()),
        ]
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?.to_owned())))
        .collect()
    }
}
