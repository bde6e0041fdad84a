//! What Datadog's three signals share: a resource's tags and host, and 64-bit ids.

use byoo_wire::otlp::proto::KeyValue;
use byoo_wire::otlp::value;

use crate::translation::pattern::Want;
use crate::translation::reading::{pairs, text};

/// Datadog's standard tags, by the resource attribute that each comes from.
#[rustfmt::skip]
const STANDARD_TAGS: &[(&str, &str)] = &[
    ("deployment.environment", "env"), ("deployment.environment.name", "env"),
    ("service.name", "service"), ("service.version", "version"),
    ("service.namespace", "service.namespace"), ("service.instance.id", "service.instance.id"),
    ("container.id", "container_id"), ("container.name", "container_name"),
    ("container.image.name", "image_name"), ("container.image.tag", "image_tag"),
    ("container.runtime", "runtime"), ("cloud.provider", "cloud_provider"),
    ("cloud.region", "region"), ("cloud.availability_zone", "zone"),
    ("k8s.container.name", "kube_container_name"), ("k8s.cluster.name", "kube_cluster_name"),
    ("k8s.deployment.name", "kube_deployment"), ("k8s.replicaset.name", "kube_replica_set"),
    ("k8s.statefulset.name", "kube_stateful_set"), ("k8s.daemonset.name", "kube_daemon_set"),
    ("k8s.job.name", "kube_job"), ("k8s.cronjob.name", "kube_cronjob"),
    ("k8s.namespace.name", "kube_namespace"), ("k8s.pod.name", "pod_name"),
    ("k8s.node.name", "kube_node"), ("app.kubernetes.io/name", "kube_app_name"),
    ("app.kubernetes.io/instance", "kube_app_instance"),
    ("app.kubernetes.io/version", "kube_app_version"),
    ("app.kubernetes.io/component", "kube_app_component"),
    ("app.kubernetes.io/part-of", "kube_app_part_of"),
    ("app.kubernetes.io/managed-by", "kube_app_managed_by"),
    ("tags.datadoghq.com/env", "env"), ("tags.datadoghq.com/service", "service"),
    ("tags.datadoghq.com/version", "version"),
];

/// The attributes that name a host, strongest first.
pub const HOST_KEYS: [&str; 5] =
    ["host", "datadog.host.name", "k8s.node.name", "host.id", "host.name"];

/// A resource's tags as keys and values. A sender may pass the other attributes on as they are.
#[derive(Default)]
pub struct ResourceTags<'a> {
    pub standard: Vec<(&'a str, String)>,
    pub other: Vec<(&'a str, String)>,
}

impl<'a> ResourceTags<'a> {
    pub fn of(resource: &'a [KeyValue]) -> Self {
        let mut tags = Self::default();
        for (key, attribute) in pairs(resource) {
            let text = value::to_text(attribute).into_owned();
            match STANDARD_TAGS.iter().find(|(source, _)| *source == key) {
                Some(&(_, tag)) if !text.is_empty() => tags.standard.push((tag, text)),
                _ => tags.other.push((key, text)),
            }
        }
        tags
    }
}

/// The host that a resource names. Without one, or on a cloud with its own naming, it is the
/// sender's to choose.
pub fn host(resource: &[KeyValue]) -> Want {
    let named = HOST_KEYS.iter().find_map(|&key| Some((key, text(resource, key)?)));
    match (named, text(resource, "k8s.cluster.name")) {
        (None, _) => Want::Anything,
        _ if text(resource, "cloud.provider").is_some() => Want::Anything,
        (Some((_, name)), _) if name.starts_with("localhost") => Want::Anything,
        (Some(("k8s.node.name", node)), Some(cluster)) => Want::is(format!("{node}-{cluster}")),
        (Some((_, name)), _) => Want::is(name),
    }
}

/// The low 64 bits of an id, which are all that Datadog's own ids have.
pub fn low_bits(id: &[u8]) -> u64 {
    id.last_chunk().map_or(0, |&bytes| u64::from_be_bytes(bytes))
}
