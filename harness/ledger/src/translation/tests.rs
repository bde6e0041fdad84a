//! The translations against a real Collector's traffic, the embedded exporters, and the manual.

use std::collections::BTreeSet;
use std::sync::Arc;

use byoo_contract::Provider::{self, AzureMonitor, Datadog, Prometheus, Splunk};
use byoo_contract::Signal;
use byoo_mocks::vendors::{Native, Record};
use byoo_mocks::workloads::{Generated, Kinds, Reply, Traffic};
use byoo_sidecar::config::Node;
use byoo_sidecar::{Batch, exporters};
use byoo_wire::otlp::value::{self, Value as Otlp};
use byoo_wire::otlp::{Body, Item, encode_items};
use proptest::prelude::*;
use serde_json::Value;

use self::support::{Call, RECORDED, TestVendor, calls, inputs};
use super::{Expected, translate, translate_resource};
use crate::{Changes, Destination, Ledger, SignalLedger};

#[path = "../../../../mocks/tests/mocks/support.rs"]
#[allow(dead_code, reason = "the mocks' own tests use the rest")]
mod support;

const CAPTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../mocks/tests/captures");

/// A captured item's `case`, or else its metric's name and which of its two points it is.
fn name(item: &Item, previous: Option<&Item>) -> String {
    match &item.body {
        Body::Point(sent) if previous.is_none() => format!("first {}", sent.metric.name),
        Body::Point(sent) => sent.metric.name.clone(),
        _ => value::to_text(value::find(item.attributes(), "case")).into(),
    }
}

/// Each record that `items` should become, with its item's name.
fn expectations(provider: Provider, items: &[Item]) -> Vec<(String, Expected)> {
    let each = items.iter().enumerate().flat_map(|(index, item)| {
        let previous = items[..index].iter().rfind(|other| match (&other.body, &item.body) {
            (Body::Point(a), Body::Point(b)) => {
                a.metric == b.metric && other.attributes() == item.attributes()
            }
            _ => false,
        });
        let name = name(item, previous);
        translate(provider, item, previous)
            .records
            .into_iter()
            .map(move |wanted| (name.clone(), wanted))
    });
    each.collect()
}

/// Pairs each record with what it should be. Whatever has no partner stays in its list.
fn pair_off(
    records: &mut Vec<Record>,
    expected: &mut Vec<(String, Expected)>,
) -> Vec<(Expected, Record)> {
    let mut pairs = Vec::new();
    records.retain(|record| {
        let found = expected.iter().position(|wanted| wanted.1.differences(record).is_empty());
        pairs.extend(found.map(|index| (expected.remove(index).1, record.clone())));
        found.is_none() && !record.is_bookkeeping()
    });
    pairs
}

async fn replay(provider: Provider) -> Vec<Record> {
    let mock = TestVendor::recorded(provider).await;
    for call in calls(provider) {
        mock.send(&call).await.unwrap();
    }
    std::mem::take(&mut *mock.sink.stored.lock())
}

#[tokio::test]
async fn a_real_collectors_traffic_differs_only_where_it_loses_data() {
    for (provider, short, altered) in [
        (Splunk, &[][..], 0),
        (Prometheus, &[], 0),
        // An empty body, nested span attributes, and the enrichment of two span events.
        (AzureMonitor, &["empty", "internal", "error", "error"], 3),
        // A body that an attribute replaces, and first values.
        (Datadog, &["message-attribute", "first requests", "first latency", "first queue.wait"], 1),
    ] {
        let (mut records, mut expected) =
            (replay(provider).await, expectations(provider, &inputs(provider)));
        pair_off(&mut records, &mut expected);
        let names: Vec<_> = expected.iter().map(|wanted| wanted.0.as_str()).collect();
        assert_eq!((&names[..], records.len()), (short, altered), "{provider}");
    }
}

#[tokio::test]
async fn a_real_collectors_target_info_is_the_resource() {
    let expected = translate_resource(Prometheus, &inputs(Prometheus)[0].origin).unwrap();
    let records = replay(Prometheus).await;
    assert_eq!(
        expected.differences(records.iter().find(|record| record.is_bookkeeping()).unwrap()),
        []
    );
}

/// `native` with each one value in it changed, and with an extra one in each place.
fn mutated(native: &Native) -> Vec<(String, Native)> {
    fn variants(path: &str, json: &Value) -> Vec<(String, Value)> {
        let Value::Object(entries) = json else { return vec![(path.into(), "mutated".into())] };
        let extra = [("extra".to_owned(), Value::Null)];
        let each = entries.clone().into_iter().chain(extra).flat_map(|(key, value)| {
            variants(&format!("{path}.{key}"), &value).into_iter().map(move |(path, value)| {
                let mut whole = json.clone();
                whole[&key] = value;
                (path, whole)
            })
        });
        each.collect()
    }
    let object = |json: Value| json.as_object().unwrap().clone();
    let kind = native.kind.as_str();
    let fields = variants(kind, &native.fields.clone().into()).into_iter();
    let fields =
        fields.map(|(path, json)| (path, Native { fields: object(json), ..native.clone() }));
    let attributes = variants(&format!("{kind}.attributes"), &(*native.attributes).clone().into());
    let attributes = (attributes.into_iter()).map(|(path, json)| {
        (path, Native { attributes: Arc::new(object(json)), ..native.clone() })
    });
    let later = Native { unix_nanos: native.unix_nanos + 2_000_000, ..native.clone() };
    fields.chain(attributes).chain([(format!("{kind}.unix_nanos"), later)]).collect()
}

#[tokio::test]
async fn any_change_is_a_difference_but_in_the_fields_that_the_manual_lists() {
    let mut unchecked = BTreeSet::new();
    for provider in [AzureMonitor, Datadog, Prometheus, Splunk] {
        let mut expected = expectations(provider, &inputs(provider));
        let mut sorts = BTreeSet::new();
        for (expected, record) in pair_off(&mut replay(provider).await, &mut expected) {
            let Record::Native(native) = record else {
                panic!("{provider} has a model of its own")
            };
            // Records with the same keys would show nothing new.
            let keys: Vec<_> =
                native.fields.keys().chain(native.attributes.keys()).cloned().collect();
            if !sorts.insert(keys) {
                continue;
            }
            let passes = |mutant: &(String, Native)| {
                expected.differences(&Record::Native(mutant.1.clone())).is_empty()
            };
            unchecked.extend(mutated(&native).into_iter().filter(passes).map(|mutant| mutant.0));
        }
    }
    let manual = include_str!("../../../../docs/providers.md");
    let is_listed = |path: &String| {
        let (kind, field) = path.split_once('.').unwrap();
        let row = manual.lines().find(|line| line.starts_with(&format!("| `{kind}`")));
        let mut listed = row.unwrap_or_default().split('`').skip(3).step_by(2);
        listed.any(|listed| field.starts_with(listed.trim_end_matches('*')))
    };
    unchecked.retain(|path| !is_listed(path));
    assert_eq!(unchecked, BTreeSet::new());
}

/// What `provider`'s mock stores of the embedded exporter's requests for `items`.
async fn export(provider: Provider, signal: Signal, items: Vec<Item>) -> Vec<Record> {
    let (kind, settings) = match provider {
        AzureMonitor => (
            "azuremonitor",
            format!(
                "{{spaneventsenabled: true, connection_string: 'InstrumentationKey={};IngestionEndpoint=https://in.azure.test/'}}",
                support::AZURE_KEY
            ),
        ),
        Datadog => (
            "datadog",
            format!(
                "{{api: {{site: datadog.test, key: '{:032}'}}, metrics: {{sums: {{initial_cumulative_monotonic_value: keep}}}}}}",
                0
            ),
        ),
        Splunk => {
            ("splunk_hec", "{endpoint: 'https://hec.splunk.test:8088', token: test-token}".into())
        }
        _ => (
            "prometheus_remote_write",
            "{endpoint: 'https://write.prometheus.test/api/v1/write'}".into(),
        ),
    };
    let (_, build) = exporters::FACTORIES.iter().find(|factory| factory.0.contains(&kind)).unwrap();
    let mut exporter = build(&Node::from_yaml(&settings).unwrap(), signal).unwrap();
    let batch = Batch::admit(signal, encode_items(signal, items)).unwrap();
    let mock = TestVendor::recorded(provider).await;
    for request in exporter.encoder.encode(&batch).requests {
        let outgoing = exporter.vendor.address(&request);
        let (host, path) = (outgoing.url.authority().into(), outgoing.url.path().into());
        let method = outgoing.method.to_string();
        let call =
            Call { method, host, path, headers: outgoing.headers, body: outgoing.body.into() };
        mock.send(&call.with_header("user-agent", "test")).await.unwrap();
    }
    std::mem::take(&mut *mock.sink.stored.lock())
}

#[tokio::test]
async fn the_ledger_tells_a_span_event_from_a_debug_log_whatever_the_mock_guessed() {
    let (ledger, signals) = (Ledger::new(false), vec![Signal::Logs, Signal::Traces]);
    let kinds = Kinds::Named(vec!["text-body".into(), "span-with-event".into()]);
    let mut records = Vec::new();
    for &signal in &signals {
        let traffic = Generated::new(signal, 20, &kinds, 1, RECORDED.as_secs()).unwrap();
        records.extend(
            export(AzureMonitor, signal, (0..20).map(|id| traffic.item(id)).collect()).await,
        );
        let items =
            ledger.open(SignalLedger::new(AzureMonitor, Arc::new(traffic), Changes::default()));
        items.attempt(0..20);
        items.answer(0..20, &Reply::Acknowledged);
    }
    let mut swapped = BTreeSet::new();
    for record in &mut records {
        if let Record::Native(native) = record
            && native.is_log_or_span_event()
        {
            native.signal =
                if native.signal == Signal::Logs { Signal::Traces } else { Signal::Logs };
            swapped.insert(native.signal);
        }
    }
    let sink =
        ledger.sink(Arc::new(Destination { name: "both".into(), provider: AzureMonitor, signals }));
    sink.settle_signals(&mut records);
    sink.stored(records);
    let summary = ledger.close();
    assert_eq!((swapped.len(), summary.counts.delivered, summary.groups.len()), (2, 40, 0));
}

fn any_value() -> impl Strategy<Value = Otlp> {
    let scalar = prop_oneof![
        "(?s).{0,12}".prop_map(value::text),
        any::<i64>().prop_map(Otlp::IntValue),
        any::<f64>().prop_map(Otlp::DoubleValue),
        any::<bool>().prop_map(Otlp::BoolValue),
        prop::collection::vec(any::<u8>(), 0..5).prop_map(Otlp::BytesValue),
    ];
    scalar.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(value::array),
            prop::collection::btree_map("[a-c]", inner, 0..3).prop_map(|entries| {
                let pairs = entries.into_iter().map(|(key, inner)| value::attribute(key, inner));
                value::map(pairs.collect::<Vec<_>>())
            }),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: ProptestConfig::default().cases / 8, ..ProptestConfig::default() })]

    /// Exporter, mock and translation were written apart, and must agree on any attribute.
    #[test]
    fn any_attribute_and_body_survive_each_format(
        (provider, signal) in prop::sample::select(
            Provider::cells().filter(|cell| [AzureMonitor, Datadog, Prometheus, Splunk].contains(&cell.0)).collect::<Vec<_>>()
        ),
        attributes in prop::collection::btree_map("[x-z7é][.-]?", any_value(), 0..4),
        body in any_value(),
        seed: u64,
    ) {
        let traffic = Generated::new(signal, 30, &Kinds::Basic, seed, RECORDED.as_secs()).unwrap();
        let mut items: Vec<_> = (0..30).map(|id| traffic.item(id)).collect();
        for item in &mut items {
            let extra = attributes.iter().map(|(key, inner)| value::attribute(key, inner.clone()));
            item.attributes_mut().extend(extra);
            if let Body::Log(log) = &mut item.body {
                log.body = Some(value::any(body.clone()));
            }
        }
        let mut expected = expectations(provider, &items);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mut records = runtime.block_on(export(provider, signal, items));
        pair_off(&mut records, &mut expected);
        let nearest = expected.first().map(|(_, wanted)| records.iter().map(|record| wanted.differences(record)).min_by_key(Vec::len));
        prop_assert_eq!((nearest, records.len()), (None, 0));
    }
}
