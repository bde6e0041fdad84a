//! The host and tags that Datadog derives from a resource.

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::exporters::translate::{Attributes, Value};

/// Attributes that become a tag, and that tag's key.
const RENAMED: &[(&str, &str)] = &[
    ("deployment.environment", "env"),
    ("deployment.environment.name", "env"),
    ("service.instance.id", "service.instance.id"),
    ("service.name", "service"),
    ("service.namespace", "service.namespace"),
    ("service.version", "version"),
    ("app.kubernetes.io/component", "kube_app_component"),
    ("app.kubernetes.io/instance", "kube_app_instance"),
    ("app.kubernetes.io/managed-by", "kube_app_managed_by"),
    ("app.kubernetes.io/name", "kube_app_name"),
    ("app.kubernetes.io/part-of", "kube_app_part_of"),
    ("app.kubernetes.io/version", "kube_app_version"),
    ("tags.datadoghq.com/env", "env"),
    ("tags.datadoghq.com/service", "service"),
    ("tags.datadoghq.com/version", "version"),
];

/// The same, for the tags that describe a container.
const CONTAINER: &[(&str, &str)] = &[
    ("aws.ecs.cluster.arn", "ecs_cluster_name"),
    ("aws.ecs.container.arn", "ecs_container_name"),
    ("aws.ecs.task.arn", "task_arn"),
    ("aws.ecs.task.family", "task_family"),
    ("aws.ecs.task.revision", "task_version"),
    ("cloud.availability_zone", "zone"),
    ("cloud.provider", "cloud_provider"),
    ("cloud.region", "region"),
    ("container.id", "container_id"),
    ("container.image.name", "image_name"),
    ("container.image.tag", "image_tag"),
    ("container.image.tags", "image_tag"),
    ("container.name", "container_name"),
    ("container.runtime", "runtime"),
    ("k8s.cluster.name", "kube_cluster_name"),
    ("k8s.container.name", "kube_container_name"),
    ("k8s.cronjob.name", "kube_cronjob"),
    ("k8s.daemonset.name", "kube_daemon_set"),
    ("k8s.deployment.name", "kube_deployment"),
    ("k8s.job.name", "kube_job"),
    ("k8s.namespace.name", "kube_namespace"),
    ("k8s.node.name", "kube_node"),
    ("k8s.pod.name", "pod_name"),
    ("k8s.replicaset.name", "kube_replica_set"),
    ("k8s.statefulset.name", "kube_stateful_set"),
];

pub const CUSTOM_CONTAINER_PREFIX: &str = "datadog.container.tag.";

/// Attributes that already have the name of one of the Datadog Agent's own tags.
const KEPT: &str = "architecture availability-zone chronos_job chronos_job_owner cluster_name \
    container_id container_name dd_remote_config_id dd_remote_config_rev display_container_name \
    docker_image ecs_cluster_name ecs_container_name eks_fargate_node env git.commit.sha \
    git.repository_url image_id image_name image_tag kube_app_component kube_app_instance \
    kube_app_managed_by kube_app_name kube_app_part_of kube_app_version kube_container_name \
    kube_cronjob kube_daemon_set kube_deployment kube_job kube_namespace kube_ownerref_kind \
    kube_ownerref_name kube_priority_class kube_qos kube_replica_set kube_replication_controller \
    kube_service kube_stateful_set language marathon_app mesos_task nomad_dc nomad_group nomad_job \
    nomad_namespace nomad_task os_name os_version oshift_deployment oshift_deployment_config \
    persistentvolumeclaim pod_name pod_phase rancher_container rancher_service rancher_stack \
    region service short_image swarm_namespace swarm_service task_arn task_family task_name \
    task_version version";

/// The first of these that a resource has becomes a tag.
const PROCESS: [&str; 4] = [
    "process.executable.name",
    "process.executable.path",
    "process.command",
    "process.command_line",
];

/// Names that say nothing about which host is meant.
const LOCAL_HOSTS: [&str; 6] = [
    "0.0.0.0",
    "127.0.0.1",
    "localhost",
    "localhost.localdomain",
    "localhost6.localdomain6",
    "ip6-localhost",
];

/// The entry for `key` in a table of pairs.
pub fn lookup(table: &[(&str, &'static str)], key: &str) -> Option<&'static str> {
    table.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
}

/// Whether `word` is in a list that spaces separate.
pub fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

/// The tags of a resource's metrics and logs, each `key:value`.
pub fn tags(resource: &Attributes<'_>) -> Vec<String> {
    let named = resource.iter().filter_map(|(key, value)| {
        let tag = lookup(RENAMED, key).or_else(|| is_among(KEPT, key).then_some(key))?;
        Some((tag, value.text())).filter(|(_, text)| !text.is_empty())
    });
    let verbatim = |key: &'static str| Some((key, resource.text(key)?));
    let all = named
        .chain(container_tags(resource))
        .chain(PROCESS.into_iter().find_map(verbatim))
        .chain(verbatim("os.type"));
    all.map(|(key, value)| format!("{key}:{value}")).collect()
}

pub fn container_tags<'a>(resource: &Attributes<'a>) -> IndexMap<&'a str, Cow<'a, str>> {
    let mut tags = IndexMap::new();
    for (key, value) in resource.iter() {
        let text = match value {
            Value::Array(array) => Value::elements(array).next().unwrap_or_default().text(),
            _ => value.text(),
        };
        if text.is_empty() {
            continue;
        }
        if let Some(tag) = lookup(CONTAINER, key) {
            tags.insert(tag, text);
        } else if let Some(tag) = key.strip_prefix(CUSTOM_CONTAINER_PREFIX) {
            tags.entry(tag).or_insert(text);
        }
    }
    tags
}

/// Whether `key` is already the name of a container's tag.
pub fn is_container_tag(key: &str) -> bool {
    key.starts_with(CUSTOM_CONTAINER_PREFIX) || CONTAINER.iter().any(|(_, tag)| *tag == key)
}

/// The host that `attributes` name, if they do.
pub fn host<'a>(attributes: &Attributes<'a>) -> Option<Cow<'a, str>> {
    let text = |key| attributes.text(key);
    let plain = || text("host.id").or_else(|| text("host.name"));
    let derived = || match text("cloud.provider").as_deref() {
        Some("aws") => text("host.id"),
        Some("azure") => plain(),
        Some("gcp") => {
            let (name, project) = (text("host.name")?, text("cloud.account.id")?);
            let is_qualified = name.matches('.').count() >= 3;
            let name = name.split('.').next().filter(|_| is_qualified).unwrap_or(&name);
            Some(format!("{name}.{project}").into())
        }
        _ => match (text("k8s.node.name"), text("k8s.cluster.name")) {
            (Some(node), Some(cluster)) => Some(format!("{node}-{cluster}").into()),
            (node, _) => node.or_else(plain),
        },
    };
    let host = text("host").or_else(|| text("datadog.host.name")).or_else(derived);
    host.filter(|host| !LOCAL_HOSTS.contains(&host.as_ref()))
}
