//! Whatever we render, both the real Collector and the embedded pipeline take.

use std::net::Ipv4Addr;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use byoo_contract::launch::{Backend, Destination, Environment, Shape, Telemetries, WorkloadKind};
use byoo_contract::{Protocol, Provider, Signal};
use byoo_renderer::{Secrets, Settings};
use byoo_subject::Subject;
use byoo_subject::overlay::{NO_CLOUD_DISCOVERY, Overlay};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::pod_files::{NO_WAY_OUT, PodFiles, sidecar_environment};

struct Launch {
    provider: Provider,
    signals: Vec<Signal>,
    environment: Environment,
}

#[tokio::test]
#[ignore = "needs BYOO_TEST_COLLECTOR"]
async fn every_single_provider_config_is_valid() {
    let mut launches = Vec::new();
    for (provider, signal) in Provider::cells() {
        for backend in Backend::NAMES {
            for shape in Shape::NAMES {
                launches.extend(WorkloadKind::NAMES.iter().map(|kind| Launch {
                    provider,
                    signals: vec![signal],
                    environment: sidecar_environment(backend, shape, kind),
                }));
            }
        }
    }
    validate_all(launches).await;
}

#[tokio::test]
#[ignore = "needs BYOO_TEST_COLLECTOR"]
async fn every_provider_takes_every_override() {
    let mut launches = Vec::new();
    for overrides in every_override() {
        let mut environment = sidecar_environment("k8s", "helm", "function");
        let options = [
            ("BYOO_OTEL_COLLECTOR_CONFIG_B64", &*BASE64_STANDARD.encode(overrides.to_string())),
            ("BYOO_DEBUG_MODE", "true"),
            ("BYOO_LOG_CHUNKING_ENABLED", "true"),
            ("BYOO_METRIC_SUBSET_ENABLED", "true"),
            ("BYOO_WORKLOAD_METRICS_DROP_LABELS", "a,b"),
        ];
        environment.extend(options.map(|(name, value)| (name.into(), value.into())));
        launches.extend(Provider::ALL.iter().map(|&provider| Launch {
            provider,
            signals: provider.signals().to_vec(),
            environment: environment.clone(),
        }));
    }
    validate_all(launches).await;
}

/// Two documents, since some keys exclude others. `storage` names an extension, and a sidecar has none.
fn every_override() -> [Value; 2] {
    let batch = json!({ "flushTimeout": "1s", "sizer": "items", "minSize": 10, "maxSize": 100 });
    let first = json!({
        "exporterHelper": {
            "timeout": "10s",
            "retryOnFailure": { "enabled": true, "initialInterval": "1s", "maxInterval": "5s", "maxElapsedTime": "1m" },
            "sendingQueue": {
                "enabled": true, "numConsumers": 2, "queueSize": 5000, "sizer": "items",
                "blockOnOverflow": true, "waitForResult": true, "batch": batch,
            },
        },
        "memoryLimiter": { "checkInterval": "2s", "limitMiB": 512, "spikeLimitMiB": 64 },
        "batch": { "timeout": "1s", "sendBatchSize": 9000, "metadataKeys": ["tenant"], "metadataCardinalityLimit": 10 },
        "logBatch": { "sendBatchMaxSize": 100 },
        "traceSampling": { "samplingPercentage": 12.5, "mode": "hash_seed", "hashSeed": 7, "failClosed": false },
        "logSampling": {
            "samplingPercentage": 50, "hashSeed": 7, "failClosed": true, "samplingPriority": "priority",
            "attributeSource": "record", "fromAttribute": "instance_id",
        },
        "platformMetricsFederation": { "enabled": true, "target": "[::1]:8428" },
    });
    let second = json!({
        "exporterHelper": { "retryOnFailure": { "enabled": false }, "sendingQueue": { "enabled": false } },
        "memoryLimiter": { "limitPercentage": 50, "spikeLimitPercentage": 5 },
        "traceSampling": { "samplingPercentage": 0.000_001, "mode": "proportional" },
        "logSampling": { "samplingPercentage": 0, "mode": "equalizing" },
        "platformMetricsFederation": { "enabled": false },
    });
    [first, second]
}

async fn validate_all(launches: Vec<Launch>) {
    let files = PodFiles::new().await;
    let checks = futures::stream::iter(&launches).map(|launch| validate(launch, &files));
    let failures: Vec<_> = checks.buffer_unordered(2).concat().await;
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

async fn validate(launch: &Launch, files: &PodFiles) -> Vec<String> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let collector = crate::support::provided("BYOO_TEST_COLLECTOR");
    let mut overlay = Overlay::new(render(launch, files, folder.path()));
    overlay.fit_to(Ipv4Addr::LOCALHOST.into(), &Subject::Collector(collector.clone().into()));
    overlay.hasten_scrapes();
    files.write_service_account(folder.path());
    overlay.move_folder(
        "/var/run/secrets/kubernetes.io/serviceaccount",
        &folder.path().to_string_lossy(),
    );

    let mut embedded = Command::new(crate::support::BYOO);
    embedded.arg("collector");
    let ours = overlay.config.clone();
    overlay.do_without("cgroup_runtime");
    // Only NVIDIA's own build has this processor.
    overlay.config["processors"].as_object_mut().map(|all| all.remove("logchunk/byoo"));
    if let Some(Value::Array(ids)) =
        overlay.config.pointer_mut("/service/pipelines/logs/processors")
    {
        ids.retain(|id| id != "logchunk/byoo");
    }
    let real = Command::new(collector);

    let mut failures = Vec::new();
    for (mut subject, config) in [(embedded, ours), (real, overlay.config)] {
        let path = folder.path().join("config.yaml");
        std::fs::write(&path, config.to_string()).expect("it is writable");
        subject.args(["validate", "--config"]).arg(path).env_clear();
        let output =
            subject.envs(&launch.environment).envs(NO_WAY_OUT).envs(NO_CLOUD_DISCOVERY).output();
        let output = output.await.expect("the subject runs");
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            failures.push(format!("{} {:?}: {said}", launch.provider, launch.signals));
        }
    }
    failures
}

fn render(launch: &Launch, files: &PodFiles, secrets_folder: &Path) -> Value {
    let provider = launch.provider;
    let slot = |signal| {
        let endpoint = files.endpoint(provider).to_owned();
        let destination =
            Destination { protocol: Protocol::Http, provider, endpoint, name: "vendor".into() };
        launch.signals.contains(&signal).then_some(destination)
    };
    let [logs, metrics, traces] = [Signal::Logs, Signal::Metrics, Signal::Traces].map(slot);
    let secrets = Secrets::from_iter([("vendor".into(), files.secret(provider))]);
    secrets.write(secrets_folder).expect("it is writable");
    let mut environment = launch.environment.clone();
    environment.insert("ESS_SECRETS_PATH".into(), secrets_folder.display().to_string());
    let settings = Settings::from_env(&environment).expect("the variables are valid");
    json!(
        byoo_renderer::render(&Telemetries { logs, metrics, traces }, &settings, &secrets)
            .expect("it renders")
    )
}
