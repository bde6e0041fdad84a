//! `byoo probe` reads back from real log and trace stores, with no script.
//!
//! Build `app/victoria-logs` and Jaeger's `cmd/all-in-one` from their Go modules, put their paths in
//! `BYOO_TEST_VICTORIA_LOGS` and `BYOO_TEST_JAEGER`, and run `cargo test --test real stores -- --ignored`.

use std::process::Command;

use serde_json::Value;

use crate::backend::{Backend, TOKEN, loopback_address};
use crate::support::{Folder, provided};

/// The record of one signal, and the checks that did not pass, as `id: detail`.
fn probe(endpoint: &str, signal: &str, api: &str, query_url: &str) -> (Value, Vec<String>) {
    let folder = Folder::new();
    folder.write("secret", TOKEN);
    let flags = format!(
        "probe --provider OTEL_COLLECTOR --secret-file secret --endpoint {endpoint} --type {signal} \
         --query-api {api} --query-url {query_url} --skip url.encrypted --timeout 5m --keep . --format json"
    );
    let record =
        folder.byoo(&flags.split_whitespace().collect::<Vec<_>>()).json()["lanes"][0].take();
    let checks = record["checks"].as_array().unwrap().iter();
    let open = checks.filter(|check| check["outcome"] != "pass" && check["outcome"] != "skipped");
    let open = open
        .map(|check| {
            format!("{}: {}", check["id"].as_str().unwrap(), check["detail"].as_str().unwrap())
        })
        .collect();
    (record, open)
}

#[track_caller]
fn finds(open: &[String], expected: &[&str]) {
    let is_as_expected = open.len() == expected.len()
        && open.iter().zip(expected).all(|(found, start)| found.starts_with(start));
    assert!(is_as_expected, "{open:#?}");
}

#[test]
#[ignore = "needs VictoriaLogs"]
fn victoria_logs() {
    let ip = loopback_address();
    let mut command = Command::new(provided("BYOO_TEST_VICTORIA_LOGS"));
    command.args(["-storageDataPath=data", &format!("-httpListenAddr={ip}:9428")]);
    let store = Backend::start(command, Folder::new(), ip, &[9428]);
    let url = store.url(9428);
    let (record, open) =
        probe(&format!("{url}/insert/opentelemetry"), "LOGS", "victorialogs", &url);
    finds(&open, &["reply.status", "auth.missing", "auth.wrong", "reply.error", "request.json"]);
    assert_eq!(record["evidence"], "found-unchanged");
    assert!(record["ledger"]["delivered"].as_u64() > Some(8192));
}

#[test]
#[ignore = "needs Jaeger"]
fn jaeger() {
    let ip = loopback_address();
    let mut command = Command::new(provided("BYOO_TEST_JAEGER"));
    let listeners = [
        "collector.otlp.http",
        "query.http-server",
        "query.grpc-server",
        "admin.http",
        "collector.otlp.grpc",
        "collector.grpc-server",
        "collector.http-server",
    ];
    command.args(
        listeners.iter().zip(4318..).map(|(name, port)| format!("--{name}.host-port={ip}:{port}")),
    );
    command.env("OTEL_TRACES_SAMPLER", "always_off");
    let store = Backend::start(command, Folder::new(), ip, &[4318, 4319]);
    let (record, open) = probe(&store.url(4318), "TRACES", "jaeger", &store.url(4319));
    finds(&open, &["auth.missing", "auth.wrong"]);
    assert_eq!(record["evidence"], "found-unchanged");
    assert!(record["ledger"]["delivered"].as_u64() > Some(8192));
}
