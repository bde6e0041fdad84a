//! JSON written straight into a request body.
//!
//! Each member and element ends with a comma, which [`close`] takes back from the last one.

use base64::prelude::{BASE64_STANDARD, Engine};
use byoo_wire::otlp::json::put_string;

use super::Value;

pub fn raw(out: &mut Vec<u8>, json: &str) {
    out.extend_from_slice(json.as_bytes());
}

/// Ends an object or array with `bracket`.
pub fn close(out: &mut Vec<u8>, bracket: u8) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

pub fn string(out: &mut Vec<u8>, text: &str) {
    put_string(text.as_bytes(), out);
}

pub fn integer(out: &mut Vec<u8>, number: impl itoa::Integer) {
    raw(out, itoa::Buffer::new().format(number));
}

/// Writes a number, or a string for the three values that JSON has no number for.
pub fn double(out: &mut Vec<u8>, number: f64) {
    if number.fract() == 0.0 && number != 0.0 && number.abs() < 1e15 {
        integer(out, number as i64);
    } else if number.is_finite() {
        raw(out, &double_text(number));
    } else {
        string(out, &double_text(number));
    }
}

/// A float as Go's JSON encoder spells it.
pub fn double_text(number: f64) -> String {
    match number.abs() {
        f64::INFINITY => if number > 0.0 { "Infinity" } else { "-Infinity" }.into(),
        1e21.. => format!("{number:e}").replace('e', "e+"),
        size if size > 0.0 && size < 1e-6 => format!("{number:e}"),
        _ => number.to_string(),
    }
}

/// Writes a string of two hex digits for each byte.
pub fn hex(out: &mut Vec<u8>, bytes: &[u8]) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let digits = |byte: &u8| [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]];
    out.push(b'"');
    out.extend(bytes.iter().flat_map(digits));
    out.push(b'"');
}

/// Writes an RFC 3339 string, with `digits` decimals or as many as it takes.
pub fn time(out: &mut Vec<u8>, unix_nanos: u64, digits: Option<u8>) {
    let time = jiff::Timestamp::from_nanosecond(unix_nanos.into()).unwrap_or_default();
    let printer = jiff::fmt::temporal::DateTimePrinter::new().precision(digits);
    out.push(b'"');
    let _ = printer.print_timestamp(&time, &mut *out);
    out.push(b'"');
}

/// Writes a value in its own JSON type. Maps are sorted by key, as in Go.
pub fn value(out: &mut Vec<u8>, value: Value<'_>) {
    match value {
        Value::Unset => raw(out, "null"),
        Value::Text(text) => string(out, text),
        Value::Bool(_) => raw(out, &value.text()),
        Value::Int(number) => integer(out, number),
        Value::Double(number) => double(out, number),
        Value::Bytes(bytes) => string(out, &BASE64_STANDARD.encode(bytes)),
        Value::Array(elements) => array(out, Value::elements(elements), self::value),
        Value::Map(map) => {
            let mut entries: Vec<_> = Value::entries(map).collect();
            entries.sort_by_key(|(key, _)| *key);
            object(out, entries, self::value);
        }
    }
}

pub fn array<T>(
    out: &mut Vec<u8>,
    elements: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Vec<u8>, T),
) {
    out.push(b'[');
    for element in elements {
        write(out, element);
        out.push(b',');
    }
    close(out, b']');
}

pub fn object<'a, T>(
    out: &mut Vec<u8>,
    members: impl IntoIterator<Item = (&'a str, T)>,
    write: impl Fn(&mut Vec<u8>, T),
) {
    out.push(b'{');
    for (key, value) in members {
        member(out, key, |out| write(out, value));
    }
    close(out, b'}');
}

/// Writes `"key":`, then what `write` does, then a comma.
pub fn member(out: &mut Vec<u8>, key: &str, write: impl FnOnce(&mut Vec<u8>)) {
    string(out, key);
    out.push(b':');
    write(out);
    out.push(b',');
}

/// Writes a member whose value is a string.
pub fn text_member(out: &mut Vec<u8>, key: &str, text: &str) {
    member(out, key, |out| string(out, text));
}

/// What `write` writes, for formats that carry JSON inside a string.
pub fn to_text(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8(out).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_spelled_as_in_go() {
        let numbers = [0.0, 3.0, 0.25, 1e20, 1e21, -1.5e-7, f64::NAN, f64::NEG_INFINITY];
        assert_eq!(
            to_text(|out| array(out, numbers, double)),
            r#"[0,3,0.25,100000000000000000000,1e+21,-1.5e-7,"NaN","-Infinity"]"#
        );
    }
}
