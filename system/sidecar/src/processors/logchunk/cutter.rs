//! Deals a record's leaves out to chunks: the body, then attributes and map entries by key.
//!
//! A fragment costs its own length and that of the keys and indexes that lead to it.

use std::ops::Range;

use byoo_wire::otlp::proto::{AnyValue, KeyValue, LogRecord};
use byoo_wire::otlp::value::{self, Value};

/// The most that one record's chunks may come to. Repeated keys, padding and chunk attributes can
/// make them far larger than the record, which then stays whole.
/// Limit: all the chunks of one log record.
/// Past it: it stays whole, and counts as an error of `logchunk`.
const MAX_OUTPUT: usize = 128 << 20;
/// About what a chunk's own attributes take in memory.
const CHUNK_OVERHEAD: usize = 1024;

/// The size that is compared with the limit.
pub fn size(record: &LogRecord) -> usize {
    value_size(value::of(record.body.as_ref())) + entries_size(&record.attributes)
}

fn entries_size(entries: &[KeyValue]) -> usize {
    entries.iter().map(|entry| entry.key.len() + value_size(value::of(entry.value.as_ref()))).sum()
}

fn value_size(value: Option<&Value>) -> usize {
    match value {
        Some(Value::BytesValue(bytes)) => bytes.len(),
        Some(Value::KvlistValue(map)) => entries_size(&map.values),
        Some(Value::ArrayValue(it)) => {
            it.values.iter().map(|element| value_size(element.value.as_ref())).sum()
        }
        Some(Value::DoubleValue(number)) => {
            crate::exporters::translate::json::double_text(*number).len()
        }
        scalar => value::to_text(scalar).len(),
    }
}

/// The record's chunks, in order, all with this id.
pub fn cut(mut record: LogRecord, limit: usize, id: &str) -> Option<Vec<LogRecord>> {
    let original_size = size(&record);
    let (body, attributes) = (record.body.take(), std::mem::take(&mut record.attributes));
    let body = value::of(body.as_ref());
    let overhead = CHUNK_OVERHEAD + prost::Message::encoded_len(&record);
    let mut cutter =
        Cutter { limit, overhead, chunks: Vec::new(), path: Vec::new(), in_body: true, output: 0 };
    if body.is_some_and(|body| *body != value::text("")) {
        cutter.visit(body)?;
    }
    cutter.in_body = false;
    cutter.visit_entries(&attributes)?;

    let (count, mut offset) = (cutter.chunks.len(), 0);
    let chunks = cutter.chunks.into_iter().enumerate().map(|(index, chunk)| {
        let Chunk { body: part, attributes, paths, cost } = chunk;
        let mut attributes = match attributes.value {
            Some(Value::KvlistValue(map)) => map.values,
            _ => Vec::new(),
        };
        let number = |number: usize| Value::IntValue(number as i64);
        let marks = [
            ("id", value::text(id)),
            ("index", number(index)),
            ("count", number(count)),
            ("offset_bytes", number(offset)),
            ("original_size_bytes", number(original_size)),
            ("final", Value::BoolValue(index + 1 == count)),
        ];
        let paths = (!paths.is_empty()).then(|| ("structured_paths", value::array(paths)));
        for (name, mark) in marks.into_iter().chain(paths) {
            attributes.push(value::attribute(format!("log.chunk.{name}"), mark));
        }
        offset += cost;
        let body = part.value.or(body.map(|_| value::text(""))).map(value::any);
        LogRecord { body, attributes, ..record.clone() }
    });
    Some(chunks.collect())
}

#[derive(Default)]
struct Chunk {
    body: AnyValue,
    /// A map.
    attributes: AnyValue,
    /// JSON Pointers to the fragments that lie within containers.
    paths: Vec<Value>,
    cost: usize,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

struct Cutter<'a> {
    limit: usize,
    overhead: usize,
    chunks: Vec<Chunk>,
    /// The way to the value at hand, from the body or from the map of attributes.
    path: Vec<Step<'a>>,
    in_body: bool,
    output: usize,
}

impl<'a> Cutter<'a> {
    fn visit_entries(&mut self, entries: &'a [KeyValue]) -> Option<()> {
        let mut sorted: Vec<_> = entries.iter().collect();
        sorted.sort_by_key(|entry| &entry.key);
        sorted.iter().try_for_each(|child| {
            self.descend(Step::Key(&child.key), value::of(child.value.as_ref()))
        })
    }

    fn descend(&mut self, step: Step<'a>, value: Option<&'a Value>) -> Option<()> {
        self.path.push(step);
        self.visit(value)?;
        self.path.pop().map(drop)
    }

    fn visit(&mut self, value: Option<&'a Value>) -> Option<()> {
        match value {
            Some(Value::KvlistValue(map)) if !map.values.is_empty() => {
                self.visit_entries(&map.values)
            }
            Some(Value::ArrayValue(array)) if !array.values.is_empty() => {
                let mut elements = array.values.iter().enumerate();
                elements
                    .try_for_each(|(index, it)| self.descend(Step::Index(index), it.value.as_ref()))
            }
            Some(Value::StringValue(text)) if !text.is_empty() => self.deal(
                text.len(),
                |end| text.floor_char_boundary(end),
                |range| value::text(&text[range]),
            ),
            Some(Value::BytesValue(bytes)) if !bytes.is_empty() => self.deal(
                bytes.len(),
                |end| end.min(bytes.len()),
                |range| Value::BytesValue(bytes[range].to_vec()),
            ),
            whole => {
                let cost = self.path_cost() + value_size(whole);
                self.place(whole.cloned(), cost)
            }
        }
    }

    /// Fills chunks with a string or bytes. `boundary` moves a position back to one fit to cut at.
    fn deal(
        &mut self,
        length: usize,
        boundary: impl Fn(usize) -> usize,
        fragment: impl Fn(Range<usize>) -> Value,
    ) -> Option<()> {
        let (path_cost, mut start) = (self.path_cost(), 0);
        while start < length {
            let used = self.chunks.last().map_or(0, |chunk| chunk.cost);
            // The room left in this chunk, or else in a new one. If its keys leave no room even
            // there, the rest goes whole.
            let ends =
                [used, 0].map(|used| boundary(start + self.limit.saturating_sub(used + path_cost)));
            let end = ends.into_iter().find(|end| *end > start).unwrap_or(length);
            self.place(Some(fragment(start..end)), path_cost + end - start)?;
            start = end;
            // A chunk holds one fragment of a leaf, even if a shorter character would still fit.
            if start < length {
                self.open();
            }
        }
        Some(())
    }

    fn path_cost(&self) -> usize {
        let cost = |step: &Step<'_>| match step {
            Step::Key(key) => key.len(),
            Step::Index(index) => itoa::Buffer::new().format(*index).len(),
        };
        self.path.iter().map(cost).sum()
    }

    fn open(&mut self) {
        self.chunks.push(Chunk::default());
        self.output += self.overhead;
    }

    /// Puts a fragment in the last chunk, or in a new one if it does not fit there.
    fn place(&mut self, fragment: Option<Value>, cost: usize) -> Option<()> {
        let fits = |used| used == 0 || used < self.limit && used + cost <= self.limit;
        if !self.chunks.last().is_some_and(|chunk| fits(chunk.cost)) {
            self.open();
        }
        let is_container = matches!(fragment, Some(Value::ArrayValue(_) | Value::KvlistValue(_)));
        let structured = is_container || self.path.len() > usize::from(!self.in_body);
        let pointer = structured.then(|| self.pointer());
        self.output += cost + pointer.as_ref().map_or(0, String::len);

        let chunk = self.chunks.last_mut()?;
        chunk.cost += cost;
        chunk.paths.extend(pointer.map(value::text));
        let mut slot = if self.in_body { &mut chunk.body } else { &mut chunk.attributes };
        for step in &self.path {
            slot = enter(slot, *step, &mut self.output)?;
        }
        slot.value = fragment;
        (self.output <= MAX_OUTPUT).then_some(())
    }

    fn pointer(&self) -> String {
        let root = if self.in_body { "/body" } else { "/attributes" };
        self.path.iter().fold(root.to_owned(), |pointer, step| match step {
            Step::Key(key) => pointer + "/" + &key.replace('~', "~0").replace('/', "~1"),
            Step::Index(index) => pointer + "/" + itoa::Buffer::new().format(*index),
        })
    }
}

/// The place one step within `slot`, made if need be. Earlier places in an array stay empty.
fn enter<'v>(
    slot: &'v mut AnyValue,
    step: Step<'_>,
    output: &mut usize,
) -> Option<&'v mut AnyValue> {
    let empty = || if let Step::Key(_) = step { value::map([]) } else { value::array([]) };
    match (slot.value.get_or_insert_with(empty), step) {
        (Value::KvlistValue(map), Step::Key(key)) => {
            if map.values.last().is_none_or(|last| last.key != key) {
                map.values.push(KeyValue { key: key.into(), ..KeyValue::default() });
            }
            Some(map.values.last_mut()?.value.get_or_insert_default())
        }
        (Value::ArrayValue(array), Step::Index(index)) => {
            *output += (index + 1).saturating_sub(array.values.len()) * size_of::<AnyValue>();
            array.values.resize(index + 1, AnyValue::default());
            array.values.last_mut()
        }
        // One key twice, with values of different kinds.
        _ => None,
    }
}
