//! What BYOO promises to add to every item. It is stated here from the specification, and never
//! read back from the config under test.

use byoo_contract::Signal;
use byoo_contract::launch::Backend;
use byoo_ledger::Changes;
use byoo_scenario::Scenario;

use crate::control_plane::Deployment;

/// The changes that the sidecar of `deployment` should make to items of `signal`.
pub fn expected_changes(scenario: &Scenario, deployment: &Deployment, signal: Signal) -> Changes {
    let mut changes = scenario.changes.clone();
    if scenario.config.is_some() {
        return changes;
    }
    let (identity, instance) = (&deployment.identity, &deployment.launch.manifest.instance_id);
    let (cloud, zone_key) = match scenario.workload.backend {
        Backend::K8s => (identity.cluster.cloud_provider.as_str(), "cloud_region"),
        Backend::Vm => ("gfn", "zone_name"),
    };
    let enrichment = [
        ("nca_id", Some(identity.account.as_str())),
        ("cloud_provider", Some(cloud)),
        ("instance_id", Some(instance)),
        ("host.id", Some(instance)),
        ("function_id", identity.function.as_ref().map(|function| function.0.as_str())),
        ("function_version_id", identity.function.as_ref().map(|function| function.1.as_str())),
        (zone_key, Some(&identity.cluster.region)),
        ("origin", Some("nvcf-byoo")),
        ("task_id", identity.task.as_deref()),
    ];
    changes.attributes.insert.extend(
        enrichment.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into()))),
    );
    if signal == Signal::Metrics {
        changes.resource.delete.push("service.instance.id".into());
    }
    changes
}
