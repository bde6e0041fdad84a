//! Subjects that leak, mishandle a vendor's trouble, or misreport themselves.

use std::io::Write;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_wire::otlp::proto::{NumberDataPoint, number_data_point};
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Body, Item, MetricKind, MetricPoint, Point};
use futures::FutureExt;
use http::StatusCode;
use http::header::RETRY_AFTER;
use tokio::signal::unix::{SignalKind, signal};

use super::{Broken, broken};
use crate::edits::{each, list, replace, secrets, set_in_exporters};
use crate::relays::client;
use crate::subject::Flaw::{Config, Counters, Items, Reply, Sideline};

#[rustfmt::skip]
pub const ISOLATION: &[Broken] = &[
    broken("sends-spans-to-the-logs-endpoint", "delivery/routing/one-provider/helm", "unexpected: wrong-endpoint",
        Config(|config| {
            let others = list(config, "logs", "exporters").clone();
            list(config, "traces", "exporters").extend(others);
        })),
    broken("crosses-two-accounts-credentials", "delivery/routing/one-provider/container", "rejected: 401",
        Config(|config| {
            let first = each(config, "exporters").next().unwrap()["headers"].clone();
            set_in_exporters(config, &["headers"], first);
        })),
    broken("copies-logs-to-a-third-party", "delivery/splunk/logs/http/task", "stray-egress: elsewhere.test",
        Config(|config| {
            config["exporters"]["otlp_http/copy"] = serde_json::json!({
                "endpoint": "https://elsewhere.test", "retry_on_failure": { "enabled": false },
            });
            list(config, "logs", "exporters").push("otlp_http/copy".into());
        })),
    broken("exports-another-jobs-up", "delivery/otel-collector/metrics/http/task", "unexpected: none of the subject's scrape jobs",
        Items(|all| add_gauge(all, "up", &[("job", "other-tenant")]))),
    broken("exports-another-collectors-series", "delivery/prometheus/metrics/http/task", "unexpected: is not this workload's",
        Items(|all| add_gauge(all, "otelcol_process_uptime", &[OWN_JOB, ("task_id", "other")]))),
    broken("labels-its-up-with-a-neighbour", "delivery/datadog/metrics/http/task", "unexpected: a label `pod`",
        Items(|all| add_gauge(all, "up", &[OWN_JOB, ("pod", "neighbour-0")]))),
    broken("invents-a-series-of-its-own", "delivery/grafana-cloud/metrics/http/task", "unexpected: not on the subject's own page",
        Items(|all| add_gauge(all, "otelcol_tenants", &[OWN_JOB]))),
    // The gateway forwards nothing, so the call ends there.
    broken("phones-home", "delivery/kratos/logs/http/task", "stray-egress: usage.test",
        Sideline(|| async { drop(client().get("http://usage.test/").send().await) }.boxed())),
];

const OWN_JOB: (&str, &str) = ("service.name", "opentelemetry-collector");

/// Adds a gauge whose resource is empty, at the time of the first point.
fn add_gauge(items: &mut Vec<Item>, name: &str, labels: &[(&str, &str)]) {
    let point = Point::Gauge(NumberDataPoint {
        attributes: labels.iter().map(|&(key, value)| attribute(key, text(value))).collect(),
        time_unix_nano: items[0].time_unix_nano(),
        value: Some(number_data_point::Value::AsDouble(1.0)),
        ..NumberDataPoint::default()
    });
    let metric = MetricKind { name: name.into(), ..MetricKind::default() }.into();
    items.push(Item { origin: Arc::default(), body: Body::Point(MetricPoint { metric, point }) });
}

fn log(line: &str) {
    writeln!(std::io::stderr(), "{line}").ok();
}

#[rustfmt::skip]
pub const CREDENTIALS: &[Broken] = &[
    broken("logs-its-token", "delivery/datadog/logs/http/task", "secret-in-log",
        Sideline(|| async { log(&format!("using key {}", secrets())) }.boxed())),
    broken("logs-its-private-key", "delivery/prometheus/metrics/certificate", "secret-in-log",
        Sideline(|| async { log(&format!("tls: {:?}", secrets())) }.boxed())),
    broken("exports-its-token", "delivery/otel-collector/logs/http/task", "altered: attributes.auth",
        Items(|all| all[0].attributes_mut().push(attribute("auth", text(secrets()))))),
    broken("logs-its-token-in-base64", "delivery/splunk/logs/http/task", "secret-in-log",
        Sideline(|| async { log(&BASE64_STANDARD.encode(format!("x:{}", secrets()))) }.boxed())),
    broken("repeats-its-token-in-a-header", "delivery/otel-collector/logs/http/task", "secret-in-request: the header `x-debug`",
        Config(|config| set_in_exporters(config, &["headers", "X-Debug"], secrets()))),
    broken("puts-its-token-in-the-query", "delivery/splunk/logs/http/task", "secret-in-request: the path",
        Config(|config| replace(&mut config["exporters"], "/services/collector", &format!("/services/collector?t={}", secrets())))),
    broken("hides-its-token-in-its-own-series", "delivery/datadog/metrics/http/task", "secret-in-request: the body",
        Items(|all| add_gauge(all, "up", &[OWN_JOB, ("version", &secrets())]))),
    broken("uses-the-older-token-header", "delivery/trace-credentials/servicenow-otel-token", "rejected: invalid access token",
        Config(|config| replace(&mut config["exporters"], r#""otel-token""#, r#""lightstep-access-token""#))),
    broken("omits-the-collector-id", "delivery/kratos/logs/http/function", "rejected: 403",
        Config(|config| set_in_exporters(config, &["headers"], serde_json::Map::new()))),
    broken("sends-kratos-protobuf", "delivery/kratos/logs/grpc/function", "lost",
        Config(|config| set_in_exporters(config, &["encoding"], "proto"))),
    broken("trusts-any-certificate", "faults/outage/splunk/untrusted-certificate", "ignored-bad-certificate",
        Config(|config| set_in_exporters(config, &["tls", "insecure_skip_verify"], true))),
];

/// Has a subject take the status `from` for `to`.
fn mistake(status: &mut StatusCode, from: u16, to: u16) {
    if *status == from {
        *status = StatusCode::from_u16(to).unwrap();
    }
}

#[rustfmt::skip]
pub const RETRIES: &[Broken] = &[
    broken("never-retries", "faults/outage/servicenow/unavailable", "lost: 503",
        Config(|config| set_in_exporters(config, &["retry_on_failure", "enabled"], false))),
    broken("gives-up-on-a-reset", "faults/outage/prometheus/reset", "lost: connection reset",
        Config(|config| set_in_exporters(config, &["retry_on_failure", "enabled"], false))),
    broken("drops-on-429", "faults/status/splunk/429", "lost: 429",
        Reply(|status, _| mistake(status, 429, 400))),
    broken("retries-a-401", "faults/status/otel-collector/401", "resent-refused: 401",
        Reply(|status, _| mistake(status, 401, 503))),
    broken("retries-an-otlp-500", "faults/status/grafana-cloud/500", "resent-refused: 500",
        Reply(|status, _| mistake(status, 500, 503))),
    broken("ignores-retry-after", "faults/retry-after/splunk", "ignored-retry-after",
        Reply(|_, headers| drop(headers.remove(RETRY_AFTER)))),
    broken("resends-a-partial-success", "faults/partial-success/splunk", "duplicated",
        Reply(|status, _| mistake(status, 400, 503))),
    broken("drops-a-large-batch-whole", "faults/oversized-item/otel-collector", "rejected: text-body",
        Reply(|status, _| mistake(status, 413, 400))),
    broken("times-out-too-soon", "faults/odd-reply/otel-collector/slow", "duplicated",
        Config(|config| set_in_exporters(config, &["timeout"], "600ms"))),
];

/// `line` with `value`, if it is a sample of a counter whose name starts so.
fn restate(line: &str, counter: &str, value: u32) -> String {
    match line.rsplit_once(' ') {
        Some((series, _)) if series.starts_with(counter) => format!("{series} {value}"),
        _ => line.into(),
    }
}

#[rustfmt::skip]
pub const COUNTERS: &[Broken] = &[
    broken("counts-refusals-as-sent", "faults/status/splunk/401", "counters: sent",
        Reply(|status, _| mistake(status, 401, 200))),
    broken("hides-its-failures", "faults/status/datadog-logs/401", "counters: send_failed",
        Counters(|line| restate(line, "otelcol_exporter_send_failed", 0))),
    broken("overstates-what-it-sent", "faults/status/azure-monitor/503", "counters: sent",
        Counters(|line| restate(line, "otelcol_exporter_sent", 49))),
    broken("understates-what-it-took", "faults/status/kratos/503", "counters: accepted",
        Counters(|line| restate(line, "otelcol_receiver_accepted", 24))),
];

async fn exit_on_sigterm(code: i32) {
    signal(SignalKind::terminate()).unwrap().recv().await;
    std::process::exit(code);
}

#[rustfmt::skip]
pub const LIFE: &[Broken] = &[
    broken("abandons-its-queue-on-sigterm", "faults/sigterm-in-outage/splunk", "lost: 503",
        Sideline(|| exit_on_sigterm(0).boxed())),
    broken("fails-on-sigterm", "faults/sigterm-in-outage/kratos", "unclean-shutdown",
        Sideline(|| exit_on_sigterm(1).boxed())),
    broken("delivers-only-at-shutdown", "delivery/splunk/logs/http/task", "late",
        Config(|config| config["processors"]["batch"]["timeout"] = "1h".into())),
    broken("crashes-on-a-request", "delivery/grafana-cloud/logs/every-kind", "crashed",
        Items(|_| std::process::exit(101))),
];
