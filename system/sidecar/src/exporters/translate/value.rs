//! Attribute values, read in place.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_wire::protobuf::{children, fields};

use super::json;

/// An OTLP `AnyValue`. Arrays and maps stay encoded until someone looks inside.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Value<'a> {
    #[default]
    Unset,
    Text(&'a str),
    Bool(bool),
    Int(i64),
    Double(f64),
    Bytes(&'a [u8]),
    Array(&'a [u8]),
    Map(&'a [u8]),
}

impl<'a> Value<'a> {
    pub fn read(message: &'a [u8]) -> Self {
        fields(message).fold(Self::Unset, |value, field| match field.number {
            1 => Self::Text(field.text()),
            2 => Self::Bool(field.scalar != 0),
            3 => Self::Int(field.scalar as i64),
            4 => Self::Double(field.double()),
            5 => Self::Array(field.bytes),
            6 => Self::Map(field.bytes),
            7 => Self::Bytes(field.bytes),
            _ => value,
        })
    }

    /// The elements of an encoded [`Value::Array`].
    pub fn elements(array: &'a [u8]) -> impl Iterator<Item = Self> {
        children(array, 1).map(Self::read)
    }

    /// The entries of an encoded [`Value::Map`].
    pub fn entries(map: &'a [u8]) -> impl Iterator<Item = (&'a str, Self)> {
        children(map, 1).map(read_entry)
    }

    /// The value as the Collector spells it: bytes in base64, arrays and maps in JSON.
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Unset => "".into(),
            Self::Text(text) => text.into(),
            Self::Bool(flag) => if flag { "true" } else { "false" }.into(),
            Self::Int(number) => itoa::Buffer::new().format(number).to_owned().into(),
            Self::Double(number) => json::double_text(number).into(),
            Self::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
            Self::Array(_) | Self::Map(_) => json::to_text(|out| json::value(out, self)).into(),
        }
    }

    /// An integer, or a string that spells one.
    pub fn integer(self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(number),
            Self::Text(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// Whether the value is unset or an empty string.
    pub fn is_blank(self) -> bool {
        matches!(self, Self::Unset | Self::Text(""))
    }
}

fn read_entry(message: &[u8]) -> (&str, Value<'_>) {
    fields(message).fold(("", Value::Unset), |(key, value), field| match field.number {
        1 => (field.text(), value),
        2 => (key, Value::read(field.bytes)),
        _ => (key, value),
    })
}

/// The attributes of a resource, scope or item, in order.
#[derive(Debug, Clone, Default)]
pub struct Attributes<'a>(Vec<(&'a str, Value<'a>)>);

impl<'a> Attributes<'a> {
    /// The attributes in field `number` of `message`.
    pub fn of(message: &'a [u8], number: u32) -> Self {
        Self(children(message, number).map(read_entry).collect())
    }

    /// Adds an encoded `KeyValue`.
    pub fn read(&mut self, message: &'a [u8]) {
        if self.0.is_empty() {
            // Enrichment alone adds eight.
            self.0.reserve(16);
        }
        self.0.push(read_entry(message));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        self.iter().find_map(|(name, value)| (name == key).then_some(value))
    }

    /// The value of `key` as text, unless that is empty.
    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key).map(Value::text).filter(|text| !text.is_empty())
    }
}

/// The longest start of `text` that is at most `limit` bytes and ends with a whole character.
pub fn cut(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}
