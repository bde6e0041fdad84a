//! Lays a workload out in pods.

use std::collections::BTreeMap;

use byoo_api::model::Workload;
use byoo_contract::launch::{Environment, Shape, WorkloadKind};
use byoo_contract::{Protocol, ports};

use super::{COLLECTOR, Container, Manifest, Pod, Selection, Service};
use crate::otel_config::OtelConfig;
use crate::{Cluster, Gate, Settings};

const SHARED_NAMESPACE: &str = "nvcf-backend";
const UTILS_IMAGE: &str = "registry.test/nvcf/worker-utils:1.0.0";
const COLLECTOR_LABEL: (&str, &str) = ("nvca.nvcf.nvidia.io/byoo-metrics-egress-target", COLLECTOR);

/// Everything that decides a workload's pods.
pub(crate) struct Blueprint<'a> {
    pub workload: &'a Workload,
    pub settings: &'a Settings,
    pub cluster: &'a Cluster,
    pub otel: &'a OtelConfig,
}

impl Blueprint<'_> {
    /// The pods, or the reason that the workload is rejected.
    pub fn build(&self) -> Result<Manifest, String> {
        let (gates, telemetries) = (&self.settings.gates, &self.workload.telemetries);
        let has_collector = telemetries.attached().next().is_some();
        if has_collector && let Some(reason) = gates.rejection(self.workload.kind()) {
            return Err(reason);
        }
        let has_forwarder = telemetries.logs.is_some() && gates.is_on(Gate::ByooFluentBit);
        let (instance_id, namespace) = (self.instance_id(), self.namespace());
        let host_pod = if self.is_helm() { "utils" } else { &instance_id };

        let mut platform =
            vec![Container { name: "utils", image: UTILS_IMAGE.into(), ..Container::default() }];
        platform.extend(has_collector.then(|| self.collector()));
        platform.extend(has_forwarder.then(|| self.forwarder(host_pod)));
        let tenant = self.tenant_container(has_collector);

        let labels: BTreeMap<_, _> = has_collector.then_some(COLLECTOR_LABEL).into_iter().collect();
        let (pod, utils_pod, service, selection) = if self.is_helm() {
            let name = format!("{}-0", self.workload.name.to_lowercase().replace('_', "-"));
            let service =
                has_collector.then(|| Service { name: COLLECTOR, selector: labels.clone() });
            let utils_pod = Pod { name: host_pod.into(), labels, containers: platform };
            let pod = Pod { name, labels: BTreeMap::new(), containers: vec![tenant] };
            (pod, Some(utils_pod), service, Selection::release(&namespace))
        } else {
            let selection = Selection::container(host_pod, &namespace, tenant.name);
            platform.insert(0, tenant);
            (Pod { name: host_pod.into(), labels, containers: platform }, None, None, selection)
        };
        let (node, container_logs) =
            (self.cluster.node.clone(), has_forwarder.then_some(selection));
        Ok(Manifest { instance_id, namespace, node, pod, utils_pod, service, container_logs })
    }

    pub(super) fn instance_id(&self) -> String {
        let request = self.workload.id;
        if self.is_helm() { format!("sr-{request}-miniservice") } else { format!("0-sr-{request}") }
    }

    pub(super) fn namespace(&self) -> String {
        if self.is_helm() { format!("sr-{}", self.workload.id) } else { SHARED_NAMESPACE.into() }
    }

    fn is_helm(&self) -> bool {
        self.workload.package.shape == Shape::Helm
    }

    fn tenant_container(&self, has_collector: bool) -> Container {
        let package = &self.workload.package;
        let mut env = if has_collector { self.exporter_variables() } else { Environment::new() };
        // The tenant's values win. Charts often leave a variable empty for the platform to fill.
        for variable in &package.environment {
            if !(self.is_helm() && variable.value.is_empty() && env.contains_key(&variable.key)) {
                env.insert(variable.key.clone(), variable.value.clone());
            }
        }
        let name = match self.workload.kind() {
            WorkloadKind::Function => "inference",
            WorkloadKind::Task => "task",
        };
        Container { name, image: package.reference.clone(), env, ..Container::default() }
    }

    fn exporter_variables(&self) -> Environment {
        let host = if self.is_helm() { COLLECTOR } else { "127.0.0.1" };
        let health = format!("http://{host}:{}/health", ports::HEALTH);
        let mut env = Environment::from([("OTEL_HEALTH_CHECK_ENDPOINT".into(), health)]);
        for (signal, destination) in self.workload.telemetries.attached() {
            let (protocol, endpoint) = match destination.protocol {
                Protocol::Http => (
                    "http",
                    format!("http://{host}:{}/v1/{}", ports::OTLP_HTTP, signal.lowercase()),
                ),
                Protocol::Grpc => ("grpc", format!("http://{host}:{}", ports::OTLP_GRPC)),
            };
            env.insert(format!("OTEL_EXPORTER_OTLP_{signal}_PROTOCOL"), protocol.into());
            env.insert(format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT"), endpoint);
        }
        env
    }
}
