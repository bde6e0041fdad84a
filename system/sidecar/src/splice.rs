//! Editing and cutting batches without decoding them.
//!
//! A walk copies each item's bytes into a [`Packer`], which rebuilds the resource, scope and
//! metric around whatever it is given. A container that ends up empty is left out.

use std::ops::Range;

use byoo_contract::Signal;
use byoo_wire::protobuf::{Field, OpenMessage, Writer, fields};

use crate::Batch;

/// What surrounds an item, outermost first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// `ResourceLogs` and its like. Field 1 is the resource.
    Resource,
    /// `ScopeLogs` and its like. Field 1 is the scope.
    Scope,
    /// `Metric`.
    Metric,
    /// `Gauge`, `Sum` and their like.
    Data,
}

/// A log record, span or data point.
#[derive(Debug, Clone, Copy)]
pub struct Item<'a> {
    /// The item as a field of its container.
    pub field: Field<'a>,
    /// The number of its `attributes` field.
    pub attributes: u32,
}

/// What a processor does on a walk.
pub trait Editor<'a> {
    /// Meets a container before its items. `false` drops them all.
    fn enter(&mut self, _level: Level, _container: &'a [u8]) -> bool {
        true
    }

    /// Puts the item in `out`, changed or not, any number of times.
    fn item(&mut self, item: Item<'a>, out: &mut Packer<'_>);
}

/// An editor that looks only at items.
pub struct EachItem<F>(pub F);

impl<'a, F: FnMut(Item<'a>, &mut Packer<'_>)> Editor<'a> for EachItem<F> {
    #[inline]
    fn item(&mut self, item: Item<'a>, out: &mut Packer<'_>) {
        self.0(item, out);
    }
}

/// The most that one batch may hold. A single item larger than `bytes` travels alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    /// Items.
    pub items: usize,
    /// Encoded bytes.
    pub bytes: usize,
}

impl Size {
    /// No limit.
    pub const ANY: Self = Self { items: usize::MAX, bytes: usize::MAX };

    /// A limit on items alone.
    pub const fn items(items: usize) -> Self {
        Self { items, ..Self::ANY }
    }

    /// A limit on bytes alone.
    pub const fn bytes(bytes: usize) -> Self {
        Self { bytes, ..Self::ANY }
    }
}

/// Passes a batch through an editor. `growth` guesses how many bytes each item gains.
pub fn edit<'a>(batch: &'a Batch, growth: usize, editor: &mut impl Editor<'a>) -> Batch {
    let mut edited = Batch { signal: batch.signal, bytes: [].as_slice().into(), items: 0 };
    pack(batch, Size::ANY, growth, editor, &mut |whole| edited = whole);
    edited
}

/// Cuts a batch into pieces of at most `size`, in order.
pub fn cut(batch: Batch, size: Size, mut each: impl FnMut(Batch)) {
    if batch.items <= size.items && batch.bytes.len() <= size.bytes {
        return each(batch);
    }
    let mut copy = EachItem(|item: Item<'_>, out: &mut Packer<'_>| out.keep(item));
    pack(&batch, size, 0, &mut copy, &mut each);
}

/// Cuts a batch in two by its count of items, unless it has only one.
pub fn halve(batch: Batch) -> Option<[Batch; 2]> {
    let mut halves = Vec::new();
    let half = Size::items(batch.items.div_ceil(2));
    cut(batch, half, |piece| halves.push(piece));
    halves.try_into().ok()
}

fn pack<'a>(
    batch: &'a Batch,
    size: Size,
    growth: usize,
    editor: &mut impl Editor<'a>,
    each: &mut dyn FnMut(Batch),
) {
    let item_bytes = batch.bytes.len().div_ceil(batch.items.max(1)) + growth;
    let capacity = (item_bytes * batch.items.min(size.items)).min(size.bytes);
    let mut packer = Packer {
        signal: batch.signal,
        size,
        capacity,
        growth,
        each,
        headers: Vec::new(),
        path: Vec::new(),
        open: Vec::new(),
        out: Vec::new(),
        items: 0,
    };
    for group in fields(&batch.bytes).filter(|field| field.number == 1) {
        walk(Level::Resource, &group, editor, &mut packer);
    }
    packer.emit();
}

fn walk<'a>(level: Level, node: &Field<'a>, editor: &mut impl Editor<'a>, out: &mut Packer<'_>) {
    if !editor.enter(level, node.bytes) {
        return;
    }
    let is_child = |number| match level {
        Level::Resource | Level::Scope => number == 2,
        Level::Metric => matches!(number, 5 | 7 | 9..=11),
        Level::Data => number == 1,
    };
    let start = out.headers.len();
    let mut children = 0;
    for field in fields(node.bytes) {
        if is_child(field.number) {
            children += 1;
        } else {
            out.headers.extend_from_slice(field.raw);
        }
    }
    let guess = node.bytes.len() + children * out.growth;
    out.path.push(Container { number: node.number, header: start..out.headers.len(), guess });

    // What lies within: more containers, or items with their attributes in this field.
    let within = match (level, out.signal, node.number) {
        (Level::Resource, ..) => Ok(Level::Scope),
        (Level::Scope, Signal::Metrics, _) => Ok(Level::Metric),
        (Level::Metric, ..) => Ok(Level::Data),
        (Level::Scope, Signal::Logs, _) => Err(6),
        (Level::Scope, Signal::Traces, _) | (Level::Data, _, 9) => Err(9),
        (Level::Data, _, 10) => Err(1),
        (Level::Data, ..) => Err(7),
    };
    for field in fields(node.bytes).filter(|field| is_child(field.number)) {
        match within {
            Ok(level) => walk(level, &field, editor, out),
            Err(attributes) => editor.item(Item { field, attributes }, out),
        }
    }
    out.path.pop();
    out.headers.truncate(start);
    out.close_to(out.path.len());
}

/// A container that the walk is inside.
struct Container {
    number: u32,
    /// Its fields other than its children, in [`Packer::headers`].
    header: Range<usize>,
    guess: usize,
}

/// Builds batches from items.
pub struct Packer<'e> {
    signal: Signal,
    size: Size,
    capacity: usize,
    growth: usize,
    each: &'e mut dyn FnMut(Batch),
    headers: Vec<u8>,
    path: Vec<Container>,
    /// The outer part of `path` that `out` has opened so far.
    open: Vec<OpenMessage>,
    out: Vec<u8>,
    items: usize,
}

impl Packer<'_> {
    /// The most that the tags and lengths of four containers take.
    const FRAMING: usize = 4 * 6;

    /// Adds an item unchanged.
    #[inline]
    pub fn keep(&mut self, item: Item<'_>) {
        self.make_room(item.field.raw.len());
        self.out.extend_from_slice(item.field.raw);
    }

    /// Adds an item of about `length` bytes in the place of `item`. `write` appends its fields.
    #[inline]
    pub fn put(&mut self, item: Item<'_>, length: usize, write: impl FnOnce(&mut Vec<u8>)) {
        self.make_room(length);
        self.out.put_message_near(item.field.number, length, write);
    }

    #[inline]
    fn make_room(&mut self, length: usize) {
        let unopened = self.path.get(self.open.len());
        let headers = unopened.map_or(0, |first| self.headers.len() - first.header.start);
        let needed = self.out.len() + headers + length + Self::FRAMING;
        if self.items >= self.size.items || needed > self.size.bytes {
            self.emit();
        }
        if self.items == 0 {
            self.out.reserve(self.capacity);
        }
        for container in &self.path[self.open.len()..] {
            let guess = container.guess.min(self.capacity);
            self.open.push(self.out.open_message(container.number, guess));
            self.out.extend_from_slice(&self.headers[container.header.clone()]);
        }
        self.items += 1;
    }

    #[inline]
    fn close_to(&mut self, depth: usize) {
        while self.open.len() > depth
            && let Some(message) = self.open.pop()
        {
            self.out.close_message(message);
        }
    }

    fn emit(&mut self) {
        self.close_to(0);
        if self.items > 0 {
            let bytes = std::mem::take(&mut self.out).into();
            (self.each)(Batch {
                signal: self.signal,
                bytes,
                items: std::mem::take(&mut self.items),
            });
        }
    }
}
