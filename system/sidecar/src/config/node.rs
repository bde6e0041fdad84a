//! A part of the configuration, before a component has given it types.

use indexmap::IndexMap;
use serde::de::value::StrDeserializer;
use serde::de::{
    Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor,
};
use serde_json::{Number, Value};

use super::ConfigError;

/// A YAML value.
#[derive(Clone, Default, PartialEq)]
pub enum Node {
    /// Nothing, which reads as an empty map or list too.
    #[default]
    Null,
    /// A boolean.
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    Text(String),
    /// What a lone `${…}` stood for. A string setting gets it verbatim, so that a secret such as
    /// `0123` survives, and any other setting reads it as YAML.
    Expanded(String),
    /// A sequence.
    List(Vec<Node>),
    /// A mapping.
    Map(IndexMap<String, Node>),
}

impl Node {
    /// Parses YAML as Go does. References such as `${env:X}` stay as they are.
    pub fn from_yaml(yaml: &str) -> Result<Self, ConfigError> {
        let options = serde_saphyr::options! {
            strict_booleans: true,
            legacy_octal_numbers: true,
            with_snippet: false,
        };
        let value: Value =
            serde_saphyr::from_str_with_options(yaml, options).map_err(ConfigError::new)?;
        Ok(value.into())
    }

    /// Reads the node as a component's settings.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        T::deserialize(self)
    }

    /// Removes `key` from a map.
    pub fn take(&mut self, key: &str) -> Option<Self> {
        if let Self::Expanded(text) = self {
            *self = Self::typed(text);
        }
        if let Self::Map(map) = self { map.shift_remove(key) } else { None }
    }

    /// Removes `key` from a map and reads it. An absent key gives the default.
    pub fn take_as<T>(&mut self, key: &str) -> Result<T, ConfigError>
    where
        T: DeserializeOwned + Default,
    {
        let node = self.take(key);
        node.map_or_else(
            || Ok(T::default()),
            |child| child.read().map_err(|error| error.within(key)),
        )
    }

    /// Removes `key` from a map, and gives each of its entries. An absent key gives none.
    pub fn take_entries(&mut self, key: &str) -> Result<Vec<(String, Self)>, ConfigError> {
        match self.take(key).unwrap_or_default().resolved() {
            Self::Null => Ok(Vec::new()),
            Self::Map(entries) => Ok(entries.into_iter().collect()),
            _ => Err(ConfigError::at(key, "expected a map")),
        }
    }

    /// Fails if any setting is left.
    pub fn finish(&self) -> Result<(), ConfigError> {
        #[derive(serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Empty {}
        Empty::deserialize(self).map(drop)
    }

    fn resolved(self) -> Self {
        if let Self::Expanded(text) = &self { Self::typed(text) } else { self }
    }

    fn typed(text: &str) -> Self {
        let parsed = Self::from_yaml(text).ok().filter(|node| !matches!(node, Self::Text(_)));
        parsed.unwrap_or_else(|| Self::Text(text.to_owned()))
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(flag),
            Value::Number(number) => Self::Number(number),
            Value::String(text) => Self::Text(text),
            Value::Array(list) => Self::List(list.into_iter().map(Self::from).collect()),
            Value::Object(map) => Self::Map(map.into_iter().map(|(k, v)| (k, v.into())).collect()),
        }
    }
}

type Read<'de, V> = Result<<V as Visitor<'de>>::Value, ConfigError>;

impl<'de> Deserializer<'de> for &Node {
    type Error = ConfigError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<'de, V> {
        match self {
            Node::Null => visitor.visit_unit(),
            Node::Bool(flag) => visitor.visit_bool(*flag),
            Node::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(number), _) => visitor.visit_u64(number),
                (_, Some(number)) => visitor.visit_i64(number),
                _ => visitor.visit_f64(number.as_f64().unwrap_or_default()),
            },
            Node::Text(text) => visitor.visit_str(text),
            Node::Expanded(text) => Node::typed(text).deserialize_any(visitor),
            Node::List(list) => visitor.visit_seq(Elements(list.iter().enumerate())),
            Node::Map(map) => visitor.visit_map(Entries { rest: map.iter(), open: None }),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Read<'de, V> {
        match self {
            Node::Text(text) | Node::Expanded(text) => visitor.visit_str(text),
            Node::Number(number) => visitor.visit_string(number.to_string()),
            Node::Bool(flag) => visitor.visit_string(flag.to_string()),
            Node::Null => visitor.visit_str(""),
            Node::List(_) | Node::Map(_) => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Read<'de, V> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<'de, V> {
        match self {
            Node::Null => visitor.visit_none(),
            Node::Expanded(text) if text.is_empty() => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Read<'de, V> {
        match self {
            Node::Null => Node::List(Vec::new()).deserialize_any(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Read<'de, V> {
        match self {
            Node::Null => Node::Map(IndexMap::new()).deserialize_any(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Read<'de, V> {
        match self {
            Node::List(_) => Err(ConfigError::new("expected a map")),
            _ => self.deserialize_map(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Read<'de, V> {
        visitor.visit_newtype_struct(self)
    }

    /// A variant is a name, in any letter case.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Read<'de, V> {
        let given = String::deserialize(self)?;
        let known = variants.iter().find(|name| name.eq_ignore_ascii_case(&given));
        visitor.visit_enum(StrDeserializer::new(known.copied().unwrap_or(&given)))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char bytes byte_buf unit unit_struct tuple
        tuple_struct identifier ignored_any
    }
}

struct Elements<'a>(std::iter::Enumerate<std::slice::Iter<'a, Node>>);

impl<'de> SeqAccess<'de> for Elements<'_> {
    type Error = ConfigError;

    fn next_element_seed<T>(&mut self, seed: T) -> Result<Option<T::Value>, ConfigError>
    where
        T: DeserializeSeed<'de>,
    {
        let read = |(index, node)| {
            seed.deserialize(node).map_err(|error: ConfigError| error.within(index))
        };
        self.0.next().map(read).transpose()
    }
}

struct Entries<'a> {
    rest: indexmap::map::Iter<'a, String, Node>,
    open: Option<(&'a String, &'a Node)>,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = ConfigError;

    fn next_key_seed<K>(&mut self, seed: K) -> Result<Option<K::Value>, ConfigError>
    where
        K: DeserializeSeed<'de>,
    {
        self.open = self.rest.next();
        self.open.map(|(key, _)| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<T>(&mut self, seed: T) -> Result<T::Value, ConfigError>
    where
        T: DeserializeSeed<'de>,
    {
        let (key, node) = self.open.ok_or_else(|| ConfigError::new("expected a key"))?;
        seed.deserialize(node).map_err(|error| error.within(key))
    }
}
