//! The embedded exporters against real backends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use byoo_contract::{Provider, Signal};
use byoo_ledger::{Changes, Destination, Ledger, LedgerSummary, SignalLedger};
use byoo_mocks::vendors::{Native, NativeKind, Record};
use byoo_mocks::workloads::{Generated, ID_KEY, Kinds, Reply, SERIES_KEY, Traffic, kind_names};
use byoo_wire::otlp::{Body, Point, value};
use serde_json::{Value, json};

use crate::backend::{Backend, OTLP_HTTP, Relay, client};

const ITEMS: u32 = 600;

fn traffic(signal: Signal, keep: impl Fn(&str) -> bool) -> Arc<Generated> {
    let kinds = kind_names(signal).into_iter().filter(|kind| keep(kind)).map(String::from);
    let now = jiff::Timestamp::now().as_second() as u64;
    Arc::new(Generated::new(signal, ITEMS, &Kinds::Named(kinds.collect()), 1, now).unwrap())
}

/// Sends all of `traffic` through one embedded exporter, and gives that pipeline's log.
async fn export(traffic: &Generated, exporter: &str, settings: &str) -> String {
    let mut pipeline = Backend::embedded(traffic.signal(), exporter, settings);
    for first in (0..ITEMS).step_by(200) {
        pipeline
            .export(OTLP_HTTP, traffic.signal(), (first..first + 200).map(|id| traffic.item(id)))
            .await;
    }
    pipeline.stop();
    pipeline.log()
}

async fn write_to(store: &Backend, traffic: &Generated) {
    let settings = format!("{{ endpoint: '{}/api/v1/write' }}", store.url(9090));
    export(traffic, "prometheus_remote_write", &settings).await;
}

/// Every stored series, with its raw samples.
async fn query(store: &Backend) -> Vec<Value> {
    let query = [("query", r#"{job!=""}[1h]"#), ("nocache", "1")];
    let request = client().get(store.url(9090) + "/api/v1/query").query(&query);
    let mut reply: Value = request.send().await.unwrap().json().await.unwrap();
    serde_json::from_value(reply["data"]["result"].take()).unwrap()
}

/// The ledger's view of what `store` holds.
async fn account_for(store: &Backend, traffic: Arc<Generated>) -> LedgerSummary {
    let (provider, ledger) = (Provider::Prometheus, Ledger::new(false));
    let account = ledger.open(SignalLedger::new(provider, traffic, Changes::default()));
    account.attempt(0..ITEMS);
    account.answer(0..ITEMS, &Reply::Acknowledged);
    let sink = ledger.sink(Arc::new(Destination {
        name: "real".into(),
        provider,
        signals: vec![Signal::Metrics],
    }));
    for series in query(store).await {
        let mut labels = series["metric"].as_object().unwrap().clone();
        let name = labels.shift_remove("__name__").unwrap();
        let record = |sample: &Value| {
            let value = Native::number(sample[1].as_str().unwrap().parse().unwrap());
            Record::Native(Native {
                kind: NativeKind::PrometheusSample,
                signal: Signal::Metrics,
                unix_nanos: sample[0].as_u64().unwrap() * 1_000_000_000,
                attributes: Arc::new(labels.clone()),
                fields: [("name".into(), name.clone()), ("value".into(), value)]
                    .into_iter()
                    .collect(),
            })
        };
        sink.stored(series["values"].as_array().unwrap().iter().map(record).collect());
    }
    ledger.close()
}

async fn reads_back(store: &Backend, traffic: Arc<Generated>) {
    write_to(store, &traffic).await;
    let deadline = Instant::now() + Duration::from_mins(1);
    let statement = loop {
        let statement = account_for(store, traffic.clone()).await;
        if statement.groups.is_empty() || Instant::now() > deadline {
            break statement;
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    };
    assert!(statement.groups.is_empty(), "{:#?}", statement.groups);
    assert_eq!(statement.counts.delivered, u64::from(ITEMS));
}

/// Remote write has no deltas, and a query gives neither stale markers nor raw native histograms.
fn is_a_plain_sample(kind: &str) -> bool {
    // The query takes whole seconds and finds series by their job.
    !["delta", "stale", "exponential", "all-fields", "no-resource"]
        .iter()
        .any(|word| kind.contains(word))
}

#[tokio::test]
#[ignore = "needs Prometheus"]
async fn prometheus_gives_back_every_value() {
    reads_back(&Backend::prometheus(&[]), traffic(Signal::Metrics, is_a_plain_sample)).await;
}

#[tokio::test]
#[ignore = "needs VictoriaMetrics"]
async fn victoria_metrics_gives_back_every_value() {
    // It keeps no NaN, 12 digits of a value, and 30 labels.
    let limited = ["nan-gauge", "extreme-integers", "extreme-doubles", "many-labels"];
    let traffic =
        traffic(Signal::Metrics, |kind| is_a_plain_sample(kind) && !limited.contains(&kind));
    reads_back(&Backend::victoria_metrics(), traffic).await;
}

#[tokio::test]
#[ignore = "needs Prometheus"]
async fn prometheus_gives_back_every_bucket_of_a_native_histogram() {
    let store = Backend::prometheus(&["--enable-feature=native-histograms"]);
    let traffic = traffic(Signal::Metrics, |kind| kind == "exponential-histogram");
    write_to(&store, &traffic).await;
    let mut seen = BTreeSet::new();
    for series in
        query(&store).await.iter().filter(|series| series["metric"]["__name__"] != "target_info")
    {
        let number = series["metric"][SERIES_KEY].as_str().unwrap().parse().unwrap();
        for sample in series["histograms"].as_array().unwrap() {
            let id = traffic.point_at(number, sample[0].as_u64().unwrap()).unwrap();
            let Body::Point(sent) = traffic.item(id).body else { unreachable!() };
            let Point::ExponentialHistogram(sent) = sent.point else { unreachable!() };
            let read = |text: &Value| text.as_str().unwrap().parse::<f64>().unwrap();
            assert_eq!(
                [read(&sample[1]["count"]), read(&sample[1]["sum"])],
                [sent.count as f64, sent.sum.unwrap()]
            );

            // Each bucket by its upper bound, in thousandths.
            let buckets = sample[1]["buckets"].as_array().unwrap().iter();
            let stored: Vec<_> = buckets
                .map(|bucket| ((read(&bucket[2]) * 1e3).round(), read(&bucket[3]) as u64))
                .collect();
            let positive = sent.positive.unwrap();
            let upper =
                |index| ((f64::from(index + 1) / f64::from(1 << sent.scale)).exp2() * 1e3).round();
            let filled = (positive.offset..)
                .map(upper)
                .zip(positive.bucket_counts)
                .filter(|bucket| bucket.1 > 0);
            assert_eq!(
                stored,
                [(0.0, sent.zero_count)].into_iter().chain(filled).collect::<Vec<_>>()
            );
            seen.insert(id);
        }
    }
    assert_eq!(seen.len(), ITEMS as usize);
}

/// The records that came out of a real receiver, by the value of their attribute `key`.
fn by_marker(relay: &Relay, key: &str) -> BTreeMap<u32, Vec<Record>> {
    let mut records = BTreeMap::<_, Vec<_>>::new();
    for record in relay.store.records() {
        if let Some(marker) = record.attribute(key).map(|text| text.parse().unwrap()) {
            records.entry(marker).or_default().push(record);
        }
    }
    records
}

fn body_text(record: &Record) -> String {
    let Record::Otlp(byoo_wire::otlp::Item { body: Body::Log(log), .. }) = record else {
        panic!("{record:?}")
    };
    value::to_text(value::of(log.body.as_ref())).into()
}

fn has_a_body(kind: &str) -> bool {
    !["empty-body", "no-body", "gen-ai-details"].contains(&kind)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real Collector"]
async fn the_splunk_hec_receiver_takes_every_event() {
    let relay =
        Relay::start("splunk_hec", "{ endpoint: '${env:IP}:8088' }", &[Signal::Logs], 8088).await;
    let traffic = traffic(Signal::Logs, has_a_body);
    let settings = format!("{{ endpoint: '{}', token: token }}", relay.collector.url(8088));
    let log = export(&traffic, "splunk_hec", &settings).await;

    let received = by_marker(&relay, ID_KEY);
    assert_eq!(received.len(), ITEMS as usize, "{log}");
    for (id, records) in received {
        let (sent, [record]) = (Record::Otlp(traffic.item(id)), &records[..]) else {
            panic!("{records:?}")
        };
        assert_eq!(record.attribute("model"), sent.attribute("model"));
        // The receiver reads each JSON number as a float, and sorts the keys of a map.
        let [got, sent] = [record, &sent].map(|one| body_text(one).replace(".0", ""));
        let read = |text: String| serde_json::from_str(&text).unwrap_or(json!(text));
        assert_eq!(read(got), read(sent));
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a real Collector"]
async fn the_datadog_receiver_takes_every_log_span_series_and_sketch() {
    let relay = Relay::start("datadog", "{ endpoint: '${env:IP}:8126' }", Signal::ALL, 8126).await;
    let endpoint = format!("{{ endpoint: '{}' }}", relay.collector.url(8126));
    let settings = format!(
        "{{ api: {{ key: key, site: datadog.test }}, logs: {endpoint}, metrics: {endpoint}, traces: {endpoint} }}"
    );

    let logs = traffic(Signal::Logs, has_a_body);
    let log = export(&logs, "datadog", &settings).await;
    let bodies: Vec<_> = relay
        .store
        .records()
        .iter()
        .map(|one| (one.attribute(ID_KEY).map(String::from), body_text(one)))
        .collect();
    assert_eq!(bodies.len(), ITEMS as usize, "{log}");
    for (id, body) in bodies {
        let id = id.unwrap_or_else(|| panic!("{body}"));
        // A map is JSON, with its keys in any order.
        let sent = body_text(&Record::Otlp(logs.item(id.parse().unwrap())));
        let read = |text: String| serde_json::from_str(&text).unwrap_or(json!(text));
        assert_eq!(read(body), read(sent));
    }

    let spans = traffic(Signal::Traces, |_| true);
    let log = export(&spans, "datadog", &settings).await;
    let received = relay.store.records().into_iter().filter_map(|record| {
        let id = record.attribute(ID_KEY)?.parse().unwrap();
        let (Record::Otlp(item), Body::Span(sent)) = (record, spans.item(id).body) else {
            return None;
        };
        let Body::Span(span) = item.body else { return None };
        assert_eq!(
            (span.span_id, span.parent_span_id.len().min(1)),
            (sent.span_id, sent.parent_span_id.len().min(1))
        );
        assert_eq!(
            [span.start_time_unix_nano, span.end_time_unix_nano],
            [sent.start_time_unix_nano, sent.end_time_unix_nano]
        );
        Some(id)
    });
    assert_eq!(received.collect::<BTreeSet<u32>>().len(), ITEMS as usize, "{log}");

    let points = traffic(Signal::Metrics, |kind| {
        kind.ends_with("gauge") && !["nan-gauge", "infinite-gauge"].contains(&kind)
            || kind.starts_with("delta")
    });
    let log = export(&points, "datadog", &settings).await;
    let mut seen = BTreeSet::new();
    for (series, records) in by_marker(&relay, SERIES_KEY) {
        for record in records {
            let id = points.point_at(series, record.unix_seconds()).unwrap();
            assert_eq!(
                amount(&record),
                amount(&Record::Otlp(points.item(id))),
                "{}",
                points.kind(id)
            );
            seen.insert(id);
        }
    }
    assert_eq!(seen.len(), ITEMS as usize, "{log}");
}

/// A point's value, or a histogram's count and sum.
fn amount(record: &Record) -> (u64, Option<f64>) {
    let Record::Otlp(byoo_wire::otlp::Item { body: Body::Point(it), .. }) = record else {
        panic!("{record:?}")
    };
    match &it.point {
        Point::Histogram(it) => (it.count, it.sum),
        Point::ExponentialHistogram(it) => (it.count, it.sum),
        _ => (1, record.value()),
    }
}
