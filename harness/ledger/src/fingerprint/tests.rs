//! The mutation test shows that no damage to a field keeps its fingerprint. These cover the
//! freedoms of an encoder, and the changes that are intended.

use byoo_mocks::workloads::{Generated, Kinds, Traffic};
use byoo_wire::otlp::value::{attribute, text};
use byoo_wire::otlp::{Item, decode_items, encode_items};
use byoo_wire::protobuf::{Writer, child, fields};
use proptest::prelude::*;

use super::*;

fn items(signal: Signal, kinds: &Kinds, count: u32) -> Vec<Item> {
    let traffic = Generated::new(signal, count, kinds, 1, 1_800_000_000).unwrap();
    (0..count).map(|id| traffic.item(id)).collect()
}

fn prints(signal: Signal, items: Vec<Item>) -> Vec<ItemPrint> {
    of_stored(signal, &encode_items(signal, items)).unwrap()
}

/// A request of one log or span, with the fields of that item rewritten.
fn rewritten(signal: Signal, edit: impl Fn(Vec<&[u8]>) -> Vec<u8>) -> [Option<Vec<ItemPrint>>; 2] {
    let request = encode_items(signal, items(signal, &Kinds::Typical, 1));
    let (resource, mut out) = (child(&request, 1), Vec::new());
    let scope = child(resource, 2);
    out.put_message(1, |out| {
        out.put_message(2, |out| {
            out.put_bytes(2, edit(fields(child(scope, 2)).map(|field| field.raw).collect()));
            out.put_bytes(1, child(scope, 1));
        });
        out.put_bytes(1, child(resource, 1));
    });
    [request, out].map(|request| of_stored(signal, &request))
}

#[test]
fn the_order_of_fields_and_attributes_does_not_count() {
    for (signal, attributes) in [(Signal::Logs, 6), (Signal::Traces, 9)] {
        let [sent, stored] = rewritten(signal, |all| {
            let mut out = Vec::new();
            for field in all.into_iter().rev().flat_map(fields) {
                if field.number == attributes {
                    let parts: Vec<_> = fields(field.bytes).map(|part| part.raw).collect();
                    out.put_bytes(attributes, [parts[1], parts[0]].concat());
                } else {
                    out.extend(field.raw);
                }
            }
            out
        });
        assert!(sent.is_some() && sent == stored);
    }
}

#[test]
fn an_empty_field_counts_if_it_clears_one_or_adds_an_event() {
    let (empty_trace_id, empty_event) = ([9 << 3 | 2, 0], [11 << 3 | 2, 0]);
    for (signal, field) in [(Signal::Logs, empty_trace_id), (Signal::Traces, empty_event)] {
        let [sent, stored] = rewritten(signal, |all| [all.concat(), field.into()].concat());
        assert_ne!(sent, stored);
    }
}

#[test]
fn intended_changes_are_expected_and_an_item_that_they_overwrite_is_left_to_the_decoder() {
    let changes = "{ \"attributes\": { \"insert\": { \"zone\": \"a\" }, \"delete\": [\"note\"] },
                     \"resource\": { \"upsert\": { \"host.name\": \"b\" } } }";
    let changes: Changes = serde_json::from_str(changes).unwrap();
    for &signal in Signal::ALL {
        let mut sent = items(signal, &Kinds::Every, 80);
        sent[0].attributes_mut().push(attribute("zone", text("own")));
        let expected = of_sent(signal, &encode_items(signal, sent.clone()), &changes).unwrap();
        let after = sent.iter().filter_map(|item| changes.apply(item.clone())).collect();
        let (before, after) = (prints(signal, sent.clone()), prints(signal, after));
        for (index, item) in sent.iter().enumerate() {
            let is_edited =
                item.attributes().iter().any(|pair| ["zone", "note"].contains(&&*pair.key));
            let fingerprint = if is_edited { 0 } else { after[index].fingerprint };
            assert_eq!(expected[index], ItemPrint { fingerprint, ..after[index] });
            assert_ne!(expected[index], before[index]);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(20))]

    /// Each byte in turn is replaced, which also breaks tags and lengths.
    #[test]
    fn bytes_with_the_same_fingerprints_decode_to_the_same_items(byte: u8, signal in 0..3_usize) {
        let signal = Signal::ALL[signal];
        let sent = items(signal, &Kinds::Typical, 2);
        let request = encode_items(signal, sent.clone());
        let expected = of_stored(signal, &request);
        for position in 0..request.len() {
            let mut damaged = request.clone();
            damaged[position] = byte;
            if of_stored(signal, &damaged) == expected {
                prop_assert_eq!(&decode_items(signal, &damaged).unwrap(), &sent);
            }
        }
    }
}
