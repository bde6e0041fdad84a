//! The `byoo` block, and the part of the agent's own configuration that it feeds.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use byoo_contract::launch::Environment;
use byoo_contract::screening::check_federation_target;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{ValuesError, yaml};
use crate::Quantity;
use crate::merge::merge_patch;
use crate::resources::Resources;

const FEDERATION: &str = "platformMetricsFederation";

blocks! {
    /// Sidecar sizing and collector options.
    pub(super) struct Byoo {
        /// Requests and limits of the collector.
        resources: Resources,
        fluentbit: FluentBit,
        log_chunking: LogChunking,
        /// Overrides of the rendered config, and `platformMetricsFederation`.
        otel_collector: Map<String, Value>,
        /// Capacity that the cluster does not advertise.
        additional_resource_overhead: BTreeMap<String, Quantity>,
    }

    struct FluentBit {
        /// Requests and limits of the log forwarder.
        resources: Resources,
    }

    #[derive(Serialize)]
    struct LogChunking {
        enabled: bool,
        max_payload_bytes: u64,
        dry_run: bool,
    }

    pub(super) struct AgentConfig {
        /// YAML that is merged over the agent's configuration, and wins over `byoo`.
        merge_config: String,
    }

    struct MergeConfig {
        agent: AgentOptions,
    }

    /// The agent's configuration once `mergeConfig` has been applied.
    pub(crate) struct AgentOptions {
        #[serde(rename = "BYOOResources")]
        pub collector_resources: Resources,
        #[serde(rename = "BYOOFluentBitResources")]
        pub forwarder_resources: Resources,
        pub additional_resource_overhead: BTreeMap<String, Quantity>,
        byoo_log_chunking: LogChunking,
        byoo_debug_mode: Switch,
        byoo_metric_subset: MetricSubset,
        byoo_workload_metrics: WorkloadMetrics,
        byoo_otel_collector: Map<String, Value>,
    }

    pub(super) struct Switch {
        pub enabled: Option<bool>,
    }

    struct MetricSubset {
        enabled: bool,
        filter_config: String,
    }

    struct WorkloadMetrics {
        drop_labels: Vec<String>,
    }
}

impl AgentOptions {
    /// The built-in defaults, then `byoo`, then `mergeConfig`.
    pub(super) fn new(byoo: &Byoo, config: &AgentConfig) -> Result<Self, ValuesError> {
        let collector = json!({ "cpu": "1000m", "memory": "2Gi" });
        let mut merged = json!({
            "BYOOResources": { "requests": collector, "limits": collector },
            "BYOOFluentBitResources": {
                "requests": { "cpu": "100m", "memory": "128Mi" },
                "limits": { "cpu": "200m", "memory": "256Mi" },
            },
        });
        let from_chart = json!({
            "BYOOResources": byoo.resources,
            "BYOOFluentBitResources": byoo.fluentbit.resources,
            "additionalResourceOverhead": byoo.additional_resource_overhead,
            "byooLogChunking": byoo.log_chunking,
            "byooOtelCollector": byoo.otel_collector,
        });
        merge_patch(&mut merged, &from_chart);
        let overrides = yaml::ours::<MergeConfig>(&config.merge_config)
            .and_then(|document| yaml::typed::<MergeConfig>(document.clone()).map(|_| document))
            .map_err(|error| ValuesError::invalid("agentConfig.mergeConfig", error))?;
        if let Some(overrides) = overrides.get("agent") {
            merge_patch(&mut merged, overrides);
        }
        let options: Self = yaml::typed(merged)?;
        options.check()?;
        Ok(options)
    }

    fn check(&self) -> Result<(), ValuesError> {
        check_resources(&self.collector_resources, "byoo.resources")?;
        check_resources(&self.forwarder_resources, "byoo.fluentbit.resources")?;
        if (1..4).contains(&self.byoo_log_chunking.max_payload_bytes) {
            return Err(ValuesError::invalid(
                "byoo.logChunking.maxPayloadBytes",
                "must be 0, or 4 and up",
            ));
        }
        let checked = self.federation_target().map(check_federation_target).transpose();
        checked.map(drop).map_err(|error| {
            ValuesError::invalid(&format!("byoo.otelCollector.{FEDERATION}"), error)
        })
    }

    /// The target that an operator has set, unless federation is off.
    pub fn federation_target(&self) -> Option<&str> {
        let federation = self.byoo_otel_collector.get(FEDERATION)?;
        federation["target"]
            .as_str()
            .filter(|target| !target.is_empty() && federation["enabled"] != false)
    }

    /// The collector's `BYOO_*` variables. A zero value sets none.
    pub fn environment(&self) -> Environment {
        let mut overrides = Value::from(self.byoo_otel_collector.clone());
        // The collector federates unless it is told not to. Self-managed clusters must opt in.
        if self.federation_target().is_none() && overrides[FEDERATION]["enabled"].is_null() {
            merge_patch(&mut overrides, &json!({ FEDERATION: { "enabled": false } }));
        }
        let (chunking, subset) = (&self.byoo_log_chunking, &self.byoo_metric_subset);
        let variables = [
            ("BYOO_LOG_CHUNKING_ENABLED", chunking.enabled.to_string()),
            ("BYOO_LOG_CHUNK_MAX_PAYLOAD_BYTES", chunking.max_payload_bytes.to_string()),
            ("BYOO_LOG_CHUNK_DRY_RUN", chunking.dry_run.to_string()),
            ("BYOO_DEBUG_MODE", self.byoo_debug_mode.enabled.unwrap_or_default().to_string()),
            ("BYOO_METRIC_SUBSET_ENABLED", subset.enabled.to_string()),
            ("BYOO_METRIC_SUBSET_FILTER_CONFIG", subset.filter_config.clone()),
            ("BYOO_WORKLOAD_METRICS_DROP_LABELS", self.byoo_workload_metrics.drop_labels.join(",")),
            ("BYOO_OTEL_COLLECTOR_CONFIG_B64", STANDARD.encode(overrides.to_string())),
        ];
        let set =
            variables.into_iter().filter(|(_, value)| !matches!(&value[..], "" | "0" | "false"));
        set.map(|(name, value)| (name.into(), value)).collect()
    }
}

/// Kubernetes would refuse every pod with a request above its limit.
fn check_resources(resources: &Resources, key: &str) -> Result<(), ValuesError> {
    let (requests, limits) = (&resources.requests, &resources.limits);
    for (name, request, limit) in
        [("cpu", &requests.cpu, &limits.cpu), ("memory", &requests.memory, &limits.memory)]
    {
        if let (Some(request), Some(limit)) = (request, limit)
            && request.value() > limit.value()
        {
            return Err(ValuesError::invalid(
                key,
                format!("the {name} request, {request}, is above its limit, {limit}"),
            ));
        }
    }
    Ok(())
}
