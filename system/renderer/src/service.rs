//! The parts of a configuration that do not depend on its endpoints.

use byoo_contract::ports;
use serde_json::{Value, json};

use crate::config::{Components, Config, POD_IP, Service, pod_address};
use crate::scrape;
use crate::settings::Settings;
use crate::text::literal;
use crate::workload::Identity;

/// A configuration with its receivers, health and self-telemetry, and no pipeline yet.
pub(crate) fn base(settings: &Settings) -> Config {
    let otlp = json!({ "protocols": {
        "grpc": { "endpoint": pod_address(ports::OTLP_GRPC) },
        "http": { "endpoint": pod_address(ports::OTLP_HTTP) },
    } });
    let cgroup = json!({
        "gomaxprocs": { "enabled": true },
        "gomemlimit": { "enabled": true, "ratio": 0.8 },
    });
    let extensions = [("healthcheckv2".to_owned(), health()), ("cgroup_runtime".into(), cgroup)];
    Config {
        receivers: [("otlp".into(), otlp), ("prometheus".into(), scrape::receiver(settings))]
            .into(),
        exporters: Components::new(),
        processors: Components::new(),
        service: Service {
            telemetry: telemetry(settings),
            pipelines: [].into(),
            extensions: extensions.iter().map(|(id, _)| id.clone()).collect(),
        },
        extensions: extensions.into(),
    }
}

fn health() -> Value {
    json!({
        "use_v2": true,
        "component_health": {
            "include_permanent_errors": true,
            "include_recoverable_errors": true,
            "recovery_duration": "1m",
        },
        "http": {
            "endpoint": pod_address(ports::HEALTH),
            "status": { "enabled": true, "path": "/health" },
            "config": { "enabled": false },
        },
    })
}

fn telemetry(settings: &Settings) -> Value {
    let mut logs = json!({ "level": "warn", "initial_fields": { "public": "true" } });
    if settings.options.debug {
        logs["level"] = "debug".into();
        logs["development"] = true.into();
    }
    let workload = &settings.workload;
    let mut resource =
        vec![("service.namespace", &*workload.namespace), ("service.name", "byoo-otel-collector")];
    match &workload.identity {
        Identity::Function { id, version_id } => {
            resource.extend([("function.id", &**id), ("function.version.id", version_id)]);
        }
        Identity::Task { id } => resource.push(("task.id", id)),
    }
    let attribute = |(name, value)| json!({ "name": name, "value": literal(value) });
    json!({
        "logs": logs,
        "metrics": {
            "level": "detailed",
            "readers": [{ "pull": { "exporter": {
                "prometheus": { "host": POD_IP, "port": ports::COLLECTOR_METRICS },
            } } }],
        },
        "resource": { "attributes": resource.into_iter().map(attribute).collect::<Value>() },
        "traces": { "processors": [{ "batch": { "exporter": { "otlp": {
            "protocol": "grpc",
            "endpoint": "${env:OTEL_EXPORTER_OTLP_ENDPOINT:-http://localhost:4317}",
            "headers": [
                { "name": "lightstep-access-token", "value": "${env:OTEL_TRACING_ACCESS_TOKEN}" },
            ],
        } } } }] },
    })
}
