//! Puts chunked log records together again, as a tenant's query must.

use std::collections::{BTreeMap, HashMap, HashSet};

use byoo_contract::Signal;
use byoo_mocks::vendors::Record;
use byoo_wire::otlp::proto::any_value::Value;
use byoo_wire::otlp::proto::{AnyValue, KeyValue, LogRecord};
use byoo_wire::otlp::value::{self, attribute, text};
use byoo_wire::otlp::{Body, Item};
use indexmap::IndexMap;
use parking_lot::Mutex;

use crate::summary::{Group, ItemOutcome, LedgerSummary};

const PREFIX: &str = "log.chunk.";

/// The chunks that providers which speak OTLP have stored.
pub struct Chunks {
    /// What every chunk must carry.
    enrichment: Vec<KeyValue>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    waiting: HashMap<String, BTreeMap<usize, Item>>,
    joined: HashSet<String>,
    repeats: u64,
}

impl Chunks {
    /// Expects `enrichment` on every chunk.
    pub fn new(enrichment: &IndexMap<String, String>) -> Self {
        let enrichment =
            enrichment.iter().map(|(key, value)| attribute(key, text(value))).collect();
        Self { enrichment, state: Mutex::default() }
    }

    /// The whole record, once `record` completes one. Any other record is returned as it is.
    pub fn rejoin(&self, record: &Record) -> Option<Record> {
        let (Record::Otlp(item), Some(Position { id, index, count })) = (record, position(record))
        else {
            return Some(record.clone());
        };
        let state = &mut *self.state.lock();
        if state.joined.contains(&id)
            || state.waiting.get(&id).is_some_and(|parts| parts.contains_key(&index))
        {
            state.repeats += 1;
            return None;
        }
        let parts = state.waiting.entry(id.clone()).or_default();
        parts.insert(index, item.clone());
        if !parts.keys().copied().eq(0..count) {
            return None;
        }
        let parts = state.waiting.remove(&id)?;
        state.joined.insert(id);
        self.join(parts.into_values().collect()).map(Record::Otlp)
    }

    /// A field on which chunks disagree takes the value that differs, and a key that some chunk lacks is
    /// left out, so that the ledger finds the record altered there.
    fn join(&self, parts: Vec<Item>) -> Option<Item> {
        let on_all = |pair: &&KeyValue| parts.iter().all(|part| part.attributes().contains(pair));
        let shared: Vec<_> = self.enrichment.iter().filter(on_all).cloned().collect();
        let (mut body, mut attributes, mut emptied) = (None, Vec::new(), Vec::new());
        for mut part in parts {
            let log = log_of(&mut part)?;
            merge(&mut body, log.body.take());
            let mut own = std::mem::take(&mut log.attributes);
            own.retain(|pair| !pair.key.starts_with(PREFIX) && !self.enrichment.contains(pair));
            merge_entries(&mut attributes, own);
            emptied.push(part);
        }
        attributes.extend(shared);
        let differing = emptied.iter().position(|part| *part != emptied[0]);
        let mut whole = emptied.swap_remove(differing.unwrap_or(0));
        let log = log_of(&mut whole)?;
        (log.body, log.attributes) = (body, attributes);
        Some(whole)
    }

    pub(super) fn close(&self, summary: &mut LedgerSummary) {
        let state = self.state.lock();
        let orphans = state.waiting.values().map(|parts| parts.len() as u64).sum();
        let mut add = |outcome, count, how| {
            let last_hop = format!("the vendor stored them {how}");
            summary.add(Group { count, last_hop, ..Group::new(outcome, Signal::Logs, "chunk") });
        };
        add(ItemOutcome::Duplicated, state.repeats, "more than once");
        add(ItemOutcome::Unexpected, orphans, "without their record's other chunks");
    }
}

/// Where a chunk belongs.
struct Position {
    id: String,
    index: usize,
    count: usize,
}

/// A chunk's position, if its attributes agree with each other.
fn position(record: &Record) -> Option<Position> {
    let field = |name| record.attribute(&format!("{PREFIX}{name}"));
    let (index, count) = (field("index")?.parse().ok()?, field("count")?.parse().ok()?);
    let is_consistent = index < count && field("final")? == (index + 1 == count).to_string();
    is_consistent.then_some(Position { id: field("id")?.into_owned(), index, count })
}

fn log_of(item: &mut Item) -> Option<&mut LogRecord> {
    if let Body::Log(log) = &mut item.body { Some(log) } else { None }
}

fn merge_entries(whole: &mut Vec<KeyValue>, part: Vec<KeyValue>) {
    for entry in part {
        match whole.iter_mut().find(|pair| pair.key == entry.key) {
            Some(earlier) => merge(&mut earlier.value, entry.value),
            None => whole.push(entry),
        }
    }
}

/// Adds a fragment. An empty value holds a place in a list, and an empty string a body's.
fn merge(whole: &mut Option<AnyValue>, part: Option<AnyValue>) {
    let Some(part) = part else { return };
    let slot = &mut whole.get_or_insert_default().value;
    match (slot.as_mut(), part.value) {
        (_, None) => {}
        (Some(Value::StringValue(text)), Some(Value::StringValue(more))) => text.push_str(&more),
        (Some(_), Some(Value::StringValue(more))) if more.is_empty() => {}
        (Some(Value::BytesValue(bytes)), Some(Value::BytesValue(more))) => bytes.extend(more),
        (Some(Value::KvlistValue(map)), Some(Value::KvlistValue(more))) => {
            merge_entries(&mut map.values, more.values);
        }
        (Some(Value::ArrayValue(list)), Some(Value::ArrayValue(more))) => {
            list.values.resize_with(list.values.len().max(more.values.len()), AnyValue::default);
            for (element, fragment) in list.values.iter_mut().zip(more.values) {
                let mut merged = Some(std::mem::take(element));
                merge(&mut merged, Some(fragment));
                *element = merged.unwrap_or_default();
            }
        }
        (None, part) => *slot = part,
        (Some(Value::StringValue(text)), part) if text.is_empty() => *slot = part,
        // A value that cannot be split has come twice.
        (Some(earlier), Some(part)) => *slot = Some(value::array([earlier.clone(), part])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunk(index: usize, body: &str, origin: bool) -> Record {
        let pairs = [
            ("log.chunk.id", "a".into()),
            ("log.chunk.index", index.to_string()),
            ("log.chunk.count", "2".into()),
            ("log.chunk.final", (index == 1).to_string()),
        ];
        let pairs = pairs.into_iter().chain(origin.then(|| ("origin", "byoo".into())));
        let attributes = pairs.map(|(key, value)| attribute(key, text(value))).collect();
        let log =
            LogRecord { body: Some(value::any(text(body))), attributes, ..LogRecord::default() };
        Record::Otlp(Item { origin: std::sync::Arc::default(), body: Body::Log(log) })
    }

    fn chunks() -> Chunks {
        Chunks::new(&[("origin".into(), "byoo".into())].into())
    }

    #[test]
    fn a_record_has_the_enrichment_only_if_every_chunk_does() {
        for on_both in [true, false] {
            let chunks = chunks();
            assert!(chunks.rejoin(&chunk(1, "b", on_both)).is_none());
            let whole = chunks.rejoin(&chunk(0, "a", true)).unwrap();
            assert!(whole.to_json().to_string().contains(r#""body":{"stringValue":"ab"}"#));
            assert_eq!(whole.attribute("origin").is_some(), on_both);
        }
    }

    #[test]
    fn a_repeated_or_lone_chunk_is_reported() {
        let (chunks, mut summary) = (chunks(), LedgerSummary::default());
        for _ in 0..2 {
            assert!(chunks.rejoin(&chunk(0, "a", true)).is_none());
        }
        chunks.close(&mut summary);
        assert_eq!((summary.counts.duplicated, summary.counts.unexpected), (1, 1));
    }
}
