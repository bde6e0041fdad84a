//! The two containers that BYOO adds.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use byoo_contract::launch::{
    ACCOUNTS_SECRETS_PATH, Backend, Environment, RenderInput, SECRETS_FOLDER,
};
use byoo_contract::ports;

use super::{Blueprint, COLLECTOR, Container, FORWARDER, Mount, Probe, Resources, TRACING_TOKEN};

impl Blueprint<'_> {
    pub(super) fn collector(&self) -> Container {
        let input =
            serde_json::json!(RenderInput { telemetries: self.workload.telemetries.clone() });
        let flags = [
            ["--byoo-accounts-secrets", ACCOUNTS_SECRETS_PATH],
            ["--byoo-secrets-folder", SECRETS_FOLDER],
            ["--telemetries", &STANDARD.encode(input.to_string())],
            ["--otel-config-path", "/etc/otel/config.yaml"],
        ];
        let ports = [
            ("otlp-grpc", ports::OTLP_GRPC),
            ("otlp-http", ports::OTLP_HTTP),
            ("metrics", ports::COLLECTOR_METRICS),
            ("health", ports::HEALTH),
            ("byoo-metrics", ports::SUPERVISOR_METRICS),
        ];
        Container {
            name: COLLECTOR,
            image: self.settings.collector_image.clone(),
            args: flags.as_flattened().iter().map(ToString::to_string).collect(),
            env: self.collector_variables(),
            ports: ports.into(),
            mounts: vec![
                Mount { name: "otel-config-data", path: "/etc/otel", read_only: false },
                Mount {
                    name: "otel-collector-secret-data",
                    path: SECRETS_FOLDER,
                    read_only: false,
                },
                Mount { name: "ess-data", path: "/config/ess-agent", read_only: false },
                Mount { name: "secret-data", path: "/var/secrets", read_only: true },
            ],
            resources: Some(self.admitted(&self.settings.options.collector_resources)),
            readiness_probe: Some(Probe {
                port: ports::HEALTH,
                path: "/health",
                period_seconds: 5,
                failure_threshold: 3,
            }),
        }
    }

    fn collector_variables(&self) -> Environment {
        let (workload, cluster) = (self.workload, self.cluster);
        let mut env = self.settings.options.environment();
        let mut set = |name: &str, value: &dyn ToString| env.insert(name.into(), value.to_string());
        set("K8S_NODE_NAME", &cluster.node);
        set("NCA_ID", &workload.nca_id);
        set("NVCF_NAMESPACE", &self.namespace());
        set("NVCF_INSTANCE_ID", &self.instance_id());
        set("NVCF_WORKLOAD_TYPE", &workload.package.shape);
        set("OTEL_POD_IP", &"0.0.0.0");
        match cluster.backend {
            Backend::K8s => {
                set("NVCF_BACKEND_TYPE", &"non-gfn");
                set("NVCF_CLOUD_PROVIDER", &cluster.cloud_provider);
                set("NVCF_CLUSTER_REGION", &cluster.region);
            }
            Backend::Vm => {
                set("NVCF_BACKEND_TYPE", &"gfn");
                set("NVCF_ZONE_NAME", &cluster.region);
            }
        }
        if let Some(function) = workload.function {
            set("NVCF_FUNCTION_ID", &function.function_id);
            set("NVCF_FUNCTION_VERSION_ID", &function.version_id);
        } else {
            set("NVCT_TASK_ID", &workload.id);
        }
        if let Some((url, token)) = self.otel.destination() {
            set("OTEL_EXPORTER_OTLP_ENDPOINT", &url);
            set(TRACING_TOKEN, &token);
        }
        env
    }

    pub(super) fn forwarder(&self, pod: &str) -> Container {
        Container {
            name: FORWARDER,
            image: self.settings.forwarder_image.clone(),
            env: [("POD_NAME".into(), pod.into()), ("POD_NAMESPACE".into(), self.namespace())]
                .into(),
            mounts: vec![
                Mount { name: "fluentbit-config", path: "/fluent-bit/etc", read_only: true },
                Mount { name: "fluentbit-db", path: "/fluent-bit/db", read_only: false },
                Mount { name: "var-log", path: "/var/log", read_only: true },
            ],
            resources: Some(self.admitted(&self.settings.options.forwarder_resources)),
            ..Container::default()
        }
    }

    /// `resources` as they are once the admission webhook has seen them.
    fn admitted(&self, resources: &Resources) -> Resources {
        let enforced =
            self.settings.gates.enforces_limits(self.workload.kind(), self.workload.package.shape);
        let requests = if enforced { &resources.limits } else { &resources.requests };
        Resources { requests: requests.clone(), limits: resources.limits.clone() }
    }
}
