//! JSON in, protobuf out, with no tree in between.

use std::fmt;

use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::otlp::schema::{Kind, Member, Message};
use crate::protobuf::{WireType, Writer, zigzag};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Only lowerCamelCase keys and numeric enums.
    Exact,
    /// Also `snake_case` keys, enum names and a byte order mark.
    Lenient,
}

pub fn to_protobuf(
    message: &'static Message,
    mut json: &[u8],
    dialect: Dialect,
) -> serde_json::Result<Vec<u8>> {
    if dialect == Dialect::Lenient {
        json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    }
    let mut out = Vec::with_capacity(json.len() / 2);
    let mut reader = serde_json::Deserializer::from_slice(json);
    reader.deserialize_map(Object { message, dialect, out: &mut out })?;
    reader.end()?;
    Ok(out)
}

/// The content of a message.
struct Object<'a> {
    message: &'static Message,
    dialect: Dialect,
    out: &'a mut Vec<u8>,
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { message, dialect, out } = self;
        while let Some(key) = map.next_key_seed(Key { message, dialect })? {
            match key {
                Some(member) => map.next_value_seed(Nullable(Value { member, dialect, out }))?,
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// An object's key, which names a member or nothing.
struct Key {
    message: &'static Message,
    dialect: Dialect,
}

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Option<&'static Member>;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Self::Value, D::Error> {
        reader.deserialize_bytes(self)
    }
}

impl Visitor<'_> for Key {
    type Value = Option<&'static Member>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_bytes<E>(self, key: &[u8]) -> Result<Self::Value, E> {
        let exact = self.message.members().find(|member| member.name.as_bytes() == key);
        if exact.is_some() || self.dialect == Dialect::Exact {
            return Ok(exact);
        }
        let letters = || key.iter().copied().filter(|byte| *byte != b'_');
        let lowercase = |member: &Member| member.name.bytes().map(|byte| byte.to_ascii_lowercase());
        Ok(self.message.members().find(|member| lowercase(member).eq(letters())))
    }
}

/// What follows a key: `null`, a list or one value.
struct Nullable<'a>(Value<'a>);

impl<'de> DeserializeSeed<'de> for Nullable<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Nullable<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a list for `{}`", self.0.member.name)
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        if self.0.member.is_repeated() {
            reader.deserialize_seq(self)
        } else {
            self.0.deserialize(reader)
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Value { member, dialect, out } = self.0;
        let mut elements = |out: &mut Vec<u8>| {
            while list.next_element_seed(Value { member, dialect, out })?.is_some() {}
            Ok(())
        };
        match member.wire_type {
            WireType::Bytes => elements(out),
            _ => out.put_message(member.number, elements),
        }
    }
}

/// One value of a member.
struct Value<'a> {
    member: &'static Member,
    dialect: Dialect,
    out: &'a mut Vec<u8>,
}

impl<'de> DeserializeSeed<'de> for Value<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        let dialect = self.dialect;
        match self.member.kind {
            Kind::Message(message) => self.out.put_message(self.member.number, |out| {
                reader.deserialize_map(Object { message, dialect, out })
            }),
            // As bytes, so that UTF-8 is checked once, by validation.
            Kind::Text | Kind::Bytes | Kind::Id(_) => reader.deserialize_bytes(self),
            _ => reader.deserialize_any(self),
        }
    }
}

impl Value<'_> {
    /// The message leaves the value out: it is the tenant's data.
    fn mismatch<E: Error>(&self) -> E {
        E::custom(format_args!("`{}` has a value of the wrong type or range", self.member.name))
    }

    fn put<E: Error>(self, bits: Option<u64>) -> Result<(), E> {
        let bits = bits.ok_or_else(|| self.mismatch())?;
        if !self.member.is_repeated() {
            self.out.put_tag(self.member.number, self.member.wire_type);
        }
        self.out.put_number(self.member.wire_type, bits);
        Ok(())
    }

    fn put_integer<E: Error>(self, value: i128) -> Result<(), E> {
        let bits = match self.member.kind {
            Kind::Double => Some((value as f64).to_bits()),
            Kind::Int32 | Kind::Enum(_) => i32::try_from(value).ok().map(|number| number as u64),
            Kind::Sint32 => i32::try_from(value).ok().map(|number| zigzag(number.into())),
            Kind::Uint32 | Kind::Fixed32 => u32::try_from(value).ok().map(u64::from),
            Kind::Int64 | Kind::Sfixed64 => i64::try_from(value).ok().map(|number| number as u64),
            Kind::Uint64 | Kind::Fixed64 => u64::try_from(value).ok(),
            _ => None,
        };
        self.put(bits)
    }
}

impl Visitor<'_> for Value<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a value for `{}`", self.member.name)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        let bits = matches!(self.member.kind, Kind::Bool).then_some(value.into());
        self.put(bits)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.put_integer(value.into())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.put_integer(value.into())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        match self.member.kind {
            Kind::Double => self.put(Some(value.to_bits())),
            _ if value.fract() == 0.0 => self.put_integer(value as i128),
            _ => Err(self.mismatch()),
        }
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let integer = match self.member.kind {
            Kind::Double => return self.put(text.parse().ok().map(f64::to_bits)),
            Kind::Enum(_) if self.dialect == Dialect::Exact => None,
            Kind::Enum(number_of) => number_of(text).map(i128::from),
            _ => text.parse::<u64>().map(i128::from).or_else(|_| text.parse()).ok(),
        };
        match integer {
            Some(value) => self.put_integer(value),
            None => Err(self.mismatch()),
        }
    }

    fn visit_bytes<E: Error>(self, text: &[u8]) -> Result<(), E> {
        let mut id = [0; 16];
        let decoded;
        let content = match self.member.kind {
            Kind::Id(length) if !text.is_empty() => {
                hex::decode_to_slice(text, &mut id[..length]).map_err(|_| self.mismatch())?;
                &id[..length]
            }
            Kind::Bytes => {
                decoded = from_base64(text).ok_or_else(|| self.mismatch())?;
                &decoded
            }
            _ => text,
        };
        self.out.put_bytes(self.member.number, content);
        Ok(())
    }
}

/// Protobuf's JSON mapping allows either alphabet, with or without padding.
fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    const PADDING: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    static ENGINES: [GeneralPurpose; 2] =
        [GeneralPurpose::new(&STANDARD, PADDING), GeneralPurpose::new(&URL_SAFE, PADDING)];
    ENGINES.iter().find_map(|engine| engine.decode(text).ok())
}
