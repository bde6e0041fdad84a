//! Each way to read back, on a store that is sound and on one that is not.

use std::sync::Arc;
use std::time::Duration;

use byoo_contract::Provider;
use byoo_contract::Signal::{Logs, Metrics, Traces};
use byoo_mocks::vendors::{Native, Record, Variant};
use byoo_wire::otlp::{Body, Item, value};
use serde_json::{Map, Value, json};
use wiremock::{Request, ResponseTemplate};

use super::support::{Keeping, MockVendor, check, only, report, serve, storing};
use crate::record::{Evidence, Outcome, ProbeRecord};
use crate::{Query, QueryApi};

#[tokio::test]
async fn sound_storage_passes_as_otlp_or_as_ids_and_a_broken_command_is_inconclusive() {
    let id = |json: String| {
        let after_key = json.split_once("byoo_id").unwrap().1;
        let id = after_key
            .split(|letter: char| !letter.is_ascii_digit())
            .find(|digits| !digits.is_empty());
        format!("\u{feff}{}\r\n\r\n17\r\n", id.unwrap())
    };
    let stores: [(_, Keeping, _); 5] = [
        (Metrics, |json| json, Outcome::Pass),
        (Traces, id, Outcome::Pass),
        (Traces, |_| "0 1 2".into(), Outcome::Fail),
        (Logs, |_| "permission denied".into(), Outcome::Inconclusive),
        (Logs, |_| r#"{"hits":[]}"#.into(), Outcome::Inconclusive),
    ];
    for (signal, store, expected) in stores {
        let (probe, _kept) = storing(signal, store).await;
        let record = only(&["storage"], probe).run().await.unwrap();
        assert_eq!(check(&record, "storage.delivered").outcome, expected, "{}", report(&record));
        assert_eq!(record.verdict, expected.verdict());
    }
}

#[tokio::test]
async fn only_what_a_command_prints_is_said_to_be_unchanged() {
    fn row(json: &str, body: Option<&str>) -> String {
        let request: Value = serde_json::from_str(json).unwrap();
        let log = &request["resourceLogs"][0]["scopeLogs"][0]["logRecords"][0];
        let attributes = log["attributes"].as_array().unwrap().iter();
        let mut row: Map<_, _> = attributes
            .map(|pair| {
                (pair["key"].as_str().unwrap().into(), pair["value"]["stringValue"].clone())
            })
            .collect();
        row.insert("time".into(), log["timeUnixNano"].clone());
        row.extend(body.map(|body| {
            (
                "message".into(),
                if body.is_empty() { log["body"]["stringValue"].clone() } else { body.into() },
            )
        }));
        json!(row).to_string()
    }
    let stores: [(Keeping, _, _); 3] = [
        (|json| row(&json, Some("")), Outcome::Pass, Evidence::FoundUnchanged),
        (|json| row(&json, None), Outcome::Skipped, Evidence::Found),
        (|json| row(&json, Some("cut")), Outcome::Fail, Evidence::Found),
    ];
    for (store, outcome, evidence) in stores {
        let (probe, _kept) = storing(Logs, store).await;
        let record = only(&["storage"], probe).run().await.unwrap();
        assert_eq!(check(&record, "storage.unchanged").outcome, outcome, "{}", report(&record));
        assert_eq!(record.signals[0].evidence, Some(evidence));
    }
}

type Results = fn(&Request, Vec<Record>) -> String;

/// Probes a vendor mock with the named checks, and reads back what `results` makes of its records.
async fn through(
    api: QueryApi,
    provider: Provider,
    checks: &[&str],
    wait: Duration,
    results: Results,
) -> ProbeRecord {
    let mock = MockVendor::open(provider, api.signal(), Variant::Usual).await;
    let store = Arc::clone(&mock.store);
    let server = serve(move |request: &Request| {
        ResponseTemplate::new(200).set_body_string(results(request, store.0.lock().clone()))
    })
    .await;
    let mut probe = only(checks, mock.probe());
    probe.only.push("storage".into());
    probe.load = crate::Load::new(10_000, Duration::from_millis(120), 1).ok();
    probe.readback.query = Some(Query::new(api, &server.uri(), None).unwrap());
    probe.readback.wait = wait;
    probe.run().await.unwrap()
}

#[track_caller]
fn ends(record: &ProbeRecord, id: &str, outcome: Outcome, words: &str) {
    let found = check(record, id);
    assert!(found.outcome == outcome && found.detail.contains(words), "{}", report(record));
}

fn native(record: &Record) -> &Native {
    let Record::Native(native) = record else { panic!("{record:?}") };
    native
}

/// Loki makes a label of each attribute, and of each entry of one that is a map.
fn add_metadata(labels: &mut Map<String, Value>, key: &str, value: Value) {
    let key = key.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    match value {
        Value::Object(entries) => {
            for (inner, value) in entries {
                add_metadata(labels, &format!("{key}_{inner}"), value);
            }
        }
        Value::String(_) => drop(labels.insert(key, value)),
        other => drop(labels.insert(key, other.to_string().into())),
    }
}

/// As Loki's HTTP API documents `query_range`: at most `limit` entries from `start` on.
fn loki(request: &Request, records: Vec<Record>) -> String {
    assert_eq!(request.url.path(), "/loki/api/v1/query_range");
    let number = |name| {
        request.url.query_pairs().find(|pair| pair.0 == name).unwrap().1.parse::<u64>().unwrap()
    };
    let time = |record: &Record| match record {
        Record::Otlp(Item { body: Body::Log(log), .. }) if log.time_unix_nano == 0 => {
            log.observed_time_unix_nano
        }
        _ => record.unix_nanos(),
    };
    let mut records: Vec<_> =
        records.into_iter().filter(|record| time(record) >= number("start")).collect();
    records.sort_by_key(time);
    let stream = |record: &Record| {
        let Record::Otlp(item @ Item { body: Body::Log(log), .. }) = record else { panic!() };
        let mut labels = Map::new();
        for pair in log.attributes.iter().chain(&item.origin.resource.attributes) {
            add_metadata(&mut labels, &pair.key, value::to_json(value::of(pair.value.as_ref())));
        }
        let ids = [("trace_id", &log.trace_id), ("span_id", &log.span_id)];
        labels.extend(ids.map(|(key, id)| (key.into(), hex::encode(id).into())));
        labels.insert("severity_text".into(), log.severity_text.clone().into());
        labels.retain(|_, text| text != "");
        let line = value::to_text(value::of(log.body.as_ref()));
        json!({ "stream": labels, "values": [[time(record).to_string(), line]] })
    };
    let streams: Vec<_> = records.iter().take(number("limit") as usize).map(stream).collect();
    json!({ "status": "success", "data": { "resultType": "streams", "result": streams } })
        .to_string()
}

#[tokio::test]
async fn loki_is_read_page_by_page() {
    let read = |checks, results| {
        through(QueryApi::Loki, Provider::OtelCollector, checks, Duration::ZERO, results)
    };
    let record = read(&["traffic.load"], loki).await;
    assert_eq!(
        record.signals[0].ledger.map(|counts| [counts.delivered, counts.duplicated]),
        Some([1201, 0]),
        "{}",
        report(&record)
    );
    let kinds = read(&["traffic.kinds"], loki).await;
    assert_eq!(kinds.signals[0].evidence, Some(Evidence::FoundUnchanged), "{}", report(&kinds));
    let without =
        |request: &Request, records| loki(request, records).replace("function_id", "other");
    ends(&read(&[], without).await, "storage.unchanged", Outcome::Fail, "function_id");
}

/// As Splunk's REST reference documents `search/v2/jobs/export`, where every value is text.
fn splunk(request: &Request, records: Vec<Record>) -> String {
    assert!(
        request.url.path().ends_with("/v2/jobs/export")
            && request.body.starts_with(b"search=search+")
    );
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let lines = records.into_iter().flat_map(|record| {
        let event = native(&record);
        let mut result: Map<_, _> =
            event.attributes.iter().map(|(key, value)| (key.clone(), text(value).into())).collect();
        result.insert("_raw".into(), text(&event.fields["event"]).into());
        result.insert("_time".into(), "2027-01-04 12:00:00.000 GMT".into());
        result.insert("timestamp".into(), format!("{:.3}", event.unix_nanos as f64 / 1e9).into());
        [true, false]
            .map(|preview| json!({ "preview": preview, "offset": 0, "result": result }).to_string())
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[tokio::test]
async fn splunk_search_gives_every_kind_back_and_its_errors_are_not_loss() {
    let read = |results| {
        through(QueryApi::Splunk, Provider::Splunk, &["traffic.kinds"], Duration::ZERO, results)
    };
    let record = read(splunk).await;
    assert_eq!(record.signals[0].evidence, Some(Evidence::FoundUnchanged), "{}", report(&record));
    ends(&record, "storage.once", Outcome::Pass, "");
    let partial: Results = |_, _| {
        r#"{"messages":[{"type":"WARN","text":"Search results might be incomplete"}]}"#.into()
    };
    ends(&read(partial).await, "storage.delivered", Outcome::Inconclusive, "could not be read");
    let fatal: Results = |_, _| r#"{"messages":[{"type":"FATAL","text":"quota"}]}"#.into();
    ends(&read(fatal).await, "storage.delivered", Outcome::Inconclusive, "could not be read");
}

/// The float samples among `records`, as a matrix.
fn matrix(records: &[Record]) -> String {
    let series = records.iter().filter_map(|record| {
        let mut labels = Map::clone(&native(record).attributes);
        labels.insert("__name__".into(), record.metric_name().into());
        labels.insert("tenant".into(), "added by the store".into());
        Some(json!({ "metric": labels, "values": [[record.unix_nanos() as f64 / 1e9, record.value()?.to_string()]] }))
    });
    json!({ "data": { "result": series.collect::<Vec<_>>() } }).to_string()
}

#[tokio::test]
async fn a_query_api_is_compared_by_name_label_and_bucket() {
    let read = |results| {
        through(
            QueryApi::Prometheus,
            Provider::Prometheus,
            &["traffic.kinds"],
            Duration::ZERO,
            results,
        )
    };
    let record = read(|_, records| matrix(&records)).await;
    ends(&record, "storage.unchanged", Outcome::Pass, "");
    ends(&record, "storage.delivered", Outcome::Fail, "(2 exponential-histogram)");
    assert_eq!(check(&record, "storage.delivered").bears_on, crate::record::VerdictScope::Works);
    let flaws: [(Results, _); 3] = [
        (|_, records| matrix(&records).replace(r#"__":""#, r#"__":"acme_"#), "acme_"),
        (|_, records| matrix(&records).replace("nca_id", "other"), "the label nca_id"),
        (
            |_, records| {
                matrix(
                    &records
                        .into_iter()
                        .filter(|record| record.attribute("le").is_none())
                        .collect::<Vec<_>>(),
                )
            },
            "_bucket{le=",
        ),
    ];
    for (results, words) in flaws {
        ends(&read(results).await, "storage.unchanged", Outcome::Fail, words);
    }
}

#[tokio::test]
async fn a_count_that_still_rises_is_not_loss() {
    static READINGS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    let slowly: Results = |request, mut records| {
        records.truncate(READINGS.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
        loki(request, records)
    };
    let wait = Duration::from_millis(300);
    let record =
        through(QueryApi::Loki, Provider::OtelCollector, &["traffic.concurrent"], wait, slowly)
            .await;
    ends(&record, "storage.delivered", Outcome::Inconclusive, "still turning up");
}
