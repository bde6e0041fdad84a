//! Subjects that lose, repeat or change telemetry while every vendor is healthy.

use std::sync::Arc;

use byoo_mocks::vendors::Record;
use byoo_wire::otlp::proto::AggregationTemporality::{Cumulative, Delta};
use byoo_wire::otlp::proto::AnyValue;
use byoo_wire::otlp::proto::number_data_point::Value::{AsDouble, AsInt};
use byoo_wire::otlp::value::{self, any, attribute, text};
use byoo_wire::otlp::{Body, Item, Point};
use http::StatusCode;

use super::{Broken, broken};
use crate::edits::{has_id, list, logs, points, replace, set_in_exporters, spans};
use crate::subject::Flaw::{self, Answer, Config, Items};

#[rustfmt::skip]
pub const COUNTS: &[Broken] = &[
    broken("drops-one-log-in-2000", "delivery/routing/one-provider/container", "lost: 1234",
        Items(|all| all.retain(|item| !(has_id(item, "1234") && matches!(item.body, Body::Log(_)))))),
    broken("drops-the-last-span-of-a-request", "delivery/servicenow/traces/every-kind", "lost: 143",
        Items(|all| drop(all.pop()))),
    broken("drops-summaries", "delivery/kratos-thanos/metrics/every-kind", "lost: summary",
        Items(|all| all.retain(|item| !matches!(&item.body, Body::Point(item) if matches!(item.point, Point::Summary(_)))))),
    broken("drops-negative-points", "delivery/datadog/metrics/every-kind", "lost: negative-gauge",
        Items(|all| all.retain(|item| !Record::Otlp(item.clone()).value().is_some_and(|value| value < 0.0)))),
    broken("drops-first-values", "delivery/datadog/metrics/every-kind", "lost: first-cumulative-sum",
        Config(|config| set_in_exporters(config, &["metrics", "sums", "initial_cumulative_monotonic_value"], "drop"))),
    broken("drops-span-events", "delivery/azure-monitor/traces/every-kind", "altered: records",
        Config(|config| set_in_exporters(config, &["spaneventsenabled"], false))),
    broken("repeats-one-log", "delivery/splunk/logs/every-kind", "duplicated: 40",
        Items(|all| all.extend(all.iter().find(|item| has_id(item, "40")).cloned()))),
    broken("repeats-every-request", "delivery/azure-monitor/metrics/every-kind", "duplicated",
        Flaw::Body(|text| format!("{text}\n{text}"))),
    broken("invents-a-log", "delivery/kratos/logs/every-kind", "unexpected: never-sent",
        Items(|all| {
            all.push(all[0].clone());
            all.last_mut().unwrap().attributes_mut().clear();
        })),
    broken("refuses-what-it-delivers", "delivery/grafana-cloud/logs/every-kind", "unexpected: refused",
        Answer(StatusCode::BAD_REQUEST)),
];

#[rustfmt::skip]
pub const LOGS: &[Broken] = &[
    broken("cuts-long-bodies", "delivery/azure-monitor/logs/every-kind", "altered: long-body",
        Items(|all| logs(all, |log| if let Some(value::Value::StringValue(body)) = log.body.as_mut().and_then(|whole| whole.value.as_mut()) {
            body.truncate(body.floor_char_boundary(30_000));
        }))),
    broken("turns-bodies-into-text", "delivery/splunk/logs/every-kind", "altered: event",
        Items(|all| logs(all, |log| log.body = Some(any(text(value::to_text(value::of(log.body.as_ref())))))))),
    broken("mangles-unicode", "delivery/splunk/logs/every-kind", "altered: unicode-body",
        Flaw::Body(|text| text.replace('模', "?"))),
    broken("swaps-two-bodies", "delivery/kratos/logs/every-kind", "altered: body",
        Items(|all| if let [first, second, ..] = &mut all[..] && let (Body::Log(a), Body::Log(b)) = (&mut first.body, &mut second.body) {
            std::mem::swap(&mut a.body, &mut b.body);
        })),
    broken("files-logs-under-observed-time", "delivery/datadog/logs/every-kind", "altered: time",
        Items(|all| logs(all, |log| log.time_unix_nano = 0))),
    broken("shifts-logs-by-a-millisecond", "delivery/splunk/logs/every-kind", "altered: time",
        Items(|all| logs(all, |log| log.time_unix_nano += u64::from(log.time_unix_nano > 0) * 1_000_000))),
    broken("flattens-severity", "delivery/azure-monitor/logs/every-kind", "altered: severityLevel",
        Items(|all| logs(all, |log| log.severity_number = 9))),
    broken("loses-trace-context", "delivery/datadog/logs/every-kind", "altered: attributes.dd.trace_id",
        Items(|all| logs(all, |log| log.trace_id.clear()))),
    broken("clears-event-names", "delivery/splunk/logs/every-kind", "altered: attributes.otel.log.name",
        Items(|all| logs(all, |log| log.event_name.clear()))),
    broken("misstates-its-sample-rate", "delivery/azure-monitor/logs/every-kind", "altered: envelope.sampleRate",
        Flaw::Body(|text| text.replace(r#""sampleRate":100"#, r#""sampleRate":50"#))),
];

#[rustfmt::skip]
pub const SPANS: &[Broken] = &[
    broken("orphans-spans", "delivery/datadog/traces/every-kind", "altered: parent_id",
        Items(|all| spans(all, |span| span.parent_span_id.clear()))),
    broken("halves-trace-ids", "delivery/datadog/traces/every-kind", "altered: attributes.otel.trace_id",
        Items(|all| spans(all, |span| span.trace_id[..8].fill(0)))),
    broken("stretches-spans", "delivery/azure-monitor/traces/every-kind", "altered: duration",
        Items(|all| spans(all, |span| span.end_time_unix_nano += 1000))),
    broken("hides-errors", "delivery/azure-monitor/traces/every-kind", "altered: success",
        Items(|all| spans(all, |span| span.status = None))),
    broken("loses-links", "delivery/datadog/traces/every-kind", "altered: attributes._dd.span_links",
        Items(|all| spans(all, |span| span.links.clear()))),
    broken("loses-events", "delivery/kratos/traces/every-kind", "altered: span-with-event",
        Items(|all| spans(all, |span| span.events.clear()))),
    broken("forgets-span-kinds", "delivery/servicenow/traces/every-kind", "altered: kind",
        Items(|all| spans(all, |span| span.kind = 1))),
    broken("cuts-attributes-at-4-kib", "delivery/azure-monitor/traces/every-kind", "altered: long-attribute",
        Items(|all| for pair in all.iter_mut().flat_map(Item::attributes_mut) {
            if let Some(AnyValue { value: Some(value::Value::StringValue(text)) }) = &mut pair.value {
                text.truncate(text.floor_char_boundary(4096));
            }
        })),
    broken("turns-attributes-into-text", "delivery/otel-collector/traces/every-kind", "altered: attributes.batch.size",
        Items(|all| spans(all, |span| for it in &mut span.attributes {
            it.value = Some(any(text(value::to_text(value::of(it.value.as_ref())))));
        }))),
];

#[rustfmt::skip]
pub const POINTS: &[Broken] = &[
    broken("rounds-gauges", "delivery/prometheus/metrics/every-kind", "altered: value",
        Items(|all| points(all, |_, point| if let Point::Gauge(it) = point && let Some(AsDouble(value)) = &mut it.value {
            *value = value.round();
        }))),
    broken("turns-integers-into-floats", "delivery/grafana-cloud/metrics/every-kind", "altered: asInt",
        Items(|all| points(all, |_, point| if let Point::Sum(it) = point && let Some(AsInt(value)) = it.value {
            it.value = Some(AsDouble(value as f64));
        }))),
    broken("turns-counters-into-gauges", "delivery/kratos-thanos/metrics/every-kind", "altered: name",
        Items(|all| points(all, |metric, _| metric.monotonic = false))),
    broken("sends-totals-as-deltas", "delivery/datadog/metrics/every-kind", "altered: cumulative-sum",
        Items(|all| points(all, |metric, _| if metric.monotonic { metric.temporality = Delta }))),
    broken("sends-deltas-as-totals", "delivery/prometheus/metrics/every-kind", "altered: presence",
        Items(|all| points(all, |metric, _| metric.temporality = Cumulative))),
    broken("reverses-buckets", "delivery/datadog/metrics/every-kind", "altered: bins",
        Items(|all| points(all, |_, point| if let Point::Histogram(it) = point { it.bucket_counts.reverse() }))),
    broken("shifts-exponential-buckets", "delivery/prometheus/metrics/every-kind", "altered: histogram.positive",
        Items(|all| points(all, |_, point| if let Point::ExponentialHistogram(it) = point {
            it.positive.as_mut().unwrap().offset -= 1;
        }))),
    broken("turns-stale-markers-into-zeros", "delivery/prometheus/metrics/every-kind", "altered: stale-marker",
        Items(|all| points(all, |_, point| if let Point::Gauge(it) = point && it.flags != 0 {
            (it.flags, it.value) = (0, Some(AsInt(0)));
        }))),
    broken("sends-conflicting-samples", "delivery/prometheus/metrics/ca-only", "rejected: duplicate sample",
        Items(|all| {
            let mut again = all.clone();
            points(&mut again, |_, point| if let Point::Gauge(it) = point { it.value = Some(AsInt(-1)) });
            all.extend(again);
        })),
    broken("loses-the-resource", "delivery/prometheus/metrics/every-kind", "altered: resource.attributes.host_name",
        Items(|all| for it in all { Arc::make_mut(&mut it.origin).resource.attributes.retain(|pair| pair.key != "host.name") })),
];

#[rustfmt::skip]
pub const ENRICHMENT: &[Broken] = &[
    broken("skips-enrichment", "delivery/splunk/logs/http/function", "altered: attributes.function_id",
        Config(|config| list(config, "logs", "processors").retain(|id| id != "attributes/add-metadata"))),
    broken("skips-enrichment-of-points", "delivery/datadog/metrics/http/task", "altered: attributes.task_id",
        Config(|config| list(config, "metrics", "processors").retain(|id| id != "metrics_transform"))),
    broken("names-another-account", "delivery/servicenow/traces/grpc/function", "altered: attributes.nca_id",
        Config(|config| replace(&mut config["processors"], "${env:NCA_ID:-unknown}", "another-account"))),
    broken("keeps-the-instance-id", "delivery/kratos-thanos/metrics/http/function", "altered: attributes.instance",
        Config(|config| list(config, "metrics", "processors").retain(|id| id != "resource"))),
    broken("adds-an-attribute", "delivery/azure-monitor/metrics/http/function", "altered: attributes.node_ip",
        Items(|all| for it in all { it.attributes_mut().push(attribute("node_ip", text("10.0.0.7"))) })),
];
