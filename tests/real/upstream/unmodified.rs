//! The embedded pipeline runs each of NVIDIA's configs as it is.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use byoo_contract::{Provider, SecretValue, Signal, ports};
use byoo_renderer::Secrets;
use rustix::process::{Pid, Signal as Unix, kill_process};
use tokio::process::Command;

use super::{Rendered, rendered_files};
use crate::pod_files::{NO_WAY_OUT, PodFiles};

const POD_IP: &str = "127.6.0.1";

/// The configs name absolute paths, so the collector gets its own `/etc` and `/var/run`.
const IN_A_POD: &str =
    r#"mount --bind "$1/etc" /etc && mount --bind "$1/run" /var/run && shift && exec "$@""#;

#[tokio::test]
#[ignore = "needs BYOO_TEST_UPSTREAM, and mount namespaces"]
async fn the_embedded_pipeline_runs_every_config_unmodified() {
    let files = PodFiles::new().await;
    for file in rendered_files() {
        let root = tempfile::tempdir().unwrap();
        mount_secrets(&file, &files, root.path());
        let collector = Command::new("unshare")
            .args(["--mount", "--map-root-user", "sh", "-c", IN_A_POD, "sh"])
            .arg(root.path())
            .args([crate::support::BYOO, "collector", "--grace", "0", "--config"])
            .arg(&file.path)
            .envs(&file.environment)
            .envs(NO_WAY_OUT)
            .env("OTEL_POD_IP", POD_IP)
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let pid = Pid::from_raw(collector.id().unwrap() as i32).unwrap();
        let mut ended = std::pin::pin!(collector.wait_with_output());
        let name = file.path.display();
        tokio::select! {
            early = &mut ended => panic!("{name}: {}", String::from_utf8_lossy(&early.unwrap().stderr)),
            () = takes_each_signal(&file) => kill_process(pid, Unix::TERM).unwrap(),
        }
        assert!(ended.await.unwrap().status.success(), "{name}");
    }
}

fn mount_secrets(file: &Rendered, files: &PodFiles, root: &Path) {
    let telemetries = byoo_renderer::parse_input(&file.input.to_string()).expect("it is valid");
    let secret = |provider: Provider| -> SecretValue { files.secret(provider) };
    let secrets: Secrets =
        telemetries.attached().map(|(_, it)| (it.name.clone(), secret(it.provider))).collect();
    secrets.write(&root.join("etc/byoo-otel-collector/secrets")).expect("it is writable");
    files.write_service_account(&root.join("run/secrets/kubernetes.io/serviceaccount"));
}

async fn takes_each_signal(file: &Rendered) {
    let client = byoo_wire::transport::Transport::default().http_client().expect("TLS works");
    let url = |port, path: &str| format!("http://{POD_IP}:{port}{path}");
    let is_healthy = async || {
        let reply = client.get(url(ports::HEALTH, "/health")).send().await;
        reply.is_ok_and(|reply| reply.status().is_success())
    };
    let healthy = async {
        while !is_healthy().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_mins(1), healthy).await.expect("it becomes healthy");

    let pipelines = &file.theirs()["service"]["pipelines"];
    for signal in Signal::ALL.iter().filter(|signal| pipelines.get(signal.lowercase()).is_some()) {
        let json = match signal {
            Signal::Logs => r#"{"resourceLogs":[{"scopeLogs":[{"logRecords":[{}]}]}]}"#,
            Signal::Traces => r#"{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"s"}]}]}]}"#,
            Signal::Metrics => {
                r#"{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"m","gauge":{"dataPoints":[{}]}}]}]}]}"#
            }
        };
        let request = client.post(url(ports::OTLP_HTTP, &format!("/v1/{}", signal.lowercase())));
        let reply = request.header("content-type", "application/json").body(json).send().await;
        assert!(reply.is_ok_and(|reply| reply.status().is_success()), "{}", file.path.display());
    }
}
