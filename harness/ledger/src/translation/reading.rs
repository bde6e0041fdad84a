//! Reading OTLP items, as several translations need to.

use std::borrow::Cow;

use byoo_wire::otlp::proto::number_data_point::Value as Number;
use byoo_wire::otlp::proto::{KeyValue, LogRecord, NumberDataPoint};
use byoo_wire::otlp::value::{self, Value};
use serde_json::Value as Json;

pub const MICROSECOND: u64 = 1_000;
pub const MILLISECOND: u64 = 1_000_000;
pub const SECOND: u64 = 1_000_000_000;

/// Each attribute's key and value.
pub fn pairs(attributes: &[KeyValue]) -> impl Iterator<Item = (&str, Option<&Value>)> {
    attributes.iter().map(|pair| (pair.key.as_str(), value::of(pair.value.as_ref())))
}

/// An attribute as text, unless it is absent or empty.
pub fn text<'a>(attributes: &'a [KeyValue], key: &str) -> Option<Cow<'a, str>> {
    Some(value::to_text(value::find(attributes, key))).filter(|text| !text.is_empty())
}

/// Whether any attribute's key begins with one of `prefixes`.
pub fn has_any(attributes: &[KeyValue], prefixes: &[&str]) -> bool {
    attributes.iter().any(|pair| prefixes.iter().any(|prefix| pair.key.starts_with(prefix)))
}

/// When a log happened or, failing that, was seen.
pub fn log_time(log: &LogRecord) -> u64 {
    if log.time_unix_nano == 0 { log.observed_time_unix_nano } else { log.time_unix_nano }
}

/// A point's value as a float, which is all that these formats have.
pub fn float(point: &NumberDataPoint) -> f64 {
    match point.value {
        Some(Number::AsDouble(number)) => number,
        Some(Number::AsInt(number)) => number as f64,
        None => 0.0,
    }
}

/// Whether `integer` changes when it becomes a float.
pub fn is_too_wide(integer: i64) -> bool {
    integer as f64 as i128 != i128::from(integer)
}

/// Whether [`float`] rounds the point's value.
pub fn is_rounded(point: &NumberDataPoint) -> bool {
    matches!(point.value, Some(Number::AsInt(number)) if is_too_wide(number))
}

/// A trace or span id in hexadecimal, unless it is absent or all zeros.
pub fn id(bytes: &[u8]) -> Option<String> {
    bytes.iter().any(|&byte| byte != 0).then(|| hex::encode(bytes))
}

/// Gives `visit` each value in `json` that is not a map, under its dotted key.
pub fn flatten(key: String, json: Json, visit: &mut impl FnMut(String, Json)) {
    let Json::Object(entries) = json else { return visit(key, json) };
    for (inner, json) in entries {
        flatten(format!("{key}.{inner}"), json, visit);
    }
}
