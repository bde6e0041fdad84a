//! What processors do to items.

use byoo_contract::Signal;
use byoo_sidecar::Batch;
use byoo_sidecar::config::Node;
use byoo_sidecar::processors::{FACTORIES, Stage};
use byoo_sidecar::splice::{self, Size};
use byoo_sidecar::telemetry::Meter;
use byoo_wire::otlp::proto::{AnyValue, KeyValue};
use byoo_wire::otlp::value::{self, Value};
use byoo_wire::otlp::{Body, Item, decode_items, encode_items};
use proptest::prelude::*;
use serde_json::json;

use crate::parity::metrics;
use crate::support::{Collector, Vendor, log, logs};

fn batch_of(items: &[Item]) -> Batch {
    Batch::admit(items[0].signal(), encode_items(items[0].signal(), items.to_vec())).unwrap()
}

fn items_of(batch: &Batch) -> Vec<Item> {
    let items = decode_items(batch.signal, &batch.bytes).unwrap();
    assert_eq!(items.len(), batch.items);
    items
}

pub fn process(kind: &str, settings: &serde_json::Value, items: &[Item]) -> Vec<Item> {
    let (_, build) = FACTORIES.iter().find(|(names, _)| names.contains(&kind)).unwrap();
    match build(&Node::from(settings.clone()), items[0].signal(), &Meter::default()).unwrap() {
        Stage::Edit(processor) => items_of(&processor.process(batch_of(items))),
        _ => panic!("{kind} holds batches"),
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        "(?s).{0,40}".prop_map(value::text),
        prop::collection::vec(any::<u8>(), 0..40).prop_map(Value::BytesValue),
        any::<i64>().prop_map(Value::IntValue),
        any::<bool>().prop_map(Value::BoolValue),
    ];
    leaf.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(value::array),
            entries(inner).prop_map(value::map),
        ]
    })
}

/// Sorted by key, as chunks have them.
fn entries(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Vec<KeyValue>> {
    prop::collection::btree_map("[a-c/~]{0,9}", values, 0..4)
        .prop_map(|map| map.into_iter().map(|(key, it)| value::attribute(key, it)).collect())
}

/// Joins a fragment to what came before it, as a reader of chunks would.
fn join(whole: &mut Option<Value>, part: Option<Value>) {
    match (whole, part) {
        (Some(Value::StringValue(whole)), Some(Value::StringValue(part))) => *whole += &part,
        (Some(Value::BytesValue(whole)), Some(Value::BytesValue(part))) => whole.extend(part),
        (Some(Value::KvlistValue(whole)), Some(Value::KvlistValue(part))) => {
            join_entries(&mut whole.values, part.values);
        }
        (Some(Value::ArrayValue(whole)), Some(Value::ArrayValue(part))) => {
            whole.values.resize(part.values.len(), AnyValue::default());
            whole.values.iter_mut().zip(part.values).for_each(|(a, b)| join(&mut a.value, b.value));
        }
        (whole @ None, part) => *whole = part,
        // A chunk with no part of the body has an empty one.
        (_, part) => assert!(part.is_none_or(|rest| rest == value::text(""))),
    }
}

fn join_entries(whole: &mut Vec<KeyValue>, parts: Vec<KeyValue>) {
    for part in parts {
        match whole.iter_mut().find(|pair| pair.key == part.key) {
            Some(entry) => {
                join(&mut entry.value.as_mut().unwrap().value, part.value.unwrap().value);
            }
            None => whole.push(part),
        }
    }
}

fn rejoin(chunks: &[Item]) -> Item {
    let mut whole = chunks[0].clone();
    let Body::Log(record) = &mut whole.body else { panic!("not a log") };
    let (mut body, mut attributes) = (None, Vec::new());
    for chunk in chunks {
        let Body::Log(mut chunk) = chunk.body.clone() else { panic!("not a log") };
        chunk.attributes.retain(|pair| !pair.key.starts_with("log.chunk."));
        join(&mut body, chunk.body.unwrap().value);
        join_entries(&mut attributes, chunk.attributes);
    }
    (record.body, record.attributes) = (body.map(value::any), attributes);
    whole
}

fn attributes_json(item: &Item) -> serde_json::Value {
    value::to_json(Some(&value::map(item.attributes())))
}

proptest! {
    #[test]
    fn chunks_rejoin_exactly(body in any_value(), attributes in entries(any_value()), limit in 4..80_usize) {
        let mut record = log(1, body);
        *record.attributes_mut() = attributes;
        let chunks = process("logchunk", &json!({"max_payload_bytes": limit}), &[record.clone()]);
        prop_assert_eq!(rejoin(&chunks), record);
    }

    #[test]
    fn cutting_keeps_every_item_within_both_limits(items in 1..30_usize, bytes in 1..2000_usize) {
        for sent in [metrics(), logs(0..60)] {
            let mut pieces = Vec::new();
            splice::cut(batch_of(&sent), Size { items, bytes }, |piece| pieces.push(piece));
            for piece in &pieces {
                prop_assert!(piece.items == 1 || piece.items <= items && piece.bytes.len() <= bytes);
            }
            prop_assert_eq!(pieces.iter().flat_map(items_of).collect::<Vec<_>>(), sent);
        }
    }

    #[test]
    fn enrichment_appends_and_an_existing_key_wins(attributes in entries(any_value())) {
        let insert = |key| json!({"action": "insert", "key": key, "value": "ours"});
        for mut item in metrics().into_iter().step_by(2).chain(logs(0..1)) {
            item.attributes_mut().clone_from(&attributes);
            let enriched = process("attributes", &json!({"actions": [insert("a"), insert("z")]}), &[item.clone()]);
            for key in ["a", "z"].into_iter().filter(|key| value::find(&attributes, key).is_none()) {
                item.attributes_mut().push(value::attribute(key, value::text("ours")));
            }
            prop_assert_eq!(enriched, [item]);
        }
    }
}

#[test]
fn a_chunk_says_where_it_belongs() {
    let mut record = log(1, value::text("0123456789ab"));
    record.attributes_mut().push(value::attribute("k/", value::array([value::text("0123456789")])));
    let chunks = process("logchunk", &json!({"max_payload_bytes": 10}), &[record.clone()]);
    let id = attributes_json(&chunks[0])["log.chunk.id"].clone();
    assert_eq!((chunks.len(), id.as_str().unwrap().len()), (3, 32));
    assert_eq!(
        attributes_json(&chunks[2]),
        json!({
            "k/": ["56789"], "log.chunk.id": id, "log.chunk.index": 2, "log.chunk.count": 3,
            "log.chunk.offset_bytes": 20, "log.chunk.original_size_bytes": 24,
            "log.chunk.final": true, "log.chunk.structured_paths": ["/attributes/k~1/0"],
        })
    );
    let record = [record];
    for settings in
        [json!({"max_payload_bytes": 24}), json!({"max_payload_bytes": 10, "dry_run": true})]
    {
        assert_eq!(process("logchunk", &settings, &record), record);
    }
}

#[test]
fn a_record_that_would_become_a_flood_of_chunks_stays_whole() {
    let mut record = [log(1, value::text(""))];
    record[0]
        .attributes_mut()
        .push(value::attribute("k".repeat(99_999), value::text("v".repeat(9999))));
    assert!(process("logchunk", &json!({"max_payload_bytes": 100_000}), &record) == record);
}

#[tokio::test]
async fn a_2_mb_log_leaves_enriched_in_requests_under_1_mb() {
    let vendor = Vendor::start().await;
    let batch = json!({"flush_timeout": "200ms", "sizer": "bytes", "min_size": 900_000, "max_size": 900_000});
    let changes = json!({
        "processors": {
            "logchunk": {"max_payload_bytes": 262_144},
            "attributes": {"actions": [{"action": "insert", "key": "origin", "value": "byoo"}]},
            "batch": {},
        },
        "exporters": {"otlp_http": {"sending_queue": {"batch": batch}}},
    });
    let mut collector = Collector::for_logs(&vendor, &changes).await;
    vendor.script(|_, items| {
        let too_large = encode_items(Signal::Logs, items.to_vec()).len() > 900_000;
        too_large.then(|| wiremock::ResponseTemplate::new(400))
    });
    let record = log(1, value::text("größer€".repeat(200_000)));
    collector.send(std::slice::from_ref(&record)).await;
    collector.stop().await;

    let mut chunks = vendor.stored();
    chunks.sort_by_key(|chunk| attributes_json(chunk)["log.chunk.index"].as_u64());
    for chunk in &mut chunks {
        assert_eq!(chunk.attributes_mut().pop().unwrap().key, "origin");
    }
    assert!(chunks.len() == 9 && rejoin(&chunks) == record);
}
