//! An expected record in a vendor's own data model, and its comparison with a stored one.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use byoo_mocks::vendors::{Native, NativeKind, Record};
use byoo_wire::otlp::value::{self, Value as Otlp};
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::bins::Bins;
use super::difference::Difference;
use super::reading::is_too_wide;

/// What each key of an object must hold. Any other key is a difference.
pub type Wants = IndexMap<Cow<'static, str>, Want>;

/// One record that a vendor should store.
#[derive(Clone)]
pub struct Pattern {
    pub(super) kind: NativeKind,
    pub(super) unix_nanos: RangeInclusive<u64>,
    pub(super) fields: Wants,
    pub(super) attributes: Wants,
    /// Whether the sender may add an attribute with this key for its own use.
    pub(super) ignores: fn(&str) -> bool,
}

/// What one field must hold.
#[derive(Debug, Clone, PartialEq)]
pub enum Want {
    /// This value. Numbers are equal whether or not they are written with a fraction.
    Is(Value),
    /// A string that holds this value as JSON, in any spelling and order of keys.
    Json(Value),
    /// The start of this text, with at least the characters that fit in so many bytes.
    /// With no text, any that fills them.
    Start(String, usize),
    /// A number in this range.
    Within(RangeInclusive<f64>),
    /// These comma-separated tags in any order, and perhaps some of those.
    Tags {
        required: Vec<String>,
        optional: Vec<String>,
    },
    /// A sketch's bins.
    Bins(Bins),
    Object(Wants),
    List(Vec<Want>),
    /// A list that has each of these, and perhaps more.
    Includes(Vec<Want>),
    Either(Vec<Want>),
    Nothing,
    /// Whatever the sender likes, or nothing: it says nothing about the item.
    Anything,
}

impl Want {
    pub fn is(value: impl Into<Value>) -> Self {
        Self::Is(value.into())
    }

    pub fn number(number: f64) -> Self {
        Self::Is(Native::number(number))
    }

    /// The result of arithmetic on floats of about this `scale`.
    pub fn about(number: f64, scale: f64) -> Self {
        let slack = scale.abs() * 1e-12;
        Self::Within(number - slack..=number + slack)
    }

    /// An attribute in a place that holds only strings.
    pub fn text(attribute: Option<&Otlp>) -> Self {
        match value::to_json(attribute) {
            json @ (Value::Array(_) | Value::Object(_)) => Self::Json(json),
            json if json.is_f64() => Self::Json(json),
            // Go's spelling is as good as JavaScript's.
            json if matches!(attribute, Some(Otlp::DoubleValue(number)) if number.is_infinite()) => {
                let short = if json == "Infinity" { "+Inf" } else { "-Inf" };
                Self::Either(vec![Self::Is(json), Self::is(short)])
            }
            _ => Self::is(value::to_text(attribute)),
        }
    }

    pub fn or_nothing(self) -> Self {
        Self::Either(vec![self, Self::Nothing])
    }

    /// This, or if it is text of more than `longest` bytes, as much as fits.
    pub fn cut(self, longest: usize) -> Self {
        match self {
            Self::Is(Value::String(text)) if text.len() > longest => Self::Start(text, longest),
            // Cut short, JSON no longer parses, and its spelling is the sender's choice.
            Self::Json(json) if json.to_string().len() > longest => {
                Self::Either(vec![Self::Json(json), Self::Start(String::new(), longest)])
            }
            whole => whole,
        }
    }

    /// Whether [`cut`](Self::cut) took something away.
    pub fn is_cut(&self) -> bool {
        match self {
            Self::Start(..) => true,
            Self::Object(wants) => wants.values().any(Self::is_cut),
            Self::List(wants) | Self::Either(wants) => wants.iter().any(Self::is_cut),
            _ => false,
        }
    }

    fn is_met_by(&self, actual: Option<&Value>) -> bool {
        let text = actual.and_then(Value::as_str);
        match self {
            Self::Is(value) => actual.is_some_and(|actual| same(value, actual)),
            Self::Json(value) => text
                .and_then(|text| serde_json::from_str(text).ok())
                .is_some_and(|actual| same(value, &actual)),
            Self::Start(whole, longest) => text.is_some_and(|text| {
                // A cut by bytes can leave part of a character.
                let text = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
                if whole.is_empty() {
                    text.len() + 3 >= *longest
                } else {
                    text.len() >= whole.floor_char_boundary(*longest) && whole.starts_with(text)
                }
            }),
            Self::Within(range) => {
                actual.and_then(Value::as_f64).is_some_and(|number| range.contains(&number))
            }
            Self::Tags { required, optional } => text.is_some_and(|text| {
                let tags: Vec<_> = text.split(',').filter(|tag| !tag.is_empty()).collect();
                let known = || required.iter().chain(optional).flat_map(|tags| tags.split(','));
                required.iter().flat_map(|tags| tags.split(',')).all(|tag| tags.contains(&tag))
                    && tags.iter().all(|&tag| known().any(|name| name == tag))
            }),
            Self::Bins(bins) => actual.is_some_and(|actual| bins.fit(actual)),
            Self::Object(_) | Self::List(_) => {
                let mut differences = Vec::new();
                self.compare(&String::new, actual, &mut differences);
                differences.is_empty()
            }
            Self::Includes(wants) => actual.and_then(Value::as_array).is_some_and(|elements| {
                wants
                    .iter()
                    .all(|want| elements.iter().any(|element| want.is_met_by(Some(element))))
            }),
            Self::Either(choices) => choices.iter().any(|choice| choice.is_met_by(actual)),
            Self::Nothing => actual.is_none(),
            Self::Anything => true,
        }
    }

    fn compare(
        &self,
        path: &dyn Fn() -> String,
        actual: Option<&Value>,
        into: &mut Vec<Difference>,
    ) {
        match (self, actual) {
            (Self::Object(wants), Some(Value::Object(actual))) => {
                return compare_objects(&format!("{}.", path()), wants, actual, |_| false, into);
            }
            (Self::List(wants), Some(Value::Array(actual))) if wants.len() == actual.len() => {
                for (index, (want, actual)) in wants.iter().zip(actual).enumerate() {
                    want.compare(&|| format!("{}.{index}", path()), Some(actual), into);
                }
                return;
            }
            (Self::Object(_) | Self::List(_), _) => {}
            _ if self.is_met_by(actual) => return,
            _ => {}
        }
        let actual = actual.map_or("nothing".into(), Value::to_string);
        into.push(Difference { field: path(), expected: self.describe(), actual });
    }

    fn describe(&self) -> String {
        let each = |wants: &[Self]| wants.iter().map(Self::describe).collect::<Vec<_>>();
        match self {
            Self::Is(value) => value.to_string(),
            Self::Json(value) => format!("{value} as text"),
            Self::Start(whole, longest) => format!("the first {longest} bytes of {whole:?}"),
            Self::Within(range) => format!("{} to {}", range.start(), range.end()),
            Self::Tags { required, .. } => format!("{:?}", required.join(",")),
            Self::Bins(bins) => bins.to_string(),
            Self::Object(wants) => {
                let each = wants.iter().map(|(key, want)| format!("{key}: {}", want.describe()));
                format!("{{{}}}", each.collect::<Vec<_>>().join(", "))
            }
            Self::List(wants) | Self::Includes(wants) => format!("[{}]", each(wants).join(", ")),
            Self::Either(choices) => each(choices).join(" or "),
            Self::Nothing => "nothing".into(),
            Self::Anything => "anything".into(),
        }
    }
}

fn same(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            // An integer that a float cannot hold must not pass for its nearest float.
            a.as_f64() == b.as_f64() && !a.as_i64().is_some_and(is_too_wide)
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => expected == actual,
    }
}

fn compare_objects(
    prefix: &str,
    wants: &Wants,
    actual: &Map<String, Value>,
    ignores: fn(&str) -> bool,
    into: &mut Vec<Difference>,
) {
    for (key, want) in wants {
        want.compare(&|| format!("{prefix}{key}"), actual.get(key.as_ref()), into);
    }
    for (key, extra) in actual {
        if !wants.contains_key(key.as_str()) && !ignores(key) {
            Want::Nothing.compare(&|| format!("{prefix}{key}"), Some(extra), into);
        }
    }
}

/// Builds [`Wants`] from fixed keys.
pub fn wants<const N: usize>(entries: [(&'static str, Want); N]) -> Wants {
    entries.into_iter().map(|(key, want)| (key.into(), want)).collect()
}

impl Pattern {
    /// A record that is filed under `unix_nanos`, cut to a multiple of `unit`. An item that has
    /// no time is given one on its way.
    pub(super) fn new(kind: NativeKind, unix_nanos: u64, unit: u64) -> Self {
        let time = unix_nanos - unix_nanos % unit;
        let unix_nanos = if unix_nanos == 0 { 0..=u64::MAX } else { time..=time };
        Self {
            kind,
            unix_nanos,
            fields: Wants::new(),
            attributes: Wants::new(),
            ignores: |_| false,
        }
    }

    pub(super) fn field(&mut self, key: &'static str, want: Want) {
        self.fields.insert(key.into(), want);
    }

    /// Sets an attribute, and says whether that replaced a different value.
    pub(super) fn set(&mut self, key: impl Into<Cow<'static, str>>, want: Want) -> bool {
        let (index, old) = self.attributes.insert_full(key.into(), want);
        old.is_some_and(|old| old != self.attributes[index])
    }

    /// Sets an attribute unless it is set, and says whether it already has another value.
    pub(super) fn set_default(&mut self, key: impl Into<Cow<'static, str>>, want: Want) -> bool {
        let key = key.into();
        if let Some(held) = self.attributes.get(&key) { *held != want } else { self.set(key, want) }
    }

    pub(super) fn is_cut(&self) -> bool {
        self.fields.values().chain(self.attributes.values()).any(Want::is_cut)
    }

    pub(super) fn differences(&self, stored: &Record) -> Vec<Difference> {
        let native = match stored {
            Record::Native(native) if native.kind == self.kind => native,
            Record::Native(other) => return vec![Difference::new("kind", self.kind, other.kind)],
            Record::Otlp(_) => return vec![Difference::new("kind", self.kind, "OTLP")],
        };
        let mut differences = Vec::new();
        if !self.unix_nanos.contains(&native.unix_nanos) {
            let expected = self.unix_nanos.start().midpoint(*self.unix_nanos.end());
            differences.push(Difference::new("time", expected, native.unix_nanos));
        }
        compare_objects("", &self.fields, &native.fields, |_| false, &mut differences);
        let (wants, ignores) = (&self.attributes, self.ignores);
        compare_objects("attributes.", wants, &native.attributes, ignores, &mut differences);
        differences
    }
}
