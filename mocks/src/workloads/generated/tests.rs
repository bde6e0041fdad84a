use std::collections::BTreeSet;

use byoo_wire::otlp::proto::LogsData;
use byoo_wire::otlp::{decode_items, encode_items, field_paths, json, value};
use prost::Message;
use serde_json::Value;

use super::*;
use crate::workloads::SERIES_KEY;

const NOW: u64 = 1_800_000_000;

fn every(signal: Signal, seed: u64) -> Generated {
    Generated::new(signal, 200, &Kinds::Every, seed, NOW).unwrap()
}

fn encoded(traffic: &Generated) -> Vec<u8> {
    encode_items(traffic.signal, (0..traffic.count).map(|id| traffic.item(id)))
}

#[test]
fn content_follows_the_seed_and_survives_the_wire() {
    for &signal in Signal::ALL {
        let request = encoded(&every(signal, 1));
        assert_eq!(request, encoded(&every(signal, 1)));
        assert_ne!(request, encoded(&every(signal, 2)));
        let items = decode_items(signal, &request).unwrap();
        assert_eq!(items.len(), 200);
        assert_eq!(encode_items(signal, items), request);
    }
}

#[test]
fn a_point_is_found_by_its_series_and_second() {
    for count in [1, 7, 200, 50_000] {
        let traffic = Generated::new(Signal::Metrics, count, &Kinds::Every, 1, NOW).unwrap();
        for id in 0..count {
            let item = traffic.item(id);
            let series = value::to_text(value::find(item.attributes(), SERIES_KEY));
            let second = item.time_unix_nano() / NANOS_PER_SECOND;
            assert!(second <= NOW);
            assert_eq!(traffic.point_at(series.parse().unwrap(), second), Some(id));
        }
    }
}

#[test]
fn two_hundred_items_hold_every_kind() {
    for &signal in Signal::ALL {
        let traffic = every(signal, 1);
        for name in kind_names(signal) {
            assert!((0..200).any(|id| traffic.kind(id) == name), "{name}");
        }
    }
}

/// Adds the path of each field in `json` that holds something other than its default.
fn set_fields(path: &str, json: &Value, paths: &mut BTreeSet<String>) {
    match json {
        Value::Array(elements) => elements.iter().for_each(|one| set_fields(path, one, paths)),
        Value::Object(fields) => {
            for (name, field) in fields {
                set_fields(&format!("{path}.{name}"), field, paths);
            }
            paths.extend((!fields.is_empty()).then(|| path.to_owned()));
        }
        _ if ["", "0", "0.0", "false"].contains(&json.to_string().trim_matches('"')) => {}
        _ => drop(paths.insert(path.into())),
    }
}

#[test]
fn every_field_of_the_schema_is_set_by_some_kind() {
    for &signal in Signal::ALL {
        let one_of_each = kind_names(signal).len() as u32;
        let traffic = Generated::new(signal, one_of_each, &Kinds::Every, 1, NOW).unwrap();
        let request = json::request_from_protobuf(signal, &encoded(&traffic)).unwrap();
        let mut set = BTreeSet::new();
        set_fields("", &serde_json::from_slice(&request).unwrap(), &mut set);
        let mut unset = field_paths(signal);
        assert!(unset.len() > 50, "{unset:?}");
        // Only profiles may refer to a table of strings.
        unset.retain(|path| !set.contains(&format!(".{path}")) && !path.ends_with("Strindex"));
        assert_eq!(unset, [""; 0]);
    }
}

#[test]
fn a_request_has_several_resources_and_one_of_them_several_scopes() {
    let request = LogsData::decode(&encoded(&every(Signal::Logs, 1))[..]).unwrap();
    let scopes: Vec<_> = request.resource_logs.iter().map(|logs| logs.scope_logs.len()).collect();
    assert_eq!(scopes[..3], [2, 1, 1]);
}

#[test]
fn a_request_that_is_written_directly_holds_the_same_bytes_as_its_items() {
    for (body_bytes, ids) in
        [(None, 0..700), (Some(1), 9..11), (Some(20_000), u32::MAX - 3..u32::MAX)]
    {
        let traffic = Generated::new(Signal::Logs, u32::MAX, &Kinds::Typical, 1, 1_800_000_000);
        let traffic = traffic.unwrap().with_body_bytes(body_bytes);
        let items = ids.clone().map(|id| traffic.item(id));
        assert!(traffic.request(ids) == encode_items(Signal::Logs, items));
    }
}

#[test]
fn the_times_of_a_paced_stream_keep_up_with_the_clock() {
    let (began, rate, hours) = (1_800_000_000, 50, 30);
    for &signal in Signal::ALL {
        let count = rate * 3600 * hours;
        let traffic = Generated::new(signal, count, &Kinds::Typical, 1, began).unwrap();
        let last = traffic.paced(NonZeroU32::new(rate)).item(count - 1).time_unix_nano();
        assert_eq!(last / NANOS_PER_SECOND, began + 3600 * u64::from(hours) - AGE_SECONDS - 1);
    }
}

#[test]
fn no_item_has_a_key_twice() {
    for &signal in Signal::ALL {
        let traffic = Generated::new(signal, 200, &Kinds::Every, 1, 1_800_000_000).unwrap();
        for item in (0..200).map(|id| traffic.item(id)) {
            let Origin { resource, scope, .. } = &*item.origin;
            for list in [item.attributes(), &resource.attributes, &scope.attributes] {
                let keys: std::collections::BTreeSet<_> =
                    list.iter().map(|pair| &pair.key).collect();
                assert_eq!(keys.len(), list.len());
            }
        }
    }
}
