//! Recognises an unchanged OTLP item from its bytes, without decoding it.
//!
//! A fingerprint is the sum of the hashes of an item's fields, and of those of its metric, scope
//! and resource. So it ignores the order of fields and of attributes, and nothing else that has a
//! meaning. Equal fingerprints mean equal items. Unequal ones prove nothing, since an encoder has
//! other freedoms too, and the ledger then decodes and compares.
//!
//! It shares no code with the sidecar, which has a protobuf reader of its own.
#![expect(clippy::inline_always, reason = "a call costs as much as reading a field")]

mod fields;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use byoo_contract::Signal;
use byoo_mocks::workloads::{ID_KEY, SERIES_KEY};
use byoo_wire::otlp::proto::Resource;
use foldhash::quality::FixedState;
use prost::Message;

use self::fields::{Field, Fields};
use crate::changes::{Changes, Edits};

/// Drawn anew in each process, so that no change to an item can cancel out every time.
static SEED: LazyLock<u64> = LazyLock::new(|| std::hash::RandomState::new().hash_one(0));

/// One type of message.
#[derive(Clone, Copy)]
struct Layout {
    /// Keeps a field from passing for one of another message.
    level: u8,
    /// The number of its attributes' field.
    attributes: u8,
    /// The fields that the Collector writes even when they are empty. They then mean nothing.
    written_empty: &'static [u8],
}

const NONE: u8 = 0;
const RESOURCE_GROUP: Layout = Layout { level: 1, attributes: NONE, written_empty: &[] };
const RESOURCE: Layout = Layout { level: 2, attributes: 1, written_empty: &[] };
const SCOPE_GROUP: Layout = Layout { level: 3, attributes: NONE, written_empty: &[] };
const SCOPE: Layout = Layout { level: 4, attributes: 3, written_empty: &[] };
const METRIC: Layout = Layout { level: 5, attributes: NONE, written_empty: &[] };
const METRIC_DATA: Layout = Layout { level: 6, attributes: NONE, written_empty: &[] };
const LOG: Layout = Layout { level: 7, attributes: 6, written_empty: &[5, 9, 10] };
const SPAN: Layout = Layout { level: 8, attributes: 9, written_empty: &[4, 15] };

/// The points in this field of a metric, if it is one that holds points.
fn point_layout(number: u8) -> Option<Layout> {
    let attributes = match number {
        5 | 7 | 11 => 7,
        9 => 9,
        10 => 1,
        _ => return None,
    };
    Some(Layout { level: 16 + number, attributes, written_empty: &[] })
}

/// What one item's bytes say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ItemPrint {
    /// Zero if it has none.
    pub fingerprint: u64,
    /// A log's or span's id, or a point's series.
    pub marker: Option<u32>,
    /// A point's time.
    pub unix_nanos: u64,
}

/// Each item of a request as it is. It gives nothing if the request is laid out in a way that only
/// a full decoder should interpret.
pub fn of_stored(signal: Signal, request: &[u8]) -> Option<Vec<ItemPrint>> {
    Walk::over(signal, request, None)
}

/// Each item of a request as it should be once a collector has made these changes.
pub fn of_sent(signal: Signal, request: &[u8], changes: &Changes) -> Option<Vec<ItemPrint>> {
    let keeps_each_item = changes.sampled.is_none() && !changes.chunked;
    keeps_each_item.then(|| Walk::over(signal, request, Some(changes)))?
}

struct Walk<'a> {
    signal: Signal,
    seed: u64,
    resource_edits: Option<&'a Edits>,
    /// An item that has one of these keys gets no fingerprint.
    edited_keys: Vec<&'a [u8]>,
    /// The attributes that every other item gains, encoded.
    added: Vec<Vec<u8>>,
    items: Vec<ItemPrint>,
}

/// The sum of one message's hashes.
struct Sum {
    layout: Layout,
    seed: u64,
    total: u64,
    /// How often each field has occurred. The order of a list, and of repeats, has a meaning.
    occurrences: [u32; 17],
}

impl Sum {
    #[inline(always)]
    fn add(&mut self, field: Field) -> Option<()> {
        if field.number == self.layout.attributes {
            self.add_attribute(field.key_and_value()?);
            return Some(());
        }
        let count = self.occurrences.get_mut(usize::from(field.number))?;
        let position = std::mem::replace(count, *count + 1);
        let means_nothing = position == 0
            && field.is_empty_message()
            && self.layout.written_empty.contains(&field.number);
        if !means_nothing {
            self.add_hash([field.number, field.wire_type], position, [field.value]);
        }
        Some(())
    }

    #[inline(always)]
    fn add_attribute(&mut self, [key, value]: [&[u8]; 2]) {
        self.add_hash([self.layout.attributes, 0], key.len() as u32, [key, value]);
    }

    #[inline(always)]
    fn add_hash<const N: usize>(&mut self, tag: [u8; 2], position: u32, parts: [&[u8]; N]) {
        let place = u32::from_le_bytes([self.layout.level, tag[0], tag[1], 0]);
        let place =
            (u64::from(place) << 32 | u64::from(position)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let seed = self.seed ^ place ^ parts[N - 1].len() as u64;
        let mut hasher = FixedState::with_seed(seed).build_hasher();
        for part in parts {
            hasher.write(part);
        }
        self.total = self.total.wrapping_add(hasher.finish());
    }
}

impl<'a> Walk<'a> {
    fn over(
        signal: Signal,
        request: &[u8],
        changes: Option<&'a Changes>,
    ) -> Option<Vec<ItemPrint>> {
        let (mut edited_keys, mut added) = (Vec::new(), Vec::new());
        if let Some(Changes { attributes, .. }) = changes {
            edited_keys.extend(attributes.keys().map(str::as_bytes));
            attributes.apply(&mut added);
        }
        let mut walk = Self {
            signal,
            seed: *SEED,
            resource_edits: changes.map(|all| &all.resource).filter(|edits| !edits.is_empty()),
            edited_keys,
            added: added.iter().map(Message::encode_to_vec).collect(),
            items: Vec::new(),
        };
        for field in Fields::of(request) {
            walk.resource_group(field?.message(1)?)?;
        }
        Some(walk.items)
    }

    fn sum(&self, layout: Layout) -> Sum {
        Sum { layout, seed: self.seed, total: 0, occurrences: [0; 17] }
    }

    fn hash(&self, layout: Layout, message: &[u8]) -> Option<u64> {
        let mut sum = self.sum(layout);
        Fields::of(message).try_for_each(|field| sum.add(field?))?;
        Some(sum.total)
    }

    /// Walks a message that holds items further down. `inner` takes the fields that it knows, and
    /// gives what they add to those items. All other fields are added to them as they are.
    fn holder(
        &mut self,
        layout: Layout,
        message: &[u8],
        mut inner: impl FnMut(&mut Self, Field) -> Option<Taken>,
    ) -> Option<()> {
        let (first, mut sum, mut has_single) = (self.items.len(), self.sum(layout), false);
        for field in Fields::of(message) {
            let field = field?;
            match inner(self, field)? {
                Taken::No => sum.add(field)?,
                Taken::Repeated => {}
                // A decoder would merge the two, or drop the first.
                Taken::Single(_) if has_single => return None,
                Taken::Single(hash) => {
                    (sum.total, has_single) = (sum.total.wrapping_add(hash), true);
                }
            }
        }
        self.add_to_items_from(first, sum.total);
        Some(())
    }

    fn add_to_items_from(&mut self, first: usize, hash: u64) {
        for item in self.items[first..].iter_mut().filter(|item| item.fingerprint != 0) {
            item.fingerprint = item.fingerprint.wrapping_add(hash);
        }
    }

    fn resource_group(&mut self, message: &[u8]) -> Option<()> {
        self.holder(RESOURCE_GROUP, message, |walk, field| match field.number {
            1 => walk.resource(field.message(1)?).map(Taken::Single),
            2 => walk.scope_group(field.message(2)?).map(|()| Taken::Repeated),
            _ => Some(Taken::No),
        })
    }

    fn resource(&self, message: &[u8]) -> Option<u64> {
        let Some(edits) = self.resource_edits else { return self.hash(RESOURCE, message) };
        let mut resource = Resource::decode(message).ok()?;
        edits.apply(&mut resource.attributes);
        self.hash(RESOURCE, &resource.encode_to_vec())
    }

    fn scope_group(&mut self, message: &[u8]) -> Option<()> {
        let (first, signal) = (self.items.len(), self.signal);
        self.holder(SCOPE_GROUP, message, |walk, field| match (field.number, signal) {
            (1, _) => walk.hash(SCOPE, field.message(1)?).map(Taken::Single),
            (2, Signal::Logs) => walk.item(LOG, field.message(2)?),
            (2, Signal::Traces) => walk.item(SPAN, field.message(2)?),
            (2, Signal::Metrics) => walk.metric(field.message(2)?).map(|()| Taken::Repeated),
            _ => Some(Taken::No),
        })?;
        match signal {
            Signal::Logs => self.add_attributes(LOG, first),
            Signal::Traces => self.add_attributes(SPAN, first),
            Signal::Metrics => Some(()),
        }
    }

    fn metric(&mut self, message: &[u8]) -> Option<()> {
        self.holder(METRIC, message, |walk, data| {
            let Some(points) = point_layout(data.number) else { return Some(Taken::No) };
            let first = walk.items.len();
            walk.holder(METRIC_DATA, data.message(data.number)?, |walk, field| {
                match field.number {
                    1 => walk.item(points, field.message(1)?),
                    _ => Some(Taken::No),
                }
            })?;
            walk.add_attributes(points, first).map(|()| Taken::Single(0))
        })
    }

    /// Gives the items from `first` on the attributes that a collector adds.
    fn add_attributes(&mut self, layout: Layout, first: usize) -> Option<()> {
        let mut sum = self.sum(layout);
        for attribute in &self.added {
            sum.add(Field::of_message(layout.attributes, attribute))?;
        }
        self.add_to_items_from(first, sum.total);
        Some(())
    }

    fn item(&mut self, layout: Layout, message: &[u8]) -> Option<Taken> {
        let is_point = self.signal == Signal::Metrics;
        let marker_key = if is_point { SERIES_KEY } else { ID_KEY };
        let (mut sum, mut item, mut is_edited) = (self.sum(layout), ItemPrint::default(), false);
        for field in Fields::of(message) {
            let field = field?;
            if field.number == layout.attributes {
                let [key, value] = field.key_and_value()?;
                sum.add_attribute([key, value]);
                is_edited |= self.edited_keys.contains(&key);
                if key == marker_key.as_bytes() {
                    item.marker = number_in(Fields::of(value).next()??.message(1)?);
                }
                continue;
            }
            sum.add(field)?;
            if is_point && field.number == 3 {
                item.unix_nanos = u64::from_le_bytes(field.value.try_into().ok()?);
            }
        }
        item.fingerprint = if is_edited { 0 } else { sum.total };
        self.items.push(item);
        Some(Taken::Repeated)
    }
}

/// The number that decimal digits spell.
fn number_in(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0_u32, |number, &digit| {
        number.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?)
    })
}

/// What became of a field of a message that holds items.
enum Taken {
    /// It is an ordinary field.
    No,
    /// It is one of a list, and its items have been added.
    Repeated,
    /// It may occur only once, and adds this to the message's items.
    Single(u64),
}
