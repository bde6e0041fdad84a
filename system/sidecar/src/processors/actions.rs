//! Changes to a list of attributes, shared by the processors that make them.

use byoo_wire::otlp::proto::{AnyValue, KeyValue};
use byoo_wire::otlp::value::{self, Value};
use byoo_wire::protobuf::{Writer, child, children, fields};
use prost::Message;
use serde::Deserialize;

use super::matching::Pattern;
use crate::config::ConfigError;
use crate::splice::{Item, Packer};

/// One action as the configuration has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Action {
    #[serde(rename = "action")]
    verb: Verb,
    #[serde(default)]
    key: String,
    value: Option<serde_json::Value>,
    from_attribute: Option<String>,
    pattern: Option<Pattern>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Insert,
    Update,
    Upsert,
    Delete,
}

impl Action {
    /// Sets `key` to `text` unless it is set.
    pub fn insert(key: String, text: String) -> Self {
        Self {
            verb: Verb::Insert,
            key,
            value: Some(text.into()),
            from_attribute: None,
            pattern: None,
        }
    }

    fn check(&self) -> Result<(), ConfigError> {
        let sources =
            usize::from(self.value.is_some()) + usize::from(self.from_attribute.is_some());
        if self.verb == Verb::Delete {
            ConfigError::unless(sources == 0, "value", "`delete` takes no value")?;
            let named = !self.key.is_empty() || self.pattern.is_some();
            return ConfigError::unless(named, "key", "`delete` needs a key or a pattern");
        }
        ConfigError::unless(!self.key.is_empty(), "key", "a key is needed")?;
        ConfigError::unless(self.pattern.is_none(), "pattern", "only `delete` takes a pattern")?;
        ConfigError::unless(sources == 1, "value", "give either `value` or `from_attribute`")
    }

    fn names(&self, key: &str) -> bool {
        self.key == key || self.pattern.as_ref().is_some_and(|pattern| pattern.0.is_match(key))
    }

    fn apply(&self, attributes: &mut Vec<KeyValue>) {
        if self.verb == Verb::Delete {
            return attributes.retain(|attribute| !self.names(&attribute.key));
        }
        let source = attributes.iter().find(|pair| Some(&pair.key) == self.from_attribute.as_ref());
        let Some(value) = self.value.as_ref().map(from_json).or_else(|| source?.value.clone())
        else {
            return;
        };
        match (attributes.iter_mut().find(|pair| pair.key == self.key), self.verb) {
            (Some(present), Verb::Update | Verb::Upsert) => present.value = Some(value),
            (None, Verb::Insert | Verb::Upsert) => {
                attributes.push(KeyValue {
                    key: self.key.clone(),
                    value: Some(value),
                    key_strindex: 0,
                });
            }
            _ => {}
        }
    }
}

fn from_json(json: &serde_json::Value) -> AnyValue {
    use serde_json::Value as Json;
    let value = match json {
        Json::Null => None,
        Json::Bool(flag) => Some(Value::BoolValue(*flag)),
        Json::Number(it) => {
            it.as_i64().map(Value::IntValue).or(it.as_f64().map(Value::DoubleValue))
        }
        Json::String(text) => Some(value::text(text)),
        Json::Array(list) => {
            Some(value::array(list.iter().filter_map(|element| from_json(element).value)))
        }
        Json::Object(map) => {
            let entry = |(key, it)| Some(value::attribute(key, from_json(it).value?));
            Some(value::map(map.iter().filter_map(entry).collect::<Vec<_>>()))
        }
    };
    AnyValue { value }
}

/// Actions in order, ready to apply to encoded messages.
pub struct Actions {
    list: Vec<Action>,
    /// A bit for the length, modulo 64, of each key that an action could be about.
    lengths: u64,
    /// What the actions add to a message that has none of their keys, by the number of its
    /// `attributes` field. Nearly every item is such a message.
    additions: [Vec<u8>; 10],
}

impl Actions {
    pub fn new(list: Vec<Action>) -> Result<Self, ConfigError> {
        if list.is_empty() {
            return Err(ConfigError::new("at least one is needed"));
        }
        let mut lengths = 0;
        for (index, action) in list.iter().enumerate() {
            action.check().map_err(|error| error.within(index))?;
            for key in action.from_attribute.iter().chain([&action.key]) {
                lengths |= if action.pattern.is_some() { u64::MAX } else { 1 << (key.len() % 64) };
            }
        }
        let mut actions = Self { list, lengths, additions: Default::default() };
        actions.additions = std::array::from_fn(|number| {
            let mut added = Vec::new();
            actions.rewrite(&[], number as u32, &mut added);
            added
        });
        Ok(actions)
    }

    /// How many bytes a message usually gains.
    pub fn growth(&self) -> usize {
        self.additions[1].len()
    }

    /// Puts `item` in `out` with the actions applied.
    #[inline]
    pub fn put_item(&self, item: Item<'_>, out: &mut Packer<'_>) {
        let message = item.field.bytes;
        out.put(item, message.len() + self.growth(), |out| {
            self.write(message, item.attributes, out);
        });
    }

    /// Appends the fields of `message`, whose attributes are field `number`, with the actions
    /// applied.
    #[inline]
    pub fn write(&self, message: &[u8], number: u32, out: &mut Vec<u8>) {
        if children(message, number).any(|attribute| self.concern(child(attribute, 1))) {
            return self.rewrite(message, number, out);
        }
        out.extend_from_slice(message);
        out.extend_from_slice(&self.additions[number as usize]);
    }

    #[inline]
    fn concern(&self, key: &[u8]) -> bool {
        self.lengths >> (key.len() % 64) & 1 == 1
            && self.list.iter().any(|action| {
                action.key.as_bytes() == key
                    || action.from_attribute.as_ref().is_some_and(|source| source.as_bytes() == key)
                    || action.pattern.is_some() && action.names(&String::from_utf8_lossy(key))
            })
    }

    fn rewrite(&self, message: &[u8], number: u32, out: &mut Vec<u8>) {
        edit_attributes(message, number, out, |attributes| {
            self.list.iter().for_each(|action| action.apply(attributes));
        });
    }
}

/// Appends the fields of `message`, with its attributes (field `number`) decoded and changed.
pub fn edit_attributes(
    message: &[u8],
    number: u32,
    out: &mut Vec<u8>,
    change: impl FnOnce(&mut Vec<KeyValue>),
) {
    let mut attributes = Vec::new();
    for field in fields(message) {
        if field.number == number {
            attributes.extend(KeyValue::decode(field.bytes));
        } else {
            out.extend_from_slice(field.raw);
        }
    }
    change(&mut attributes);
    for attribute in attributes {
        out.put_bytes(number, attribute.encode_to_vec());
    }
}

/// The value of the attribute `key` in `message`, whose attributes are field `number`.
pub fn attribute(message: &[u8], number: u32, key: &str) -> Option<Value> {
    let found = children(message, number).find(|pair| child(pair, 1) == key.as_bytes())?;
    AnyValue::decode(child(found, 2)).ok()?.value
}
