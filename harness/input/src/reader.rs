//! Deserialises a tree. Serde stops at the first mistake, so the reader notes it, leaves that
//! node out and tries again until it has seen them all.

use std::borrow::Cow;
use std::collections::HashSet;
use std::marker::PhantomData;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::MapAccessDeserializer;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};
use serde::{Deserialize, Deserializer};

use crate::diagnostic::Diagnostic;
use crate::source::{Source, Span};
use crate::tree::{Content, Node};

/// Each try reads the whole file, so their number is bounded.
const MOST_TRIES: usize = 100;

/// Reads `root` as a `T`. With mistakes, the value is whatever could be read around them.
pub fn read<T: DeserializeOwned>(source: &Source, root: &Node) -> (Option<T>, Vec<Diagnostic>) {
    let (mut left_out, mut mistakes) = (HashSet::new(), Vec::new());
    for _ in 0..MOST_TRIES {
        let reader = Reader { node: root, blamed: root, source, left_out: &left_out };
        let mistake = match reader.read(PhantomData::<T>) {
            Ok(value) => return (Some(value), mistakes),
            Err(mistake) => *mistake.0,
        };
        let (address, span) = mistake.place.unwrap_or((address_of(root), root.span));
        if !mistake.follows_from_another {
            mistakes.push(mistake.diagnostic.at(source, span));
        }
        if address == address_of(root) || !left_out.insert(address) {
            break;
        }
    }
    (None, mistakes)
}

/// A value that remembers where it stands in its file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Located<T> {
    /// The value.
    pub value: T,
    /// Its place.
    pub span: Span,
}

/// In a schema it is just its value.
impl<T: JsonSchema> JsonSchema for Located<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        /// [`Reader`] knows this name, and supplies the place.
        #[derive(Deserialize)]
        struct WithPlace<T>(usize, usize, T);

        let WithPlace(start, end, value) = WithPlace::deserialize(deserializer)?;
        Ok(Self { value, span: Span { start, end } })
    }
}

fn address_of(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

#[derive(Debug, thiserror::Error)]
#[error("{}", .0.diagnostic)]
struct Mistake(Box<Details>);

#[derive(Debug)]
struct Details {
    diagnostic: Diagnostic,
    /// The node to leave out, and the text to point at.
    place: Option<(usize, Span)>,
    something_is_missing: bool,
    follows_from_another: bool,
}

impl Mistake {
    fn new(diagnostic: Diagnostic, something_is_missing: bool) -> Self {
        Self(Box::new(Details {
            diagnostic,
            place: None,
            something_is_missing,
            follows_from_another: false,
        }))
    }
}

impl de::Error for Mistake {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(Diagnostic::new(message.to_string()), false)
    }

    fn invalid_type(found: de::Unexpected, expected: &dyn de::Expected) -> Self {
        // Serde names Rust's types.
        let expected = expected.to_string();
        let expected = match expected.trim_start_matches("a nonzero ") {
            "u16" | "u32" | "u64" | "usize" | "i64" => "a whole number",
            "f32" | "f64" => "a number",
            name if name.starts_with("struct ") => "keys and values",
            _ => &expected,
        };
        Self::custom(format_args!("expected {expected}, not {found}"))
    }

    fn invalid_value(found: de::Unexpected, expected: &dyn de::Expected) -> Self {
        let expected = expected.to_string();
        let most = match expected.trim_start_matches("a nonzero ") {
            "u8" => u8::MAX.into(),
            "u16" => u16::MAX.into(),
            "u32" => u32::MAX.into(),
            "u64" | "usize" => u64::MAX,
            _ => return Self::custom(format_args!("expected {expected}, not {found}")),
        };
        let least = u8::from(expected.starts_with("a nonzero "));
        Self::custom(format_args!("expected a whole number from {least} to {most}, not {found}"))
    }

    fn unknown_variant(given: &str, choices: &'static [&'static str]) -> Self {
        Self::new(Diagnostic::unknown("value", given, choices), false)
    }

    fn unknown_field(given: &str, choices: &'static [&'static str]) -> Self {
        Self::new(Diagnostic::unknown("key", given, choices), false)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(Diagnostic::new(format!("the key `{key}` is missing")), true)
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    /// What to leave out if `node` is wrong: itself or, for a key, its value.
    blamed: &'a Node,
    source: &'a Source,
    left_out: &'a HashSet<usize>,
}

impl<'a> Reader<'a> {
    fn child(self, node: &'a Node, blamed: &'a Node) -> Option<Self> {
        (!self.left_out.contains(&address_of(blamed))).then_some(Self { node, blamed, ..self })
    }

    fn entries(self) -> impl Iterator<Item = (Self, Self)> {
        let entries =
            if let Content::Map(entries) = &self.node.content { &entries[..] } else { &[] };
        entries
            .iter()
            .filter_map(move |(key, value)| self.child(key, value).zip(self.child(value, value)))
    }

    fn lost_an_entry(self) -> bool {
        matches!(&self.node.content, Content::Map(all) if self.entries().count() < all.len())
    }

    /// Reads this node. A mistake takes the place of the innermost node that it passes through.
    fn read<'de, T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Mistake> {
        seed.deserialize(self).map_err(|mut mistake| {
            if mistake.0.place.is_none() {
                mistake.0.place = Some((address_of(self.blamed), self.node.span));
                mistake.0.follows_from_another =
                    mistake.0.something_is_missing && self.lost_an_entry();
            }
            mistake
        })
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        use serde_json::Value;
        match &self.node.content {
            Content::Scalar(Value::Bool(flag)) => visitor.visit_bool(*flag),
            Content::Scalar(Value::String(text)) => visitor.visit_str(text),
            Content::Scalar(Value::Number(number)) => match (number.as_u64(), number.as_i64()) {
                (Some(unsigned), _) => visitor.visit_u64(unsigned),
                (_, Some(signed)) => visitor.visit_i64(signed),
                _ => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Content::Scalar(_) => visitor.visit_unit(),
            Content::List(elements) => {
                let elements = elements.iter().filter_map(|element| self.child(element, element));
                visitor.visit_seq(Children { rest: elements, value: None })
            }
            Content::Map(_) => visitor.visit_map(Children { rest: self.entries(), value: None }),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.node.text(self.source) {
            Some(text) => visitor.visit_str(text),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        match self.node.content {
            // Serde would take a list as the fields in order.
            Content::List(_) => {
                Err(de::Error::invalid_type(de::Unexpected::Seq, &"keys and values"))
            }
            // A key with nothing after it asks for the defaults.
            _ if self.node.is_null() => {
                visitor.visit_map(Children { rest: self.entries(), value: None })
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        if name != "WithPlace" {
            return self.deserialize_any(visitor);
        }
        let number = |at: usize| Node { content: Content::Scalar(at.into()), span: self.node.span };
        let (start, end) = (number(self.node.span.start), number(self.node.span.end));
        let fields = [Reader { node: &start, ..self }, Reader { node: &end, ..self }, self];
        visitor.visit_seq(Children { rest: fields.into_iter(), value: None })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        if let Some(text) = self.node.text(self.source) {
            let canonical = variants.iter().copied().find(|name| name.eq_ignore_ascii_case(text));
            return visitor.visit_enum(canonical.unwrap_or(text).into_deserializer());
        }
        if self.entries().count() != 1 {
            let message = format!("expected exactly one of {}", variants.join(", "));
            return Err(Mistake::new(Diagnostic::new(message), true));
        }
        visitor
            .visit_enum(MapAccessDeserializer::new(Children { rest: self.entries(), value: None }))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char bytes byte_buf unit unit_struct seq tuple
        map ignored_any
    }
}

/// Walks a list's elements or a mapping's entries.
struct Children<'a, I> {
    rest: I,
    /// The value of the key that was read last.
    value: Option<Reader<'a>>,
}

impl<'de, 'a, I: Iterator<Item = Reader<'a>>> SeqAccess<'de> for Children<'a, I> {
    type Error = Mistake;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Mistake> {
        self.rest.next().map(|element| element.read(seed)).transpose()
    }
}

impl<'de, 'a, I: Iterator<Item = (Reader<'a>, Reader<'a>)>> MapAccess<'de> for Children<'a, I> {
    type Error = Mistake;

    fn next_key_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Mistake> {
        let Some((key, value)) = self.rest.next() else { return Ok(None) };
        self.value = Some(value);
        key.read(seed).map(Some)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, Mistake> {
        self.value.take().ok_or_else(|| de::Error::custom("a value has no key"))?.read(seed)
    }
}
