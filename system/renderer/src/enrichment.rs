//! The attributes that tell a tenant which workload an item came from.

use byoo_contract::EnrichmentKey as Key;
use byoo_contract::launch::{Backend, Environment};
use serde_json::{Value, json};

use crate::text::{literal, survives_expansion};
use crate::workload::{Identity, Workload};

/// Each key with its value as the configuration spells it.
#[derive(Debug, Clone)]
pub(crate) struct Enrichment(Vec<(&'static str, String)>);

impl Enrichment {
    pub fn new(workload: &Workload, environment: &Environment) -> Self {
        let given = |name: &str| environment.get(name).filter(|value| !value.trim().is_empty());
        let variable = |name: &str| match environment.get(name) {
            Some(value) if !survives_expansion(value) => {
                given(name).map_or("unknown".into(), |value| literal(value))
            }
            _ => format!("${{env:{name}:-unknown}}"),
        };
        let on_k8s = workload.backend == Backend::K8s;
        let is_task = matches!(workload.identity, Identity::Task { .. });
        let region = given("NVCF_CLUSTER_REGION").filter(|_| on_k8s);
        let zone = given("NVCF_ZONE_NAME").filter(|_| !on_k8s);
        let pairs = [
            (Key::NcaId, Some(variable("NCA_ID"))),
            (Key::CloudProvider, on_k8s.then(|| variable("NVCF_CLOUD_PROVIDER"))),
            (Key::InstanceId, Some(variable("NVCF_INSTANCE_ID"))),
            (Key::HostId, Some(variable("NVCF_INSTANCE_ID"))),
            (Key::FunctionId, (!is_task).then(|| variable("NVCF_FUNCTION_ID"))),
            (Key::FunctionVersionId, (!is_task).then(|| variable("NVCF_FUNCTION_VERSION_ID"))),
            (Key::CloudRegion, region.map(|name| literal(name))),
            (Key::ZoneName, zone.map(|_| variable("NVCF_ZONE_NAME"))),
            (Key::CloudProvider, (!on_k8s).then(|| "gfn".into())),
            (Key::Origin, Some("nvcf-byoo".into())),
            (Key::TaskId, is_task.then(|| variable("NVCT_TASK_ID"))),
        ];
        Self(pairs.into_iter().filter_map(|(key, value)| Some((key.as_str(), value?))).collect())
    }

    /// The part whose keys are `wanted`, unless that is none of it.
    pub fn only(&self, wanted: impl Fn(&str) -> bool) -> Option<Self> {
        let pairs: Vec<_> = self.0.iter().filter(|(key, _)| wanted(key)).cloned().collect();
        (!pairs.is_empty()).then_some(Self(pairs))
    }

    /// Settings of the `attributes` processor, for logs and spans.
    pub fn attributes(&self) -> Value {
        let insert = |(key, value): &_| json!({ "action": "insert", "key": key, "value": value });
        json!({ "actions": self.0.iter().map(insert).collect::<Value>() })
    }

    /// Settings of the `metrics_transform` processor, for data points.
    pub fn labels(&self) -> Value {
        let add = |(key, value): &_| json!({ "action": "add_label", "new_label": key, "new_value": value });
        json!({ "transforms": [{
            "action": "update",
            "include": "^.*$",
            "match_type": "regexp",
            "operations": self.0.iter().map(add).collect::<Value>(),
        }] })
    }
}
