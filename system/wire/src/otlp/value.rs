//! Building and reading attribute values.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};

pub use super::proto::any_value::Value;
use super::proto::{AnyValue, ArrayValue, KeyValue, KeyValueList};

/// A string value.
pub fn text(text: impl Into<String>) -> Value {
    Value::StringValue(text.into())
}

/// An array value.
pub fn array(values: impl IntoIterator<Item = Value>) -> Value {
    Value::ArrayValue(ArrayValue { values: values.into_iter().map(any).collect() })
}

/// A map value.
pub fn map(entries: impl Into<Vec<KeyValue>>) -> Value {
    Value::KvlistValue(KeyValueList { values: entries.into() })
}

/// Wraps a value as a message field needs it.
pub fn any(value: Value) -> AnyValue {
    AnyValue { value: Some(value) }
}

/// An attribute.
pub fn attribute(key: impl Into<String>, value: Value) -> KeyValue {
    KeyValue { key: key.into(), value: Some(any(value)), key_strindex: 0 }
}

/// The value in a message field, if it is set.
pub fn of(field: Option<&AnyValue>) -> Option<&Value> {
    field?.value.as_ref()
}

/// The value of the first attribute named `key`.
pub fn find<'a>(attributes: &'a [KeyValue], key: &str) -> Option<&'a Value> {
    of(attributes.iter().find(|attribute| attribute.key == key)?.value.as_ref())
}

/// A value as plain JSON. Bytes become base64, and NaN and the infinities become strings.
pub fn to_json(value: Option<&Value>) -> serde_json::Value {
    match value {
        None | Some(Value::StringValueStrindex(_)) => serde_json::Value::Null,
        Some(Value::StringValue(text)) => text.as_str().into(),
        Some(Value::BoolValue(flag)) => (*flag).into(),
        Some(Value::IntValue(number)) => (*number).into(),
        Some(Value::DoubleValue(number)) if number.is_finite() => (*number).into(),
        Some(Value::DoubleValue(number)) if number.is_nan() => "NaN".into(),
        Some(Value::DoubleValue(number)) if *number > 0.0 => "Infinity".into(),
        Some(Value::DoubleValue(_)) => "-Infinity".into(),
        Some(Value::BytesValue(bytes)) => BASE64_STANDARD.encode(bytes).into(),
        Some(Value::ArrayValue(array)) => {
            array.values.iter().map(|element| to_json(element.value.as_ref())).collect()
        }
        Some(Value::KvlistValue(list)) => list
            .values
            .iter()
            .map(|entry| (entry.key.clone(), to_json(of(entry.value.as_ref()))))
            .collect(),
    }
}

/// A value as text: strings bare, an unset value empty, and everything else as JSON.
pub fn to_text(value: Option<&Value>) -> Cow<'_, str> {
    if let Some(Value::StringValue(text)) = value {
        return text.into();
    }
    match to_json(value) {
        serde_json::Value::Null => "".into(),
        serde_json::Value::String(text) => text.into(),
        json => json.to_string().into(),
    }
}
