use std::collections::BTreeMap;

use byoo_contract::Signal;
use byoo_mocks::vendors::Record;
use byoo_mocks::workloads::{Generated, Kinds, Traffic};
use byoo_wire::otlp::value::{any, attribute, text};
use byoo_wire::otlp::{Body, Item};

use super::{Cause, ItemChange, ItemLog, compare};

/// The log of a run at the time `now`, in which `edit` gives the records of each item.
fn log(count: u32, now: u64, edit: impl Fn(u32, Item) -> Vec<Item>) -> ItemLog {
    let traffic = Generated::new(Signal::Logs, count, &Kinds::Typical, 1, now).unwrap();
    let log = ItemLog::default();
    // The order of arrival differs between runs too.
    for id in (0..count).map(|id| if now.is_multiple_of(2) { id } else { count - 1 - id }) {
        for item in edit(id, traffic.item(id)) {
            log.add("a", &traffic, id, &Record::Otlp(item));
        }
    }
    log
}

fn changes(edit: impl Fn(u32, Item) -> Vec<Item>) -> BTreeMap<Cause, ItemChange> {
    let reference = log(6, 1_700_000_000, |_, item| vec![item]);
    compare(&reference, &log(6, 1_700_000_077, edit), |_| false).unwrap()
}

fn told(changes: &BTreeMap<Cause, ItemChange>) -> Vec<String> {
    changes
        .iter()
        .map(|(cause, change)| format!("{cause} {:?}", Vec::from_iter(&change.ids)))
        .collect()
}

fn with(mut item: Item, key: &str, value: &str) -> Item {
    item.attributes_mut().push(attribute(key, text(value)));
    item
}

#[test]
fn the_time_order_and_ids_of_a_run_are_no_change() {
    let run = |now, id: &str| log(6, now, |_, item| vec![with(item, "function_id", id)]);
    let first = run(1_700_000_000, "0e0c0cbb-53a4-4c07-9d52-1f0f0c3b7a11");
    let second = run(1_700_000_077, "7d1f3c52-0000-4c07-9d52-1f0f0c3b7a12");
    assert_eq!(compare(&first, &second, |_| false).unwrap(), BTreeMap::new());
}

#[test]
fn each_difference_is_grouped_by_its_cause() {
    let found = changes(|id, mut item| {
        let Body::Log(record) = &mut item.body else { unreachable!() };
        match id {
            0 => return Vec::new(),
            1 => return vec![item.clone(), item],
            2 | 3 => record.body = Some(any(text("KEY"))),
            4 => record.time_unix_nano += 1_000_000,
            _ => return vec![with(item, "more", "x")],
        }
        vec![item]
    });
    assert_eq!(
        told(&found),
        [
            "logs: records missing [0]",
            "logs: records extra [1]",
            "logs: body changed [2, 3]",
            "logs: timeUnixNano changed [4]",
            "logs: attributes.more added [5]",
        ]
    );
    let after: Vec<_> =
        found.values().skip(2).filter_map(|change| change.after.as_deref()).collect();
    assert_eq!(after, ["\"KEY\"", "\"{its time +1000000 ns}\"", "\"x\""]);
}

#[test]
fn the_digest_tells_which_items_changed_and_to_what() {
    let digest = |which, value| {
        let found =
            changes(|id, item| vec![if id == which { with(item, "k", value) } else { item }]);
        found.into_values().next().unwrap().digest
    };
    assert_eq!(digest(1, "a"), digest(1, "a"));
    assert_ne!(digest(1, "a"), digest(2, "a"));
    assert_ne!(digest(1, "a"), digest(1, "b"));
}

#[test]
fn a_large_run_is_kept_on_disk_and_read_back_whole() {
    let padding = "x".repeat(8000);
    let run = |now, lost| {
        log(1200, now, |id, item| Vec::from_iter((id != lost).then(|| with(item, "k", &padding))))
    };
    let (first, second) = (run(1_700_000_000, 3), run(1_700_000_001, 1100));
    let (in_memory, on_disk) = first.bytes_in_memory_and_on_disk();
    assert!(in_memory <= 4 << 20 && on_disk > 6 << 20, "{in_memory} {on_disk}");
    let found = compare(&first, &second, |_| false).unwrap();
    assert_eq!(told(&found), ["logs: records missing [1100]", "logs: records extra [3]"]);
}
