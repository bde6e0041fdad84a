//! The differences between two logs, grouped by cause.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, io};

use byoo_contract::{Signal, named_enum};
use roaring::RoaringBitmap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::log::{Entry, ItemLog};

/// Past this many causes, the fields that differ are no longer told apart.
const MOST_CAUSES: usize = 200;
/// An excerpt has this many characters before the first that differs, and this many in all.
const EXCERPT: [usize; 2] = [60, 240];

named_enum! {
    /// How an item differs from the reference.
    pub enum ChangeKind {
        /// It was not stored, or in fewer records.
        Missing = "missing",
        /// It was stored only now, or in more records.
        Extra = "extra",
        /// One of its fields has another value.
        Changed = "changed",
        /// It has lost a field.
        Removed = "removed",
        /// It has a new field.
        Added = "added",
        /// It is no item, but was made from them.
        Derived = "derived",
    }
}

/// What a set of differences has in common.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    /// The items' signal.
    pub signal: Signal,
    /// What happened.
    pub kind: ChangeKind,
    /// The field's path. A missing or extra record has none.
    pub field: Option<String>,
}

/// For example, `logs: body changed`.
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {} {}",
            self.signal.lowercase(),
            self.field.as_deref().unwrap_or("records"),
            self.kind
        )
    }
}

/// One field of one item, or without a field, its presence.
#[derive(Debug, Clone, Copy)]
pub struct ItemField<'a> {
    /// The item's signal.
    pub signal: Signal,
    /// Its id.
    pub id: u32,
    /// Its kind, such as `empty-body`.
    pub kind: &'a str,
    /// The field's path.
    pub field: Option<&'a str>,
}

/// The items that differ for one cause.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ItemChange {
    /// Their ids.
    pub ids: RoaringBitmap,
    /// Their kinds.
    pub kinds: BTreeSet<String>,
    /// Where they were stored.
    pub endpoints: BTreeSet<String>,
    /// What the reference has of the first of them, in full. It may hold a secret.
    pub before: Option<String>,
    /// What the other run has.
    pub after: Option<String>,
    /// A checksum of every id and value. It is the same wherever and whenever the change is.
    pub digest: u64,
}

/// How `other` differs from `reference`, apart from what `ignores` picks.
pub fn compare(
    reference: &ItemLog,
    other: &ItemLog,
    ignores: impl Fn(ItemField) -> bool,
) -> io::Result<BTreeMap<Cause, ItemChange>> {
    let mut lengths = BTreeMap::<_, usize>::new();
    for (stream, length) in [reference.lengths(), other.lengths()].concat() {
        let longest = lengths.entry(stream).or_default();
        *longest = length.max(*longest);
    }
    let mut changes = BTreeMap::new();
    for (stream, length) in &lengths {
        for block in 0..*length {
            let (mut old, mut new) = (reference.read(stream, block)?, other.read(stream, block)?);
            let kinds = old.iter().chain(&new).map(|(&id, entries)| (id, entries[0].kind.clone()));
            for (id, kind) in kinds.collect::<BTreeMap<_, _>>() {
                let [old, new] =
                    [&mut old, &mut new].map(|side| side.remove(&id).unwrap_or_default());
                for found in differences(old, new) {
                    let item = ItemField {
                        signal: stream.1,
                        id,
                        kind: &kind,
                        field: found.field.as_deref(),
                    };
                    if !ignores(item) {
                        enter(&mut changes, &stream.0, item, &found);
                    }
                }
            }
        }
    }
    Ok(changes)
}

struct Difference {
    field: Option<String>,
    before: Option<String>,
    after: Option<String>,
}

/// The differences in one item. Each of its records is compared with the one that is most like it.
fn differences(old: Vec<Entry>, new: Vec<Entry>) -> Vec<Difference> {
    let mut surplus = BTreeMap::<Fields, isize>::new();
    for (entries, sign) in [(old, 1), (new, -1)] {
        for entry in entries {
            *surplus.entry(entry.fields).or_default() += sign;
        }
    }
    let [old, mut new] = [1, -1].map(|sign| -> Vec<_> {
        surplus.iter().flat_map(|(fields, count)| (0..count * sign).map(move |_| fields)).collect()
    });
    let whole = |fields: &Fields| {
        let each: Vec<_> = fields.iter().map(|(path, value)| format!("{path}={value}")).collect();
        Some(each.join(" "))
    };
    let mut found = Vec::new();
    for before in old {
        match (0..new.len()).min_by_key(|&index| unequal(before, new[index]).count()) {
            None => found.push(Difference { field: None, before: whole(before), after: None }),
            Some(nearest) => {
                let after = new.remove(nearest);
                found.extend(unequal(before, after).map(|path| Difference {
                    field: Some(path.clone()),
                    before: before.get(path).cloned(),
                    after: after.get(path).cloned(),
                }));
            }
        }
    }
    found.extend(new.into_iter().map(|after| Difference {
        field: None,
        before: None,
        after: whole(after),
    }));
    found
}

fn unequal<'a>(before: &'a Fields, after: &'a Fields) -> impl Iterator<Item = &'a String> {
    let changed = before.iter().filter(|(path, value)| after.get(*path) != Some(value));
    changed.map(|(path, _)| path).chain(after.keys().filter(|path| !before.contains_key(*path)))
}

fn enter(
    changes: &mut BTreeMap<Cause, ItemChange>,
    endpoint: &str,
    item: ItemField,
    found: &Difference,
) {
    let Difference { field, before, after } = found;
    let kind = match (field, before, after) {
        (None, Some(_), _) => ChangeKind::Missing,
        (None, None, _) => ChangeKind::Extra,
        (_, None, _) => ChangeKind::Added,
        (_, _, None) => ChangeKind::Removed,
        _ => ChangeKind::Changed,
    };
    let mut cause = Cause { signal: item.signal, kind, field: field.clone() };
    if changes.len() >= MOST_CAUSES && !changes.contains_key(&cause) {
        cause.field = cause.field.map(|_| "other fields".into());
    }
    let first =
        || ItemChange { before: before.clone(), after: after.clone(), ..ItemChange::default() };
    let change = changes.entry(cause).or_insert_with(first);
    change.ids.insert(item.id);
    change.kinds.insert(item.kind.into());
    change.endpoints.insert(endpoint.into());
    // A whole record may have fields that vary, so only its id counts.
    let values = [field, before, after]
        .map(|text| text.as_deref().filter(|_| field.is_some()).unwrap_or_default());
    let text = format!("{}\n{}", item.id, values.join("\n"));
    change.digest = change.digest.wrapping_add(checksum(text));
}

/// FNV-1a, since the standard library's hash may change between releases.
pub fn checksum(bytes: impl AsRef<[u8]>) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.as_ref().iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

/// The parts of a value before and after a change that show it.
pub fn excerpts([before, after]: [Option<String>; 2]) -> [Option<String>; 2] {
    let pairs = before.iter().zip(&after).flat_map(|(old, new)| old.chars().zip(new.chars()));
    let skipped = pairs.take_while(|(old, new)| old == new).count().saturating_sub(EXCERPT[0]);
    let excerpt = |text: String| {
        let mut rest = text.chars().skip(skipped);
        let shown: String = rest.by_ref().take(EXCERPT[1]).collect();
        format!("{}{shown}{}", if skipped > 0 { "…" } else { "" }, rest.next().map_or("", |_| "…"))
    };
    [before.map(excerpt), after.map(excerpt)]
}
